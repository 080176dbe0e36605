map: aussportsbetting.yaml
layout:
  name: Australia Sports Betting (NRL)
  headers: [Date, Home Team, Away Team, Home Odds Open, Home Odds Close, Home Line Open, "Over Time?", Draw Odds]
sport: rugby_league
league: NRL
season_starts: 1
aliases:
  Canterbury-Bankstown Bulldogs: Canterbury Bulldogs
  Cronulla-Sutherland Sharks: Cronulla Sharks
  Manly-Warringah Sea Eagles: Manly Sea Eagles
  North QLD Cowboys: North Queensland Cowboys
  St. George Illawarra Dragons: St George Dragons
