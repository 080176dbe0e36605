scoring: wins
gap:
  on_scores: {class_drift: 0.3, class_carry: 1.0, class_jump: 0.1, form_sd: 0.2, form_days: 60.0, form_carry: 0.8,
    founder_sd: 0.6, newcomer_sd: 0.5, pool_sd: 0.2, pool_drift: 0.02}
  on_prices: {market_sd: 0.2, market_tail: 5.0, score_gain: 0.08, form_share: 0.6}
