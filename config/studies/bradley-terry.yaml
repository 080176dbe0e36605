# Jake Taylor's Bradley-Terry fit: 2023 without the Super Bowl, and three weeks of 2024.
data:
  use: table
  path: ../../datasets/nfl/games.csv
  credit: Games from nflverse and Lee Sharpe (github.com/nflverse/nfldata), CC BY 4.0.
  prepare: {home_win: (SIGN(result) + 1) / 2.0} # a tie would be half a win
  where: (season = 2023 AND game_type <> 'SB') OR (season = 2024 AND week <= 3)
  pre_match: [home_team, away_team]
model: {use: bradley_terry, target: home_win, home: home_team, away: away_team, reference: ARI}
