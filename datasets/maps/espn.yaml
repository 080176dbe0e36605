# A join: ESPN's NFL box scores, a row a game. Pass yards are net of sacks; fumbles are those lost.
credit: Box scores from ESPN, compiled on Kaggle by cviaxmiwnptr.
date: date
home: home
away: away
aliases: ../aliases/nfl.yaml
statistics:
  pass_yards: [pass_yards_home, pass_yards_away]
  pass_att: [pass_att_home, pass_att_away]
  sacks: [sacks_num_home, sacks_num_away]
  rush_yards: [rush_yards_home, rush_yards_away]
  rush_att: [rush_att_home, rush_att_away]
  interceptions: [interceptions_home, interceptions_away]
  fumbles: [fumbles_home, fumbles_away]
  penalty_yards: [pen_yards_home, pen_yards_away]
  plays: [plays_home, plays_away]
  yards: [yards_home, yards_away]
  third_down_comp: [third_down_comp_home, third_down_comp_away]
  third_down_att: [third_down_att_home, third_down_att_away]
