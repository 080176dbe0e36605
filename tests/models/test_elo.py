import math
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import fairline
from builders import START, games, simulated, table, wide

PLAIN = {"use": "elo", "link": "none", "margin": "none", "k": 20, "home_advantage": 0}


def expected(gap):
    return 1 / (1 + 10 ** (-gap / 400))


def home_wins(matches, **settings):
    return wide(fairline.forecast(matches, PLAIN | settings, START))[:, 0]


def test_worked_updates():
    matches = games(("A", "B", 24, 10), ("A", "B", 1, 0), sport="american_football")
    assert home_wins(matches) == pytest.approx([0.5, expected(20)])
    assert home_wins(matches, margin="power", margin_power=0.5)[1] == pytest.approx(
        expected(20 * 15**0.5)
    )
    assert home_wins(matches, k_decay=1)[1] == pytest.approx(expected(4))
    change = 20 * math.log(15) * 2.2 / 2.265 * (1 - expected(65))
    by_538 = home_wins(matches, margin="fivethirtyeight", home_advantage=65)
    assert by_538[1] == pytest.approx(expected(65 + 2 * change))


def test_ratings_revert_once_at_a_new_season():
    matches = fairline.load(table([{"day": 0}, {"day": 800}], sport="basketball", season_starts=7))
    assert home_wins(matches, revert=0.25)[1] == pytest.approx(expected(15))


def test_each_surface_has_its_own_second_rating():
    rows = [{"court": court} for court in ("clay", "grass", "clay")]
    matches = fairline.load(table(rows, sport="tennis", pre_match=["court"]))
    assert home_wins(matches, surface="court", surface_weight=1) == pytest.approx(
        [0.5, 0.5, expected(20)]
    )


@pytest.mark.parametrize("settings", [{}, {"observe": "odds"}])
def test_the_fitted_link_prices_every_market_near_the_truth(settings):
    matches = fairline.load(simulated(2012, 2021, teams=20))
    markets = ["result", "total", "handicap"]
    ours, market = (
        fairline.forecast(matches, m, 2016, markets=markets)
        for m in ({"use": "elo"} | settings, "market")
    )
    assert ours.height == market.height
    assert np.abs(ours["probability"] - market["probability"]).mean() < 0.07


def test_fivethirtyeights_probabilities_reproduce_from_their_rules(real_data):
    folder = real_data / "nfl/fivethirtyeight"
    layout = Path(__file__).parents[2] / "datasets/maps/fivethirtyeight-nfl.yaml"
    matches = fairline.load({"use": "table", "path": folder / "nfl_games.csv", "map": layout})
    by_hand = "CBD 1925, RAC 1926, LOU 1926, CIB 1927, MNN 1929, BFF 1929, LAR 1944, PHI 1944, "
    by_hand += "ARI 1945, PIT 1945, CLE 1999"
    initial, starts = dict(pl.read_csv(folder / "initial_elos.csv").rows()), {}
    for home, away, season, *ratings in matches.table.select(
        "home", "away", "season", "elo1", "elo2"
    ).rows():
        for team, rating in zip((home, away), ratings, strict=True):
            starts.setdefault(team, {season: initial[team]})
            if f"{team} {season}" in by_hand:
                starts[team].setdefault(season, rating)
    model = {
        "use": "elo",
        "link": "none",
        "k": 20,
        "home_advantage": 65,
        "margin": "fivethirtyeight",
    }
    model |= {"revert": 1 / 3, "mean": 1505, "season_starts": starts}
    ours = wide(fairline.forecast(matches, model, 1920))[:, 0]
    assert ours == pytest.approx(matches.table["elo_prob1"].to_numpy(), abs=2e-6)
