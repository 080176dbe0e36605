name: format 1
data:
  use: table
  leagues: null
  seasons:
    from: null
    to: null
  aliases: {}
  join: []
  derive: {}
  pre_match: []
  prices: early
  screen: true
  path:
  - results.csv
  map: null
  prepare: {}
  where: null
  credit: ''
  timezone: UTC
  date_order: null
  date_format: null
  columns:
    kickoff: date
    time: null
    home: home
    away: away
    home_score: hg
    away_score: ag
    score: null
    league: null
    season: null
    pool: null
    neutral: null
    status: null
    id: null
  odds:
  - book: shop
    book_column: null
    market: result
    market_column: null
    selection: null
    price: null
    line: null
    time: null
    closing: false
    lay: false
    format: null
    home: H
    draw: D
    away: A
  - book: shop
    book_column: null
    market: result
    market_column: null
    selection: null
    price: null
    line: null
    time: null
    closing: true
    lay: false
    format: null
    home: CH
    draw: CD
    away: CA
  - book: shop
    book_column: null
    market: handicap
    market_column: null
    selection: null
    price: null
    line: line
    time: null
    closing: false
    lay: false
    format: null
    home: AH
    away: AA
  - book: shop
    book_column: null
    market: total
    market_column: null
    selection: null
    price: null
    line: '2.5'
    time: null
    closing: false
    lay: false
    format: null
    over: O
    under: U
  odds_format: decimal
  decide:
    hours_before: 6.0
    max_age_hours: null
  sport:
    name: football
    scoring: goals
    draws: true
    hours: 3.0
  league: all
  season_starts: null
walk:
  test_from: null
  test_to: null
  leagues: null
  burn_in_matches: 0
  holdout: 0
betting:
  commission: 0.02
  min_stake: null
  max_stake: null
  slippage: null
  ladder: null
  markets:
  - result
  - total
  - handicap
  book: null
  books: {}
  sides:
  - back
  bankroll: 1000.0
  reference:
    book: null
    margin: power
strategies:
  goals:
    model:
      use: poisson
      half_life_days: 380.0
      window_days: 1095.0
      ridge: null
      strengths: 2
      xg_weight: 0.0
    staking:
      use: kelly
      min_edge: 0.0
      max_edge: null
      min_odds: null
      max_odds: null
      selections: null
      leagues: null
      max_match: 0.05
      fraction: 0.25
    betting:
      commission: 0.02
      min_stake: null
      max_stake: null
      slippage: null
      ladder: null
      markets:
      - result
      - total
      - handicap
      book:
      - shop
      books: {}
      sides:
      - back
      bankroll: 1000.0
      reference:
        book: null
        margin: power
    grid: {}
    sample: null
    choose:
      model: log_loss
      staking: clv
      min_bets: 30
seed: 0
