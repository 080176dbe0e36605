"""Folders written by a released fairline. They are never made again."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fairline
from fairline.results.run import Run, rebuild_report

TESTS = Path(__file__).parents[1]
FIGURES = ("matches", "log_loss", "bets", "profit", "roi_ci", "clv", "verdict")


@pytest.fixture
def old_run(tmp_path):
    return shutil.copytree(TESTS / "results/format_1", tmp_path / "run")


def assert_same_figures(run, saved_summary):
    saved = json.loads(saved_summary.read_text())["strategies"]
    assert run.summary["strategies"].keys() == saved.keys()
    for name, own in run.summary["strategies"].items():
        for key in FIGURES:
            assert own[key] == pytest.approx(saved[name][key]), key


def test_a_format_1_run_opens_whole(old_run):
    run = Run.open(old_run)
    assert_same_figures(run, old_run / "summary.json")
    saved_bets = pl.read_parquet(old_run / "bets.parquet")
    assert_frame_equal(run.bets.select(saved_bets.columns), saved_bets, check_dtypes=False)
    assert run.forecasts.height == pl.read_parquet(old_run / "forecasts.parquet").height
    assert run.trials.height and set(run.bets["statistic"]) == {"score"}


def test_a_format_1_run_is_reported_twice_and_saved_anew(old_run, tmp_path):
    saved = shutil.copy(old_run / "summary.json", tmp_path)
    for _ in range(2):
        assert "50% is guesswork" in rebuild_report(old_run).read_text()
    assert_same_figures(Run.open(Run.open(old_run).save(tmp_path / "anew")), Path(saved))


def test_a_format_1_run_compares_with_its_config_run_today(old_run, tmp_path):
    today = fairline.run(old_run / "config.yaml").save(tmp_path / "today")
    rows = fairline.compare([old_run, today]).summary["strategies"]
    for name in Run.open(old_run).summary["strategies"]:
        then, now = rows[f"run/{name}"], rows[f"today/{name}"]
        assert (then["bets"], then["log_loss"]) == pytest.approx((now["bets"], now["log_loss"]))


def test_a_format_1_prediction_settles_as_it_did(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(TESTS / "forward/format_1", tmp_path / "saved"))
    run = fairline.settle("prediction", include_late=True)
    settled = pl.read_parquet("settled_bets.parquet")
    assert_frame_equal(run.bets.select(settled.columns), settled, check_dtypes=False)
    assert_same_figures(run, Path("settled_summary.json"))
