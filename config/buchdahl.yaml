# Joseph Buchdahl's "wisdom of the crowd" rule: back any best price that beats Pinnacle's fair one.
# The best price is the best of dozens of bookmakers, who restrict accounts that bet this way.
name: buchdahl
data:
  use: football_data
  path: ../datasets/football-data
  leagues: [E0, E1, E2, E3, SC0, D1, D2, I1, I2, SP1, SP2, F1, F2]
  seasons: {from: 2012, to: 2024}
walk: {test_from: 2015}
betting: {book: best, bankroll: 10000}
strategies:
  wisdom-of-the-crowd:
    model: {use: market, book: pinnacle, margin: additive}
    staking: {use: flat, stake: 1}
