"""Routes by which a strategy with no skill could be told that it has an edge."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr

import fairline
from builders import RESULT, START, backtest, simulated, table
from fairline.evidence.inference import Estimate
from fairline.evidence.verdict import judge
from fairline.markets.books import book_named
from feeds import feed, quote, watch

EVIDENCE = ("bets_chosen", "flat_roi", "flat_roi_ci", "clv", "clv_ci", "verdict", "reason")
TRUE_RATES = {"use": "column", "home_rate": "true_home_rate", "away_rate": "true_away_rate"}


def test_the_evidence_does_not_depend_on_stakes_or_cash(tmp_path):
    rules = {
        "small": {"use": "flat", "stake": 0.1},
        "ruinous": {"use": "flat", "stake": 400},
        "all-in": {"use": "fixed_fraction", "fraction": 1},
        "never": {"use": "flat", "stake": 5000},
    }
    strategies = {name: {"model": "elo", "staking": rule} for name, rule in rules.items()}
    config = {"data": simulated(), "betting": {"commission": 0.05}, "strategies": strategies}
    run = fairline.Run.open(fairline.run(config).save(tmp_path / "run"))
    compared = fairline.compare([run, fairline.run(config | {"name": "again"})]).summary
    for found in (run.summary["strategies"], compared["strategies"]):
        small, *others = [*found.values()][:4]
        assert small["bets"] == small["bets_chosen"] > 200
        for other in others:
            assert other["bets"] < 100
            assert [other[key] for key in EVIDENCE] == [small[key] for key in EVIDENCE]


def test_a_grid_is_ranked_on_bets_that_its_bankroll_could_not_afford():
    tuned = {"model": "elo", "grid": {"staking.stake": [0.1, 400]}}
    trials = fairline.run({"data": simulated(), "strategies": {"s": tuned}}).trials
    assert trials.select("bets", "flat_roi", "clv").n_unique() == 1


estimates = st.builds(
    Estimate, st.floats(-0.08, 0.08), st.floats(0.002, 0.04), st.just(2000), st.just(200)
)


@given(estimates, estimates)
def test_trying_more_strategies_can_only_take_an_edge_away(roi, clv):
    alone, among = judge(roi, clv, 1).verdict, judge(roi, clv, 50).verdict
    assert among == alone or (alone, among) == ("edge", "inconclusive")


def test_grid_points_are_ranked_on_the_matches_that_all_of_them_forecast(tmp_path):
    rows = []
    for day in range(1200):
        is_easy = day % 2 == 0
        row = {"home_score": int(is_easy or day % 4 == 1), "away_score": int(day % 4 == 3)}
        good = (
            {"ph": 0.9, "pd": 0.05, "pa": 0.05} if is_easy else {"ph": 0.45, "pd": 0.1, "pa": 0.45}
        )
        rows.append(row | good | ({"qh": 0.8, "qd": 0.1, "qa": 0.1} if is_easy else {}))
    models = [{"use": "column", "home": f"{c}h", "draw": f"{c}d", "away": f"{c}a"} for c in "qp"]
    config = {"data": table(rows, pre_match=["qh", "qd", "qa"]), "walk": {"test_from": START}}
    run = fairline.run(config | {"strategies": {"s": {"model": "elo", "grid": {"model": models}}}})
    assert "What each season used" in (run.save(tmp_path / "run") / "report.html").read_text()
    assert run.trials["matches"].to_list() == [600, 600]
    assert [len(seasons) > 1 for seasons in run.trials["chosen_in"]] == [False, True]


class Noise:
    def __init__(self):
        self.random = np.random.default_rng(0)

    def predict(self, history, fixtures):
        fair = fixtures.select("market_home", "market_draw", "market_away").to_numpy()
        shaken = fair * np.exp(self.random.normal(0, 0.02, fair.shape))
        return shaken / shaken.sum(axis=1, keepdims=True)


def test_an_edge_is_credited_to_the_price_unless_the_model_adds_to_it():
    data = simulated(2010, teams=20, markets="result", book_noise=0.08, early_noise=0.05)
    data["pre_match"] = ["true_home_rate", "true_away_rate"]
    models = {"noise": Noise(), "price": "market", "truth": TRUE_RATES}
    strategies = {name: {"model": model} for name, model in models.items()}
    run = fairline.run({"data": data, "betting": {"book": "best"}, "strategies": strategies})
    found = run.summary["strategies"]
    assert [own["edge_source"] for own in found.values()] == ["price", "price", "model"]
    assert all("ceiling" in own["reason"] for own in found.values())
    assert found["noise"]["price_alone"]["clv"] == pytest.approx(found["price"]["clv"])


@pytest.mark.parametrize(
    ("spelt", "name"),
    [
        ("Pinnacle Sports", "pinnacle"),
        ("MAX", "best"),
        ("Bet 365", "bet365"),
        ("My Shop.", "my_shop"),
    ],
)
def test_a_book_has_one_name(spelt, name):
    assert book_named(spelt) == name == book_named(name)


def test_the_sharp_close_and_an_exchanges_commission_survive_any_spelling():
    closes = {"closing": True, "home": "CH", "draw": "CD", "away": "CA"}
    odds = [RESULT | {"book": "Betfair_Ex_UK"}, RESULT | {"book": "Abc", "closing": True}]
    odds.append(RESULT | closes | {"book": "PINNACLE"})
    row = {"H": 2.0, "D": 4.0, "A": 4.0, "CH": 2.5, "CD": 10 / 3, "CA": 10 / 3}
    bet = backtest(table([row], odds), "market", book="betfair ex uk").bets.filter(selection="home")
    assert bet.select("closing_book", "commission_rate").row(0) == ("pinnacle", 0.02)
    assert bet["clv"].item() == pytest.approx(0.4 * 0.98 - 0.6)


@pytest.mark.parametrize("sport", ["football", "american_football"])
@pytest.mark.parametrize("model", ["elo", "pi_ratings", "linear"])
def test_the_first_neutral_match_has_no_home_advantage(model, sport):
    random = np.random.default_rng(0)
    rates = (2.0, 1.0) if sport == "football" else (28, 18)
    rows = [
        dict(zip(("home", "away"), map(str, random.choice(list("ABCDEF"), 2, False)), strict=True))
        | dict(zip(("home_score", "away_score"), map(int, random.poisson(rates)), strict=True))
        | {"neutral": False}
        for _ in range(500)
    ]
    rows += [{"home": a, "away": b, "neutral": True, "day": 500} for a, b in ("AB", "BA")]
    forecasts = fairline.forecast(fairline.load(table(rows, sport=sport)), model, START)
    last = forecasts.filter(pl.col("kickoff").dt.date() == START + timedelta(500))
    home, away = (last.filter(selection=side)["probability"].sum() for side in ("home", "away"))
    assert last["home"].n_unique() == 2 and home == pytest.approx(away, abs=0.02)


@pytest.mark.parametrize(("minutes", "book"), [(10, None), (20, "thin")])
def test_the_close_is_the_thinnest_books_and_not_an_echo_of_the_decision(minutes, book):
    odds = {"fat": 1.8, "thin": 1.97, "soft": 1.9}
    quotes = [quote(b, h, o, o) for b, o in odds.items() for h in (30, 24 - minutes / 60)]
    run = watch(feed(quotes), {"hours_before": 24}, model="fat", min_edge=-1)
    assert run.bets["closing_book"].to_list() == [book] * 2


def test_a_moved_line_is_valued_with_the_leagues_own_spread():
    margins = np.random.default_rng(0).normal(10.5, 34, 600).round()
    rows = [
        {"home_score": 200 + margin, "away_score": 200, "open": -7.5, "close": -10.5, "P": 1.91}
        for margin in margins
    ]
    spread = {"book": "b", "market": "handicap", "home": "P", "away": "P"}
    odds = [spread | {"line": "open"}, spread | {"line": "close", "closing": True}]
    data = table(rows, odds, sport={"scoring": "points", "draws": False})
    clv = backtest(data, "market", markets="handicap").bets.filter(selection="home")["clv"]
    assert clv[300:].mean() == pytest.approx(1.91 * ndtr(3 / 34) - 1, abs=0.02)


def test_the_nfls_three_pushes_as_often_as_it_did(shipped):
    config = shipped("nfl") | {"strategies": {"m": {"model": "market"}}}
    three = fairline.run(config).forecasts.filter(market="handicap", line=-3)
    assert three["refunded"].mean() == pytest.approx(three["outcome"].is_null().mean(), abs=0.02)


@pytest.mark.parametrize(
    ("soft_at", "sharp_at", "decide", "bets"),
    [
        (60, 30, {"hours_before": 10}, 1),
        (70, 20, {"hours_before": 10}, 0),
        (70, 20, {"from_hours": 30}, 0),
        (70, 20, {"hours_before": 10, "max_age_hours": 99}, 1),
        (20, 70, {"hours_before": 10}, 1),
        (900, 900, {"hours_before": 10}, 0),
    ],
)
def test_a_price_left_behind_is_not_bet(soft_at, sharp_at, decide, bets):
    quotes = [quote("soft", soft_at, 2.4, 1.6), quote("sharp", sharp_at, 2.0, 2.0)]
    assert watch(feed(quotes), decide).bets.height == bets


@pytest.mark.parametrize(
    ("clv", "against_price", "verdict"),
    [(0.012, 0, "edge"), (0.012, 1, "inconclusive"), (0.012, 0.2, "edge"), (0.04, 1, "edge")],
)
def test_clv_won_against_the_price_must_clear_what_goes_unrealised(clv, against_price, verdict):
    roi, valued = Estimate(0, 0.03, 2000, 200), Estimate(clv, 0.002, 2000, 200)
    assert judge(roi, valued, 1, against_price=against_price).verdict == verdict
