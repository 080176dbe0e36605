import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fairline
from builders import simulated

GRID = {"model.k": [1, 10, 60], "staking.min_edge": {"from": 0, "to": 0.2, "step": 0.1}}
PLUG_IN = """
import time
import fairline

class Constant:
    def __init__(self, home, pause=0.0):
        self.home = home
        time.sleep(pause)

    def predict(self, history, fixtures):
        return fairline.Results(self.home, 0.25, 0.75 - self.home)
"""


def config(strategy, **more):
    return {"data": simulated(2015, 2021), "strategies": {"s": strategy}, **more}


@pytest.fixture
def constant(tmp_path):
    (tmp_path / "constant.py").write_text(PLUG_IN)
    model = {"use": f"{tmp_path / 'constant.py'}:Constant", "home": 0.4}
    return {"model": model, "grid": {"model.home": [0.3, 0.35, 0.4, 0.45, 0.5, 0.55]}}


def test_each_trial_is_the_same_as_running_its_point_alone():
    trials = fairline.run(config({"model": "elo", "grid": GRID})).trials
    assert trials.select("model.k", "staking.min_edge").rows()[3:5] == [(10, 0), (10, 0.1)]
    alone = {"model": {"use": "elo", "k": 10}, "staking": {"use": "flat", "min_edge": 0.1}}
    summary = fairline.run(config(alone)).summary["strategies"]["s"]
    for name in ("matches", "log_loss", "brier", "rps", "bets", "staked", "profit", "roi", "clv"):
        assert trials[name][4] == pytest.approx(summary[name])


@pytest.mark.parametrize(
    ("strategy", "betting"),
    [
        ({"model": "elo", "staking": {"use": "flat"}}, {"bankroll": 1e6}),
        ({"model": "elo", "staking": {"use": "flat"}}, {"bankroll": 40}),
        ({"model": "elo", "staking": {"use": "to_win"}}, {"commission": 0.05}),
        ({"model": "elo", "staking": {"use": "fixed_fraction", "fraction": 1}}, {}),
        ({"model": "elo", "staking": {"use": "kelly"}}, {}),
        ({"rule": {"oppose": "team"}, "staking": {"use": "flat"}}, {"bankroll": 25}),
    ],
)
def test_points_that_are_tried_together_each_have_their_own_account(strategy, betting):
    data, prices = fairline.load(simulated(2015, 2018)), [2.2, 3, 20]

    def run(own):
        return fairline.run({"data": data, "betting": betting, "strategies": own})

    together = run({"s": strategy | {"grid": {"staking.max_odds": prices}}})
    alone = run(
        {str(p): strategy | {"staking": strategy["staking"] | {"max_odds": p}} for p in prices}
    )
    for trial, own in zip(
        together.trials.to_dicts(), alone.summary["strategies"].values(), strict=True
    ):
        assert trial["bets"] == own["bets_chosen"] > 0
        for name in ("staked", "profit", "flat_roi", "clv"):
            assert trial[name] == pytest.approx(own[name])


def test_a_grid_too_large_to_unpack_gives_the_same_tables_and_tests(monkeypatch, tmp_path):
    grid = {"staking.max_odds": [2, 3, 4, 9], "model.k": [10, 60], "staking.stake": [1, 2]}
    settings = config({"model": "elo", "grid": grid})
    settings["strategies"]["other"] = {"model": "elo", "grid": {"staking.min_edge": [0, 0.1]}}
    whole = fairline.run(settings)
    expected = whole.summary
    monkeypatch.setattr("fairline.search.weeks.MOST_ROWS_UNPACKED", 0)
    monkeypatch.setattr("fairline.search.trials.MOST_POINTS_AT_ONCE", 3)
    monkeypatch.setattr("fairline.evidence.search.ROWS_AT_ONCE", 70)
    packed = fairline.run(settings)
    assert packed.summary == expected
    assert_frame_equal(packed.trials, whole.trials)
    saved = pl.read_parquet(packed.save(tmp_path / "run") / "trial_weeks.parquet")
    assert_frame_equal(saved, whole.results.trial_weeks, check_row_order=False)


def test_each_season_uses_the_point_that_was_best_before_it():
    run = fairline.run(config({"model": "elo", "grid": GRID}))
    used = {season: row["trial"] for row in run.trials.to_dicts() for season in row["chosen_in"]}
    assert used[2016] == 0 and len(used) == 6
    for season in (2018, 2021):
        earlier = fairline.run(
            config({"model": "elo", "grid": GRID}, walk={"test_to": season - 1})
        ).trials
        best = (
            earlier.filter(pl.col("bets") >= 30).sort("log_loss", -pl.col("clv")).row(0, named=True)
        )
        assert used[season] == best["trial"]
        alone = {"model": {"use": "elo", "k": best["model.k"]}}
        alone["staking"] = {"use": "flat", "min_edge": best["staking.min_edge"]}
        bets = (
            r.bets.filter(season=season).drop("bankroll")
            for r in (run, fairline.run(config(alone)))
        )
        assert_frame_equal(*bets)


