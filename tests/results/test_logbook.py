"""`fairline runs`: everything tried counts."""

import json
import shutil

import pytest

import fairline
from builders import simulated
from fairline.support.folders import rewrite_files, write_json


def save(folder, strategies=None, holdout=False, **config):
    strategies = strategies or {"elo": {"model": "elo"}}
    run = fairline.run({"data": simulated(), "strategies": strategies, **config}, holdout=holdout)
    return run.save(folder)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return save(tmp_path_factory.mktemp("first") / "a", note="a [first] go", walk={"holdout": 1})


@pytest.fixture
def results(first, tmp_path):
    shutil.copytree(first, tmp_path / "a")
    return tmp_path


def test_a_strategy_counts_once_under_any_name_and_a_grid_counts_each_point(results):
    save(results / "b", {"renamed": {"model": "elo"}}, walk={"holdout": 1})
    assert fairline.runs(results).tried == {"simulated data": 1}
    grid = {"rule": {"back": "draw"}, "grid": {"rule.back": ["home", "draw", "away"]}}
    save(results / "deeper" / "c", {"grid": grid})
    assert fairline.runs(results).tried == {"simulated data": 4}


def test_other_runs_take_away_an_edge_that_so_many_tries_would_give(results):
    summary = json.loads((results / "a/summary.json").read_text())
    summary["strategies"]["elo"] |= {"verdict": "edge", "most_tries": 1.5}
    with rewrite_files(results / "a") as staging:
        write_json(summary, staging / "summary.json")
    assert fairline.runs(results).lost_edges(results / "a") is None
    save(results / "b", data=simulated(seed=1))
    logbook = fairline.runs(results)
    assert (logbook.rows[0]["verdict"], logbook.rows[0]["overall"]) == ("edge", "inconclusive")
    assert "edge of elo" in logbook.lost_edges(results / "a")


@pytest.mark.parametrize("other", [{"holdout": True, "walk": {"holdout": 1}}, {}])
def test_a_hold_out_is_opened_by_any_run_that_scores_it(results, other):
    line = next(fairline.runs(results).lines())
    assert "a [first] go" in line
    assert "(2021) is sealed" in line
    save(results / "b", **other)
    assert "was OPENED by b" in next(fairline.runs(results).lines())


def test_a_damaged_run_is_named(results):
    (results / "a/summary.json").write_text("[]")
    [line] = fairline.runs(results).lines()
    assert line.startswith(f"Could not read the run in {results / 'a'},")


def test_a_run_that_is_replaced_still_counts(results):
    save(results / "b", holdout=True, walk={"holdout": 1})
    save(results / "b", {"other": {"model": "poisson"}}, walk={"holdout": 1})
    logbook = fairline.runs(results)
    assert logbook.tried == {"simulated data": 3}
    assert "was OPENED by b" in next(logbook.lines())


def test_objects_with_the_same_name_and_different_bets_are_different_tries(tmp_path):
    class Fixed:
        def __init__(self, home):
            self.home = home

        def predict(self, history, fixtures):
            return fairline.Results(self.home, 0.2, 0.8 - self.home)

    for at, home in enumerate((0.4, 0.5, 0.5)):
        save(tmp_path / str(at), {"own": {"model": Fixed(home)}})
    assert fairline.runs(tmp_path).tried == {"simulated data": 2}
