# Total goals from the two sides' combined xG over earlier matches. Try poisson too.
data:
  use: football_data
  path: ../../datasets/football-data
  leagues: [E0]
  seasons: {from: 2014, to: 2023}
  join: {use: understat, path: ../../datasets/xg/understat_matches.csv}
  derive: {goals: home_score + away_score}
lagged:
  - {use: form, stat: xg, measure: for, sides: sum, prior_matches: 3} # adds 'xg for sum'
model: {use: linear, target: goals, features: [xg for sum]}
