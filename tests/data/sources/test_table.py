import json
from datetime import UTC, datetime

import polars as pl
import pytest

from builders import quotes_used
from fairline.data.cleaning import identity
from fairline.data.coverage import coverage
from fairline.data.proposing.proposal import propose_map
from fairline.data.sources.base import SOURCES
from fairline.errors import FairlineError
from fairline.settings.yaml_file import read_yaml

EARLY = {"book": "mybook", "market": "result", "home": "H", "draw": "D", "away": "A"}
CLOSE = EARLY | {"closing": True, "home": "CH", "draw": "CD", "away": "CA"}
PRICED = "2024-03-09 15:00,X,Y,2.0,1,2,3.4,4,1.9,3.5,4.2"
MORE = ",H,D,A,CH,CD,CA"


@pytest.mark.parametrize(
    ("options", "decided", "prices"),
    [
        ({"odds": [EARLY, CLOSE]}, (6, 0), [(False, 2), (True, 1.9)]),
        ({"odds": [EARLY]}, (9, 0), [(False, 2)]),
        ({"odds": [CLOSE]}, (9, 15), [(False, 1.9)]),
        (
            {"odds": [EARLY, CLOSE], "decide": {"hours_before": 2}},
            (9, 13),
            [(False, 2), (True, 1.9)],
        ),
        ({}, (9, 15), []),
    ],
)
def test_when_a_wide_table_decides(table, options, decided, prices):
    matches = table(PRICED, more=MORE, **options)
    assert matches.table["decided_at"].item() == datetime(2024, 3, *decided, tzinfo=UTC)
    assert quotes_used(matches).select("closing", "first").rows() == prices
    assert matches.sport.name == "football"


LONG = {"book_column": "Book", "market_column": "Market", "selection": "Pick", "price": "Odds"}
LONG |= {"line": "Line", "time": "At"}


@pytest.fixture
def timestamped(table):
    def timestamped(*quotes, **decide):
        rows = [
            f"2024-03-09 15:00,X,Y,2,1,b,{quote[6:]},2024-03-09 {quote[:5]}" for quote in quotes
        ]
        more = ",Book,Market,Pick,Line,Odds,At"
        return table(*rows, more=more, odds=[LONG], decide={"hours_before": 3, **decide})

    return timestamped


def test_the_price_is_the_last_at_the_decision_and_never_in_play(timestamped):
    prices = {"14:59": 1.8, "09:00": 2.4, "15:00": 1.2, "10:00": 2.2, "12:01": 2.1}
    matches = timestamped(*(f"{time} h2h,X,,{odds}" for time, odds in prices.items()))
    assert len(matches) == 1
    assert quotes_used(matches).select("closing", "first").rows() == [(False, 2.2), (True, 1.8)]
    assert "in-play prices" in matches.problems["reason"]


def test_a_price_from_before_the_decision_is_never_the_close(timestamped):
    quotes = "09:00 h2h,X,,2.2", "10:00 totals,Over,2.5,1.9", "13:00 totals,Over,2.5,1.8"
    found = quotes_used(timestamped(*quotes)).select("market", "closing", "first").rows()
    assert found == [("result", False, 2.2), ("total", False, 1.9), ("total", True, 1.8)]
    assert quotes_used(timestamped(quotes[0], hours_before=0))["first"].to_list() == [2.2]


def test_a_line_that_has_moved_is_not_on_offer(timestamped):
    old = ["09:00 spreads,X,-0.5,1.9", "09:00 spreads,Y,0.5,2"]
    new = ["12:00 spreads,X,-0.75,1.95", "12:00 spreads,Y,+0.75,1.92"]
    early = quotes_used(timestamped(*old, *new)).filter(~pl.col("closing"))
    assert early.select("line", "first", "second").rows() == [(-0.75, 1.95, 1.92)]


def test_suspended_old_and_conflicting_prices_are_not_used(timestamped):
    assert quotes_used(timestamped("09:00 h2h,X,,2", "10:00 h2h,X,,")).is_empty()
    assert quotes_used(timestamped("09:00 h2h,X,,2", max_age_hours=1)).is_empty()
    torn = timestamped("09:00 h2h,X,,2", "09:00 h2h,X,,2.5", "09:00 corners,X,,2", "09:00 h2h,Z,,2")
    assert quotes_used(torn).is_empty()
    expected = {"two prices for one quote", "market not known", "selection not known"}
    assert expected <= set(torn.problems["reason"])


def test_results_and_quotes_can_be_in_separate_files(write, load, tmp_path):
    write("in/results.csv", "kickoff,home,away,home_score,away_score", "2024-03-09,X,Y,2,1")
    write("in/odds.csv", "kickoff,home,away,pick,odds", "2024-03-09 15:00,X,Y,The Draw,3.4")
    odds = {"book": "b", "selection": "pick", "price": "odds", "closing": True}
    matches = load("table", path=tmp_path / "in", odds=odds)
    assert matches.table.select(pl.col("kickoff").dt.hour(), "home_score").rows() == [(15, 2)]
    assert quotes_used(matches)["second"].to_list() == [3.4]


