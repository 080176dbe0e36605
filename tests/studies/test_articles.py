"""The figures that five published articles print, to the digits that they print."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import rankdata

import fairline
from fairline.markets.kinds import MARKETS
from fairline.pricing.distributions import Goals
from fairline.pricing.lines import Lines
from fairline.studies.families import Linear, Logistic


def assert_printed(values, printed, slack=0.5):
    for value, text in zip(np.ravel(values), printed.split(), strict=True):
        assert value == pytest.approx(float(text), abs=slack * 10 ** -len(text.partition(".")[2]))


def check(summary, estimates, errors=None, **statistics):
    rows = summary["coefficients"]
    assert_printed([row["estimate"] for row in rows], estimates)
    if errors:
        assert_printed([row["std_error"] for row in rows], errors, slack=1)
    for key, printed in statistics.items():
        assert_printed(summary[key], printed)


@pytest.fixture
def fit(shipped):
    return lambda name: fairline.fit(shipped(f"studies/{name}"))


def test_elections(fit):
    line, curve = fit("elections-linear").summary, fit("elections-logistic").summary
    check(line, "0.18301 0.20000", "0.19167 0.08228", r2="0.2968", f_statistic="5.908")
    check(line, "0.183 0.2", adjusted_r2="0.2465", f_p_value="0.02911", residual_std_error="0.4447")
    check(curve, "-1.608 1.046", "1.089 0.544", deviance="16.581", aic="20.581")
    assert_printed([curve["null_deviance"], curve["coefficients"][1]["ratio"]], "21.930 2.85")


def test_field_goals(fit):
    check(fit("field-goals").summary, "5.7246196 -0.1026151", rows="11187")
    grass, year = fit("field-goals-grass").summary, fit("field-goals-year").summary
    check(grass, "5.8255740 -0.1027818 -0.1681737", deviance="8738.9", aic="8744.9")
    check(year, "-104.2 -0.1047 -0.1549 0.05479", "17.32 0.003175 0.05488 0.008626")
    assert_printed([grass["null_deviance"], year["deviance"], year["aic"]], "10105.0 8698.3 8706.3")


def test_field_goal_curves(fit):
    normal, fat = fit("field-goals-normal").summary, fit("field-goals-t").summary
    check(normal, "0.05501 -13.86 0.2288", "0.0008479 1.665 0.02993", deviance="5.8334")
    check(fat, "0.015205 0.00068898 -18.402 0.30019", "0.004609 0.0001229 3.875 0.06568")
    assert_printed([normal["residual_std_error"], fat["residual_std_error"]], "0.3416 0.3382")
    assert (normal["residual_df"], fat["residual_df"]) == (50, 49)


def test_ravens(fit):
    study = fit("ravens")
    summary, first = study.summary, study.fitted["fitted won"][0]
    check(summary, "-3.334776 5.473036 0.00472567", "1.22816 1.85542 0.0030698", rows="116")
    check(summary, "-3.3348 5.4730 0.0047", log_likelihood="-64.881", lr_p_value="0.0002068")
    assert_printed([summary["null_log_likelihood"], summary["mcfadden_r2"]], "-73.365 0.1156")
    assert_printed(first, "0.680176")
    assert_printed(
        np.log(first / (1 - first)), "0.754583", slack=1
    )  # his is from rounded estimates
    assert summary["confusion"] == [[13, 25], [9, 69]]
    assert summary["not_pre_match"] == ["third_down_rate", "yards"]
    assert_printed(summary["trace"][:3], "0 0 0 -2.39 4.13 0.00336 -3.22 5.32 0.00456")
    lengths = np.linalg.norm(np.diff(summary["trace"], axis=0), axis=1)
    assert (lengths < 1e-6).tolist() == [False] * 4 + [True]


def test_a_backtest_refuses_the_ravens_features_and_takes_them_lagged(shipped):
    config = shipped("ravens-lagged")
    matches = fairline.load(config["data"])
    with pytest.raises(fairline.FairlineError, match="use: form, stat: yards"):
        fairline.forecast(matches, {"use": "logistic", "features": ["home_yards"]}, 2024)
    lagged = fairline.forecast(matches, config["strategies"]["lagged"]["model"], 2024)
    assert lagged.filter(selection="home")["probability"].is_between(0.1, 0.9).sum() == 285


def test_taylors_bradley_terry(fit):
    study = fit("bradley-terry")
    check(
        study.summary,
        """0.2235 0.2448 1.9120 1.5916 -0.9843 0.3354 0.8876 1.2966 1.3452 0.7358 1.7979 1.1053
        1.1260 0.7037 0.7857 2.0205 1.2363 0.2262 0.6112 1.1409 0.9293 -0.2335 0.7731 0.2182
        0.5562 1.3884 1.4859 1.3372 1.8241 1.0179 -0.1036 -0.0545""",
        """0.122 0.724 0.717 0.734 0.855 0.727 0.713 0.708 0.711 0.740 0.719 0.718 0.714 0.733
        0.741 0.749 0.670 0.760 0.753 0.746 0.730 0.778 0.743 0.718 0.744 0.714 0.716 0.701 0.699
        0.729 0.763 0.726""",
        log_likelihood="-198.10",
        deviance="396.19",
        cox_snell_r2="0.1657",
    )
    assert study.summary["confusion"] == [[89, 59], [43, 141]]
    # He ranks the intercept among the teams, and gives tied records their mean rank.
    table = study.study.model.standings(study.fit).table
    by_wins = dict(zip(table["team"], rankdata(-table["win_rate"]), strict=True))
    ranks = zip(study.coefficients["term"], rankdata(-study.coefficients["estimate"]), strict=True)
    assert sum(by_wins.get(team) == rank for team, rank in ranks) == 4


def test_taylors_larger_model(fit):
    summary = fit("bradley-terry-box-scores").summary
    assert summary["confusion"] == [[137, 11], [10, 174]]
    assert_printed(summary["auc"], "0.9851")


def test_lagged_features_are_pre_match(fit):
    summary = fit("xg-home-win").summary
    assert summary["not_pre_match"] == []
    assert summary["coefficients"][1]["interval"][0] > 0


def test_the_football_articles_curve_and_total():
    gaps = np.array([np.ones(6), [-1, 0, 0.5, 1, 2, 4]])
    chances = Logistic(target="won").response(np.array([-0.2, 0.9]), gaps)
    assert_printed(100 * chances, "25.0 45.0 56.2 66.8 83.2 96.8")
    total = Linear(target="goals").response(np.array([0.35, 0.9]), np.array([[1], [2.9]]))[0]
    line = Lines(MARKETS["total"], np.zeros(1, int), np.array([2.5]))
    over = Goals(total / 2, total / 2).chances(line)[0, 0, 0]
    assert_printed([total[0], 100 * over, 1 / over], "2.96 56.8 1.76")


def test_the_football_articles_bets():
    chance = Logistic(target="won").response(np.array([-0.2, 0.9]), np.array([[1, 1], [0.5, 1]]))[0]
    rest = (1 - chance) / 2
    rows = {"kickoff": ["2024-01-06", "2024-01-13"], "home": "A", "away": "B", "hg": 1, "ag": 0}
    rows |= {
        "h": [1.85, 1.55],
        "d": [3.6, 4.2],
        "a": [4.2, 5.5],
        "ph": chance,
        "pd": rest,
        "pa": rest,
    }
    data = {
        "use": "table",
        "path": pl.DataFrame(rows),
        "columns": {key: key for key in ("kickoff", "home", "away")}
        | {"home_score": "hg", "away_score": "ag"},
        "odds": [{"book": "mine", "market": "result", "home": "h", "draw": "d", "away": "a"}],
        "pre_match": ["ph", "pd", "pa"],
    }
    model = {"use": "column", "home": "ph", "draw": "pd", "away": "pa"}
    strategies = {"lesson": {"model": model, "staking": {"use": "flat", "stake": 10}}}
    bets = fairline.run(
        {"data": data, "betting": {"commission": 0.02}, "strategies": strategies}
    ).bets
    assert_printed([*bets["edge"], bets["profit"][0]], "0.030 0.028 8.33")
