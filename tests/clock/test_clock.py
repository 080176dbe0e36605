"""Nothing decided moves when the future does."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fairline
from builders import simulated
from fairline.clock.decisions import last_looks
from fairline.clock.fair_prices import BookChoice
from fairline.models.base import MODELS
from seasons import FRIDAY, football_config, season_rows, write_rows

STRATEGIES = {
    name: {"model": name, "staking": "kelly", "betting": {"markets": markets}}
    for names, markets in (
        (["dixon_coles", "elo"], ["result", "total"]),
        (["logistic", "bradley_terry"], ["result"]),
    )
    for name in names
} | {"on-odds": {"model": {"use": "elo", "observe": "odds"}, "staking": "fixed_fraction"}}


def decided(run, by):
    forecasts = run.forecasts.filter(pl.col("decided_at") <= by)
    bets = run.bets.filter(pl.col("decided_at") <= by)
    key = ["strategy", "kickoff", "home", "market", "selection"]
    return forecasts.select(*key, "probability"), bets.select(*key, "odds", "stake")


def test_saturdays_scores_and_closing_prices_do_not_move_fridays_bets(tmp_path):
    rows = season_rows()
    later = pl.col("day") >= FRIDAY.date()
    changed = rows.with_columns(
        pl.when(later).then(5 - pl.col("FTHG").clip(0, 5)).otherwise("FTHG").alias("FTHG"),
        pl.when(later).then("PSCA").otherwise("PSCH").alias("PSCH"),
        pl.when(later).then("PSCH").otherwise("PSCA").alias("PSCA"),
    )
    configs = [
        football_config(write_rows(frame, tmp_path / name), STRATEGIES)
        for name, frame in (("one", rows), ("other", changed))
    ]
    # The changed season is too absurd to pass the tests of the data.
    one, other = (fairline.run(c | {"data": c["data"] | {"screen": False}}) for c in configs)
    for same in zip(decided(one, FRIDAY), decided(other, FRIDAY), strict=True):
        assert same[0]["kickoff"].max() >= FRIDAY + timedelta(2)
        assert_frame_equal(*same, check_exact=True)
    next_week = FRIDAY + timedelta(7)
    assert not decided(one, next_week)[0].equals(decided(other, next_week)[0])


def test_row_order_and_cores_do_not_change_a_number(tmp_path):
    rows = season_rows()
    shuffled = rows.sample(fraction=1, shuffle=True, seed=1)
    one = fairline.run(football_config(write_rows(rows, tmp_path / "a"), STRATEGIES), jobs=1)
    other = fairline.run(football_config(write_rows(shuffled, tmp_path / "b"), STRATEGIES), jobs=2)
    assert_frame_equal(one.bets, other.bets, check_exact=True)
    assert one.summary["strategies"] == other.summary["strategies"]


class Spy:
    seen = []  # noqa: RUF012

    def predict(self, history, fixtures):
        self.seen.append((history, fixtures))
        return fairline.Results(0.4, 0.3, 0.3)


def test_a_model_sees_only_known_results_and_bare_fixtures():
    matches = fairline.load(simulated(countries=2))
    assert fairline.forecast(matches, Spy(), 2021).height == 2 * 90 * 3
    for history, fixtures in Spy.seen:
        assert not {"home_score", "home_xg", "true_home_rate", "closing_home"} & {*fixtures.columns}
        known = matches.table.filter(pl.col("known_at") <= fixtures["decided_at"].min())
        assert history.height == known.filter(league=fixtures["league"][0]).height
        assert history["closing_home"].null_count() == fixtures["market_home"].null_count() == 0


def test_every_built_in_model_passes_the_audit():
    needing_more = {"column", "efficiency", "sklearn", "blend", "recalibrated"}
    strategies = {
        name: {"model": name, "staking": "kelly"} for name in MODELS.classes.keys() - needing_more
    }
    strategies["grid"] = {
        "model": "elo",
        "grid": {"model.k": [5, 30], "staking.min_edge": [0, 0.1]},
    }
    audit = fairline.audit({"data": simulated(), "strategies": strategies}, samples=3)
    assert audit.leaks == []
    assert len(audit.decisions) == 3 and audit.forecasts > 1000


def leaks(model, data=None):
    return fairline.audit(
        {"data": data or simulated(), "strategies": {"s": {"model": model}}}
    ).leaks


def test_the_audit_catches_a_model_that_reaches_past_the_clock():
    class Peeking:
        """Uses the mean of all scores, found in the frame of the engine that called it."""

        def predict(self, history, fixtures):
            import sys

            everything = sys._getframe(3).f_locals["history"]
            return fairline.Goals(everything["home_score"].mean(), everything["away_score"].mean())

    [leak] = leaks(Peeking())
    assert "moved from" in leak


@pytest.mark.parametrize("peek", ["score", "close"])
def test_the_audit_catches_a_model_that_opens_the_data_itself(peek):
    matches = fairline.load(simulated())
    fair = BookChoice().fair(matches, last_looks(matches, matches.decide), "close").distribution
    close = np.column_stack([fair.results.home, fair.results.draw, fair.results.away])
    won = (matches.table["home_score"] > matches.table["away_score"]).to_numpy()[:, None]
    known = close if peek == "close" else np.where(won, [0.55, 0.25, 0.2], [0.35, 0.3, 0.35])
    answers = dict(zip(matches.table.select("kickoff", "home").rows(), known, strict=True))

    class Reading:
        def predict(self, history, fixtures):
            return np.array([answers[key] for key in fixtures.select("kickoff", "home").rows()])

    [leak] = leaks(Reading())
    assert "read later data" in leak


def test_the_audit_doubts_a_pre_match_column_made_with_hindsight(tmp_path):
    rows = season_rows()
    noise = np.random.default_rng(0).normal(size=(2, rows.height))
    frame = rows.with_columns(tip=pl.col("FTHG") - pl.col("FTAG") + 2 * noise[0], weather=noise[1])
    columns = {"kickoff": "day", "home": "HomeTeam", "away": "AwayTeam"}
    columns |= {"home_score": "FTHG", "away_score": "FTAG"}
    odds = [{"book": "b", "market": "result", "home": "PSH", "draw": "PSD", "away": "PSA"}]
    data = {
        "use": "table",
        "path": frame,
        "columns": columns,
        "odds": odds,
        "pre_match": ["tip", "weather"],
    }
    [leak] = leaks("elo", data)
    assert "'tip'" in leak
