# The model of studies/ravens.yaml as it could be bet: third downs and yards from earlier games
# only, for every team. Naming home_yards itself as a feature would be refused.
name: ravens-lagged
data:
  use: nflverse
  path: ../datasets/nfl/games.csv
  seasons: {from: 2002, to: 2024}
  join: {use: espn, path: ../datasets/nfl/nfl_team_stats_2002-2024.csv}
walk:
  test_from: 2018
betting:
  markets: [result]
strategies:
  lagged:
    model:
      use: logistic
      features:
        - {use: form, stat: third_down_comp, per: third_down_att, measure: for, prior_matches: 3}
        - {use: form, stat: yards, measure: for, prior_matches: 3}
    staking: {use: flat, min_edge: 0.03}
  closing-line:
    model: {use: market}
