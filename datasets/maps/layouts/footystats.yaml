# The files do not say whose the prices are, or when they were taken. A price of 0 is none, and a
# statistic of -1 is unknown.
layout:
  name: FootyStats
  headers: [timestamp, home_team_name, away_team_name, home_team_goal_count, away_team_goal_count]
credit: Matches and odds from FootyStats (footystats.org).
sport: football
other_names: {timestamp: [date_GMT]}
prepare:
  competition: >-
    CASE WHEN file_name LIKE '%-matches-%' THEN SPLIT_PART(file_name, '-matches-', 1) END
  shots_1: NULLIF(home_team_shots, -1)
  shots_2: NULLIF(away_team_shots, -1)
  on_target_1: NULLIF(home_team_shots_on_target, -1)
  on_target_2: NULLIF(away_team_shots_on_target, -1)
  corners_1: NULLIF(home_team_corner_count, -1)
  corners_2: NULLIF(away_team_corner_count, -1)
  xg_1: CASE WHEN team_a_xg + team_b_xg > 0 THEN team_a_xg END
  xg_2: CASE WHEN team_a_xg + team_b_xg > 0 THEN team_b_xg END
columns:
  kickoff: timestamp
  league: competition
  status: status
  home: home_team_name
  away: away_team_name
  home_score: home_team_goal_count
  away_score: away_team_goal_count
  home_half_time_goals: home_team_goal_count_half_time
  away_half_time_goals: away_team_goal_count_half_time
  home_shots: shots_1
  away_shots: shots_2
  home_shots_on_target: on_target_1
  away_shots_on_target: on_target_2
  home_corners: corners_1
  away_corners: corners_2
  home_xg: xg_1
  away_xg: xg_2
odds:
  - {book: footystats, home: odds_ft_home_team_win, draw: odds_ft_draw, away: odds_ft_away_team_win}
  - {book: footystats, market: both_teams_to_score, "yes": odds_btts_yes, "no": odds_btts_no}
  - {book: footystats, market: total, line: 1.5, over: odds_ft_over15}
  - {book: footystats, market: total, line: 2.5, over: odds_ft_over25}
  - {book: footystats, market: total, line: 3.5, over: odds_ft_over35}
  - {book: footystats, market: total, line: 4.5, over: odds_ft_over45}
