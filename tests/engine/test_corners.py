"""Ways to provoke a false edge, a crash or a silent drop."""

import numpy as np
import polars as pl
import pytest

import fairline
from builders import OWN_PROBABILITIES, OWN_RATES, RESULT, backtest, simulated, table
from fairline.engine.config import Experiment, read_config
from fairline.evidence.returns import Returns

SURE = {"ph": 0.98, "pd": 0.01, "pa": 0.01, "H": 10.0, "D": 5.0, "A": 1.35}


def summary(run):
    return run.summary["strategies"]["only"]


def grid_of(grid, **more):
    return {"data": simulated(), "strategies": {"s": {"model": "elo", "grid": grid}}, **more}


@pytest.mark.parametrize(
    ("margin", "selection", "offered"),
    [("multiplicative", "away", {"A": 13.5}), ("power", "home", {"H": 1.29})],
)
def test_clv_that_only_one_way_of_removing_the_margin_sees_is_no_edge(margin, selection, offered):
    close = {"CH": 1.25, "CD": 5.5, "CA": 12.0}
    odds = [RESULT, RESULT | {"closing": True, "home": "CH", "draw": "CD", "away": "CA"}]
    scores = [(1, 0)] * 10 + [(0, 0), (0, 0), (0, 1)]
    prices = {"H": 1.25, "D": 5.5, "A": 12.0} | offered | close
    rows = [prices | {"home_score": home, "away_score": away} for home, away in scores * 12]
    staking = {"use": "flat", "min_edge": -1, "selections": selection}
    run = backtest(table(rows, odds), "market", staking, reference={"margin": margin})
    other = fairline.remove_margin(list(close.values()), "shin" if margin == "power" else "power")
    expected = other[0 if selection == "home" else 2] * next(iter(offered.values())) - 1
    assert run.bets["second_clv"].to_numpy() == pytest.approx(expected)
    assert expected < 0 < summary(run)["clv_ci"][0]
    assert summary(run)["verdict"] == "inconclusive"
    assert "margin" in summary(run)["reason"]


def test_one_lucky_run_repeated_at_five_lines_is_no_more_evidence():
    rows = [{"rh": 1.0, "ra": 1.0, "U": 1.01, "O": 90.0}] * 150
    total = {"book": "bookie", "market": "total", "over": "O", "under": "U"}
    odds = [total | {"line": goals + 0.5} for goals in range(7, 12)]
    one, five = (
        summary(backtest(table(rows, some), OWN_RATES, {"use": "flat"}, markets="total"))
        for some in (odds[:1], odds)
    )
    assert five["bets"] == 750 and five["verdict"] == "inconclusive"
    assert five["roi_ci"] == pytest.approx(one["roi_ci"])


def test_opposite_handicap_lines_are_separate_markets_when_repriced():
    handicap = {"book": "bookie", "market": "handicap", "home": "H", "away": "A"}
    row = {"rh": 1.0, "ra": 1.0, "H": 2.0, "A": 1.9, "home_score": 0}
    data = table([row], [handicap | {"line": line} for line in (-0.5, 0.5)])
    staking = {"use": "flat", "min_edge": -1, "selections": "home"}
    run = backtest(data, OWN_RATES, staking, markets="handicap", commission=0.1)
    assert Returns(run.results.bets).repriced() == pytest.approx((0.9 - 1) / 2)


def test_a_model_that_cannot_lose_does_not_overflow():
    staking = {"use": "kelly", "fraction": 1, "max_match": 1}
    run = backtest(table([SURE] * 400, [RESULT]), OWN_PROBABILITIES, staking)
    assert run.bets["stake"].max() == 1e12
    assert np.isfinite(summary(run)["roi_ci"]).all()


def test_bets_after_going_bust_are_counted():
    data = table([SURE | {"away_score": 2}] * 4, [RESULT])
    run = backtest(data, OWN_PROBABILITIES, {"use": "fixed_fraction", "fraction": 1})
    assert run.bets.height == 1
    assert [gap["count"] for gap in summary(run)["skipped"]] == [3]


def test_a_grid_over_markets_compares_forecasts_of_one_market():
    trials = fairline.run(grid_of({"betting.markets": ["result", "total"]})).trials
    assert trials["log_loss"].n_unique() == 1 < trials["clv"].n_unique()


def test_whole_blocks_in_a_grid_drop_no_other_setting():
    grid = {"staking.min_edge": [0.07], "staking": ["kelly"], "betting": [{"book": "best"}]}
    experiment = read_config(grid_of(grid, betting={"commission": 0.05}), Experiment)
    [(_, _, staking, betting, *_)] = experiment.points_of("s")
    assert (staking.use, staking.min_edge) == ("kelly", 0.07)
    assert (betting.book, betting.commission) == (["best"], 0.05)


@pytest.mark.parametrize(
    "grid",
    [
        {"betting.bankroll": [5]},
        {"betting": [{"bankroll": 5}]},
        {"betting.reference.margin": ["power", "multiplicative"]},
    ],
)
def test_a_grid_cannot_choose_its_own_yardstick(grid):
    with pytest.raises(fairline.FairlineError, match="cannot vary"):
        fairline.run(grid_of(grid))


@pytest.mark.parametrize(
    "key", ["betting.book", "staking.selections", "staking.leagues", "betting.reference.book"]
)
def test_an_empty_list_is_refused(key):
    with pytest.raises(fairline.FairlineError, match="at least 1"):
        fairline.run(grid_of({key: [[]]}))


@pytest.mark.parametrize("method", ["multiplicative", "additive", "power", "odds_ratio", "shin"])
def test_a_book_with_a_missing_price_has_no_fair_prices(method):
    fair = fairline.remove_margin([[2, np.nan], [1.9, 1.9]], method)
    assert np.isnan(fair[0]).all() and fair[1] == pytest.approx(0.5)


def test_rounding_never_gives_a_negative_probability():
    data = table([{"ph": 0.9, "pd": 0.1}])
    run = backtest(data, {"use": "column", "home": "ph", "draw": "pd"})
    assert run.forecasts.filter(pl.col("probability") < 0).is_empty()


@pytest.mark.parametrize(
    "call",
    [
        lambda: fairline.remove_margin([[2, 3], [2]]),
        lambda: fairline.audit(grid_of({}), samples=0),
        lambda: fairline.audit(grid_of({}, data=table([{"status": "void"}] * 2))),
        lambda: fairline.run(grid_of({}, betting={"bankroll": 1e300})),
    ],
)
def test_impossible_input_is_a_plain_refusal(call):
    with pytest.raises(fairline.FairlineError):
        call()
