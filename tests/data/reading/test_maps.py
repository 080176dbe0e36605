"""What a map can say, and cells as people type them."""

from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from fairline.data.cleaning.soundness import require_sound
from fairline.errors import FairlineError

RESULT = {"book": "b", "home": "H", "away": "A"}
SIDES = {"home": "home_Team", "away": "away_Team", "kickoff": "Date"}
SIDES |= {"home_score": "home_Pts", "away_score": "away_Pts"}
GAMES = ["2024-03-01,1,X,@,Y,90,3", "2024-03-01,1,Y,vs,X,99,4", "2024-03-02,2,Z,@,X,80,5"]


@pytest.mark.parametrize(
    ("keys", "order"),
    [
        ({}, [0, 1, 2]),
        ({"same": "Id"}, [1, 2, 0]),
        ({"same": "Date", "opponent": "Opp"}, [0, 2, 1]),
    ],
)
def test_a_row_for_each_team(write, load, keys, order):
    path = write("log.csv", "Date,Id,Team,At,Opp,Pts,Steals", *(GAMES[at] for at in order))
    team_rows = {"team": "Team", "venue": "At", **keys}
    matches = load("table", path=path, team_rows=team_rows, columns=SIDES)
    columns = "home", "away", "home_score", "away_Steals", "neutral"
    assert matches.table.select(columns).rows() == [("Y", "X", 99, 3, False)]
    assert matches.problems.filter(kind="row")["detail"].to_list() == ["Z"]


def test_prices_follow_their_players_when_winner_and_loser_are_shuffled(write, load):
    rows = [f"2024-03-{n:02},W{n},L{n},1.5,2.6,-3.5,1,0" for n in range(1, 29)]
    columns = {"kickoff": "Date", "winner": "W", "loser": "L"}
    columns |= {"winner_score": "WS", "loser_score": "LS"}
    prices = {"book": "b", "winner": "WO", "loser": "LO"}
    spread = {"book": "b", "market": "handicap", "line": "Line", "home": -110, "away": -110}
    path = write("t.csv", "Date,W,L,WO,LO,Line,WS,LS", *rows)
    matches = load("table", path=path, columns=columns, odds=[prices, spread], sport="basketball")
    home_won = (matches.table["home_score"] == 1).to_list()
    assert 5 < sum(home_won) < 23
    at_home = matches.quotes.filter(selection="home")
    assert (at_home.filter(market="result")["odds"] == 1.5).to_list() == home_won
    assert (at_home.filter(market="handicap")["line"] == -3.5).to_list() == home_won


def test_a_winner_column(write, load):
    ends = ["Red", "blue", "Ash Vale", "Draw", "No Contest", "", "Somebody"]
    rows = [f"2024-03-0{n},Ash Vale,B{n},{end}" for n, end in enumerate(ends, 1)]
    columns = {"kickoff": "date", "home": "R_fighter", "away": "B_fighter", "winner": "Winner"}
    path = write("ufc.csv", "date,R_fighter,B_fighter,Winner", *rows)
    matches = load("table", path=path, columns=columns)
    assert matches.table["home_score"].to_list() == [1, 0, 1, 0, None, None, None]
    assert matches.table["status"].to_list()[4:] == ["void", "unplayed", "unplayed"]
    assert matches.sport.scoring == "wins"


def round_robin():
    teams = {"Ashvale": "ASH", "Brookmere": "QQ", "Corfe": "COR", "Dunlow": "DL", "Elm": "E"}
    pairs = [(home, away) for home in teams for away in teams if home != away] * 3
    for n, (home, away) in enumerate(pairs):
        day, favourite = date(2020, 1, 1) + timedelta(3 * n), (home, away)[n % 3 == 0]
        yield f"{day},{home},{away},{20 + n % 9},24,{teams[favourite]},-{1 + n % 5}.5", n % 3 == 0


def test_a_favourites_spread_at_a_fixed_price(table):
    rows, away_is_favourite = zip(*round_robin(), strict=True)
    spread = {"book": "b", "market": "handicap", "line": "Spread", "home": -110, "away": 1.95}
    quotes = table(*rows, more=",Fav,Spread", odds=spread | {"favourite": "Fav"}).quotes
    assert tuple(quotes.filter(selection="home")["line"] > 0) == away_is_favourite
    assert set(quotes["odds"].round(3)) == {1.909, 1.95}
    with pytest.raises(FairlineError, match=r"same sign.*`favourite`"):
        require_sound(table(*rows, more=",Fav,Spread", odds=spread))


@pytest.mark.parametrize("second", ["G.1", "G (2)"])
def test_a_repeated_header_can_be_named(write, load, second):
    path = write("nhl.csv", "Date,Visitor,G,Home,G", "2021-03-06,X,1,Y,2")
    columns = {"kickoff": "Date", "away": "Visitor", "away_score": "G", "home_score": second}
    assert load("table", path=path, columns=columns).table["home_score"].item() == 2


