# A join: Understat's expected goals, a row a match.
credit: Expected goals from Understat (understat.com).
date: datetime
home: home
away: away
days: 2
aliases: ../aliases/understat.yaml
statistics:
  xg: [home_xg, away_xg]
