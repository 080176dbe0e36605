# Backing and laying on the exchange, from Betfair Australia's A-League files in datasets/betfair/.
name: a-league
data:
  use: table
  path: ../datasets/betfair
  map: ../datasets/maps/betfair-a-league.yaml
walk:
  test_from: 2022
betting:
  markets: [result]
  book: betfair_exchange
  sides: [back, lay]
  commission: 0.05
strategies:
  elo:
    model: {use: elo}
  bradley-terry:
    model: {use: bradley_terry}
  market:
    model: {use: market, book: betfair_exchange}
