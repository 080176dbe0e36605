scoring: points
fitted_until: '2015-06-16'
margin_core: 0.89
gap:
  on_scores:
    class_drift: 0.311
    class_jump: 0.256
    form_sd: 0.132
    founder_sd: 0.354
    newcomer_sd: 0.21
    pool_drift: 0.0117
    league_sd: 0.035
    league_drift: 0.0105
    tiredness_sd: 0.121
    pool_sd: 0.604
    ground_sd: 0.0768
    class_carry: 0.67
    form_carry: 0.8
    form_days: 23.0
    stretch: 0.989
  on_prices:
    market_sd: 0.0765
    market_tail: 4.31
    score_gain: 0.0302
    early: 0.568
    form_share: 0.239
    class_drift: 0.131
    class_carry: 0.701
    class_jump: 0.157
    form_sd: 0.0974
    form_days: 11.6
    founder_sd: 0.222
    pool_drift: 0.0662
    league_drift: 0.0113
    ground_sd: 0.0784
    stretch: 0.997
level:
  on_scores:
    class_drift: 0.295
    class_jump: 0.243
    form_sd: 0.253
    founder_sd: 0.55
    newcomer_sd: 0.18
    pool_drift: 0.337
    league_drift: 0.009
    tiredness_sd: 0.0165
    pool_sd: 100.0
    ground_sd: 0.0563
    class_carry: 0.729
    form_carry: 0.8
    form_days: 37.8
    stretch: 1.0
  on_prices:
    market_sd: 0.0922
    market_tail: 3.45
    score_gain: 0.0553
    early: 0.5
    form_share: 0.5
    class_drift: 0.335
    class_carry: 0.587
    class_jump: 0.146
    form_sd: 0.133
    form_days: 18.8
    founder_sd: 0.418
    pool_drift: 0.377
    ground_sd: 0.107
    stretch: 1.0
