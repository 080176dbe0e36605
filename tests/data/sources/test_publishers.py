from datetime import UTC, date, datetime, time

import polars as pl
import pytest

import fairline
from builders import quotes_used
from fairline.errors import FairlineError

HEAD = "Div,Date,Time,HomeTeam,AwayTeam,FTHG,FTAG"


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


@pytest.fixture
def football(write, load):
    def football(*lines, more="", **options):
        return load("football_data", path=write("E0.csv", HEAD + more, *lines), **options)

    return football


def test_prices_are_taken_on_friday_and_tuesday(football):
    matches = football(*(f"E0,{day}/08/2023,15:00,A{day},B,1,0" for day in range(11, 19))).table
    assert matches["decided_at"].dt.day().to_list() == [11, 11, 11, 11, 15, 15, 15, 18]
    clock = matches.select("decided_at", "kickoff", "known_at").row(1)
    assert clock == (utc(2023, 8, 11), utc(2023, 8, 12, 14), utc(2023, 8, 12, 17))


def test_no_decision_comes_after_kickoff(football):
    row = football("E0,11/08/2023,00:30,A,B,1,0").table.row(0, named=True)
    assert row["decided_at"] == row["kickoff"] == utc(2023, 8, 10, 23, 30)


def test_dates_are_day_first_and_untimed_results_known_next_day(football):
    matches = football("E0,01/09/2022,,A,B,1,0", "E0,14/08/10,,A,B,1,0").table
    assert matches.select("season", "kickoff", "known_at").rows() == [
        (2010, utc(2010, 8, 14), utc(2010, 8, 15)),
        (2022, utc(2022, 9, 1), utc(2022, 9, 2)),
    ]


def test_the_2019_season_ran_into_august(football):
    matches = football("I1,02/08/2020,,A,B,1,0", "SC0,02/08/2020,,C,D,1,0").table
    assert matches.select("pool", "season", "tier").rows() == [
        ("Italy", 2019, 1),
        ("Scotland", 2020, 1),
    ]


def test_a_workbook_saved_from_the_file_reads_alike(football, load, tmp_path):
    row = ("E0", date(2023, 8, 12), time(15), "A", "B", 1.0, 0.0)
    pl.DataFrame([row], schema=HEAD.lower().split(","), orient="row").write_excel(
        tmp_path / "E0.xlsx"
    )
    saved = load("football_data", path=tmp_path / "E0.xlsx")
    assert saved.table.equals(football("E0,12/08/2023,15:00,A,B,1,0").table)


def test_the_order_of_rows_does_not_matter(football):
    rows = [f"E0,{12 + n % 3}/08/2023,,T{n % 4},U{n % 2},{n},0,2.{n},3.4,3" for n in range(14)]
    one, other = (football(*given, more=",PSH,PSD,PSA") for given in (rows, rows[::-1]))
    assert one.table.equals(other.table)
    assert quotes_used(one).equals(quotes_used(other))


def test_a_repeated_column_is_refused(football):
    with pytest.raises(FairlineError, match="two columns are named 'FTHG'"):
        football("E0,12/08/2023,15:00,A,B,1,0,2", more=",FTHG")


def test_books_markets_and_lines(football):
    more = ",VCH,VCD,VCA,VCCH,VCCD,VCCA,BbAv>2.5,BbAv<2.5,BbAHh,BbMxAHH,BbMxAHA,GBAHH,GBAHA,GBAH"
    row = 'E0,14/08/10,,A,B,1,0,2,3.4,3.8,1.9,3.5,4,1.8,2,"-0.5,-1",2.2,1.8,1.95,1.9,-0.5'
    quotes = quotes_used(football(row, more=more))
    assert quotes.select("book", "market", "closing", "line", "first").rows() == [
        ("average", "total", False, 2.5, 1.8),
        ("best", "handicap", False, -0.75, 2.2),
        ("betvictor", "result", False, 0, 2),
        ("betvictor", "result", True, 0, 1.9),
        ("gamebookers", "handicap", False, -0.5, 1.95),
    ]


def test_the_close_never_stands_in_for_a_missing_early_price(football):
    given = ("E0,12/08/2023,15:00,A,B,1,0,,,,2,3.4,4",)
    more = ",PSH,PSD,PSA,PSCH,PSCD,PSCA"
    assert quotes_used(football(*given, more=more))["closing"].to_list() == [True]
    late = football(*given, more=more, prices="closing")
    assert quotes_used(late)["closing"].to_list() == [False]
    assert late.table["decided_at"].item() == late.table["kickoff"].item()


def test_stale_pinnacle_prices_are_set_aside(football):
    given = [f"E0,{day}/07/2025,,A,B,1,0,2,3.4,4" for day in (22, 23)]
    matches = football(*given, more=",PSH,PSD,PSA")
    assert quotes_used(matches)["match"].to_list() == [0]
    assert matches.problems.select("line", "kind").rows() == [(3, "price")]
    assert quotes_used(football(*given, more=",PSH,PSD,PSA", keep_stale_pinnacle=True)).height == 2


def test_extra_leagues_decide_at_kickoff(write, load):
    head = "Country,League,Season,Date,Time,Home,Away,HG,AG,Res,PSCH,PSCD,PSCA"
    path = write("BRA.csv", head, "Brazil,Serie A,2019,20/04/2019, 23:00,A ,B,1,0,H,2,3.4,4")
    coming = write(
        "new.csv",
        "Country,League,Date,Time,Home,Away,PH,PD,PA",
        "Brazil,Serie A,20/08/2019,20:00,B,A,2,3.4,4",
    )
    matches = load("football_data", coming, path=path)
    assert matches.table.select("league", "season", "home").rows() == [
        ("BRA", 2019, "A"),
        ("BRA", 2019, "B"),
    ]
    assert matches.table["decided_at"].equals(matches.table["kickoff"])
    assert quotes_used(matches)["closing"].to_list() == [False, False]


