# FiveThirtyEight's nfl_games.csv: results from 1920 with its own pre-game Elo. It has no odds.
credit: Games and Elo ratings from FiveThirtyEight (nfl-elo-game), MIT licence.
sport: american_football
league: NFL
columns:
  kickoff: date
  season: season
  neutral: neutral
  home: team1
  away: team2
  home_score: score1
  away_score: score2
pre_match: [playoff, elo1, elo2, elo_prob1]
