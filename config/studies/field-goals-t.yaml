# The same curve with fat tails, and more spread on longer kicks.
data:
  use: table
  path: ../../datasets/studies/nfl_fg.csv
  credit: NFL field goals, 2005 to 2015, from Michael Lopez's sports statistics course.
  pre_match: [Distance] # known before the kick
model:
  use: curve
  function: ../../strategies/field_goal.py:t_angle
  target: Success
  features: [Distance]
  grouped: true # the success rate at each distance, weighted by attempts
  start: {s: 0.055, s2: 0, a: -13.86, b: 0.2288}
