# Fifteen NFL seasons against the closing lines.
# Get the data with: fairline fetch config/nfl.yaml
name: nfl
data:
  use: nflverse
  path: ../datasets/nfl/games.csv
walk:
  test_from: 2010
  test_to: 2024
betting:
  markets: [result, total, handicap]
strategies:
  logistic:
    model: {use: logistic, features: [elo, {use: form, prior_matches: 3}, rest]}
    betting: {markets: [result]}
    staking: {use: flat, min_edge: 0.03}
  bradley-terry:
    model: {use: bradley_terry}
    betting: {markets: [result]}
    staking: {use: flat, min_edge: 0.03}
  elo:
    model: {use: elo}
    staking: {use: kelly, fraction: 0.1, min_edge: 0.03}
  market: # the yardstick: a book's fair price never finds value in that same book
    model: {use: market}
