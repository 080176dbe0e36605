import numpy as np
import polars as pl
import pytest
from scipy import optimize, stats

from builders import quotes_used
from fairline.markets.kinds import MARKETS


def test_the_seed_decides_and_the_market_does_not(load):
    one, again = (load("simulated", seasons=2020) for _ in range(2))
    assert one.simulated
    assert quotes_used(one).equals(quotes_used(again))
    assert one.table.equals(load("simulated", seasons=2020, margin=0, books="best").table)
    assert not one.table.equals(load("simulated", seasons=2020, seed=1).table)


def test_leagues_play_a_double_round_robin_with_promotion(load):
    options = {"teams": 12, "divisions": 2, "countries": 2, "seasons": {"from": 2020, "to": 2021}}
    table = load("simulated", books="pinnacle", **options).table
    assert len(table) == table.n_unique(["season", "home", "away"]) == 2 * 2 * 2 * 12 * 11
    top = [set(table.filter(league="C1-S1", season=year)["home"]) for year in (2020, 2021)]
    assert len(top[1] - top[0]) == 2
    assert top[1] - top[0] <= set(table.filter(league="C1-S2", season=2020)["home"])
    assert set(table["decided_at"].dt.weekday()) == {5}


def test_goals_and_xg_follow_the_true_rates(load):
    table = load("simulated", countries=5, books="pinnacle", markets="result").table
    rate = table["true_home_rate"]
    assert ((table["home_score"] - rate) ** 2 / rate).mean() == pytest.approx(1, abs=0.04)
    for name in ("home_score", "home_xg"):
        assert np.polyfit(rate, table[name], 1) == pytest.approx([1, 0], abs=0.06)


def test_without_noise_the_market_is_efficient_under_the_power_method(load):
    options = {"early_noise": 0, "closing_noise": 0, "exact_odds": True, "markets": list(MARKETS)}
    matches = load("simulated", teams=4, seasons=2020, **options)
    assert matches.problems.is_empty()
    assert set(quotes_used(matches)["market"]) == set(MARKETS)
    quotes = (
        quotes_used(matches).filter(pl.col("market") == "result").join(matches.table, on="match")
    )
    for row in quotes.iter_rows(named=True):
        implied = 1 / np.array([row["first"], row["second"], row["third"]])
        power = optimize.brentq(lambda k, p=implied: (p**k).sum() - 1, 0.5, 2)
        lead = stats.skellam(row["true_home_rate"], row["true_away_rate"])
        assert implied**power == pytest.approx([lead.sf(0), lead.pmf(0), lead.cdf(-1)], abs=1e-6)
        if row["book"] == "pinnacle":
            assert implied.sum() == pytest.approx(1.025)
