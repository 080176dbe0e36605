"""A clean table, damaged in ways that every row shares."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.special import ndtr

import fairline
from fairline.data.cleaning.soundness import require_sound

MONEYLINE = {"book": "b", "market": "result", "home": "H", "away": "A"}
SPREAD = {"book": "b", "market": "handicap", "line": "spread", "home": "usual", "away": "usual"}
TOTAL = {"book": "b", "market": "total", "line": "total", "over": "usual", "under": "usual"}
HOME_LOST = pl.col("home_score") < pl.col("away_score")


def clean(count=2000):
    random = np.random.default_rng(0)
    edge, teams = random.normal(2, 6, count), np.argsort(random.random((count, 20)))
    margin, total = random.normal(edge, 13.3), random.normal(70, 10, count)
    return pl.DataFrame(
        {
            "kickoff": [str(date(2015, 7, 1) + timedelta(day)) for day in range(count)],
            "home": teams[:, 0].astype(str),
            "away": teams[:, 1].astype(str),
            "home_score": ((total + margin) / 2).round(),
            "away_score": ((total - margin) / 2).round(),
            "spread": -(2 * edge).round() / 2,
            "H": (0.96 / ndtr(edge / 13.3)).clip(1.01),
            "A": (0.96 / ndtr(-edge / 13.3)).clip(1.01),
        }
    ).with_columns(usual=1.91, total=70.0)


def swapped(first, second, where=True):
    pairs = ((first, second), (second, first))
    return [pl.when(where).then(other).otherwise(name).alias(name) for name, other in pairs]


def config(frame, odds):
    data = {"use": "table", "path": frame, "odds": odds, "sport": "american_football"}
    return {"data": data, "strategies": {"s": {"model": "elo"}}}


@pytest.mark.parametrize(
    ("damage", "odds", "words"),
    [
        ([-pl.col("spread")], [SPREAD], "sign of `line` reversed"),
        ([-pl.col("spread")], [SPREAD, MONEYLINE], "handicap contradicts the result"),
        ([-pl.col("spread").abs()], [SPREAD], "favourite's spread"),
        (swapped("home_score", "away_score", HOME_LOST), [MONEYLINE], "winner always listed first"),
        (swapped("H", "A"), [MONEYLINE], "swapped"),
        (swapped("H", "A", pl.col("kickoff") > "2020-01"), [MONEYLINE], r"in all 20\d\d returns"),
        ([pl.col("total") / 2], [TOTAL], "count the same thing"),
        ([pl.when(pl.int_range(2000) % 3 == 0).then("home")], [SPREAD], "67% of its rows"),
    ],
)
def test_damaged_data_stops_a_run_and_an_audit(damage, odds, words):
    require_sound(fairline.load(config(clean(), odds)["data"]))
    for job in (fairline.run, fairline.audit):
        with pytest.raises(fairline.FairlineError, match=f"The data cannot be trusted.*{words}"):
            job(config(clean().with_columns(damage), odds))


@pytest.mark.parametrize("folder", ["football-data", "football-data-extra"])
def test_every_football_data_file_is_sound(real_data, folder):
    matches = fairline.load({"use": "football_data", "path": real_data / "soccer" / folder})
    assert require_sound(matches) is None and len(matches) > 10_000