def test_a_doubleheader_is_two_matches_and_a_copy_is_one(write, load, tmp_path):
    head, games = (
        "kickoff,home,away,home_score,away_score",
        ["2024-05-01,X,Y,3,1", "2024-05-01,X,Y,0,2"],
    )
    write("in/a.csv", head, *games, games[0])
    write("in/b.csv", head, *games[::-1])
    matches = load("table", path=tmp_path / "in", sport="football")
    assert matches.table["home_score"].to_list() == [0, 3]
    assert sorted(matches.problems["reason"]) == [
        *["match in two files"] * 2,
        "repeated row",
        "two matches of one pair in a day",
    ]


def test_statuses_and_unusable_rows(table):
    ends = ["1,0,FT", "1,0,Abandoned", ",,Postponed", "0,0,Scheduled", "1,,", "1.9,0,"]
    rows = [f"2024-03-0{day},X,Y,{end}" for day, end in enumerate(ends, 1)]
    junk = ["soon,X,Y,1,0,", "2024-03-09,X,,1,0,", "2024-03-09,X,Y,1,0,FT,extra"]
    matches = table(*rows, *junk, more=",State", columns={"status": "State"})
    assert matches.table["status"].to_list() == [
        "played",
        "void",
        "void",
        "unplayed",
        "unplayed",
        "played",
    ]
    assert matches.table["home_score"].to_list() == [1, None, None, None, None, 1.9]
    assert matches.problems.filter(kind="row")["line"].to_list() == [8, 9, 10]


def test_aliases_and_letter_case(table):
    rows = ["2024-03-01,Old,Y,1,0", "2024-03-02,Older,y,1,0"]
    matches = table(*rows, aliases={"Older": "Old", "Old": "New"}).table
    assert matches.select("home", "away").unique().rows() == [("New", "Y")]
    with pytest.raises(FairlineError, match="circle"):
        table(*rows, aliases={"A": "B", "B": "C", "C": "A"})
    with pytest.raises(FairlineError, match="circle"):
        table(*rows, aliases={"A": "B", "B": "A"})


def test_spellings_that_differ_only_in_punctuation_are_one_team(table):
    names = ["King's Málaga", "King's Málaga", "KING\u2019S  Malaga.", "Kings Malaga B"]
    matches = table(*(f"2024-03-0{day},{name},Y,1,0" for day, name in enumerate(names, 1)))
    assert matches.table["home"].to_list() == [*["King's Málaga"] * 3, "Kings Malaga B"]
    assert "two spellings of a name" in matches.problems["reason"]


def test_a_stray_word_leaves_a_column_numeric(table):
    rows = [f"2024-03-{day:02},X,Y,1,0,{day if day > 1 else '#REF!'}" for day in range(1, 20)]
    matches = table(*rows, more=",Rain")
    assert matches.table["Rain"].to_list() == [None, *range(2, 20)]
    assert matches.problems.filter(kind="value")["line"].to_list() == [2]


def test_extra_columns_are_post_match_unless_declared(table):
    options = {"more": ",Rain,HxG,AxG", "columns": {"home_xg": "HxG", "away_xg": "AxG"}}
    options["derive"] = {"gap": "home_xg - away_xg", "wet": "Rain > 2"}
    row = "2024-03-01,X,Y,1,0,3,1.9,1"
    matches = table(row, pre_match=["Rain", "wet"], **options)
    assert matches.pre_match == {"Rain", "wet"}
    assert matches.table.select("home_xg", "gap", "wet").row(0) == (1.9, pytest.approx(0.9), True)
    for name in ("gap", "home_score"):
        with pytest.raises(FairlineError, match=f"'{name}'.* known only after the match"):
            table(row, pre_match=[name], **options)


@pytest.mark.parametrize(
    "sql",
    ["AVG(x)", "LEAD(x) OVER ()", "x IN (SELECT x FROM read_csv('a'))", "max /**/ (x)", '"max"(x)'],
)
def test_sql_may_not_leave_its_row(sql):
    with pytest.raises(FairlineError, match=r"own row|one row"):
        SOURCES.build({"use": "simulated", "derive": {"y": sql}})


@pytest.mark.parametrize(
    ("scores", "scoring", "draws"),
    [
        (["2,1", "0,0"], "goals", True),
        (["101,99", "88,90"], "points", False),
        (["1,0", "0,1"], "wins", False),
    ],
)
def test_the_sport_is_inferred(table, scores, scoring, draws):
    sport = table(*(f"2024-03-0{day},X,Y,{score}" for day, score in enumerate(scores, 1))).sport
    assert (sport.scoring, sport.draws) == (scoring, draws)


def test_a_summer_league_is_not_split_in_july(table):
    matches = table(*(f"2023-{month:02}-01,X,Y,1,1" for month in range(3, 12)))
    assert matches.table["season"].unique().to_list() == [2023]


