"""Layouts that need no map, and formats that are named rather than misread."""

import bz2
import json
import zipfile
from datetime import date

import polars as pl
import pytest
import xlsxwriter

import fairline
from fairline.errors import FairlineError


def odds(matches, **where):
    found = matches.quotes.filter(**where).sort("match", "selection")
    return [round(price, 2) for price in found["odds"]]


def layout(matches):
    return matches.problems.filter(reason="layout recognised")["detail"].item()


NBA = [
    "Date,Rot,VH,Team,1st,2nd,3rd,4th,Final,Open,Close,ML,2H",
    "1230,501,V,Elmstead,20,20,20,31,91,211.5,212,250,99",
    "1230,502,H,Brookmere,30,30,20,23,103,8.5,7,-300,3",
    "102,503,N,Dun low,25,25,25,25,110,4,pk,-110,pk",
    "102,504,N,Ashvale,25,25,25,25,105,199,198,-110,100",
]


def test_sportsbook_reviews_basketball(write, load):
    matches = load("table", path=write("nba odds 2018-19.csv", *NBA))
    assert layout(matches) == "Sportsbook Reviews." and matches.sport.name == "basketball"
    columns = pl.col("kickoff").dt.date(), "season", "home", "neutral", "home_regulation_score"
    assert matches.table.select(columns).rows() == [
        (date(2018, 12, 30), 2018, "Brookmere", False, 103),
        (date(2019, 1, 2), 2018, "Ashvale", True, 100),
    ]
    lines = matches.quotes.filter(pl.col("selection").is_in(["home", "over"]), pl.col("line") != 0)
    assert sorted(lines["line"]) == [-8.5, -7, 4, 198, 199, 211.5, 212]
    assert set(lines["odds"].round(3)) == {1.909}
    assert odds(matches, market="result", match=0) == [3.5, 1.33]


@pytest.mark.parametrize("rows", [NBA[1:], NBA[:0:-1][2:] + NBA[3:], [NBA[1], *NBA[3:], NBA[2]]])
def test_a_games_rows_are_found_in_any_order(write, load, rows):
    matches = load("table", path=write("data.csv", NBA[0], *rows), seasons=2018)
    assert matches.table.select("home", "home_score").rows() == [
        ("Brookmere", 103),
        ("Ashvale", 105),
    ]


def test_dates_with_no_year_ask_for_it(write, load):
    with pytest.raises(FairlineError, match="dates have no year"):
        load("table", path=write("data.csv", *NBA))


@pytest.mark.parametrize(
    ("head", "visitor", "host"),
    [("RL", "+1.5(-160)", "-1.5(+140)"), ("RunLine,", "1.5,-160", "-1.5,140")],
)
def test_sportsbook_reviews_baseball(write, load, head, visitor, host):
    rows = [
        f"Date,Rot,VH,Team,Pitcher,Final,Open,Close,{head},Open OU,,Close OU,",
        f"405,901,V,CUB,JLESTER-L,3,120,130,{visitor},7.5,-105,8,100",
        f"405,902,H,LOS,C KERSHAW-L,4,-130,-150,{host},7.5,-115,8,-120",
    ]
    matches = load("table", path=write("mlb_2015.csv", *rows))
    assert matches.table.select("home", "away", "home_pitcher").row(0) == ("LAD", "CHC", "CKERSHAW")
    assert matches.team_news == {"home_pitcher", "away_pitcher"}
    assert odds(matches, market="handicap", line=-1.5) == [1.62, 2.4]
    assert odds(matches, market="total", closing=True) == [2.0, 1.83]


