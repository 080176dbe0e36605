# The Odds API's snapshots, boiled down to a row for each change in a book's quote. A row with no
# prices means that the quote was withdrawn.
credit: Prices from The Odds API.
odds_format: american
columns: {kickoff: commence_time, home: home_team, away: away_team, id: event_id}
odds:
  - book_column: book
    market_column: market
    time: seen_at # when the price could be seen, which is later than the book's `last_update`
    line: line
    home: price_home_or_over
    away: price_away_or_under
    over: price_home_or_over
    under: price_away_or_under
