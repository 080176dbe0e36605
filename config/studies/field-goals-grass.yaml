# Is it harder to kick on grass?
data:
  use: table
  path: ../../datasets/studies/nfl_fg.csv
  credit: NFL field goals, 2005 to 2015, from Michael Lopez's sports statistics course.
  pre_match: [Distance, Grass] # known before the kick
model: {use: logistic, target: Success, features: [Distance, Grass]}
