map: aussportsbetting.yaml
layout:
  name: Australia Sports Betting (NFL)
  headers: [Date, Home Team, Away Team, Home Odds Open, Home Odds Close, Home Line Open, "Neutral Venue?"]
sport: american_football
league: NFL
timezone: America/New_York
season_starts: 8
aliases:
  Oakland Raiders: Las Vegas Raiders
  San Diego Chargers: Los Angeles Chargers
  St. Louis Rams: Los Angeles Rams
  Washington Redskins: Washington Commanders
  Washington Football Team: Washington Commanders
