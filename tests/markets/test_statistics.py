"""Markets on any statistic, on one side's total and on bands of margins."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.stats import poisson, skellam

import fairline
from builders import OWN_RATES, START, backtest, table
from fairline.markets.kinds import MARKETS

RATES = {"rh": 1.6, "ra": 1.1}
OVER_UNDER = {"book": "bookie", "over": "O", "under": "U"}


def run_on(statistic, data, model, market="total"):
    strategy = {"statistic": statistic, "model": model, "betting": {"markets": market}}
    strategy["staking"] = {"use": "flat", "min_edge": -9}
    return fairline.run({"data": data, "walk": {"test_from": START}, "strategies": {"s": strategy}})


def corner_rows(count=120):
    random = np.random.default_rng(0)
    sides = [random.choice(list("ABCDEF"), 2, replace=False) for _ in range(count)]
    return [
        {"home": str(home), "away": str(away), "O": 1.9, "U": 1.9, "GO": 3.0, "GU": 1.4}
        | {"home_score": random.poisson(1.5), "away_score": random.poisson(1.1)}
        | {"home_corners": random.poisson(6), "away_corners": random.poisson(4)}
        for home, away in sides
    ]


@pytest.mark.parametrize("model", ["poisson", "negative_binomial", "dixon_coles"])
def test_a_statistic_is_learnt_and_settled_as_if_it_were_the_score(model):
    rows, corners = corner_rows(), OVER_UNDER | {"market": "total", "line": 10}
    goals = {"book": "bookie", "market": "total", "line": 2.5, "over": "GO", "under": "GU"}
    as_scores = [
        row | {"home_score": row["home_corners"], "away_score": row["away_corners"]} for row in rows
    ]
    own = run_on("corners", table(rows, [goals, corners | {"statistic": "corners"}]), model).bets
    plain = run_on("score", table(as_scores, [corners]), model).bets
    compared = ["match", "selection", "line", "odds", "probability", "outcome", "profit"]
    assert_frame_equal(own.select(compared), plain.select(compared))
    assert set(own["outcome"]) == {"win", "loss", "push"} and set(own["statistic"]) == {"corners"}


def test_a_played_match_without_the_statistic_is_void_and_counted():
    rows = [RATES | {"O": 1.9, "U": 1.9, "home_cards": n, "away_cards": 2} for n in (3, None)]
    odds = OVER_UNDER | {"market": "total", "line": 3.5, "statistic": "cards"}
    run = run_on("cards", table(rows, [odds]), OWN_RATES)
    assert run.bets["outcome"].to_list() == ["win", "loss", "void", "void"]
    assert (
        run.results.skipped.filter(pl.col("reason").str.contains("no cards"))["count"].item() == 1
    )


def test_a_misspelt_statistic_is_refused_with_a_hint():
    with pytest.raises(fairline.FairlineError, match=r"no match statistic 'corner'.*corners"):
        run_on("corner", table(corner_rows()), "poisson")


@pytest.mark.parametrize(
    ("market", "rate", "outcome"), [("home_total", 1.6, "push"), ("away_total", 1.1, "loss")]
)
def test_a_whole_number_team_total_pushes(market, rate, outcome):
    rows = [RATES | {"O": 2.0, "U": 1.8, "home_score": 1, "away_score": 0}]
    data = table(rows, [OVER_UNDER | {"market": market, "line": 1}])
    over = backtest(data, OWN_RATES, markets=market).bets.row(0, named=True)
    assert (over["selection"], over["outcome"]) == ("over", outcome)
    assert over["edge"] == pytest.approx(poisson.sf(1, rate) - poisson.pmf(0, rate))


BANDS = {"home_by_3+": 8.0, "home_by_1-2": 2.9, "draw": 3.6, "away_by_1": 6.0, "away_by_2+": 9.0}


def test_bands_of_margins_are_priced_and_settled():
    odds = {"book": "bookie", "market": "winning_margin"} | {name: name for name in BANDS}
    data = table([RATES | BANDS | {"home_score": 3, "away_score": 1}], [odds])
    bets = backtest(data, OWN_RATES, markets="winning_margin").bets
    chances = -np.diff(skellam.cdf([99, 2, 0, -1, -2, -99], 1.6, 1.1))
    assert dict(bets.select("selection", "probability").rows()) == pytest.approx(
        dict(zip(BANDS, chances, strict=True))
    )
    assert bets.filter(outcome="win")["selection"].to_list() == ["home_by_1-2"]


def test_kelly_keeps_every_market_apart():
    """A bet offered in any one market, beside hopeless prices in all the others, is sized alone."""
    entries = {
        name: {"book": "bookie", "market": name, market.selections[0]: name}
        | ({"line": 1.5} if market.has_line else {})
        for name, market in MARKETS.items()
    }
    for name in MARKETS:
        data = table([RATES | dict.fromkeys(MARKETS, 1.01) | {name: 30.0}], entries.values())
        among, alone = (
            backtest(data, OWN_RATES, {"use": "kelly", "max_match": 1}, markets=markets).bets
            for markets in (list(MARKETS), name)
        )
        assert among["market"].to_list() == [name]
        assert among["stake"].item() == pytest.approx(alone["stake"].item(), rel=1e-4)


def test_kelly_shares_one_stake_among_markets_that_are_the_same_bet():
    """With no goals at all, both win together, and are no more use than one."""
    same = {"total": "under", "correct_score": "0-0"}
    odds = [{"book": "bookie", "market": "correct_score", "0-0": "P"}]
    odds += [{"book": "bookie", "market": "total", "line": 0.5, "under": "P"}]
    staking = {"use": "kelly", "fraction": 1, "max_match": 1}
    bets = backtest(table([RATES | {"P": 20.0}], odds), OWN_RATES, staking, markets=[*same]).bets
    assert bets["stake"].sum() == pytest.approx(10_000 * (20 * np.exp(-2.7) - 1) / 19, rel=1e-3)


def test_state_space_stays_steady_on_a_large_count_with_prices():
    random = np.random.default_rng(0)
    rows = [
        row | {"home_q1": random.poisson(27), "away_q1": random.poisson(27)}
        for row in corner_rows(400)
    ]
    odds = {"book": "bookie", "statistic": "q1", "market": "result", "home": "O", "away": "U"}
    forecasts = run_on("q1", table(rows, [odds]), "state_space", "result").forecasts
    assert forecasts["probability"][200:].is_between(0.35, 0.65).all()
