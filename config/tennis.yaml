# ATP matches from Tennis-Data's yearly workbooks, saved in datasets/tennis/.
name: tennis
data:
  use: tennis_data
  path: ../datasets/tennis
walk:
  test_from: 2022
betting:
  markets: [result]
  book: pinnacle
strategies:
  elo:
    model: {use: elo, surface: surface, k_decay: 0.4, k: 250}
  bradley-terry:
    model: {use: bradley_terry}
  market:
    model: {use: market, book: pinnacle}
