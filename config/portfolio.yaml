# Four strategies on one bankroll. Run `fairline fetch` on this file first.
name: portfolio
data:
  use: football_data
  path: ../datasets/football-data
  leagues: [E0, D1, I1, SP1]
  seasons: {from: 2015, to: 2024}
walk:
  test_from: 2019
betting:
  book: [bet365, bwin, william_hill]
  bankroll: 10000
strategies:
  sharp-price: # Pinnacle's fair price, taken to the other books
    model: {use: market, book: pinnacle}
    staking: {use: kelly, min_edge: 0.01}
  goals:
    model: dixon_coles
    betting: {markets: [result, total]}
    staking: {use: kelly, fraction: 0.1, min_edge: 0.1, where: "odds < 4 AND home_played >= 6"}
  elo:
    model: elo
    staking: {use: kelly, fraction: 0.1, min_edge: 0.1, max_odds: 4}
  short-favourites:
    rule: {back: favourite, where: odds < 1.3}
    staking: {use: flat, stake: 50}
portfolio:
  strategies: [sharp-price, goals, elo, short-favourites]
  weights: {goals: 0.5, elo: 0.5} # each multiplies the strategy's own stakes
  bankroll: 10000
  max_match: 0.02 # of free cash
  max_day: 0.1
