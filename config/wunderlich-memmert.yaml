# Wunderlich and Memmert (2018), PLOS ONE e0198668: Elo on results, on goals and on earlier odds.
# The paper gives loss in bits, which is log loss / 0.6931:
#   average odds 1.3795, Elo on odds 1.3913, on goals 1.4008, on results 1.4032.
# It also uses cup matches, and fits its ordered logit once where this refits it in the walk.
# Get the data with: fairline fetch config/wunderlich-memmert.yaml
name: wunderlich-memmert
data:
  use: football_data
  path: ../datasets/football-data
  leagues: [E0, D1, SP1, I1]
  seasons: {from: 2007, to: 2016}
walk:
  test_from: 2012
betting:
  markets: [result]
  book: average
strategies:
  average-odds:
    model: {use: market, book: average, margin: multiplicative}
  elo-on-odds:
    model:
      use: elo
      observe: odds
      odds: {book: average, margin: multiplicative}
      k: 175
      home_advantage: 80
      link: result
  elo-on-goals:
    model: {use: elo, k: 4, margin: power, margin_power: 1.6, home_advantage: 80, link: result}
  elo-on-results:
    model: {use: elo, k: 14, margin: none, home_advantage: 80, link: result}
