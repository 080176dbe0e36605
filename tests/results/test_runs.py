import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fairline
import synthetic
from fairline.errors import FairlineError
from fairline.report.charts import MOST_POINTS, thin
from fairline.report.formats import shorten_all, write_csv
from fairline.results.run import Run, rebuild_report
from fairline.support.folders import files_in


@pytest.fixture
def copy(awkward, tmp_path):
    return shutil.copytree(awkward.folder, tmp_path / "copy")


def test_the_summary_adds_up_the_bets(awkward):
    for name, own in awkward.summary["strategies"].items():
        bets = awkward.bets.filter(strategy=name)
        assert own["bets"] == bets.height
        assert own["roi"] == pytest.approx(bets["profit"].sum() / bets["risked"].sum())
        assert own["clv"] == pytest.approx(bets["clv"].mean())
        assert own["roi_ci"][0] < own["roi"] < own["roi_ci"][1]


def test_one_close_for_two_bets_is_half_coverage():
    results = synthetic.results()
    bets = results.bets.head(2).with_columns(clv=pl.Series([0.03, None]))
    own = Run(replace(results, bets=bets)).summary["strategies"]["sharp"]
    assert (own["clv"], own["clv_coverage"], own["verdict"]) == (0.03, 0.5, "inconclusive")


def test_a_saved_run_opens_as_it_was(awkward):
    opened = Run.open(awkward.folder)
    assert opened.summary == json.loads((awkward.folder / "summary.json").read_text())
    assert opened.summary == awkward.summary
    assert opened.forecasts.schema["selection"] == opened.bets.schema["strategy"] == pl.String
    assert_frame_equal(opened.forecasts, awkward.forecasts)
    assert_frame_equal(opened.bets, awkward.bets)


def test_a_rebuilt_report_is_the_same_and_spares_other_files(awkward, copy, monkeypatch):
    (copy / "report.html").unlink()
    (copy / "notes.txt").write_text("mine")
    (copy / "config.yaml").write_text("edited")
    monkeypatch.chdir(copy)
    assert rebuild_report(".").read_bytes() == (awkward.folder / "report.html").read_bytes()
    assert set(files_in(copy)) == {*files_in(awkward.folder), "notes.txt"}


def test_a_grids_best_trial_is_shown_only_as_hindsight(tmp_path):
    grid = {"model.k": [5, 20, 60], "staking.selections": [["home"], ["draw", "away"]]}
    data = {"use": "simulated", "seasons": {"from": 2020, "to": 2023}, "markets": ["result"]}
    tuned = {"model": {"use": "elo"}, "staking": {"use": "flat"}, "grid": grid}
    run = fairline.run({"data": data, "strategies": {"tuned": tuned}}, jobs=1)
    own = run.summary["strategies"]["tuned"]
    assert run.summary["strategies_tried"] == own["search"]["trials"] == 6
    assert own["search"]["best_in_hindsight"]["log_loss"] == run.trials["log_loss"].arg_min()
    assert own["bets"] == run.bets.height
    folder = run.save(tmp_path / "run")
    assert "Best CLV in hindsight" in (folder / "summary.md").read_text()
    assert len(list(folder.glob("figures/*in-hindsight.svg"))) == 3


def test_long_names_stay_distinct_in_figures():
    names = [f"a model with k of {k} and a long name to follow" for k in (1, 10, 20)]
    assert len(set(shorten_all(names, 24))) == 3
    assert max(map(len, shorten_all(names, 24))) <= 24


def test_what_cannot_be_opened_says_why(copy, tmp_path):
    with pytest.raises(FairlineError, match="does not exist"):
        Run.open(tmp_path / "absent")
    with pytest.raises(FairlineError, match="not a fairline run"):
        Run.open(tmp_path)
    (copy / "bets.parquet").write_bytes(b"cut short")
    with pytest.raises(FairlineError, match=r"bets\.parquet is (missing or )?damaged"):
        Run.open(copy)
    manifest = json.loads((copy / "manifest.json").read_text())
    (copy / "manifest.json").write_text(json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(FairlineError, match="Upgrade"):
        Run.open(copy)


def test_names_stay_text_in_figures_markdown_and_the_terminal(awkward, capsys):
    drawn = [set(ElementTree.parse(f).getroot().itertext()) for f in awkward.folder.glob("*/*.svg")]
    assert all("simulated data" in texts for texts in drawn)
    assert any(texts >= set(awkward.summary["strategies"]) for texts in drawn)
    assert "<script" not in (awkward.folder / "summary.md").read_text()
    assert "<script" not in awkward._repr_html_()
    awkward.show()
    printed = capsys.readouterr().out
    assert "[red]" in printed
    assert "Simulated data" in printed
    assert "\x1b" not in printed


def test_csv_text_is_no_formula_and_numbers_are_untouched(tmp_path):
    write_csv(pl.DataFrame({"=a": ["=1+1", " @x", "ok"], "b": [-1.5, None, 2]}), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "'=a,b\n'=1+1,-1.5\n' @x,\nok,2.0\n"


def test_thinning_keeps_the_ends_and_the_extremes():
    values = np.random.default_rng(0).normal(size=10_001).cumsum()
    kept = thin(values)
    assert len(kept) <= MOST_POINTS + 2
    assert {0, 10_000, values.argmin(), values.argmax()} <= set(kept)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"min_edge": 9}, "No bets were placed"),
        ({"closes": False}, "not applicable"),
        ({"weeks": 1, "a_week": 2}, "too few forecasts"),
    ],
)
def test_thin_runs_still_get_a_report(tmp_path, settings, words):
    folder = Run(synthetic.results(**settings)).save(tmp_path / "run")
    assert words in (folder / "report.html").read_text()
    assert "nan" not in (folder / "summary.md").read_text().lower()


def test_a_grid_of_whole_models_is_saved_and_states_no_default_that_no_trial_used(tmp_path):
    data = {"use": "simulated", "seasons": {"from": 2020, "to": 2023}, "markets": ["result"]}
    strategies = {
        "either": {"model": "elo", "grid": {"model": ["bradley_terry", "poisson"]}},
        "tuned": {"model": {"use": "elo", "k": 33}, "grid": {"model.k": [5, 60]}},
    }
    run = fairline.run({"data": data, "strategies": strategies}, jobs=1)
    text = (run.save(tmp_path / "run") / "summary.md").read_text()
    either, tuned = (text.split(f"\n## {name}\n")[1].split("\n## ")[0] for name in strategies)
    assert "2 settings were tried" in either[:900] and " luck " in either[:1200]
    assert "| model | tried: " in either and "| model." not in either
    assert "| model.k | tried: 5; 60 |" in tuned and tuned.count("| model.k |") == 1


def test_two_lucky_bets_neither_lead_nor_set_the_scale_of_a_chart(tmp_path):
    results = synthetic.results({"lucky": 0.02, "steady": 0.4})
    lucky = results.own("bets", "lucky").gather_every(200).head(2)
    lucky = lucky.with_columns(clv=0.5, flat_profit=900.0, profit=900.0)
    run = Run(replace(results, bets=pl.concat([lucky, results.own("bets", "steady")])))
    folder = run.save(tmp_path / "run")
    text = (folder / "summary.md").read_text()
    assert text.index("| steady |") < text.index("| lucky |")
    assert "lucky" not in next(folder.glob("figures/01-*")).read_text()
