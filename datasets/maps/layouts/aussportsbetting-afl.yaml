map: aussportsbetting.yaml
layout:
  name: Australia Sports Betting (AFL)
  headers: [Date, Home Team, Away Team, Home Odds Open, Home Odds Close, Home Line Open, Home Behinds]
sport: australian_football
league: AFL
season_starts: 1
