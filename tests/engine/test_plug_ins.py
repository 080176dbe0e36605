"""What users' own models and staking rules are handed, and what they may hand back."""

import dataclasses

import numpy as np
import polars as pl
import pytest

import fairline
from builders import RESULT, backtest, simulated, table
from fairline.clock.timeline import PostMatch, Timeline

PRICES = {"H": 2.0, "D": 4.0, "A": 4.0, "O": 1.6, "U": 8 / 3, "AH": 2.0, "AA": 2.0}
LINES = [
    {"book": "bookie", "market": "total", "line": 2.5, "over": "O", "under": "U"},
    {"book": "bookie", "market": "handicap", "line": -0.5, "home": "AH", "away": "AA"},
]


class Always:
    seen = []  # noqa: RUF012
    forecast = fairline.Results(0.4, 0.3, 0.3)

    def predict(self, history, fixtures):
        self.seen.append((history, fixtures))
        return self.forecast


def test_a_model_gets_totals_and_handicaps_and_no_close_that_was_never_quoted():
    backtest(table([PRICES] * 9, [RESULT, *LINES]), Always())
    history, fixtures = Always.seen[-1]
    market = fixtures.select(pl.col("^market_.*$").name.map(lambda name: name[7:]))
    assert market.row(0, named=True) == pytest.approx(
        {"home": 0.5, "draw": 0.25, "away": 0.25, "total_line": 2.5, "over": 0.625}
        | {"under": 0.375, "handicap_line": -0.5, "home_covers": 0.5, "away_covers": 0.5}
    )
    assert history["closing_home"].null_count() == history.height > 0


def test_a_staking_rule_gets_pre_match_columns_and_no_others():
    class ByWeather:
        def stakes(self, bets, bankroll):
            assert not {"home_score", "attendance", "status", "clv"} & {*bets.columns}
            return bets["rain"].to_numpy()

    rows = [PRICES | {"rain": rain, "attendance": 9} for rain in (3, 7)]
    run = backtest(table(rows, [RESULT], pre_match=["rain"]), Always(), ByWeather())
    assert run.bets["stake"].to_list() == [3, 3, 7, 7]


class Counting:
    """Stakes more at each decision."""

    def __init__(self):
        self.calls = 0

    def stakes(self, bets, bankroll):
        self.calls += 1
        return self.calls / 100


def test_a_staking_rule_keeps_its_state_when_a_grid_changes_its_point():
    tuned = {"model": "elo", "staking": Counting(), "grid": {"model.k": [200, 20]}}
    run = fairline.run({"data": simulated(), "strategies": {"s": tuned}})
    assert run.trials.height == 2 and run.bets["season"].n_unique() > 1
    stakes = run.bets.unique("decided_at", maintain_order=True)["stake"].to_numpy()
    assert stakes == pytest.approx(np.arange(1, len(stakes) + 1) / 100)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fairline.Scores(np.full((1, 5, 5), 0.026)), "add up to 0.65, not 1"),
        (lambda: fairline.Goals(1.5, 1.1, rho=5), "rho must be from -1 to 1, not 5"),
        (lambda: fairline.Goals(105, 100), "For high scores use Points"),
    ],
)
def test_an_impossible_forecast_is_refused_not_repaired(make, message):
    with pytest.raises(fairline.FairlineError, match=message):
        make()


def test_a_forecast_cannot_be_changed():
    rates = np.array([1.5, 1.2])
    goals = fairline.Goals(rates, 1.0)
    rates[0] = 9
    assert goals.home_rate.tolist() == [1.5, 1.2]
    with pytest.raises(ValueError, match="read-only"):
        goals.home_rate[0] = 9
    with pytest.raises(dataclasses.FrozenInstanceError):
        goals.home_rate = rates


def test_a_timeline_seals_whatever_is_known_only_after_the_match():
    timeline = Timeline.of(fairline.load(simulated()))
    assert not hasattr(timeline, "matches")
    assert isinstance(timeline.scores(), PostMatch)
    with pytest.raises(fairline.FairlineError, match="not known until after the match"):
        timeline.values("home_score")
