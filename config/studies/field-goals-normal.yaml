# A curve of your own: long enough, times a good angle that is normally distributed.
data:
  use: table
  path: ../../datasets/studies/nfl_fg.csv
  credit: NFL field goals, 2005 to 2015, from Michael Lopez's sports statistics course.
  pre_match: [Distance] # known before the kick
model:
  use: curve
  function: ../../strategies/field_goal.py:normal_angle
  target: Success
  features: [Distance]
  grouped: true # the success rate at each distance, weighted by attempts
  start: {s: 0.0873, a: -9, b: 0.15}
