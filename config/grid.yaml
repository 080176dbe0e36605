# 1,000 variants of one idea. The headline is that of choosing among them season by season.
name: grid
data:
  use: football_data
  path: ../datasets/football-data
  leagues: [E0]
  seasons: {from: 2012, to: 2025}
walk:
  test_from: 2015
  holdout: 1 # sealed until `fairline run --holdout`
betting: {book: best}
strategies:
  dixon-coles:
    model: {use: dixon_coles}
    staking: {use: flat}
    grid:
      model.half_life_days: {from: 120, to: 720, points: 10, log: true}
      model.ridge: [1, 2, 4, 8, 16]
      staking.min_edge: {from: 0, to: 0.09, step: 0.01}
      staking.max_odds: [4, 100]
