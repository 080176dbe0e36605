scoring: points
margin_core: 0.93
gap:
  on_scores: {class_drift: 0.054, class_carry: 0.69, class_jump: 0.24, form_sd: 0.22, form_days: 190.0,
    form_carry: 0.99, founder_sd: 0.35, newcomer_sd: 0.3, pool_sd: 0.5, pool_drift: 0.0069, entry_sd: 0.2,
    tiredness_sd: 0.1, player_sd: 0.055, player_drift: 0.066, debut_mean: -3.07, debut_sd: 0.21, debut_carry: 0.95,
    stretch: 0.92}
  on_prices: {class_drift: 0.14, class_carry: 0.71, class_jump: 0.055, form_sd: 0.15, form_days: 350.0,
    form_carry: 1.0, pool_drift: 0.0078, player_sd: 0.07, player_drift: 0.044, debut_mean: -2.83, debut_sd: 0.038,
    debut_carry: 0.93, market_sd: 0.09, market_tail: 2.25, score_gain: 0.054, early: 0.62, form_share: 0.66,
    stretch: 0.97}
level:
  on_scores: {class_drift: 0.043, class_carry: 0.74, class_jump: 0.17, form_sd: 0.21, form_days: 23.0,
    form_carry: 0.8, founder_sd: 0.2, newcomer_sd: 0.3, pool_sd: 100.0, pool_drift: 0.019, entry_sd: 0.2,
    tiredness_sd: 0.1, player_sd: 0.12, player_drift: 0.033, debut_mean: -1.11, debut_sd: 0.038, debut_carry: 0.8}
  on_prices: {class_drift: 0.22, class_carry: 0.8, class_jump: 0.16, form_sd: 0.15, form_days: 40.0, pool_drift: 0.061,
    player_sd: 0.08, player_drift: 0.017, debut_mean: -1.55, debut_sd: 0.036, market_sd: 0.18, market_tail: 5.08,
    score_gain: 0.047, early: 1.21, form_share: 0.57}
