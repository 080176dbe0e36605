# FiveThirtyEight's names: Football-Data's, for E0, D1, I1, SP1 and F1.
# Model-labelled, by matching dates and scores.
1. FC Nürnberg: Nurnberg
1. FC Union Berlin: Union Berlin
AC Ajaccio: Ajaccio
AC Milan: Milan
AFC Bournemouth: Bournemouth
AS Monaco: Monaco
AS Nancy Lorraine: Nancy
AS Roma: Roma
Alavés: Alaves
Arminia Bielefeld: Bielefeld
Athletic Bilbao: Ath Bilbao
Atletico Madrid: Ath Madrid
Bayer Leverkusen: Leverkusen
Borussia Dortmund: Dortmund
Borussia Monchengladbach: M'gladbach
Brighton and Hove Albion: Brighton
Cardiff City: Cardiff
Celta Vigo: Celta
Chievo Verona: Chievo
Clermont Foot: Clermont
Deportivo La Coruña: La Coruna
Dijon FCO: Dijon
Eintracht Frankfurt: Ein Frankfurt
Espanyol: Espanol
F.B.C Unione Venezia: Venezia
FC Augsburg: Augsburg
FC Cologne: FC Koln
FC Ingolstadt 04: Ingolstadt
Fortuna Düsseldorf: Fortuna Dusseldorf
Girona FC: Girona
Hamburg SV: Hamburg
Hannover 96: Hannover
Hertha Berlin: Hertha
Huddersfield Town: Huddersfield
Hull City: Hull
Internazionale: Inter
Leeds United: Leeds
Leicester City: Leicester
Manchester City: Man City
Manchester United: Man United
Málaga: Malaga
Norwich City: Norwich
Nottingham Forest: Nott'm Forest
Paris Saint-Germain: Paris SG
Rayo Vallecano: Vallecano
Real Betis: Betis
Real Sociedad: Sociedad
Real Valladolid: Valladolid
SC Freiburg: Freiburg
SC Paderborn: Paderborn
SD Huesca: Huesca
SV Darmstadt 98: Darmstadt
Sevilla FC: Sevilla
SpVgg Greuther Fürth: Greuther Furth
Sporting Gijón: Sp Gijon
Stade Rennes: Rennes
Stoke City: Stoke
Swansea City: Swansea
TSG Hoffenheim: Hoffenheim
Tottenham Hotspur: Tottenham
US Pescara: Pescara
VfB Stuttgart: Stuttgart
VfL Bochum: Bochum
VfL Wolfsburg: Wolfsburg
West Bromwich Albion: West Brom
West Ham United: West Ham
Wolverhampton: Wolves
