import io
import json
import os
import subprocess
import sys

import polars as pl
import pytest
import yaml

from fairline.cli import commands as cli
from seasons import football_config, season_rows, write_rows

SMALL = "data: {use: simulated, teams: 8}\nstrategies: {a: {model: elo}, b: {model: market}}\n"
FORECAST_COLUMNS = "strategy league season kickoff home away decided_at market line selection"


@pytest.fixture
def fairline(monkeypatch, capsys, tmp_path):
    """Run the command in this process and an empty folder; return its status and its output."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["fairline", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        printed = capsys.readouterr()
        return stop.value.code, printed.out + printed.err

    monkeypatch.chdir(tmp_path)
    (tmp_path / "small.yaml").write_text(SMALL)
    return call


def in_new_process(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment
    )
    return done.stdout + done.stderr


def test_run_writes_the_documented_files_and_plain_text(fairline, tmp_path):
    status, printed = fairline("run", "small.yaml")
    [folder] = (tmp_path / "results").iterdir()
    assert status == 0 and "Simulated data" in printed and "\x1b" not in printed
    assert {"report.html", "config.yaml", "manifest.json"} <= {
        file.name for file in folder.iterdir()
    }
    own = json.loads((folder / "summary.json").read_text())["strategies"]["a"]
    bets, forecasts = (
        pl.read_parquet(folder / f"{name}.parquet") for name in ("bets", "forecasts")
    )
    assert own["roi"] == pytest.approx(bets["profit"].sum() / bets["stake"].sum())
    assert {*FORECAST_COLUMNS.split(), "probability", "fair_odds"} <= {*forecasts.columns}
    about_bet = "side book odds stake outcome commission profit clv"
    assert {*FORECAST_COLUMNS.split(), *about_bet.split()} <= {*bets.columns}
    (folder / "report.html").unlink()
    assert fairline("report", folder)[0] == 0 and (folder / "report.html").exists()
    assert fairline("compare", "results", "--out", "compared")[0] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "gone.yaml"], "Cannot read gone.yaml"),
        (["run", "missing.yaml"], "fairline fetch"),
        (["run", "small.yaml", "--out", "."], "not a fairline run"),
        (["run", "small.yaml", "--holdout"], "small.yaml: walk.holdout"),
        (["fetch", "small.yaml"], "nothing to fetch"),
        (["report", "nowhere"], "does not exist"),
        (["settle", "."], "holds no prediction"),
        (["list", "dixon"], "nothing is called 'dixon'"),
    ],
)
def test_a_mistake_exits_with_2_and_a_message(fairline, tmp_path, arguments, message):
    (tmp_path / "missing.yaml").write_text(
        yaml.safe_dump(football_config("none", {"a": {"model": "elo"}}))
    )
    status, printed = fairline(*arguments)
    assert status == 2 and message in printed and "Traceback" not in printed
    assert not (tmp_path / "results").exists()


def test_check_shows_coverage_and_each_problem_with_its_line(fairline, tmp_path):
    rows = season_rows().with_columns(
        pl.when(pl.int_range(pl.len()) == 3).then(0).otherwise("PSH").alias("PSH")
    )
    config = football_config(write_rows(rows, tmp_path / "data"), {"a": {"model": "logistic"}})
    (tmp_path / "real.yaml").write_text(yaml.safe_dump(config))
    status, printed = fairline("check", "real.yaml")
    [problem] = [line for line in printed.splitlines() if "E0.csv" in line]
    assert status == 0 and "182 / 182" in printed and "E0.csv, line 5: price" in problem
    (tmp_path / "real.yaml").write_text(yaml.safe_dump(config | {"betting": {"markets": "total"}}))
    assert fairline("check", "real.yaml")[0] == 2
    assert "use: football_data" in fairline("check", "data/2021/E0.csv")[1]


def test_audit_exits_with_1_for_a_leak(fairline, tmp_path):
    assert fairline("audit", "small.yaml", "--samples", 1)[0] == 0
    code = "import random, fairline\nclass Dice:\n  def predict(self, history, fixtures):\n"
    (tmp_path / "dice.py").write_text(
        code + "    return fairline.Goals(1 + random.Random().random(), 1)"
    )
    (tmp_path / "small.yaml").write_text(SMALL.replace("elo", "dice.py:Dice"))
    status, printed = fairline("audit", "small.yaml", "--samples", 1)
    assert status == 1 and "randomness with no seed" in printed


def test_init_makes_a_workspace_and_keeps_the_users_edits(fairline, tmp_path):
    assert fairline("init", "work")[0] == 0
    (tmp_path / "work/config/nfl.yaml").write_text("mine")
    assert "Left" in fairline("init", "work")[1]
    assert (tmp_path / "work/config/nfl.yaml").read_text() == "mine"
    assert fairline("run", "work/config/own-strategy.yaml")[0] == 0


def test_list_names_the_parameters(fairline):
    assert "fixed_fraction" in fairline("list")[1]
    assert "half_life_days" in fairline("list", "dixon_coles")[1]


def test_help_imports_nothing_heavy():
    printed = in_new_process(
        "import atexit, sys; from fairline.cli.commands import main\n"
        "heavy = {'numba', 'polars', 'matplotlib', 'scipy'}\n"
        "atexit.register(lambda: print('imported', sorted(heavy & set(sys.modules))))\n"
        "sys.argv = ['fairline', '--help']; main()"
    )
    assert "imported []" in printed


def test_a_users_code_finds_the_interpreter_as_python_left_it(tmp_path):
    state = "gc.isenabled(), gc.get_threshold(), gc.get_freeze_count(), sys.getswitchinterval()"
    (tmp_path / "mine.py").write_text(
        "import gc, sys, fairline\n"
        "class Mine:\n"
        "    def predict(self, history, fixtures):\n"
        f"        print('state', {state})\n"
        "        return fairline.Results(0.4, 0.3, 0.3)\n"
    )
    (tmp_path / "c.yaml").write_text(
        "data: {use: simulated, teams: 4}\nstrategies: {s: {model: 'mine.py:Mine'}}"
    )
    arguments = ["fairline", "run", str(tmp_path / "c.yaml"), "--out", str(tmp_path / "out")]
    printed = in_new_process(
        f"import gc, sys; print('state', {state})\n"
        f"from fairline.cli.commands import main; sys.argv = {arguments!r}; main()"
    )
    states = [line for line in printed.splitlines() if line.startswith("state")]
    assert len(states) > 2 and len(set(states)) == 1


def test_what_was_assumed_or_skipped_is_spelt_out(fairline, tmp_path):
    head = "kickoff,home,away,home_score,away_score,H,D,A\n"
    rows = [f"2024-03-0{day},X,Y,{day % 3},1,2,3.4,4\n" for day in range(1, 6)]
    (tmp_path / "odds.csv").write_text(head + "".join(rows) + "2024-03-07,X,X,1,0,2,3.4,4\n")
    (tmp_path / "next.csv").write_text(head + "2024-03-09,X,Y,,,2,3.4,4\n")
    odds = {"book": "mine", "home": "H", "draw": "D", "away": "A"}
    data = {"use": "table", "path": "odds.csv", "odds": [odds]}
    config = {"data": data, "strategies": {"a": {"model": "elo"}}}
    (tmp_path / "own.yaml").write_text(yaml.safe_dump(config))
    for command, *more in (["run"], ["predict", "--fixtures", "next.csv"]):
        status, printed = fairline(command, "own.yaml", *more, "--out", command)
        for shown in (printed, (tmp_path / command / "summary.md").read_text()):
            assert status == 0 and "Prices were taken as the match" in shown
            assert "odds.csv, line 7" in shown


@pytest.mark.parametrize(
    ("command", "model", "status", "message"),
    [
        ("check", "{use: poisson, target: home_score, features: [home_xg]}", 0, "`fairline fit`"),
        ("check", "{use: poisson}", 0, "`fairline ratings`"),
        ("check", "{use: linear, features: [home_xg], weights: away_xg}", 2, "model.target"),
        ("run", "elo", 2, "strategies: {NAME"),
    ],
)
def test_studies_and_ratings_are_told_apart(fairline, tmp_path, command, model, status, message):
    (tmp_path / "one.yaml").write_text(f"data: {{use: simulated, teams: 8}}\nmodel: {model}\n")
    code, printed = fairline(command, "one.yaml")
    assert code == status and message in printed


def test_a_name_that_the_output_cannot_encode_does_not_stop_it(fairline, monkeypatch, tmp_path):
    (tmp_path / "small.yaml").write_text(SMALL + "name: \u0141\u00f3d\u017a", encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert fairline("run", "small.yaml")[0] == 0
    assert b"?\xf3d?" in pipe.buffer.getvalue()


def test_a_log_of_bets_is_judged_and_named_after_its_file(fairline, tmp_path):
    (tmp_path / "r.csv").write_text("Div,Date,HomeTeam,AwayTeam,FTHG,FTAG\nE0,14/08/10,A,B,1,0\n")
    (tmp_path / "own.yaml").write_text("data: {use: football_data, path: r.csv}")
    (tmp_path / "tips.csv").write_text("date,match,pick,odds,stake\n2010-08-14,A v B,A,6/4,10\n")
    status, printed = fairline("bets", "tips.csv", "--config", "own.yaml", "--out", "judged")
    assert status == 0 and "tips: inconclusive" in printed and "+15.00" in printed


def test_a_note_that_is_not_utf_8_is_saved(fairline):
    assert fairline("run", "small.yaml", "--note", "caf\udce9 first")[0] == 0
    assert "caf  first" in fairline("runs")[1]
