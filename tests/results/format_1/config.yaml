name: format 1
data:
  use: simulated
  leagues: null
  seasons:
    from: 2020
    to: 2023
  aliases: {}
  join: []
  derive: {}
  pre_match: []
  prices: early
  screen: true
  seed: 0
  teams: 6
  divisions: 1
  countries: 1
  drift: 0.1
  margin: 0.025
  early_noise: 0.06
  closing_noise: 0.03
  book_noise: null
  exact_odds: false
  books:
  - pinnacle
  markets:
  - result
walk:
  test_from: null
  test_to: null
  leagues: null
  burn_in_matches: 0
  holdout: 0
betting:
  commission: null
  min_stake: null
  max_stake: null
  slippage: null
  ladder: null
  markets:
  - result
  book: null
  books: {}
  sides:
  - back
  bankroll: 1000.0
  reference:
    book: null
    margin: power
strategies:
  elo:
    model:
      use: elo
      k: null
      k_decay: 0.0
      home_advantage: 65.0
      scale: 400.0
      margin: null
      margin_power: 1.0
      revert: null
      mean: 1500.0
      initial: 1500.0
      newcomers: null
      season_starts: {}
      observe: result
      odds:
        book: null
        margin: power
      surface: null
      surface_weight: 0.5
      half_life_days: 1095.0
      window_days: 1826.0
      refit_days: 28
      link: scores
      draw_rate: 0.28
    staking:
      use: flat
      min_edge: 0.0
      max_edge: null
      min_odds: null
      max_odds: null
      selections: null
      leagues: null
      stake: 1.0
    betting:
      commission: null
      min_stake: null
      max_stake: null
      slippage: null
      ladder: null
      markets:
      - result
      book:
      - pinnacle
      books: {}
      sides:
      - back
      bankroll: 1000.0
      reference:
        book: null
        margin: power
    grid:
      model.k:
      - '10'
      - '30'
    sample: null
    choose:
      model: log_loss
      staking: clv
      min_bets: 30
seed: 0
