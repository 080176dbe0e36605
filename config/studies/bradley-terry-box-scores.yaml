# Taylor's larger model adds each game's own box score. It describes; it cannot predict.
data:
  use: table
  path: ../../datasets/nfl/nfl_team_stats_2002-2024.csv
  credit: Box scores from ESPN, compiled on Kaggle by cviaxmiwnptr.
  prepare:
    home_win: score_home >= score_away
    third_down_home: COALESCE(1.0 * third_down_comp_home / NULLIF(third_down_att_home, 0), 0)
    third_down_away: COALESCE(1.0 * third_down_comp_away / NULLIF(third_down_att_away, 0), 0)
    fourth_down_home: COALESCE(1.0 * fourth_down_comp_home / NULLIF(fourth_down_att_home, 0), 0)
    fourth_down_away: COALESCE(1.0 * fourth_down_comp_away / NULLIF(fourth_down_att_away, 0), 0)
    completion_home: COALESCE(1.0 * pass_comp_home / NULLIF(pass_att_home, 0), 0)
    completion_away: COALESCE(1.0 * pass_comp_away / NULLIF(pass_att_away, 0), 0)
    red_zone_home: COALESCE(1.0 * redzone_comp_home / NULLIF(redzone_att_home, 0), 0)
    red_zone_away: COALESCE(1.0 * redzone_comp_away / NULLIF(redzone_att_away, 0), 0)
    # To one decimal with halves up, as ESPN prints them.
    per_rush_home: FLOOR(10.0 * rush_yards_home / rush_att_home + 0.5) / 10
    per_rush_away: FLOOR(10.0 * rush_yards_away / rush_att_away + 0.5) / 10
    per_pass_home: FLOOR(10.0 * pass_yards_home / (pass_att_home + sacks_num_home) + 0.5) / 10
    per_pass_away: FLOOR(10.0 * pass_yards_away / (pass_att_away + sacks_num_away) + 0.5) / 10
  where: date BETWEEN '2023-09-01' AND '2024-09-24' AND date <> '2024-02-11'
  pre_match: [home, away]
model:
  use: bradley_terry
  target: home_win
  reference: Cardinals
  features: [
    third_down_home, third_down_away, fourth_down_home, fourth_down_away,
    completion_home, completion_away, red_zone_home, red_zone_away,
    per_rush_home, per_rush_away, per_pass_home, per_pass_away,
    interceptions_home, interceptions_away, fumbles_home, fumbles_away,
  ]
