# Brian Burke's efficiency model beside Elo and the closing line.
# For nflverse's weekly files, join {use: nflverse_weekly, path: ../datasets/nfl/stats_team_week}.
name: efficiency
data:
  use: nflverse
  path: ../datasets/nfl/games.csv
  seasons: {from: 2002, to: 2024}
  join: {use: espn, path: ../datasets/nfl/nfl_team_stats_2002-2024.csv}
walk:
  test_from: 2009
betting:
  markets: [result]
strategies:
  efficiency:
    model: {use: efficiency}
    staking: {use: flat, min_edge: 0.03}
  with-last-season: # chosen on 2004 to 2008
    model: {use: efficiency, dummies_fade: false, carry_over: 0.1}
    staking: {use: flat, min_edge: 0.03}
  elo:
    model: {use: elo}
    staking: {use: flat, min_edge: 0.03}
  closing-line:
    model: {use: market}
