# Two rows a game. The source first gives every sport's and year's columns the names used here.
layout: {name: Sportsbook Reviews, headers: [Date, VH, Team, Final]}
use: sportsbook_reviews
credit: Results and odds from the archives of Sportsbook Reviews Online.
timezone: America/New_York
odds_format: american
team_rows: {team: Team, venue: VH, same: game}
columns:
  kickoff: day
  season: season
  id: game
  home: home_Team
  away: away_Team
  home_score: home_Final
  away_score: away_Final
  home_regulation_score: home_regulation
  away_regulation_score: away_regulation
team_news: [home_pitcher, away_pitcher]
odds:
  - {book: sbr, home: home_open_moneyline, away: away_open_moneyline}
  - {book: sbr, closing: true, home: home_close_moneyline, away: away_close_moneyline}
  - book: sbr
    market: handicap
    line: home_open_spread
    home: home_open_spread_price
    away: away_open_spread_price
  - book: sbr
    market: handicap
    closing: true
    line: home_close_spread
    home: home_close_spread_price
    away: away_close_spread_price
  # The visitor's row has the price of the over.
  - book: sbr
    market: total
    line: home_open_total
    over: away_open_total_price
    under: home_open_total_price
  - book: sbr
    market: total
    closing: true
    line: home_close_total
    over: away_close_total_price
    under: home_close_total_price
