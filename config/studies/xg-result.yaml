# Three outcomes, not two: the same gap in an ordinal fit. Try multinomial too.
data:
  use: football_data
  path: ../../datasets/football-data
  leagues: [E0]
  seasons: {from: 2014, to: 2023}
  join: {use: understat, path: ../../datasets/xg/understat_matches.csv}
  derive: {lead: SIGN(home_score - away_score)}
lagged:
  - {use: form, stat: xg, prior_matches: 3} # adds the column 'xg net gap'
model: {use: ordinal, target: lead, features: [xg net gap]}
