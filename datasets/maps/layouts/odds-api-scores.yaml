layout: {name: The Odds API's scores, headers: [commence_time, home_team, away_team, completed]}
columns: {kickoff: commence_time, home: home_team, away: away_team, league: sport_key, status: completed}
