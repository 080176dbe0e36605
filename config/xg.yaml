# From expected goals to a bet, in two chains. studies/xg-*.yaml show the fits themselves.
name: xg
data:
  use: football_data
  path: ../datasets/football-data
  leagues: [E0]
  seasons: {from: 2014, to: 2023}
  join: {use: understat, path: ../datasets/xg/understat_matches.csv}
walk:
  test_from: 2019
betting:
  book: pinnacle
  commission: 0.02 # as an exchange would charge
strategies:
  xg-gap: # xG gap -> logistic -> fair price -> value after commission
    model:
      use: logistic
      kind: binary
      features: [{use: form, stat: xg, prior_matches: 3}]
    betting: {markets: [result]}
    staking: {use: flat, min_edge: 0.02}
  combined-xg: # combined xG -> linear regression -> Poisson -> over 2.5
    model:
      use: linear
      margin: [{use: form, stat: xg, prior_matches: 3}]
      total: [{use: form, stat: xg, measure: for, sides: sum, prior_matches: 3}]
    betting: {markets: [total]}
    staking: {use: flat, min_edge: 0.02}
