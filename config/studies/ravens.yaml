# Ravens wins from the third downs and yards of that same game. It describes; it cannot predict.
# ../ravens-lagged.yaml is the same idea as a backtest, on earlier games only.
data:
  use: table
  path: ../../datasets/nfl/nfl_team_stats_2002-2024.csv
  credit: Box scores from ESPN, compiled on Kaggle by cviaxmiwnptr.
  prepare:
    at_home: home = 'Ravens'
    won: IF(at_home, score_home > score_away, score_away > score_home)
    third_down_rate: >-
      IF(at_home, 1.0 * third_down_comp_home / third_down_att_home,
      1.0 * third_down_comp_away / third_down_att_away)
    yards: IF(at_home, yards_home, yards_away)
  where: season >= 2018 AND (at_home OR away = 'Ravens') AND week <= 18 # play-offs have no number
model: {use: logistic, target: won, features: [third_down_rate, yards]}