def test_two_entries_for_one_quote_are_refused(table):
    odds = [RESULT, RESULT | {"book": "B", "home": "H2", "away": "A2"}]
    with pytest.raises(FairlineError, match="two different prices for one quote"):
        table("2024-03-01,X,Y,9,8,1.9,1.9,2,1.8", more=",H,A,H2,A2", odds=odds)


@pytest.mark.parametrize(
    ("typed", "price"),
    [("4/5", 1.8), ("Evs", 2), ("5 to 4", 2.25), ("+120", 2.2), ("-125", 1.8), ("@1.95", 1.95)],
)
def test_odds_as_typed_among_decimals(table, typed, price):
    rows = "2024-03-01,X,Y,9,8,1.9", f"2024-03-09,Y,Z,9,8,{typed}", "2024-03-19,Z,X,9,8,1.9"
    quotes = table(*rows, more=",H", odds={"book": "b", "home": "H"}).quotes
    assert quotes["odds"].to_list() == pytest.approx([1.9, price, 1.9])


@pytest.mark.parametrize(
    ("typed", "line"),
    [("-3\u00bd", -3.5), ("+7 1/2", 7.5), ("PK", 0), ("o45.5", 45.5), ("-1.5 (+120)", -1.5)],
)
def test_lines_as_typed(table, typed, line):
    odds = {"book": "b", "market": "handicap", "line": "L", "home": 1.9}
    assert table(f"2024-03-01,X,Y,90,80,{typed}", more=",L", odds=odds).quotes["line"][0] == line


def test_only_a_match_that_is_over_is_played(table):
    over = ["Final/OT", "STATUS_FINAL", "Match Finished", "F/10", "complete", "Slut"]
    not_over = ["incomplete", "Not Finished", "1st Half", "unfinished", "Pronto"]
    rows = [f"2024-03-{n:02},X{n},Y{n},0,0,{word}" for n, word in enumerate(over + not_over, 1)]
    for columns in ({"status": "Status"}, {}):
        matches = table(*rows, more=",Status", columns=columns, played="slut", sport="football")
        assert matches.table["status"].to_list() == ["played"] * 6 + ["unplayed"] * 5
        assert "'Pronto'" in matches.problems.filter(kind="match")["detail"].item()
    with pytest.raises(FairlineError, match="list it under `played`"):
        table("2024-03-01,X,Y,1,0,Encerrado", more=",S", columns={"status": "S"})


@pytest.mark.parametrize(
    ("sport", "played"),
    [("basketball", 1), ("ice_hockey", 1), ("rugby_league", 1), ("football", 2)],
)
def test_a_score_of_nothing_is_a_placeholder_where_it_cannot_be(table, sport, played):
    matches = table("2024-03-01,X,Y,3,2", "2024-03-09,Y,Z,0,0", sport=sport)
    assert matches.table["home_score"].count() == played


def test_a_league_does_not_end_on_a_long_run_of_goalless_draws(table):
    rows = [f"2024-03-{n:02},X{n},Y{n},{int(n == 3)},0" for n in range(1, 14)]
    assert table(*rows, sport="football").table["home_score"].count() == 3


@pytest.mark.parametrize("start", ["2019-10-12T04:00:00Z", "2019-10-12 23:59", "2019-10-12 00:01"])
def test_a_placeholder_is_not_a_time(table, start):
    rows = f"{start},X,Y,30,10", "2019-10-12T16:00:00Z,V,W,20,10"
    first = table(*rows, timezone="America/New_York").table.row(0, named=True)
    assert first["kickoff"] == datetime(2019, 10, 12, 4, tzinfo=UTC)
    assert first["known_at"] == datetime(2019, 10, 13, 4, tzinfo=UTC)


@pytest.mark.parametrize(
    ("label", "day", "season"),
    [
        ("1011", "2011-03-01", 2010),
        ("910", "2009-09-01", 2009),
        ("1920", "2020-07-01", 2019),
        ("2021", "2020-10-01", 2020),
        ("2021", "2021-10-01", 2021),
        ("1920", "1920-10-01", 1920),
    ],
)
def test_seasons_written_as_codes(table, label, day, season):
    matches = table(f"{day},X,Y,1,0,{label}", more=",S", columns={"season": "S"})
    assert matches.table["season"].item() == season


@pytest.mark.parametrize(
    ("restart", "weeks", "opening"), [(date(2020, 6, 17), 6, date(2020, 9, 12)), (None, 0, None)]
)
def test_the_summer_of_2020_finishes_its_season(table, restart, weeks, opening):
    spells = [(date(2018, 8, 11), 40), (date(2019, 8, 10), 30), (restart, weeks)]
    spells.append((opening or date(2020, 8, 1), 36))
    days = [first + timedelta(weeks=n) for first, count in spells for n in range(count)]
    seasons = table(*(f"{day},X,Y,1,1" for day in days)).table["season"]
    assert dict(seasons.value_counts().rows()) == {2018: 40, 2019: 30 + weeks, 2020: 36}
    assert seasons.dtype == pl.Int32
