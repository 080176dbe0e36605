# NBA moneylines from "NBA Betting Data" on Kaggle, saved as datasets/nba/*.csv.
name: nba
data:
  use: table
  path: ../datasets/nba
  map: ../datasets/maps/nba.yaml
walk:
  test_from: 2010
betting:
  markets: [result]
  book: nba
strategies:
  elo:
    model: {use: elo}
  bradley-terry:
    model: {use: bradley_terry}
  market:
    model: {use: market, book: nba}
