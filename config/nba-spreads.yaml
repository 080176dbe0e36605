# Opening spreads and totals at -110, from Sportsbook Reviews' files saved in datasets/sbr/nba/.
name: nba-spreads
data:
  use: table
  path: ../datasets/sbr/nba
walk:
  test_from: 2015
betting:
  markets: [handicap, total]
strategies:
  state-space:
    model: state_space
    staking: {use: flat, min_edge: 0.02}
  elo:
    model: elo
    staking: {use: flat, min_edge: 0.02}
