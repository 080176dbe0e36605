# The chance of a field goal, by distance.
data:
  use: table
  path: ../../datasets/studies/nfl_fg.csv
  credit: NFL field goals, 2005 to 2015, from Michael Lopez's sports statistics course.
  pre_match: [Distance] # known before the kick
model: {use: logistic, target: Success, features: [Distance]}