def test_min_and_max_are_never_prices(write, load):
    moments = "Open", "Min", "Max", "Close"
    head = [f"{side} Odds {moment}" for side in ("Home", "Away") for moment in moments]
    head += ["Home Line Open", "Home Line Odds Open", "Away Line Odds Open", "Neutral Venue?"]
    path = write(
        "nfl.csv",
        "Pinnacle odds until 2018",
        ",".join(["Date,Home Team,Away Team,Home Score,Away Score", *head]),
        "2021-09-12,X,Y,20,17,1.6,1.5,1.7,1.55,2.4,2.2,2.7,2.5,-3.5,1.9,1.92,Y",
    )
    matches = load("table", path=path)
    assert matches.sport.name == "american_football" and matches.table["neutral"].item()
    assert odds(matches, market="result", closing=False) == [2.4, 1.6]
    assert odds(matches, market="result", closing=True) == [2.5, 1.55]
    assert odds(matches, market="handicap", line=-3.5) == [1.92, 1.9]


def snapshot(price, updated):
    def market(key, home, away):
        outcomes = [{"name": "X", "price": home}, {"name": "Y", "price": away}]
        return {"key": key, "last_update": updated, "outcomes": outcomes}

    markets = [market("h2h", price, 1.9), market("h2h_lay", price + 0.1, 1.95)]
    event = {"id": "e", "commence_time": "2024-03-10T00:30:00Z", "home_team": "X", "away_team": "Y"}
    return [event | {"bookmakers": [{"key": "betfair_ex_uk", "markets": markets}]}]


def test_snapshots_find_their_results_in_another_file(write, load, tmp_path):
    write("in/1.json", json.dumps(snapshot(2.0, "2024-03-08T10:00:00Z")))
    later = {"timestamp": "2024-03-09T10:00:00Z", "data": snapshot(2.1, "2024-03-09T09:00:00Z")}
    write("in/2.json", json.dumps(later))
    write("in/scores.csv", "kickoff,home,away,home_score,away_score", "2024-03-09,X,Y,99,90")
    matches = load("table", path=tmp_path / "in")
    home = matches.quotes.filter(selection="home").sort("quoted_at", "lay")
    assert home.select(pl.col("quoted_at").dt.hour(), "lay", "odds").rows() == [
        (10, False, 2.0),
        (10, True, 2.1),
        (10, False, 2.1),
        (10, True, pytest.approx(2.2)),
    ]
    alone = {"use": "table", "path": tmp_path / "in/1.json"}
    with pytest.raises(FairlineError, match="file of results"):
        fairline.run({"data": alone, "strategies": {"s": {"model": "elo"}}})


def test_flattened_rows_under_other_names(write, load):
    head = "game_id;commence_time;bookmaker;last_update;home_team;away_team;market;label;price"
    rows = [f"g;13.03.2021;Book;10.03.2021;X;Y;h2h;{pick}" for pick in ("X;-150", "Y;130")]
    assert odds(load("table", path=write("odds.csv", head, *rows))) == [2.3, 1.67]


def test_footystats_placeholders_are_not_results(write, load):
    head = (
        "timestamp,status,home_team_name,away_team_name,home_team_goal_count,away_team_goal_count,"
        "home_team_shots,away_team_shots,odds_ft_home_team_win,odds_ft_draw,odds_ft_away_team_win"
    )
    rows = "1615042800,complete,X,Y,0,2,9,7,5,3.8,1.7", "1615647600,incomplete,Y,Z,0,0,-1,-1,0,0,0"
    matches = load("table", path=write("data.csv", head, *rows))
    assert matches.table.select("status", "home_shots").rows() == [
        ("played", 9),
        ("unplayed", None),
    ]
    assert odds(matches) == [1.7, 3.8, 5]


def test_every_sheet_of_a_workbook_is_read_or_named(load, tmp_path):
    head = ["Div", "Date", "HomeTeam", "AwayTeam", "FTHG", "FTAG"]
    sheets = {
        "E0": [[*head, "Referee"], ["E0", "14/08/2021", "A", "B", 1, 0, "R"]],
        "D1": [head, ["D1", "14/08/2021", "C", "D", 2, 2]],
        "Notes": [["Read me"]],
    }
    with xlsxwriter.Workbook(tmp_path / "all.xlsx") as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    for use in ("table", "football_data"):
        matches = load(use, path=tmp_path / "all.xlsx")
        assert set(matches.table["league"]) == {"E0", "D1"}
        assert "'Notes'" in matches.problems.filter(reason="sheet left out")["detail"].item()


