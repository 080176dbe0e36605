# Does the incumbent party win the popular vote when incomes grow?
data:
  use: table
  path: ../../datasets/studies/hibbs.dat
  credit: Douglas Hibbs's "Bread and Peace" data, from Regression and Other Stories.
  prepare: {won: vote >= 50}
model: {use: logistic, target: won, features: [growth]}
