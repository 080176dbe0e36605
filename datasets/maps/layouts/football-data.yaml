layout: {name: Football-Data, headers: [Div, Date, HomeTeam, AwayTeam, FTHG, FTAG]}
use: football_data
other_names: {HomeTeam: [HT], AwayTeam: [AT]}
