map: odds-api-untimed.yaml
layout:
  name: The Odds API
  headers: [commence_time, home_team, away_team, bookmaker, name, price, timestamp]
odds:
  - book_column: bookmaker
    market_column: kind
    selection: name
    price: price
    line: point
    time: timestamp
