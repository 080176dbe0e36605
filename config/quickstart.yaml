# A first backtest that needs no download. The league is simulated, and so are its prices.
name: quickstart
data:
  use: simulated
betting:
  markets: [result, total, handicap]
  book: pinnacle
strategies:
  dixon-coles:
    model: {use: dixon_coles}
    staking: {use: kelly, fraction: 0.1, min_edge: 0.05}
  dixon-coles-on-xg:
    model: {use: dixon_coles, xg_weight: 0.7}
    staking: {use: flat, min_edge: 0.05}
  sharp-against-best:
    model: {use: market, book: pinnacle}
    betting: {book: best}
    staking: {use: flat, min_edge: 0.02}
