import json
from dataclasses import replace

import polars as pl
import pytest

import synthetic
from fairline.errors import FairlineError
from fairline.results.comparison import compare
from fairline.results.differences import differences
from fairline.results.pairs import judged_pairs
from fairline.results.run import Run


def run(name, error, first=0, **settings):
    """A run that starts at a later match, and so numbers its matches differently."""
    results = synthetic.results({"elo": error}, **settings)
    tables = {
        table: getattr(results, table)
        .filter(pl.col("match") >= first)
        .with_columns(pl.col("match") - first)
        for table in ("matches", "prices", "bets")
    }
    config = {**results.config, "walk": {"test_from": first}}
    return Run(
        replace(results, manifest=results.manifest | {"name": name}, config=config, **tables)
    )


def test_runs_are_compared_on_their_common_matches(capsys):
    comparison = compare([run("long", 0.02), run("short", 0.5, first=200)])
    summary = comparison.summary
    alone = run("alone", 0.02, first=200).summary["strategies"]["elo"]
    long, short = summary["strategies"].values()
    assert summary["matches"] == 400
    assert (long["log_loss"], long["clv_ci"]) == (alone["log_loss"], alone["clv_ci"])
    assert summary["pairs"][0]["log_loss"] == pytest.approx(long["log_loss"] - short["log_loss"])
    assert summary["differences"] == {"walk.test_from": {"long": "0", "short": "200"}}
    comparison.show()
    assert "short/elo" in capsys.readouterr().out


def test_a_folder_of_runs_gets_an_index(tmp_path):
    for folder, error in (("a #1", 0.1), ("b", 0.3)):
        run("same", error).save(tmp_path / folder)
    out = compare(tmp_path).save(tmp_path / "both")
    assert 'href="../a%20%231/report.html"' in (out / "index.html").read_text()
    assert list(json.loads((out / "summary.json").read_text())["strategies"]) == [
        "a #1/elo",
        "b/elo",
    ]
    with pytest.raises(FairlineError, match="one of the runs"):
        compare(tmp_path).save(tmp_path / "b")


def test_runs_with_nothing_in_common_are_refused_but_still_indexed(tmp_path):
    runs = [run("a", 0.1, weeks=2), run("b", 0.1, weeks=2, teams=["X", "Y"])]
    with pytest.raises(FairlineError, match="No match"):
        compare(runs)
    for each in runs:
        each.save(tmp_path / each.name)
    assert "no leaderboard" in (compare(tmp_path).save(tmp_path / "out") / "index.html").read_text()


def configured(name, **strategies):
    config = {"strategies": strategies}
    return name, replace(synthetic.results(weeks=2), config=config)


def test_a_grid_stands_in_place_of_the_default_that_no_trial_used():
    elo = {"use": "elo", "k": 20, "scale": 400}
    plain = configured("plain", s={"model": elo})
    for grid, expected in (
        ({"model.k": ["10", "30"]}, {"model.k": "a grid of 10, 30"}),
        ({"model": ["poisson", "pi"]}, {"model": "a grid of poisson, pi"}),
    ):
        found = differences(dict([plain, configured("grid", s={"model": elo, "grid": grid})]))
        stated = {key: row["grid"] for key, row in found.items() if row["grid"]}
        assert stated == {f"strategies.s.{key}": value for key, value in expected.items()}


def test_strategies_of_other_names_show_only_what_sets_them_apart():
    def block(use, **options):
        return {"model": {"use": use, **options}, "staking": {"use": "flat", "stake": 1}}

    first = configured("a", slow=block("elo", k=10, scale=400))
    second = configured("b", fast=block("elo", k=30, scale=400), goals=block("poisson", ridge=1))
    assert differences(dict([first, second])) == {
        "strategies.slow": {"a": "model.use: elo; model.k: 10", "b": None},
        "strategies.fast": {"a": None, "b": "model.use: elo; model.k: 30"},
        "strategies.goals": {"a": None, "b": "model.use: poisson"},
    }


def test_the_terminal_shows_a_difference_deep_in_a_long_value(capsys):
    runs = [run("a", 0.1), run("b", 0.1)]
    for each, odds in zip(runs, (2, 3), strict=True):
        each.results.config["data"] = {"where": f"{'x' * 80} odds < {odds} {'y' * 80}"}
    compare(runs).show()
    printed = capsys.readouterr().out
    assert "odds < 2" in printed and "odds < 3" in printed


def test_more_pairs_ask_for_more_evidence():
    strategies = compare([run("sharp", 0.02), run("blunt", 0.5)]).strategies
    [alone], [among_many] = (judged_pairs(strategies, count) for count in (2, 10**30))
    assert (alone["verdict"], alone["better"]["clv"]) == ("differs", "sharp/elo")
    assert set(alone["better"].values()) == {"sharp/elo"}
    assert among_many["verdict"] == "no clear difference"


def test_a_few_lost_bets_are_no_clear_difference():
    many, few = run("many", 0.1), run("few", 0.1)
    lost = few.results.bets.filter(pl.col("flat_profit") < 0).unique("week").head(12)
    [pair] = compare([many, Run(replace(few.results, bets=lost))]).summary["pairs"]
    assert pair["flat_roi_ci"][0] > 0
    assert pair["verdict"] == "no clear difference"


def test_a_verdict_that_was_withheld_stays_withheld():
    log, other = run("log", 0.02), run("other", 0.02)
    log.results.manifest["account"] = {"withheld": {"elo": "Too many bets are missing."}}
    for runs in ([log, other], [other, log]):
        found = compare(runs).summary["strategies"]
        assert found["log/elo"]["reason"] == "Too many bets are missing."
        assert found["other/elo"]["reason"] != found["log/elo"]["reason"]


def test_the_index_does_not_trust_an_edited_summary(tmp_path):
    saved = run("a", 0.5).save(tmp_path / "runs/a") / "summary.json"
    run("b", 0.1).save(tmp_path / "runs/b")
    before = (compare(tmp_path / "runs").save(tmp_path / "one") / "index.html").read_text()
    summary = json.loads(saved.read_text())
    summary["strategies"]["elo"] |= {"verdict": "edge", "bets": 1}
    saved.write_text(json.dumps(summary))
    assert (compare(tmp_path / "runs").save(tmp_path / "two") / "index.html").read_text() == before
