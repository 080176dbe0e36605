# "NBA Betting Data" on Kaggle. The file names no bookmaker and no time for its prices.
credit: NBA results and lines compiled on Kaggle by cviaxmiwnptr.
sport: basketball
league: NBA
date_order: month_first
odds_format: american
prepare:
  starting_year: season - 1
  home_line: CASE LOWER(whos_favored) WHEN 'home' THEN -spread WHEN 'away' THEN spread END
columns:
  kickoff: dates
  season: starting_year
  home: home
  away: away
  home_score: score_home
  away_score: score_away
pre_match: [regular, playoffs]
odds:
  - {book: nba, market: result, closing: true, home: moneyline_home, away: moneyline_away}
  # These lines have no prices: models can learn from them, but they cannot be bet.
  - {book: nba, market: handicap, closing: true, line: home_line}
  - {book: nba, market: total, closing: true, line: total}
