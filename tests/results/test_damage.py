"""Saved folders that are no longer as they were written."""

import json
import re
import shutil
from datetime import timedelta

import polars as pl
import pytest

import fairline
from fairline.results.run import rebuild_report
from seasons import FRIDAY, football_config, season_rows, write_rows


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    top, rows, day = tmp_path_factory.mktemp("sound"), season_rows(), pl.col("day")
    data = write_rows(rows.filter(day < FRIDAY.date()), top / "data")
    coming = rows.filter(day.is_between(FRIDAY.date(), FRIDAY.date() + timedelta(3)))
    coming.drop("season", "day", "FTHG", "FTAG", "^PS?C.*$").write_csv(top / "fixtures.csv")
    config = football_config(data, {"s": {"model": "elo"}})
    run, prediction = fairline.run(config), fairline.predict(config, top / "fixtures.csv")
    for kind, result in {"runs": run, "predictions": prediction}.items():
        shutil.copytree(result.save(top / kind / "a"), top / kind / "b")
    write_rows(rows, data)
    return top


@pytest.fixture
def copy(saved, tmp_path):
    return lambda kind: shutil.copytree(saved / kind, tmp_path / kind)


def flip(file):
    data = bytearray(file.read_bytes())
    is_json = file.suffix == ".json"
    data[re.search(rb'"bankroll": \d', data).end() if is_json else len(data) // 2] ^= 1
    file.write_bytes(data)


DAMAGE = {
    "flipped": flip,
    "cut": lambda file: file.write_bytes(file.read_bytes()[:50]),
    "gone": lambda file: file.unlink(),
}
each_damage = pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)


@each_damage
@pytest.mark.parametrize("file", ["manifest.json", "bets.parquet", "details.parquet"])
def test_a_damaged_run_is_neither_opened_nor_passed_over(copy, file, damage):
    runs = copy("runs")
    damage(runs / "b" / file)
    for use, folder in [(fairline.Run.open, "b"), (rebuild_report, "b"), (fairline.compare, "")]:
        with pytest.raises(fairline.FairlineError, match=rf"b.{file} is .*damaged"):
            use(runs / folder)


@each_damage
@pytest.mark.parametrize("file", ["manifest.json", "summary.json"])
def test_the_list_of_runs_names_a_damaged_one(copy, file, damage):
    runs = copy("runs")
    damage(runs / "b" / file)
    logbook = fairline.runs(runs)
    assert [entry.folder.name for entry in logbook.entries] == ["a"]
    assert logbook.unread == [runs / "b"]


def test_report_mends_a_summary(copy):
    runs = copy("runs")
    flip(runs / "b/summary.json")
    rebuild_report(runs / "b")
    first, second = fairline.runs(runs).entries
    assert first.summary == second.summary


@each_damage
@pytest.mark.parametrize("file", ["manifest.json", "bets.parquet", "forecasts.parquet"])
def test_a_damaged_prediction_is_neither_settled_nor_passed_over(copy, file, damage):
    predictions = copy("predictions")
    damage(predictions / "b" / file)
    with pytest.raises(fairline.FairlineError, match=rf"b.{file} is .*damaged"):
        fairline.settle(predictions, include_late=True)


def test_a_prediction_s_time_is_not_changed_unseen(copy, caplog):
    file = copy("predictions") / "a/manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"created_at": "2001-01-01T00:00Z"}))
    fairline.settle(file.parent)
    assert re.search(r"manifest.json was changed from 20\S+ to 2001-01-01", caplog.text)
