# Burke's generic win probabilities before Super Bowl XLIII.
data:
  use: nflverse
  path: ../../datasets/nfl/games.csv
  seasons: {from: 2002, to: 2024}
  join: {use: espn, path: ../../datasets/nfl/nfl_team_stats_2002-2024.csv}
model: {use: efficiency}
as_of: 2009-01-31
history_days: 140
