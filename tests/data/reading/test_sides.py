"""A cell names the side that it means, or neither."""

import polars as pl
import pytest

from fairline.data.reading.sides import side_named
from fairline.errors import FairlineError


@pytest.mark.parametrize(
    ("cell", "home", "away", "side"),
    [
        ("LAR", "Los Angeles Chargers", "St. Louis Rams", None),
        ("LAR", "Los Angeles Chargers", "Los Angeles Rams", "away"),
        ("LA", "Las Vegas Raiders", "Los Angeles Rams", "away"),
        ("LA", "Las Vegas Raiders", "St. Louis Rams", None),
        ("MISS", "Mississippi State", "Ole Miss", None),
        ("CAR", "Arizona Cardinals", "Carolina Panthers", "away"),
        ("Man Utd", "Manchester United", "Manchester City", "home"),
    ],
)
def test_a_weak_likeness_names_no_side(cell, home, away, side):
    table = pl.DataFrame({"cell": [cell], "home": home, "away": away})
    assert side_named(table, "cell", "home", "away").item() == side


@pytest.fixture
def winners(write, load):
    def winners(header, *cells, **options):
        winner, home, away = header.split(",")
        rows = [f"2024-03-0{n},{cell},Jo,Kim,1.9,-3.5" for n, cell in enumerate(cells, 1)]
        columns = {"kickoff": "Date", "winner": winner, "home": home, "away": away}
        path = write("fights.csv", f"Date,{header},Odds,Line", *rows)
        return load("table", path=path, columns=columns, sport="mma", **options)

    return winners


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Won,Fighter A,Fighter B", "AB"),
        ("Won,Fighter B,Fighter A", "BA"),
        ("HomeWin,Home,Away", "10"),
        ("away_won,Home,Away", "01"),
        ("Won,Home,Away", "HA"),
        ("Won,Home,Away", "12"),
    ],
)
def test_the_headers_say_what_a_winners_code_means(winners, header, cells):
    assert winners(header, *cells).table["home_score"].to_list() == [1, 0]


@pytest.mark.parametrize("cells", ["AB", "10", "102"])
def test_a_code_that_nothing_explains_is_refused(winners, cells):
    with pytest.raises(FairlineError, match="could mean either side"):
        winners("Won,Home,Away", *cells)


def test_a_winner_cannot_settle_a_handicap(winners):
    prices = {"book": "b", "home": "Odds", "away": "Odds"}
    spread = prices | {"market": "handicap", "line": "Line"}
    with pytest.raises(FairlineError, match="says only who won"):
        winners("Won,Home,Away", "Jo", odds=spread)
    matches = winners("Won,Home,Away", "Jo", odds=[prices, spread])
    assert set(matches.quotes["market"]) == {"result"}
