scoring: points
margin_core: 0.93
gap:
  on_scores: {class_drift: 0.31, class_carry: 0.7, class_jump: 0.23, form_sd: 0.13, form_days: 19.0, form_carry: 0.8,
    founder_sd: 0.35, newcomer_sd: 0.3, pool_sd: 0.5, pool_drift: 0.015, entry_sd: 0.2, tiredness_sd: 0.1}
  on_prices: {class_drift: 0.15, class_carry: 0.71, class_jump: 0.14, form_sd: 0.088, form_days: 16.0,
    pool_drift: 0.097, market_sd: 0.078, market_tail: 4.9, score_gain: 0.027, early: 0.63, form_share: 0.23}
level:
  on_scores: {class_drift: 0.27, class_carry: 0.71, class_jump: 0.25, form_sd: 0.24, form_days: 30.0,
    form_carry: 0.8, founder_sd: 0.2, newcomer_sd: 0.3, pool_sd: 100.0, pool_drift: 0.38, entry_sd: 0.2,
    tiredness_sd: 0.1}
  on_prices: {class_drift: 0.15, class_carry: 0.7, class_jump: 0.095, form_sd: 0.078, form_days: 24.0,
    form_carry: 0.78, pool_drift: 0.27, market_sd: 0.06, market_tail: 11.0, score_gain: 0.046, early: 1.82,
    form_share: 0.62}
