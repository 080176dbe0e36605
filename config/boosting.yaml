# Boosted trees learn the move to the closing price, from state_space, the price and twenty other
# features. It needs the `sklearn` extra. Run `fairline fetch` on this file first.
name: boosting
data:
  use: football_data
  path: ../datasets/football-data
  leagues: [E0, E1, D1, I1, SP1, F1]
  seasons: {from: 2012, to: 2024}
walk:
  test_from: 2019
betting:
  book: pinnacle
features:
  filter: {use: model, model: state_space}
  price: {use: market}
  soft_price: {use: market, book: bet365}
  goal_price: {use: market, market: total}
  elo: {use: elo}
  goals5: {use: form, stat: score, window: 5}
  goals20: {use: form, stat: score, window: 20}
  venue_goals: {use: form, stat: score, window: 10, venue: same}
  shots5: {use: form, stat: shots, window: 5}
  shots20: {use: form, stat: shots, window: 20}
  on_target5: {use: form, stat: shots_on_target, window: 5}
  on_target20: {use: form, stat: shots_on_target, window: 20}
  finishing: {use: form, stat: score, per: shots_on_target, window: 10}
  corners10: {use: form, stat: corners, window: 10}
  fouls10: {use: form, stat: fouls, window: 10}
  reds3: {use: form, stat: red_cards, measure: for, window: 3}
  first_halves: {use: form, stat: half_time_goals, window: 10}
  rest: {use: rest}
  table_gap: {use: column, name: position, gap: true}
  streak_gap: {use: column, name: streak, gap: true}
  promoted_gap: {use: column, name: promoted, gap: true}
  last_gap: {use: column, name: last_margin, gap: true}
strategies:
  trees:
    model:
      use: sklearn
      regressor: {use: HistGradientBoostingRegressor, max_iter: 150, max_depth: 4, early_stopping: false}
      target: close
      offset: market
      refit_days: 182
      features:
        [filter, price, soft_price, goal_price, elo, goals5, goals20, venue_goals, shots5, shots20,
         on_target5, on_target20, finishing, corners10, fouls10, reds3, first_halves, rest, table_gap,
         streak_gap, promoted_gap, last_gap]
  state-space:
    model: state_space
