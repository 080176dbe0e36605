"""No forecast may move when later matches are cut off, scrambled, or left out of the test."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import fairline
from builders import RESULT, START, simulated, table

MODELS = {
    "state_space": {"use": "state_space"},
    "scores": {"use": "state_space", "observe": "score"},
    "pi_ratings": {"use": "pi_ratings"},
    "blend": {"use": "blend", "models": ["state_space", "elo"]},
    "mean": {"use": "blend", "models": ["state_space", "elo"], "price": False},
    "recalibrated": {"use": "recalibrated", "model": "state_space"},
    "sklearn": {"use": "sklearn", "refit_days": 120},
}
KEY = ["kickoff", "home", "away", "market", "line", "selection"]
CLOSING = {**RESULT, "closing": True, "home": "CH", "draw": "CD", "away": "CA"}
CUT = 150


def assert_same_where_both(part, whole):
    both = part.join(whole, on=KEY, how="left", nulls_equal=True)
    assert both.height > 100
    np.testing.assert_allclose(both["probability"], both["probability_right"], atol=1e-6, rtol=0)


def changing_rows(rate):
    """After the cut come new teams, a new league, and the first xG and closing prices."""
    random, rows = np.random.default_rng(1), []
    for day in range(2 * CUT):
        late = day >= CUT
        teams = random.permutation(list("MNOPQR" + "ABZ" * late))
        for home, away in teams[:4].reshape(2, 2):
            row = {"day": 3 * day, "home": home, "away": away, "H": 2.2, "D": 3.4, "A": 3.3}
            row |= {f"{side}_score": int(random.poisson(rate)) for side in ("home", "away")}
            row |= {
                f"{side}_qb_id": f"{row[side]}{random.integers(2)}" for side in ("home", "away")
            }
            later = {"home_xg": random.random(), "away_xg": random.random()}
            later |= {"CH": 2 + random.random() / 4, "CD": 3.4, "CA": 3.3}
            rows.append(row | {name: value if late else None for name, value in later.items()})
            rows[-1]["league"] = "Cup" if late and day % 5 == 0 else "League"
    return rows


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(("sport", "rate"), [("football", 1.3), ("american_football", 20)])
def test_cutting_the_data_off_changes_nothing(name, sport, rate):
    def forecast(rows):
        odds = [
            {key: value for key, value in one.items() if key != "draw" or sport == "football"}
            for one in (RESULT, CLOSING)
        ]
        data = table(rows, odds, sport=sport, pre_match=["home_qb_id", "away_qb_id"])
        return fairline.forecast(fairline.load(data), MODELS[name], START + timedelta(150))

    rows = changing_rows(rate)
    assert_same_where_both(forecast(rows[: 2 * CUT]), forecast(rows))


@pytest.mark.parametrize("name", MODELS)
def test_the_test_period_changes_nothing(name):
    matches = fairline.load(simulated(divisions=2))
    markets = ["result"] if name == "sklearn" else ["result", "total", "handicap"]
    late, early = (
        fairline.forecast(matches, MODELS[name], start, markets=markets)
        for start in ("2020-11-11", 2019)
    )
    assert_same_where_both(late, early)
    assert late.height == early.filter(pl.col("kickoff") >= late["kickoff"].min()).height


def test_every_model_passes_the_audit():
    strategies = {name: {"model": model} for name, model in MODELS.items()}
    config = {"data": simulated(divisions=2), "strategies": strategies}
    audit = fairline.audit(config | {"betting": {"markets": ["result"]}}, samples=2, jobs=1)
    assert audit.forecasts > 1000
    assert audit.leaks == []
