from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize_scalar

import synthetic
from fairline.evidence import scores
from fairline.evidence.calibration import reliability
from fairline.evidence.forecasts import forecasts_of, paired_gap
from fairline.results.run import Run

HOME = np.array([0])


def test_worked_scores():
    assert scores.rps(np.array([[0.5, 0.4, 0.1]]), HOME) == pytest.approx(0.13)
    assert scores.log_loss(np.array([[0.7, 0.2, 0.1]]), HOME) == pytest.approx(0.3567, abs=1e-4)
    assert scores.brier(np.array([[0.7, 0.2, 0.1]]), HOME) == pytest.approx(0.14)
    assert scores.brier(np.array([[0.7, 0.3]]), HOME) == pytest.approx(0.09)
    assert np.isfinite(scores.log_loss(np.array([[0.0, 1.0]]), HOME))


def test_worked_decomposition():
    forecast, outcome = np.array([[0.1, 0.3, 0.4, 0.6, 0.7, 0.9], [0, 1, 0, 0, 1, 1]])
    curve = reliability(forecast, outcome, np.ones(6))
    parts = curve.brier, curve.miscalibration, curve.discrimination, curve.uncertainty
    assert parts == pytest.approx((0.18667, 0.07556, 0.13889, 0.25), abs=1e-5)


def test_the_band_holds_a_calibrated_curve_nine_times_in_ten():
    rng, inside = np.random.default_rng(0), []
    for seed in range(30):
        forecast = rng.uniform(0.1, 0.9, 3000)
        curve = reliability(forecast, 1.0 * (rng.random(3000) < forecast), np.ones(3000))
        at, low, high = curve.band(seed)
        observed = np.interp(at, curve.forecast, curve.observed)
        inside.append(((low <= observed) & (observed <= high)).mean())
    assert 0.85 < np.mean(inside) < 0.95


def test_model_and_market_are_scored_on_the_same_matches():
    results = synthetic.results()
    unpriced = pl.when(pl.col("match") >= 100).then("market_probability")
    prices = results.prices.with_columns(market_probability=unpriced)
    own = Run(replace(results, prices=prices)).summary["strategies"]["sharp"]
    happened = prices.filter(pl.col("outcome") == 1)
    losses = happened.select(-pl.col("probability", "market_probability").log())
    model, market = losses.drop_nulls().mean().row(0)
    assert (own["matches"], own["market_matches"]) == (600, 500)
    assert own["log_loss"] == pytest.approx(losses["probability"].mean())
    assert (own["market_log_loss"], own["log_loss_gap"]) == pytest.approx((market, model - market))


def test_the_blend_weight_minimises_log_loss():
    (forecasts,) = forecasts_of(synthetic.results({"equal": 0.15}, weeks=300), "equal")

    def loss(weight):
        blend = forecasts.model**weight * forecasts.prices["market"] ** (1 - weight)
        return scores.log_loss(blend / blend.sum(axis=1)[:, None], forecasts.observed).mean()

    found = forecasts.blend_weight()
    assert found.value == pytest.approx(minimize_scalar(loss).x, abs=1e-5)
    assert 0 < found.interval[0] < 0.5 < found.interval[1] < 1


def test_a_copy_of_the_market_has_no_blend_weight_and_no_gap():
    results = synthetic.results()
    copied = replace(results, prices=results.prices.with_columns(probability="market_probability"))
    score = Run(copied).summary["strategies"]["sharp"]["scores"]["result"]
    assert score["blend_weight"] is None
    assert (score["market"]["log_loss_gap"], score["market"]["p_value"]) == (0, 1)


def test_pairs_use_only_shared_matches():
    results = synthetic.results({"a": 0.1, "b": 0.4})
    kept = results.prices.filter((pl.col("strategy") == "a") | (pl.col("match") >= 200))
    (a,), (b,) = (forecasts_of(replace(results, prices=kept), name) for name in "ab")
    gap = paired_gap(a, b)
    assert (gap.count, gap.value) == (
        400,
        pytest.approx(a.losses()[200:].mean() - b.losses().mean()),
    )


def test_a_strategy_of_totals_is_scored_there_with_half_results_at_half_weight():
    results = synthetic.results(min_edge=9)
    prices = pl.DataFrame(
        {
            "match": pl.Series([0, 1, 2], dtype=pl.Int32),
            "line": [2.25, 2.25, 2.0],
            "outcome": [1, 0, None],
            "settled": [1.0, 0.5, 0.0],
        }
    ).with_columns(
        strategy=pl.lit("sharp"),
        statistic=pl.lit("score"),
        market=pl.lit("total"),
        selection=pl.lit("over"),
        probability=0.6,
        market_probability=0.5,
        closing_probability=None,
    )
    own = Run(replace(results, prices=prices)).summary["strategies"]["sharp"]
    assert (own["log_loss"], own["matches"]) == (None, 2)
    assert own["scores"]["total"]["brier"] == pytest.approx((0.4**2 + 0.6**2 / 2) / 1.5)
