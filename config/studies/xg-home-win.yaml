# A home win from the gap in the two sides' mean xG difference over earlier matches.
data:
  use: football_data
  path: ../../datasets/football-data
  leagues: [E0]
  seasons: {from: 2014, to: 2023}
  join: {use: understat, path: ../../datasets/xg/understat_matches.csv}
  derive: {home_win: home_score > away_score}
lagged:
  - {use: form, stat: xg, prior_matches: 3} # adds the column 'xg net gap'
model: {use: logistic, target: home_win, features: [xg net gap]}
