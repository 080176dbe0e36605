# Ley, Van de Wiele and Van Eetvelde (2019): Poisson goals with one strength a team.
# The paper gives an RPS of 0.1954, leaving out each season's first five rounds.
# Get the data with: fairline fetch config/ley.yaml
name: ley
data:
  use: football_data
  path: ../datasets/football-data
  leagues: [E0]
  seasons: {from: 2006, to: 2017}
walk:
  test_from: 2008
  burn_in_matches: 50
betting:
  markets: [result]
  book: average
strategies:
  one-strength:
    model:
      use: poisson
      strengths: 1
      half_life_days: 360
      window_days: 730
      ridge: 0