def test_folders_missing_seasons_and_unknown_leagues(write, load, tmp_path):
    write("data/1011/E0.csv", HEAD, "E0,14/08/10,,A,B,1,0")
    write("data/1213/E0.csv", HEAD, "E0,14/08/12,,A,B,1,0")
    write("data/1213/E1.csv", "not read")
    folder = tmp_path / "data"
    matches = load("football_data", path=folder, leagues="E0")
    assert matches.problems.select("reason", "detail").rows() == [("seasons missing", "E0: 2011")]
    assert len(load("football_data", path=folder, leagues="E0", seasons="2012")) == 1
    for options, message in (
        ({"path": folder, "leagues": ["EPL"]}, "no league 'EPL'"),
        ({"path": folder, "leagues": ["D1"]}, "fairline fetch"),
        ({"path": tmp_path / "absent"}, "fairline fetch"),
    ):
        with pytest.raises(FairlineError, match=message):
            load("football_data", **options)


def test_fixtures_join_the_history_as_unplayed(football, write):
    head = "Div,Date,Time,HomeTeam,AwayTeam,PSH,PSD,PSA"
    given = [
        "E0,20/05/2023,15:00,A,B,,,",
        "E0,12/08/2023,15:00,B,A,2,3.4,4",
        "D1,12/08/2023,,C,D,,,",
    ]
    matches = football("E0,20/05/2023,15:00,A,B,1,0", fixtures=write("next.csv", head, *given))
    assert matches.table.select("season", "status", "fixture").rows() == [
        (2022, "played", False),
        (2023, "unplayed", True),
    ]
    assert quotes_used(matches)["match"].to_list() == [1]
    assert matches.problems["reason"].to_list() == ["fixture already played"]


GAMES = (
    "season,week,gameday,gametime,away_team,away_score,home_team,home_score,location,"
    "away_moneyline,home_moneyline,spread_line,away_spread_odds,home_spread_odds,total_line",
    "2003,2,2003-09-15,09:00,OAK,10,SD,20,Home,,,7,,,40.5",
    "2021,22,2022-02-13,18:30,LV,,LAC,,Neutral,150,-170,3,-110,-110,",
)


def test_nflverse(write, load):
    matches = load("nflverse", path=write("games.csv", *GAMES).parent)
    assert matches.table.select("home", "away", "kickoff", "neutral", "round", "status").rows() == [
        ("LAC", "LV", utc(2003, 9, 16, 1), False, 2, "played"),
        ("LAC", "LV", utc(2022, 2, 13, 23, 30), True, 22, "unplayed"),
    ]
    assert quotes_used(matches).select("market", "closing", "line", "second", "third").rows() == [
        ("total", False, 40.5, None, None),
        ("handicap", False, -7, None, None),
        ("result", False, 0, None, 2.5),
        ("handicap", False, -3, pytest.approx(21 / 11), None),
    ]


def test_a_file_can_be_both_history_and_fixtures(write, load):
    path = write("games.csv", *GAMES)
    assert load("nflverse", path, path=path).table["fixture"].to_list() == [False, True]


TENNIS = "Date,Surface,Winner,Loser,WRank,LRank,W1,L1,Comment,PSW,PSL"


def test_the_order_of_players_hides_the_winner(write, load):
    def matches(winner, loser):
        rows = [
            f"2024-03-01,Clay,{winner}{n},{loser}{n},1,2,6,3,Completed,1.5,2.7" for n in range(400)
        ]
        return load("tennis_data", path=write("2024.csv", TENNIS, *rows))

    one, other = matches("A", "B"), matches("B", "A")
    assert one.table.select("home", "away").equals(other.table.select("home", "away"))
    won = one.table["home_score"] == 1
    assert 0.42 < won.mean() < 0.58
    assert won.equals(one.table["home"].str.starts_with("A"))
    assert won.equals(one.table["home_rank"] == 1)
    assert won.equals(quotes_used(one)["first"] == 1.5)


@pytest.mark.parametrize(
    ("rule", "void"), [("after_one_set", [1, 2]), ("void", [1, 2, 3]), ("stand", [1])]
)
def test_retirements_and_walkovers(write, load, rule, void):
    ends = [",,Walkover", "6,5,Retired", "6,7,Retired", "6,0,Completed"]
    rows = [f"2024-03-0{day},Clay,A,B,1,2,{end},1.5,2.7" for day, end in enumerate(ends, 1)]
    matches = load("tennis_data", path=write("2024.csv", TENNIS, *rows), retirements=rule).table
    voided = matches.filter(pl.col("status") == "void", pl.col("home_score").is_null())
    assert voided["kickoff"].dt.day().to_list() == void


def test_bet365_voids_a_retirement_that_stands_at_pinnacle(tmp_path):
    (tmp_path / "2024.csv").write_text(
        "Date,Winner,Loser,W1,L1,Comment,PSW,PSL,B365W,B365L\n"
        "2024-03-01,A,B,6,3,Retired,1.5,2.7,1.5,2.6\n"
    )
    strategy = {"model": "market", "staking": {"use": "flat", "min_edge": -1}}
    config = {"data": {"use": "tennis_data", "path": tmp_path}, "walk": {"test_from": 2024}}
    config["strategies"] = {b: strategy | {"betting": {"book": b}} for b in ("pinnacle", "bet365")}
    bets = fairline.run(config).bets
    assert sorted(bets.filter(book="pinnacle")["outcome"]) == ["loss", "win"]
    assert bets.filter(book="bet365").select("outcome", "profit").rows() == [("void", 0)] * 2
