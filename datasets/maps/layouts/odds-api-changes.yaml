map: ../odds-api-changes.yaml
layout:
  name: The Odds API, as a row for each change
  headers: [commence_time, home_team, away_team, book, seen_at, price_home_or_over]
results: false
