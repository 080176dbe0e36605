# NFL nicknames and full names: nflverse's codes. Model-labelled.
49ers: SF
Bears: CHI
Bengals: CIN
Bills: BUF
Broncos: DEN
Browns: CLE
Buccaneers: TB
Cardinals: ARI
Chargers: LAC
Chiefs: KC
Colts: IND
Commanders: WAS
Cowboys: DAL
Dolphins: MIA
Eagles: PHI
Falcons: ATL
Giants: NYG
Jaguars: JAX
Jets: NYJ
Lions: DET
Packers: GB
Panthers: CAR
Patriots: NE
Raiders: LV
Rams: LA
Ravens: BAL
Saints: NO
Seahawks: SEA
Steelers: PIT
Texans: HOU
Titans: TEN
Vikings: MIN
Arizona Cardinals: ARI
Atlanta Falcons: ATL
Baltimore Ravens: BAL
Buffalo Bills: BUF
Carolina Panthers: CAR
Chicago Bears: CHI
Cincinnati Bengals: CIN
Cleveland Browns: CLE
Dallas Cowboys: DAL
Denver Broncos: DEN
Detroit Lions: DET
Green Bay Packers: GB
Houston Texans: HOU
Indianapolis Colts: IND
Jacksonville Jaguars: JAX
Kansas City Chiefs: KC
Las Vegas Raiders: LV
Los Angeles Chargers: LAC
Los Angeles Rams: LA
Miami Dolphins: MIA
Minnesota Vikings: MIN
New England Patriots: NE
New Orleans Saints: NO
New York Giants: NYG
New York Jets: NYJ
Philadelphia Eagles: PHI
Pittsburgh Steelers: PIT
San Francisco 49ers: SF
Seattle Seahawks: SEA
Tampa Bay Buccaneers: TB
Tennessee Titans: TEN
Washington Commanders: WAS
