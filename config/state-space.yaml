# The state-space model on five countries, with more to learn from at each step, against
# Pinnacle's early prices. Its constants were fixed on seasons up to 2018.
# Get the odds with: fairline fetch config/state-space.yaml
# For xG, add to `data`:  join: {use: understat, path: ../datasets/xg/understat_matches.csv}
name: state-space
data:
  use: football_data
  path: ../datasets/football-data
  leagues: [E0, E1, D1, D2, I1, I2, SP1, SP2, F1, F2]
  seasons: {from: 2008, to: 2024}
walk:
  test_from: 2019
  leagues: [E0, D1, I1, SP1, F1] # second divisions are history, so promoted teams arrive rated
betting:
  markets: [result]
  book: pinnacle
strategies:
  scores:
    model: {use: state_space, observe: [score]}
    staking: {use: flat, min_edge: 0.03}
  scores-and-shots:
    model: {use: state_space, observe: [score, shots]}
    staking: {use: flat, min_edge: 0.03}
  everything:
    model: {use: state_space}
    staking: {use: flat, min_edge: 0.03}
  blend-against-best:
    model: {use: blend, models: [state_space], book: pinnacle}
    betting: {book: best}
    staking: {use: flat, min_edge: 0.03}
