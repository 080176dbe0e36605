"""Team facts, named features, and users' own."""

import numpy as np
import polars as pl
import pytest

import fairline
from builders import simulated
from fairline.models.elo import Elo

GOALS = {"use": "form", "stat": "score", "window": 5}


@pytest.fixture(scope="module")
def matches():
    return fairline.load(simulated())


def facts_by_hand(played, match, side):
    team, other = match[side], match["away" if side == "home" else "home"]
    lines = [
        {"team": one[own], "other": one[rest], "at_home": own == "home", **one}
        | {"for": one[f"{own}_score"], "margin": one[f"{own}_score"] - one[f"{rest}_score"]}
        for one in played
        for own, rest in (("home", "away"), ("away", "home"))
        if one["known_at"] <= match["decided_at"]
    ]
    table = {}
    for one in (one for one in lines if one["season"] == match["season"]):
        points = 3 * (one["margin"] > 0) + (one["margin"] == 0)
        table[one["team"]] = np.add(table.get(one["team"], 0), [points, one["margin"], one["for"]])
    own = [one for one in lines if one["team"] == team]
    signs = [np.sign(one["margin"]) for one in own if one["season"] == match["season"]]
    same = np.cumprod([sign == signs[-1] for sign in signs[::-1]]).sum()
    met = [one["margin"] for one in own if one["other"] == other]
    ahead = team in table and 1 + sum(tuple(one) > tuple(table[team]) for one in table.values())
    return {
        "played": len(signs),
        "points": table.get(team, [0])[0],
        "position": ahead or None,
        "streak": same * signs[-1] if signs else 0,
        "rest_days": (match["kickoff"].date() - own[-1]["kickoff"].date()).days if own else None,
        "last_margin": own[-1]["margin"] if own else None,
        "last_at_home": own[-1]["at_home"] if own else None,
        "last_weekday": own[-1]["kickoff"].isoweekday() if own else None,
        "meeting_margin": met[-1] if met else None,
    }


def test_team_facts_agree_with_a_reading_by_hand(matches):
    frame, played = fairline.features(matches), matches.table.rows(named=True)
    for row in range(0, len(played), 7):
        for side in ("home", "away"):
            expected = facts_by_hand(played, played[row], side)
            assert {name: frame[f"{side}_{name}"][row] for name in expected} == expected


def test_the_frame_has_the_features_and_no_result(matches):
    frame = fairline.features(matches, {"goals": GOALS, "m": {"use": "model", "model": "poisson"}})
    assert {"home", "kickoff", "home_goals", "away_goals", "m_draw"} <= set(frame.columns)
    assert not {"home_score", "away_score", "status"} & set(frame.columns)
    alone = fairline.forecast(matches, "poisson").filter(selection="home")
    both = alone.join(frame, ["kickoff", "home"])
    assert both["m_home"].to_numpy() == pytest.approx(both["probability"].to_numpy(), abs=1e-5)


def test_a_named_feature_is_the_same_as_one_written_in_the_model(matches):
    strategies = {
        name: {"model": {"use": "logistic", "features": [feature]}}
        for name, feature in {"named": "goals", "inline": GOALS}.items()
    }
    run = fairline.run({"data": matches, "features": {"goals": GOALS}, "strategies": strategies})
    named, inline = (run.forecasts.filter(strategy=name)["probability"] for name in strategies)
    assert named.to_numpy() == pytest.approx(inline.to_numpy())


def test_a_forecast_that_several_strategies_use_is_made_once(matches, monkeypatch):
    calls, forecast = [], Elo.forecast
    monkeypatch.setattr(Elo, "forecast", lambda *given: calls.append(1) or forecast(*given))
    strategies = {
        "plain": {"model": "elo"},
        "stacked": {"model": {"use": "logistic", "features": ["rated"]}},
        "rule": {"rule": {"back": "home", "where": "rated_home > market_home"}},
    }
    features = {"rated": {"use": "model", "model": "elo"}}
    fairline.run({"data": matches, "features": features, "strategies": strategies})
    assert len(calls) == 1


class Known:
    def compute(self, history, fixtures):
        assert "home_score" not in fixtures.columns
        return {"home": [history.height] * fixtures.height, "away": 0}


def test_a_user_s_feature_gets_what_is_known_and_no_more(matches):
    frame, known_at = fairline.features(matches, {"n": Known()}), matches.table["known_at"]
    assert frame["home_n"].to_list() == [(known_at <= at).sum() for at in frame["decided_at"]]


class Peeking:
    """It has the results from elsewhere, so scrambling ours does not move it."""

    def __init__(self, table):
        self.margins = table.select("kickoff", "home", pl.col("home_score") - pl.col("away_score"))

    def compute(self, history, fixtures):
        found = fixtures.join(self.margins, ["kickoff", "home"], "left", maintain_order="left")
        return found["home_score"]


class Unseeded:
    def compute(self, history, fixtures):
        return np.random.default_rng().normal(size=fixtures.height)


@pytest.mark.parametrize("leaks", [None, "peeking", "unseeded"])
def test_the_audit_covers_features_rules_and_filters(matches, leaks):
    own = {None: GOALS | {"measure": "for"}, "peeking": Peeking(matches.table)}.get(
        leaks, Unseeded()
    )
    where = "own > 0" if leaks else "home_own > 1"
    strategies = {
        "rule": {"rule": {"oppose": "away", "where": [where, "team_position > 2"]}},
        "filtered": {"model": "elo", "staking": {"use": "flat", "where": where}},
    }
    config = {"data": matches, "features": {"own": own}, "strategies": strategies}
    found = fairline.audit(config, samples=2).leaks
    assert any("own" in leak for leak in found) if leaks else found == []


@pytest.mark.parametrize(
    "estimator",
    [
        {"regressor": "Ridge"},
        {"classifier": "LogisticRegression"},
        {"regressor": {"use": "LGBMRegressor", "n_estimators": 20, "n_jobs": 1}},
        {"classifier": {"use": "XGBClassifier", "n_estimators": 20, "max_depth": 2, "n_jobs": 1}},
    ],
)
def test_an_estimator_learns_the_move_to_the_close_and_what_foretells_it(estimator):
    name = str(estimator)
    pytest.importorskip("lightgbm" if "LGBM" in name else "xgboost" if "XGB" in name else "sklearn")
    data = simulated(2012, 2021, early_noise=0.12, books=["pinnacle"])
    features = {"close": {"use": "model", "model": "poisson"}, "price": "market", "idle": "rest"}
    model = {"use": "sklearn", "target": "close", "offset": "market", "refit_days": 365}
    strategies = {"s": {"model": model | estimator | {"features": list(features)}}}
    config = {"data": data, "features": features, "walk": {"test_from": 2016}}
    run = fairline.run(config | {"strategies": strategies})
    miss = run.forecasts.select(
        (pl.col("probability", "market_probability") - pl.col("closing_probability")).pow(2).mean()
    )
    assert miss["probability"].item() < miss["market_probability"].item()
    assert run.summary["strategies"]["s"]["features"]