def test_points_and_strategies_that_share_a_forecast_compute_it_once():
    calls = []

    class Counting:
        def predict(self, history, fixtures):
            calls.append(fixtures["decided_at"][0])
            return fairline.Results(0.45, 0.25, 0.3)

    class Small:
        def stakes(self, bets, bankroll):
            return 0.5

    grid = {"staking": [{"use": Small}, "kelly", "flat"], "betting.commission": [0, 0.05]}
    strategies = {
        "a": {"model": Counting, "grid": grid},
        "b": {"model": Counting, "staking": "kelly"},
    }
    run = fairline.run({"data": simulated(), "strategies": strategies})
    assert len(calls) == len(set(calls)) and run.trials.height == 6


def test_a_sample_is_seeded_and_a_huge_grid_is_refused():
    wide = {
        key: {"from": 1, "to": 1000, "points": 1000, "log": True}
        for key in ("model.k", "model.scale")
    }

    def sampled(seed):
        return fairline.run(config({"model": "elo", "grid": wide, "sample": 3}, seed=seed)).trials[
            "model.k"
        ]

    assert sampled(1).to_list() == sampled(1).to_list() != sampled(2).to_list()
    with pytest.raises(fairline.FairlineError, match="1,000,000 points and the limit is 100,000"):
        fairline.run(config({"model": "elo", "grid": wide}))


def test_a_hold_out_is_scored_only_when_asked_for():
    settings = config({"model": "elo", "grid": GRID}, walk={"holdout": 2})
    sealed, opened = fairline.run(settings), fairline.run(settings, holdout=True)
    assert sealed.forecasts["season"].max() == 2019 and sealed.trials["matches"][0] == 4 * 90
    assert set(opened.forecasts["season"]) == {2020, 2021}


def interrupt(settings):
    def stop_after_three(stage, done, total):
        if stage == "Forecasting" and done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fairline.run(settings, jobs=1, progress=stop_after_three)


def test_an_interrupted_grid_resumes_but_never_from_anything_stale(constant, tmp_path, monkeypatch):
    whole = fairline.run(config(constant), jobs=1)
    monkeypatch.setenv("FAIRLINE_CACHE", str(tmp_path / "cache"))
    interrupt(config(constant))
    resumed = fairline.run(config(constant), jobs=1)
    assert resumed.results.manifest["resumed_trials"] == 3
    assert_frame_equal(resumed.trials, whole.trials)
    assert_frame_equal(resumed.bets, whole.bets)
    assert not list((tmp_path / "cache/kept").iterdir())
    interrupt(config(constant))
    other_data = config(constant) | {"data": simulated(2015, 2021, margin=0.05)}
    assert fairline.run(other_data, jobs=1).results.manifest["resumed_trials"] == 0
    (tmp_path / "constant.py").write_text(PLUG_IN.replace("0.25, 0.75", "0.3, 0.7"))
    assert fairline.run(config(constant), jobs=1).results.manifest["resumed_trials"] == 0


def test_plug_ins_in_other_processes_give_the_same_numbers(constant):
    one, two = (fairline.run(config(constant), jobs=jobs) for jobs in (1, 2))
    assert_frame_equal(one.trials, two.trials, check_exact=True)


def test_a_cluster_that_loses_a_worker_gives_the_local_numbers(constant):
    distributed = pytest.importorskip("distributed")
    slow = constant | {"model": constant["model"] | {"pause": 0.3}}
    settings = config(slow)
    settings["strategies"]["elo"] = {"model": "elo", "grid": GRID}
    local, killed = fairline.run(settings, jobs=1), []
    with distributed.LocalCluster(
        host="127.0.0.1",
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        dashboard_address=None,
        worker_dashboard_address=None,
        silence_logs=50,
    ) as cluster:

        def kill_one(stage, done, total):
            if stage == "Forecasting" and done == 2:
                killed.append(cluster.workers[0].process.process._process)
                killed[0].kill()

        remote = fairline.run(settings, scheduler=cluster.scheduler_address, progress=kill_one)
    assert killed
    assert_frame_equal(remote.trials, local.trials, check_exact=True)
    assert_frame_equal(remote.bets, local.bets, check_exact=True)
