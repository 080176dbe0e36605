import json
from dataclasses import replace

import polars as pl
import pytest

import synthetic
from fairline.errors import FairlineError
from fairline.results.comparison import compare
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
