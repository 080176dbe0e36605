# Attack and defence in the Premier League, after the last result.
data:
  use: football_data
  path: ../../datasets/football-data
  leagues: [E0, E1]
  seasons: {from: 2018, to: 2024}
model: {use: dixon_coles}
leagues: [E0]