def test_fixtures_need_no_scores_and_lose_what_is_known_later(table, write):
    coming = write("next.csv", "date,home,away,Shots", "2024-08-20,Y,X,9")
    history = ["2023-08-20,X,Y,1,0,2023/24,7", "2024-05-01,X,Y,1,0,2023/24,8"]
    matches = table(*history, more=",Year,Shots", columns={"season": "Year"}, fixtures=coming).table
    assert matches.select("season", "status", "Shots", "fixture").row(2) == (
        2024,
        "unplayed",
        None,
        True,
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"home": "Hme"}}, "no column 'Hme'. Did you mean 'Home'"),
        ({"columns": {"leage": "Div"}}, "Did you mean 'league'"),
        ({"odds": [EARLY | {"home": "HH"}]}, "no column 'HH'"),
        ({"odds": [{"book": "b", "market": "total", "over": "H"}]}, "needs a line"),
        ({"odds": [EARLY | {"drw": "D"}]}, "Did you mean 'draw'"),
        ({"timezone": "Europe/Londn"}, "Did you mean 'Europe/London'"),
        ({"sport": "footbal"}, "Did you mean 'football'"),
        ({"seasons": 1990}, "covers 2023 to 2023"),
        ({"derive": {"x": "nope + 1"}}, "no column 'nope'"),
        ({"derive": {"x": "home +"}}, "SQL"),
        ({"map": "absent.yaml"}, "absent.yaml"),
    ],
)
def test_mistakes_are_named(table, options, message):
    with pytest.raises(FairlineError, match=message):
        table(PRICED, more=MORE, **options)


def test_teams_are_limited(table, monkeypatch):
    monkeypatch.setattr(identity, "MOST_TEAMS", 1)
    with pytest.raises(FairlineError, match="limit of 1"):
        table("2024-03-01,X,Y,1,0")


def test_a_frame_loads_and_its_source_can_be_saved():
    match = {"kickoff": datetime(2024, 3, 9, 15), "home": "X", "away": "Y"}
    frame = pl.DataFrame([match | {"home_score": 2, "away_score": 1}])
    source = SOURCES.build({"use": "table", "path": frame, "sport": "basketball"})
    assert source.load().table["known_at"].item() == datetime(2024, 3, 9, 19, tzinfo=UTC)
    saved = json.loads(json.dumps(source.model_dump(mode="json")))
    with pytest.raises(FairlineError, match="given a data frame"):
        SOURCES.build(saved).load()


def test_a_source_can_be_built_again_from_its_saved_settings(maps):
    blocks = [{"use": use, "path": "x"} for use in SOURCES.classes if use != "simulated"]
    blocks.append({"use": "simulated", "join": [{"use": "espn", "path": "x"}]})
    blocks.append({"use": "table", "path": "x", "map": str(maps / "nba.yaml")})
    for source in map(SOURCES.build, blocks):
        assert SOURCES.build(source.as_dict()) == source


def test_coverage(table):
    matches = table(PRICED, "2024-03-10 15:00,Y,X,,,,,,2,3.4,4", more=MORE, odds=[EARLY, CLOSE])
    assert coverage(matches).rows() == [("all", 2023, "mybook", "result", 2, 1, 1, 2)]


@pytest.mark.parametrize(
    ("lines", "quotes"),
    [
        (["Date,Home,Away,HG,AG" + MORE, PRICED], [(False, 2), (True, 1.9)]),
        (
            [
                "Game Date,Home Team,Away Team,Score,ml_home,ml_away",
                "2024-03-09,X,Y,99-90,150,-170",
            ],
            [(False, 2.5)],
        ),
        (
            [
                "commence_time,home_team,away_team,home_score,away_score,bookmaker,market,name,price,last_update",
                "2024-03-09T15:00Z,X,Y,2,1,b,h2h,X,2.2,2024-03-01T15:00Z",
            ],
            [(False, 2.2)],
        ),
    ],
)
def test_a_proposed_map_loads(write, lines, quotes):
    block = read_yaml(write("config.yaml", propose_map(write("my odds.csv", *lines))))["data"]
    assert quotes_used(SOURCES.build(block).load()).select("closing", "first").rows() == quotes


def test_sql_can_name_a_word_in_a_column_of_numbers(table):
    rows = [f"2024-03-{day:02},X,Y,1,0,{day if day < 20 else 'Wildcard'}" for day in range(1, 21)]
    assert len(table(*rows, more=",week", where="week = 'Wildcard'")) == 1
    assert len(table(*rows, more=",week", where="week <> 'Wildcard'")) == 19
    assert len(table(*rows, more=",week", where="week > 16")) == 3


def test_a_word_that_fits_no_case_is_listed_and_a_blank_is_not(table):
    ends = ["home,3", "hoem,3", ",3", "home,NA"]
    rows = [f"2024-03-0{day},X,Y,1,0,{end}" for day, end in enumerate(ends, 1)]
    prepare = {"line": "CASE Fav WHEN 'home' THEN -Spread WHEN 'away' THEN Spread END"}
    problems = table(*rows, more=",Fav,Spread", prepare=prepare).problems.filter(kind="value")
    assert problems["line"].to_list() == [3] and "Fav: hoem" in problems["detail"][0]


def test_matches_show_as_one_line(table):
    assert repr(table("2024-03-01,X,Y,1,0")).startswith("Matches(table: 1 rows, quotes: 0, ")
