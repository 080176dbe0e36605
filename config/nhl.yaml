# Opening moneylines and totals, from Sportsbook Reviews' files saved in datasets/sbr/nhl/.
name: nhl
data:
  use: table
  path: ../datasets/sbr/nhl
walk:
  test_from: 2017
betting:
  markets: [result, total]
strategies:
  state-space:
    model: state_space
    staking: {use: flat, min_edge: 0.02}
  elo:
    model: elo
    staking: {use: flat, min_edge: 0.02}
