# Bradley-Terry strengths three weeks into the 2024 season.
data:
  use: nflverse
  path: ../../datasets/nfl/games.csv
model: {use: bradley_terry}
as_of: 2024-09-25
