from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import synthetic
from fairline.evidence.inference import Estimate
from fairline.evidence.returns import Returns
from fairline.evidence.risk import balances, drawdowns, simulate
from fairline.evidence.verdict import judge
from fairline.results.run import Run

NO_CLOSE = Estimate()


def measured(value, error, count=2000):
    return Estimate(value, error, count, weeks=200)


def placed(won, odds, a_week=5, **columns):
    """Unit back bets on different matches."""
    number = pl.int_range(pl.len())
    defaults = {"match": number, "market": pl.lit("result"), "line": pl.lit(None, pl.Float64)}
    defaults |= {"selection": pl.lit("home")}
    defaults |= {"side": pl.lit("back"), "book": pl.lit("book"), "stake": 1.0, "risked": 1.0}
    defaults |= {"clv": None, "commission_rate": 0.0, "profit": pl.col("won") * pl.col("odds") - 1}
    defaults["flat_profit"] = defaults["profit"]
    week = pl.lit(date(2020, 1, 7)) + pl.duration(weeks=number // a_week)
    bets = pl.DataFrame({"won": np.asarray(won, float), "odds": odds})
    return Returns(bets.with_columns(week=week, lost=1 - pl.col("won"), **defaults | columns))


@pytest.mark.parametrize(
    ("roi", "clv", "tests", "verdict", "words"),
    [
        (measured(0.01, 0.03), measured(0.02, 0.002), 1, "edge", "beat the closing price"),
        (measured(-0.01, 0.03), measured(0.02, 0.002), 1, "edge", "beat the closing price"),
        (measured(0.01, 0.03), measured(1e-9, 1e-11), 1, "inconclusive", "Luck alone"),
        (measured(0.08, 0.03), NO_CLOSE, 1, "edge", "too high for luck"),
        (measured(0.08, 0.03), NO_CLOSE, 75, "inconclusive", "best of 75"),
        (measured(-0.05, 0.03), measured(0.02, 0.002), 1, "inconclusive", "conflicts"),
        (measured(0.08, 0.03), measured(-0.02, 0.002), 1, "inconclusive", "conflicts"),
        (measured(0.01, 0.03), measured(0.02, 0.002, 500), 1, "inconclusive", "only 500 bets"),
        (measured(0.03, 0.03), measured(-0.02, 0.002), 1, "no_edge", "looks like luck"),
        (measured(-0.07, 0.03), NO_CLOSE, 1, "no_edge", "Losses"),
        (measured(0.03, 0.03), NO_CLOSE, 1, "inconclusive", "no closing prices"),
        (measured(0.9, 0.1, 40), measured(0.1, 0.01, 40), 1, "inconclusive", "40 bets"),
        (Estimate(0.5, 0.01, 900, 4), NO_CLOSE, 1, "inconclusive", "4 weeks"),
    ],
)
def test_the_rule(roi, clv, tests, verdict, words):
    found = judge(roi, clv, tests)
    assert found.verdict == verdict
    assert words in found.reason
    assert bool(found.bets_needed) == (verdict == "inconclusive")


def test_bets_needed_follows_the_textbook_sample_size():
    # 2% at evens takes (1.96 + 0.84)**2 / 0.02**2 = 19,623 bets for 80% power.
    assert judge(measured(0.02, 2000**-0.5), NO_CLOSE, 1).bets_needed == 18_000


def test_a_lucky_run_of_short_prices_claims_nothing():
    returns = placed([1] * 150, 1.01)
    assert returns.flat_roi().error == pytest.approx((0.01 / 150) ** 0.5)
    assert judge(returns.flat_roi(), returns.clv(), 1).verdict == "inconclusive"


def test_a_lay_has_the_error_of_backing_the_other_side():
    lays = placed([1] * 150, 101.0, side=pl.lit("lay"), risked=100.0, profit=1.0)
    assert lays.flat_roi().error == pytest.approx(placed([1] * 150, 1.01).flat_roi().error)


def test_bets_that_cover_every_result_have_no_error():
    match, sides = pl.int_range(pl.len()) // 2, pl.Series(["home", "away"] * 100)
    returns = placed([1, 0] * 100, 2.0, a_week=2, match=match, selection=sides)
    assert returns.flat_roi().error == pytest.approx(0)


@pytest.mark.parametrize("odds", [1.05, 2.0, 30.0])
def test_fair_bets_seldom_show_an_edge_at_any_odds(odds):
    rng = np.random.default_rng(0)
    records = (placed(rng.random(150) < 1 / odds, odds) for _ in range(300))
    assert np.mean([judge(r.flat_roi(), NO_CLOSE, 1).verdict == "edge" for r in records]) <= 0.04


def test_other_commission_is_charged_on_net_winnings():
    returns = placed([1, 0], [2.5, 3.5], match=0)
    assert returns.repriced(commission=0.05) == pytest.approx(0.5 * 0.95 / 2)
    assert returns.repriced(shorter=0.1) == pytest.approx((1.35 - 1) / 2)


def test_the_best_of_75_strategies_with_no_skill_is_no_edge():
    results = synthetic.results({f"s{n}": 0.3 for n in range(75)}, closes=False)
    rng = np.random.default_rng(3)
    won = 1.0 * (rng.random(results.bets.height) < 1 / results.bets["odds"].to_numpy())
    fair = results.bets.with_columns(won=won, lost=1 - won).with_columns(
        profit=10 * (pl.col("won") * pl.col("odds") - 1)
    )
    found = Run(replace(results, bets=fair)).summary["strategies"].values()
    assert max(own["flat_roi_ci"][0] for own in found) > 0
    assert "edge" not in {own["verdict"] for own in found}


def test_a_strategys_intervals_do_not_depend_on_the_others():
    alone, among = (
        Run(synthetic.results(strategies)).summary["strategies"]["a"]
        for strategies in ({"a": 0.1}, {"z": 0.3, "a": 0.1})
    )
    for key in ("roi_ci", "clv_ci", "flat_roi_ci", "scores"):
        assert alone[key] == among[key]


def test_bets_settled_together_make_no_drawdown_between_them():
    start = datetime(2020, 1, 1, tzinfo=UTC)
    settled = pl.Series([start + timedelta(days) for days in (1, 1, 2, 3)])
    returns = placed([0, 1, 0, 1], 3.0, settled_at=settled, decided_at=start)
    balance = balances(returns, 10)[1]
    assert balance.tolist() == [10, 11, 10, 12]
    assert drawdowns(balance).max() == pytest.approx(1 / 11)


def test_simulated_risk_matches_the_reflection_principle():
    # A fair walk of 100 steps reaches -10 with chance 0.320, and -18 with chance 0.073.
    profit = np.resize([1.0, -1.0], 100) * (1 + 1e-9)
    risk = simulate(np.arange(100), profit, profit, 20, compounds=False, seed=0)
    assert (risk.halved, risk.ruin) == pytest.approx((0.320, 0.073), abs=0.03)


def test_stakes_that_follow_the_bankroll_compound():
    profit = -10 * 0.9 ** np.arange(10)
    risk = simulate(np.arange(10), profit, profit, 100, compounds=True, seed=0)
    assert risk.median_drawdown == pytest.approx(1 - 0.9**10)
