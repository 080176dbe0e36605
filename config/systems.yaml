# Five well-known betting systems, as rules with no model. Run `fairline fetch` on this file first.
name: systems
data:
  use: football_data
  path: ../datasets/football-data
  leagues: [E0, E1, D1, D2, I1, I2, SP1, SP2, F1, F2]
  seasons: {from: 2011, to: 2024}
walk:
  test_from: 2012
betting:
  book: pinnacle
  bankroll: 10000
strategies:
  serie-b-draws:
    rule: {back: draw, where: "league = 'I2' AND market_over < 0.42"}
  fade-three-wins:
    rule: {oppose: team, where: team_streak >= 3}
  tired-away-favourites:
    rule:
      back: favourite
      where: selection = 'away' AND team_last_weekday BETWEEN 2 AND 4 AND team_rest_days <= 5
  fade-promoted-early:
    rule: {oppose: team, where: team_promoted AND team_played < 6}
  # The favourite-longshot bias. Each strategy's view in the report has returns by league.
  short-favourites:
    rule: {back: favourite, where: odds < 1.5}
  longshots:
    rule: {back: underdog, where: odds > 6}
