layout:
  name: Football-Data, as soccerdata renames it
  headers: [league, date, home_team, away_team, FTHG, FTAG]
use: football_data
