"""Football-Data's codes for leagues, books and statistics."""

from collections.abc import Iterator

from fairline.data.quotes import MarketKey
from fairline.data.reading.odds_columns import OddsColumns

# fmt: off
DIVISIONS = {
    "England": ("E0", "E1", "E2", "E3", "EC"), "Scotland": ("SC0", "SC1", "SC2", "SC3"),
    "Germany": ("D1", "D2"), "Italy": ("I1", "I2"), "Spain": ("SP1", "SP2"),
    "France": ("F1", "F2"), "Netherlands": ("N1",), "Belgium": ("B1",), "Portugal": ("P1",),
    "Turkey": ("T1",), "Greece": ("G1",),
}
EXTRA_LEAGUES = {
    "Argentina": "ARG", "Austria": "AUT", "Brazil": "BRA", "China": "CHN", "Denmark": "DNK",
    "Finland": "FIN", "Ireland": "IRL", "Japan": "JPN", "Mexico": "MEX", "Norway": "NOR",
    "Poland": "POL", "Romania": "ROU", "Russia": "RUS", "Sweden": "SWE", "Switzerland": "SWZ",
    "USA": "USA",
}
BOOKS = {
    "PS": "pinnacle", "P": "pinnacle", "B365": "bet365", "BFE": "betfair_exchange",
    "Avg": "average", "BbAv": "average", "Max": "best", "BbMx": "best", "WH": "william_hill",
    "BF": "betfair_sportsbook", "BFD": "betfred", "BMGM": "betmgm", "BV": "betvictor",
    "VC": "betvictor", "BW": "bwin", "BS": "blue_square", "CL": "coral", "GB": "gamebookers",
    "IW": "interwetten", "LB": "ladbrokes", "SB": "sportingbet", "SJ": "stan_james",
    "SO": "sporting_odds", "SY": "stanleybet", "1XB": "1xbet", "PP": "pp", "SKB": "skb",
}
STATISTICS = {
    "shots": "{}S", "shots_on_target": "{}ST", "xg": "{}xG", "corners": "{}C", "fouls": "{}F",
    "yellow_cards": "{}Y", "red_cards": "{}R", "offsides": "{}O", "woodwork": "{}HW",
    "free_kicks_conceded": "{}FKC", "booking_points": "{}BP", "half_time_goals": "HT{}G",
}
OTHER_NAMES = {
    "Home": "HomeTeam", "HT": "HomeTeam", "Away": "AwayTeam", "AT": "AwayTeam", "HG": "FTHG",
    "AG": "FTAG", "Res": "FTR", "BbAHh": "AHh", "home_team": "HomeTeam", "away_team": "AwayTeam",
}
SOCCERDATA_LEAGUES = {
    "ENG-Premier League": "E0", "ESP-La Liga": "SP1", "ITA-Serie A": "I1", "GER-Bundesliga": "D1",
    "FRA-Ligue 1": "F1",
}
# fmt: on
COUNTRY = {code: country for country, codes in DIVISIONS.items() for code in codes}
COUNTRY |= {code: country for country, code in EXTRA_LEAGUES.items()}
TIER = {code: tier for codes in DIVISIONS.values() for tier, code in enumerate(codes, 1)}
PAIRS = {
    f"{side}_{name}": pattern.format(side[0].upper())
    for name, pattern in STATISTICS.items()
    for side in ("home", "away")
}
TEXTS = ("Div", "Country", "League", "Season", "Time", "FTHG", "FTAG", "FTR", "Referee")


def _layouts() -> Iterator[OddsColumns]:
    for prefix, book in BOOKS.items():
        for closing in (False, True):
            stem = prefix + "C" * closing
            own_line = f"{stem}AH"
            for market, ends, line in (
                ("result", {"home": "H", "draw": "D", "away": "A"}, 0.0),
                ("total", {"over": ">2.5", "under": "<2.5"}, 2.5),
                ("handicap", {"home": "AHH", "away": "AHA"}, "AHCh" if closing else own_line),
            ):
                columns = {selection: stem + end for selection, end in ends.items()}
                yield OddsColumns(book, MarketKey(market), columns, line, closing)


LAYOUTS = tuple(_layouts())
NAMES = frozenset(
    {"Date", "HomeTeam", "AwayTeam", "AHh", *TEXTS, *OTHER_NAMES, *PAIRS.values()}
    | {name for layout in LAYOUTS for name in layout.names}
)
