"""Three-way prices settle on regulation time, moneylines on the final score, and no model gives a
chance to a tie that cannot happen."""

import numpy as np
import polars as pl
import pytest

import fairline
from builders import OWN_PROBABILITIES, OWN_RATES, RESULT, START, backtest, table
from fairline.markets.kinds import MARKETS
from fairline.markets.sports import SPORTS
from fairline.pricing.lines import Lines

PRICES = {"H": 2.4, "D": 4.0, "A": 2.6, "MH": 1.9, "MA": 2.0, "ph": 0.4, "pd": 0.2, "pa": 0.4}
MONEYLINE = {"book": "us", "market": "result", "home": "MH", "away": "MA"}


def outcomes(data, model=OWN_PROBABILITIES, **betting):
    return dict(backtest(data, model, **betting).bets.select("selection", "outcome").rows())


@pytest.mark.parametrize(("status", "score"), [("AET", (2, 1)), ("PEN", (6, 4)), ("PEN", (1, 1))])
def test_extra_time_is_a_draw_whose_total_is_unknown(status, score):
    row = PRICES | dict(zip(("home_score", "away_score"), score, strict=True))
    total = {"book": "bookie", "market": "total", "line": 2.5, "over": "MH", "under": "MA"}
    data = table([row | {"status": status, "rh": 1.4, "ra": 1.2}], [RESULT, total])
    assert outcomes(data, OWN_RATES, markets=["result", "total"]) == {
        "home": "loss",
        "draw": "win",
        "away": "loss",
        "over": "void",
        "under": "void",
    }


def test_a_second_leg_need_not_have_been_level():
    first = {"home": "B", "away": "A", "home_score": 2, "away_score": 0, "status": "FT"}
    second = {"day": 7, "home_score": 3, "away_score": 0, "status": "AET"}
    assert fairline.load(table([first, second])).table["status"].to_list() == ["played", "void"]
    stated = second | {"home_regulation_score": 2, "away_regulation_score": 0}
    assert fairline.load(table([first, stated])).table["home_score"].to_list() == [2, 2]


def test_in_hockey_each_kind_of_price_has_its_own_score():
    rows = [PRICES | {"home_score": 3, "away_score": 2, "status": "OT"}]
    data = table(rows, [RESULT, MONEYLINE], sport="ice_hockey")
    assert outcomes(data, book="us") == {"home": "win", "away": "loss"}
    assert outcomes(data, book="bookie") == {"home": "loss", "draw": "win", "away": "loss"}


def test_a_tie_loses_a_three_way_bet_in_a_sport_with_no_draws():
    rows = [PRICES | {"home_score": 3, "away_score": 3}]
    data = table(rows, [RESULT], sport={"scoring": "goals", "draws": False})
    assert outcomes(data) == {"home": "loss", "draw": "win", "away": "loss"}


def test_three_way_prices_need_to_know_of_overtime():
    with pytest.raises(fairline.FairlineError, match=r"regulation time.*`overtime`"):
        fairline.load(table([PRICES], [RESULT], sport="ice_hockey"))


@pytest.mark.parametrize(
    "model", ["state_space", "elo", "dixon_coles", "negative_binomial", "linear", OWN_RATES]
)
@pytest.mark.parametrize("sport", ["baseball", "ice_hockey", {"scoring": "goals", "draws": False}])
def test_no_stake_is_expected_back_from_a_tie(model, sport):
    random, rows = np.random.default_rng(0), []
    for day in range(120):
        home, away = random.permutation(list("ABCDEF"))[:2]
        scores = random.poisson(3, 2)
        scores[day % 2] += scores[0] == scores[1]
        rows.append(PRICES | {"home": home, "away": away, "rh": 3.1, "ra": 2.9})
        rows[-1] |= {"home_score": int(scores[0]), "away_score": int(scores[1])}
    forecasts = backtest(table(rows, [MONEYLINE], sport=sport), model).forecasts
    assert forecasts.filter(pl.col("kickoff").dt.date() > START)["refunded"].max() < 1e-6


def test_overtime_keeps_the_mean_score_and_ends_a_goal_apart():
    goals = fairline.Goals(3.2, 2.7).played_as(SPORTS["ice_hockey"])
    [(_, home, away, [mass])] = goals.outcomes("score", np.array([0]))
    assert (mass @ home, mass @ away) == pytest.approx((3.2, 2.7), abs=0.005)
    grid = np.array([[[0.2, 0.3], [0.4, 0.1]]])
    scores = fairline.Scores(grid).played_as(SPORTS["ice_hockey"])
    over = Lines(MARKETS["total"], np.array([0]), np.array([2.5]))
    assert scores.chances(over)[0, 0, 0] == pytest.approx(0.1)