def test_soccerdatas_names(write, load):
    head = "league,season,date,home_team,away_team,FTHG,FTAG,VCH,VCD,VCA,AHh,AHCh,B365CAHH,B365CAHA"
    row = "ENG-Premier League,1011,2010-08-14,X,Y,1.0,1.0,1.68,3.8,5.16,-0.75,-1.0,1.95,1.95"
    matches = load("table", path=write("data.csv", head, row))
    assert matches.table.select("league", "season").row(0) == ("E0", 2010)
    assert set(matches.quotes.select("book", "closing", "line").rows()) == {
        ("betvictor", False, 0),
        ("bet365", True, -1),
    }


def test_sackmanns_winner_is_not_always_first_nor_known_too_soon(write, load):
    head = "tourney_date,draw_size,winner_name,loser_name,score,winner_rank,loser_rank"
    rows = [f"20210830,128,Winner {n},Loser {n},6-4 6-2,{n},{n + 100}" for n in range(40)]
    rows += ["20210830,128,A,B,W/O,1,2", "20210830,128,C,D,3-1 RET,1,2"]
    table = load("table", path=write("atp_matches_2021.csv", head, *rows)).table
    played = table.filter(status="played")
    assert played.height == 40 and 10 < played["home_score"].sum() < 30
    home_won = played["home_score"] == 1
    assert home_won.equals(played["home"].str.starts_with("Winner"), check_names=False)
    assert home_won.equals(played["home_rank"] < 100, check_names=False)
    assert set(table["known_at"].dt.date()) == {date(2021, 9, 13)}


def test_betfairs_runners_under_short_names(write, load):
    head = (
        "EVENT_DATE,EVENT_ID,MARKET_NAME,RUNNER_NAME,IS_WINNER,HOME_TEAM,AWAY_TEAM,"
        "BEST_BACK_FIRST_BOUNCE,BEST_LAY_FIRST_BOUNCE,BEST_BACK_PRICE_HALF_TIME"
    )
    rows = [
        f"16/03/2023,7,Head To Head,{runner},South Ashby Swans,Ashby Owls,{prices}"
        for runner, prices in (("Ashby,1", "2.3,2.38,1.2"), ("South Ashby,0", "1.73,1.74,6"))
    ]
    matches = load("table", path=write("NRL.csv", head, *rows))
    assert matches.table.select("home_score", "away_score").row(0) == (0, 1)
    assert (odds(matches, lay=False), odds(matches, lay=True)) == ([2.3, 1.73], [2.38, 1.74])
    dead_heat = [row.replace("Ashby,0", "Ashby,1") for row in rows]
    assert load("table", path=write("NRL.csv", head, *dead_heat)).table["status"].item() == "void"


STREAM = b'{"op": "mcm", "pt": 1, "mc": []}\n' * 2


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (STREAM, "Betfair stream"),
        (bz2.compress(STREAM), "Betfair stream"),
        (b"%PDF-1.4", "a PDF"),
        (b"SQLite format 3\0", "SQLite"),
        (b"version https://git-lfs.example/spec/v1\n", "Git LFS"),
        (b'[{"a": 1', "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_a_format_that_is_not_read_is_named(load, tmp_path, content, name):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(FairlineError, match=name):
        load("table", path=tmp_path / "file")


def test_a_zip_is_not_taken_for_a_workbook(load, tmp_path):
    with zipfile.ZipFile(tmp_path / "odds.zip", "w") as archive:
        archive.writestr("odds.csv", "a,b")
    with pytest.raises(FairlineError, match="zip archive"):
        load("table", path=tmp_path / "odds.zip")
