layout: {name: nflverse's games, headers: [season, gameday, home_team, away_team, spread_line]}
use: nflverse
