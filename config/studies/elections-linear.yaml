# A straight line through a yes or no: past 4.1% growth, its chance of a win is over 100%.
data:
  use: table
  path: ../../datasets/studies/hibbs.dat
  credit: Douglas Hibbs's "Bread and Peace" data, from Regression and Other Stories.
  prepare: {won: vote >= 50}
model: {use: linear, target: won, features: [growth]}
