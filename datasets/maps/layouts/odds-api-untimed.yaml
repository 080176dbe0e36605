# A row for each outcome: The Odds API's JSON, or a table that someone made of it.
layout:
  name: The Odds API, with no times for its prices
  headers: [commence_time, home_team, away_team, bookmaker, name, price]
results: false
credit: Prices from The Odds API.
odds_format: auto
other_names:
  id: [event_id, game_id, match_id]
  sport_key: [sport, sport_title]
  bookmaker: [bookmaker_key, book_key, book, sportsbook, bookmaker_title, bookmaker_name]
  market: [market_key, market_type, market_name]
  name: [outcome_name, label, outcome, selection, team]
  price: [outcome_price, odds, odds_decimal, odds_american, decimal_odds, american_odds]
  point: [outcome_point, points, line]
  # When a price could be seen is better than when the book set it.
  timestamp:
    [snapshot_time, snapshot_timestamp, seen_at, fetched_at, market_last_update, last_update, bookmaker_last_update]
prepare:
  kind: COALESCE(market, 'h2h')
columns: {kickoff: commence_time, home: home_team, away: away_team, id: id, league: sport_key}
odds:
  - {book_column: bookmaker, market_column: kind, selection: name, price: price, line: point}
