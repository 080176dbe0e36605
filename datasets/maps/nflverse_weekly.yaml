# A join: nflverse's weekly team statistics, a row for each team in each game.
credit: Team statistics from nflverse, CC BY 4.0.
team: team
opponent: opponent_team
keys: {season: season, round: week}
prepare:
  net_pass_yards: passing_yards - ABS(sack_yards_lost)
  lost: sack_fumbles_lost + rushing_fumbles_lost + receiving_fumbles_lost
  all_plays: attempts + sacks_suffered + carries
  all_yards: net_pass_yards + rushing_yards
statistics:
  pass_yards: net_pass_yards
  pass_att: attempts
  sacks: sacks_suffered
  rush_yards: rushing_yards
  rush_att: carries
  interceptions: passing_interceptions
  fumbles: lost
  penalty_yards: penalty_yards
  plays: all_plays
  yards: all_yards
