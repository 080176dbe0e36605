# Your own model and staking rule, as Python classes, on simulated data.
name: own-strategy
data: {use: simulated, seasons: {from: 2020, to: 2024}}
betting: {markets: [result, total], book: best}
strategies:
  form:
    model: {use: ../strategies/form.py:Form, window: 20}
    staking: {use: ../strategies/cautious.py:Cautious, stake: 2, min_edge: 0.05}
  elo:
    model: {use: elo}
    staking: {use: flat, stake: 2, min_edge: 0.05}
