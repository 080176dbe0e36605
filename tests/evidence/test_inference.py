import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from arch.bootstrap import SPA
from scipy import stats

from fairline.evidence.inference import weekly_difference, weekly_mean
from fairline.evidence.search import SuperiorAbility, overfitting_probability, summarise_search


@pytest.mark.parametrize("weeks", [2, 3, 12, 500])
def test_one_value_a_week_is_a_t_test(weeks):
    values = np.random.default_rng(0).normal(0.2, 1, weeks)
    found, oracle = weekly_mean(np.arange(weeks), values), stats.ttest_1samp(values, 0)
    assert found.p_value == pytest.approx(oracle.pvalue)
    assert found.interval == pytest.approx(list(oracle.confidence_interval()))


def test_the_error_agrees_with_a_clustered_regression():
    rng = np.random.default_rng(0)
    week = rng.integers(200, size=3000)
    values, weights = rng.normal(size=200)[week] + rng.normal(size=3000), rng.uniform(1, 3, 3000)
    fit = sm.WLS(values, np.ones(3000), weights).fit(cov_type="cluster", cov_kwds={"groups": week})
    found = weekly_mean(week, values, weights)
    assert found.value == pytest.approx(fit.params[0])
    assert found.error == pytest.approx(fit.bse[0], rel=0.01)


def test_repeating_a_weeks_bets_adds_no_confidence():
    week, values = np.arange(50), np.random.default_rng(0).normal(size=50)
    repeated = weekly_mean(week.repeat(20), values.repeat(20))
    assert repeated.interval == pytest.approx(weekly_mean(week, values).interval)


def test_one_week_has_no_interval_and_nothing_has_no_mean():
    assert weekly_mean(np.zeros(3, int), np.arange(3.0)).interval is None
    assert weekly_mean(np.arange(3), np.full(3, np.nan)).value is None


def test_a_difference_is_a_paired_t_test_with_one_value_a_week():
    rng = np.random.default_rng(0)
    week, a = np.arange(40), rng.normal(size=40)
    b = a + rng.normal(0.05, 0.2, 40)
    assert weekly_difference((week, a), (week, b)).p_value == pytest.approx(
        stats.ttest_rel(a, b)[1]
    )


@pytest.mark.parametrize("lift", [0.0, 0.1, 0.15, 0.3])
def test_spa_agrees_with_arch(lift):
    rng = np.random.default_rng(1)
    gains = (rng.normal(size=(20, 400)) + rng.normal(size=400) / 2) * rng.uniform(1, 5, (20, 1))
    gains[0] += lift * gains[0].std()
    gains[10:] -= 2
    oracle = SPA(np.zeros(400), -gains.T, block_size=1, reps=2000, bootstrap="circular", seed=0)
    oracle.compute()
    test = SuperiorAbility(400, 0)
    test.add(gains[5:])
    test.add(gains[:5])
    assert test.p_value == pytest.approx(oracle.pvalues["consistent"], abs=0.04)


def test_overfitting_is_near_a_half_without_skill_and_nil_with_it():
    rng, bets = np.random.default_rng(0), np.ones((100, 120))
    found = [overfitting_probability(rng.normal(size=bets.shape), bets) for _ in range(30)]
    assert np.mean(found) == pytest.approx(0.5, abs=0.08)
    skilled = rng.normal(size=bets.shape)
    skilled[7] += 1
    assert overfitting_probability(skilled, bets) == 0


def test_a_grid_that_never_bets_has_only_a_best_log_loss():
    trials = pl.DataFrame({"trial": [0, 1], "log_loss": [1.0, 0.9], "bets": 0})
    names = ["trial", "week", "bets", "flat_profit", "clv_sum"]
    weekly = pl.DataFrame(schema=dict.fromkeys(names, pl.Int64))
    found = summarise_search(trials.with_columns(clv=None, flat_roi=None), weekly, 0)
    assert found["best_in_hindsight"] == {"log_loss": 1, "clv": None, "flat_roi": None}
    assert found["roi_p_value"] is found["overfitting_probability"] is None
