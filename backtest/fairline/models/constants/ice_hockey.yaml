scoring: goals
fitted_until: '2017-06-11'
mismatch: 0.285
gap:
  on_scores:
    class_drift: 0.0862
    class_jump: 0.0812
    form_sd: 0.0704
    founder_sd: 0.143
    newcomer_sd: 0.18
    pool_drift: 0.0078
    league_sd: 0.03
    league_drift: 0.009
    tiredness_sd: 0.072
    pool_sd: 0.0558
    ground_sd: 0.026
    class_carry: 0.71
    form_carry: 0.8
    form_days: 167.0
    pool_mean: 0.065
    stretch: 1.06
  on_prices:
    market_sd: 0.0582
    market_tail: 3.87
    score_gain: 0.0149
    early: 0.613
    form_share: 0.454
    class_drift: 0.0836
    class_carry: 0.731
    class_jump: 0.071
    form_sd: 0.0766
    form_days: 69.6
    ground_sd: 0.0127
    stretch: 1.01
level:
  on_scores:
    class_drift: 0.0206
    class_jump: 0.0307
    form_sd: 0.0426
    founder_sd: 0.0538
    newcomer_sd: 0.06
    pool_drift: 0.005
    league_sd: 0.01
    league_drift: 0.003
    tiredness_sd: 0.0108
    pool_mean: 1.0
    pool_sd: 0.3
    ground_sd: 0.0182
    class_carry: 0.665
    form_carry: 0.8
    form_days: 38.1
    stretch: 1.0
  on_prices:
    market_sd: 0.0399
    market_tail: 4.47
    score_gain: 0.00591
    early: 1.14
    form_share: 0.673
    class_carry: 0.782
    class_jump: 0.0314
    form_sd: 0.028
    form_days: 27.3
    founder_sd: 0.0507
    ground_sd: 0.0136
    stretch: 0.998
