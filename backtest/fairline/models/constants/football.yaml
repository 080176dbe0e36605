scoring: goals
mismatch: 0.88
rho: -0.08
gap:
  on_scores: {class_drift: 0.011, class_carry: 1.0, class_jump: 0.09, form_sd: 0.21, form_days: 500.0,
    form_carry: 0.86, founder_sd: 0.53, newcomer_sd: 0.23, pool_sd: 0.06, pool_drift: 0.015, pool_mean: 0.28,
    moved_carry: 0.72, moved_jump: 0.13, tier_gap: 0.72, newcomer_mean: -0.23, lower_newcomer_mean: -0.083,
    entry_sd: 0.053, league_sd: 0.02, league_drift: 0.015, tiredness_sd: 0.05, promoted_form: -0.14, relegated_form: 0.097,
    stretch: 1.11}
  on_chances: {class_jump: 0.11, form_days: 360.0, form_carry: 0.74, newcomer_sd: 0.24, pool_drift: 0.0075,
    moved_carry: 0.89, moved_jump: 0.15, newcomer_mean: -0.3, lower_newcomer_mean: -0.13, promoted_form: -0.091,
    relegated_form: 0.19, stretch: 1.05}
  on_prices: {class_drift: 0.035, class_jump: 0.063, form_sd: 0.057, form_days: 100.0, form_carry: 0.0,
    founder_sd: 0.35, newcomer_sd: 0.11, pool_drift: 0.0093, moved_carry: 1.0, moved_jump: 0.089, tier_gap: 0.6,
    newcomer_mean: -0.25, lower_newcomer_mean: -0.12, entry_sd: 0.024, league_drift: 0.0061, market_sd: 0.045,
    market_tail: 16.0, score_gain: 0.027, chances_gain: 0.041, early: 0.63, form_share: 0.59, promoted_form: -0.025,
    relegated_form: -0.011, stretch: 1.01}
  weights:
    shots: {score: 1.03, shots_on_target: 0.67, shots: 1.3, slope: 0.55}
    xg: {score: 0.44, xg: 1.41, slope: 0.76}
    both: {score: 0.51, shots_on_target: 0.49, shots: 0.42, xg: 1.15, slope: 0.69}
level:
  on_scores: {class_drift: 0.034, class_carry: 0.96, class_jump: 0.015, form_sd: 0.066, form_days: 330.0,
    form_carry: 0.8, founder_sd: 0.035, newcomer_sd: 0.041, pool_sd: 0.3, pool_drift: 0.009, pool_mean: 1.0,
    moved_carry: 0.4, moved_jump: 0.05, entry_sd: 0.02, league_sd: 0.05, league_drift: 0.008, tiredness_sd: 0.02}
  on_prices: {class_drift: 0.027, class_carry: 0.7, class_jump: 0.018, form_sd: 0.025, form_days: 29.0,
    founder_sd: 0.07, newcomer_sd: 0.04, pool_drift: 0.034, moved_carry: 1.0, league_drift: 0.0016, market_sd: 0.023,
    score_gain: 0.0034, chances_gain: 0.0064, early: 0.27, form_share: 0.21}
  weights:
    shots: {score: 0.92, shots_on_target: 0.41, shots: 0.45, slope: 0.45}
    xg: {score: 1.02, xg: 0.59, slope: 0.95}
    both: {score: 0.82, shots_on_target: 0.09, shots: 1.19, xg: 1.2, slope: 0.55}
