# The Min and Max columns are known only at kick-off, so they are never prices here.
layout:
  name: Australia Sports Betting
  headers: [Date, Home Team, Away Team, Home Odds Open, Home Odds Close, Home Line Open]
credit: Results and odds from Australia Sports Betting (aussportsbetting.com).
timezone: Australia/Sydney
other_names: {Kick-off (local): [Kick Off (local)]}
columns:
  kickoff: Date
  time: Kick-off (local)
  home: Home Team
  away: Away Team
  home_score: Home Score
  away_score: Away Score
  neutral: Neutral Venue?
  overtime: Overtime?
# The opening and closing prices are Pinnacle's until April 2018, and later bet365's.
odds:
  - {book: aussportsbetting, home: Home Odds Open, away: Away Odds Open}
  - {book: aussportsbetting, closing: true, home: Home Odds Close, away: Away Odds Close}
  - book: aussportsbetting
    market: handicap
    line: Home Line Open
    home: Home Line Odds Open
    away: Away Line Odds Open
  - book: aussportsbetting
    market: handicap
    closing: true
    line: Home Line Close
    home: Home Line Odds Close
    away: Away Line Odds Close
  - book: aussportsbetting
    market: total
    line: Total Score Open
    over: Total Score Over Open
    under: Total Score Under Open
  - book: aussportsbetting
    market: total
    closing: true
    line: Total Score Close
    over: Total Score Over Close
    under: Total Score Under Close
  - {book: oddsportal, closing: true, home: Home Odds, draw: Draw Odds, away: Away Odds}
