import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fairline
from builders import simulated
from fairline.betting import board
from fairline.clock import fair_prices

STRATEGIES = {
    "kelly": {"model": "dixon_coles", "staking": "kelly"},
    "tuned": {"model": "elo", "grid": {"model.k": [5, 40], "staking.min_edge": [0, 0.1]}},
    "fade": {"rule": {"oppose": "favourite", "where": "home_played > 2"}},
}
CONFIG = {
    "data": simulated(teams=8, divisions=2),
    "betting": {"markets": ["result", "total", "handicap"], "commission": 0.02},
    "strategies": STRATEGIES,
    "portfolio": {"strategies": list(STRATEGIES)},
}


@pytest.fixture(scope="module")
def whole():
    return fairline.run(CONFIG, jobs=1)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_run_in_batches_is_the_run_as_a_whole(whole, monkeypatch, jobs):
    monkeypatch.setattr(board, "MATCHES_AT_ONCE", 61)
    monkeypatch.setattr(fair_prices, "QUOTES_AT_ONCE", 500)
    batched = fairline.run(CONFIG, jobs=jobs)
    assert set(whole.bets["strategy"]) == set(STRATEGIES)
    for table in ("bets", "portfolio_bets", "forecasts", "details"):
        assert_frame_equal(getattr(batched, table), getattr(whole, table), check_row_order=False)
    for table in ("price_bets", "skipped"):
        ours, theirs = (getattr(own.results, table) for own in (batched, whole))
        assert_frame_equal(ours, theirs, check_row_order=False)


def test_labels_are_saved_as_plain_text(whole, tmp_path):
    folder = whole.save(tmp_path / "run")
    for table in ("forecasts", "details", "bets"):
        assert_frame_equal(pl.read_parquet(folder / f"{table}.parquet"), getattr(whole, table))
