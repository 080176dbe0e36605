"""A proposed map is right, or leaves a column out and says so."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from fairline.data.proposing.proposal import propose_map
from fairline.errors import FairlineError
from fairline.settings.yaml_file import read_yaml


@pytest.fixture
def proposed(tmp_path):
    """The proposal's block and text, for 80 games with these further columns."""
    random = np.random.default_rng(0)
    spread = random.integers(-9, 9, 80) + 0.5
    chance = 1 / (1 + np.exp(spread / 7))
    games = pl.DataFrame(
        {
            "Date": [date(2021, 1, 1) + timedelta(n) for n in range(80)],
            "Home": [f"Host {n % 7}" for n in range(80)],
            "Away": [f"Guest {n % 9}" for n in range(80)],
            "Home Score": (100 - spread + random.normal(0, 9, 80)).round().astype(int),
            "Away Score": 100,
        }
    )
    parts = {"spread": spread, "home": 0.96 / chance, "away": 0.96 / (1 - chance), "even": 1.91}
    parts |= {"reversed": -spread, "size": -abs(spread), "who": np.where(spread < 0, "H", "A")}

    parts |= {"juice": -125, "plus": 105}

    def proposed(**columns):
        frame = games.with_columns(**{name: pl.lit(parts[part]) for name, part in columns.items()})
        frame.write_csv(tmp_path / "games.csv")
        text = propose_map(tmp_path / "games.csv")
        (tmp_path / "config.yaml").write_text(text)
        assert "Tried on the file: 80 matches" in text
        return read_yaml(tmp_path / "config.yaml")["data"], text

    return proposed


def test_half_times_and_extremes_are_left_out_and_named(proposed):
    names = {
        f"Odd_{n}_{part}": side
        for n, side in ((1, "home"), (2, "away"))
        for part in ["FT", "HT", "Min"]
    }
    block, text = proposed(**names, Mystery_Home="even", Mystery_Away="even")
    assert [(entry["home"], entry["market"]) for entry in block["odds"]] == [("Odd_1_FT", "result")]
    assert all(name in text for name in ("Odd_1_HT", "Odd_2_Min", "Mystery_Home"))


def test_prices_beside_opening_ones_are_the_close(proposed):
    block, _ = proposed(home_ml="home", away_ml="away", home_ml_open="home", away_ml_open="away")
    assert {entry["home"]: entry.get("closing") for entry in block["odds"]} == {
        "home_ml": "true",
        "home_ml_open": None,
    }


def test_a_lines_prices_are_not_a_moneyline(proposed):
    block, _ = proposed(HomeLine="spread", HomeLineOdds="even", AwayLineOdds="even")
    assert [(entry["market"], entry["line"]) for entry in block["odds"]] == [
        ("handicap", "HomeLine")
    ]


def test_the_results_say_whose_spread_it_is(proposed):
    assert list(proposed(Spread="reversed")[0]["prepare"].values()) == ['-"Spread"']
    assert proposed(Spread="size", Favorite="who")[0]["odds"][0]["favourite"] == "Favorite"
    assert "odds" not in proposed(Spread="size")[0]


def test_scores_under_one_header_go_with_their_teams(write):
    text = propose_map(write("nhl.csv", "Date,Visitor,G,Home,G,", "2021-03-06,X,1,Y,2,OT"))
    columns = read_yaml(write("config.yaml", text))["data"]["columns"]
    assert (columns["away_score"], columns["home_score"]) == ("G", "G (2)")


def test_a_table_that_cannot_be_mapped_says_what_it_lacks(write):
    with pytest.raises(FairlineError, match="no column was found for dates"):
        propose_map(write("odds.csv", "Home,Away,Odds", "X,Y,2.0"))


def test_no_price_is_assumed_beside_a_column_of_prices(proposed):
    assert "odds" not in proposed(Spread="spread", SpreadOdds="juice")[0]
    [entry] = proposed(Spread="spread", HomeJuice="juice", AwayJuice="plus")[0]["odds"]
    assert (entry["market"], entry["home"]) == ("handicap", "HomeJuice")


@pytest.fixture
def columns_of(write):
    def columns_of(header, rows):
        dated = [f"{date(2021, 1, 1) + timedelta(3 * n)},{row}" for n, row in enumerate(rows)]
        text = propose_map(write("games.csv", f"Date,{header}", *dated))
        return read_yaml(write("config.yaml", text))["data"]["columns"], text

    return columns_of


def test_only_prices_say_whose_score_is_first(columns_of):
    rows = [f"X{n},Y{n}," + ("1.2,4.5,30-10" if n % 2 else "4.5,1.2,10-30") for n in range(20)]
    assert columns_of("Away,Home,Away ML,Home ML,Score", rows)[0]["away_first_score"] == "Score"
    assert columns_of("Away,Home,Home ML,Away ML,Score", rows)[0]["score"] == "Score"
    columns, text = columns_of("Away,Home,P,Q,Score", rows)
    assert "Score" not in columns.values() and "whose score is first" in text


def test_hockey_with_a_column_for_shoot_outs(columns_of):
    rows = [f"X{n},Y{n},3,2,{int(n % 3 == 1)},{int(n % 3 == 2)},2.2,4,2.9" for n in range(24)]
    columns, text = columns_of("Home,Away,HG,AG,OT,SO,1,X,2", rows)
    assert (columns["overtime"], columns["shootout"]) == ("OT", "SO")
    assert "moneyline" in text


def test_goals_beside_behinds_are_not_the_score(columns_of):
    parts = [
        f"{side} {part}" for side in ("Home", "Away") for part in ("Goals", "Behinds", "Points")
    ]
    columns, _ = columns_of(f"Home,Away,{','.join(parts)}", ["X,Y,12,6,78,12,9,81"])
    assert (columns["home_score"], columns["away_score"]) == ("Home Points", "Away Points")
