"""The configs that ship, and the docs' examples, run as written."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest
import yaml

import fairline
from fairline.cli import commands as cli
from fairline.cli import reference
from fairline.engine.config import Experiment, read_config
from fairline.settings.yaml_file import read_yaml
from fairline.support.workspace import make_workspace

PROJECT = Path(__file__).parents[1]
CONFIGS = sorted(str(file.relative_to(PROJECT)) for file in PROJECT.glob("config/**/*.yaml"))
PAGES = sorted(
    str(file.relative_to(PROJECT)) for file in [PROJECT / "README.md", *PROJECT.glob("docs/*.md")]
)
DATASETS = ["soccer/football-data", "soccer/football-data-extra", "soccer/xg", "nfl", "studies"]
DATASETS += ["other/tennis", "other/nba", "other/betfair", "other/odds-api", "other/sbr"]


def blocks(page, language):
    text = (PROJECT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.fixture
def workspace(tmp_path, monkeypatch, request):
    """A new workspace as the working folder; call it with text that may name real data."""
    make_workspace(tmp_path)
    monkeypatch.chdir(tmp_path)

    def link_data_for(text):
        if "datasets/" in text:
            for name in DATASETS:
                (tmp_path / "datasets" / Path(name).name).symlink_to(
                    request.getfixturevalue("real_data") / name
                )

    return link_data_for


@pytest.mark.parametrize("config", CONFIGS)
def test_every_config_runs(workspace, config):
    workspace(Path(config).read_text(encoding="utf-8"))
    settings = read_yaml(Path(config))
    if "strategies" in settings:
        strategies = fairline.run(config).summary["strategies"]
        assert all(own["matches"] > 100 for own in strategies.values())
        assert all(0.3 < own["log_loss"] < 1.12 for own in strategies.values() if own["log_loss"])
    else:
        assert (fairline.fit if config.startswith("config/studies") else fairline.ratings)(
            config
        ).summary


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python_examples_run(workspace, page):
    code = "\n".join(blocks(page, "python"))
    workspace(code + "datasets/" * ("config/studies" in code))
    names = {"__name__": "example"}
    exec(compile(code, page, "exec"), names)
    assert "fairline" in names


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "yaml")])
def test_yaml_examples_are_valid(workspace, page):
    for block in blocks(page, "yaml"):
        Path("config/example.yaml").write_text(block, encoding="utf-8")
        given = read_yaml(Path("config/example.yaml"))
        if "join" in given:
            given = {"data": {"use": "simulated", **given}}
        elif "model" in given and "data" in given:
            continue
        elif "model" in given:
            given = {"strategies": {"s": given}}
        whole = {"data": "simulated", "strategies": {"s": {"model": "elo"}}} | given
        Path("config/example.yaml").write_text(yaml.safe_dump(whole))
        assert read_config("config/example.yaml", Experiment).strategies


def test_the_tutorial_reaches_its_conclusions(workspace, monkeypatch):
    page = "docs/tutorial.md"
    workspace("datasets/")
    Path("config/first.yaml").write_text(blocks(page, "yaml")[0])
    exec(blocks(page, "python")[0], {})
    for line in "".join(blocks(page, "sh")[1:]).splitlines():
        monkeypatch.setattr(sys, "argv", shlex.split(line))
        with pytest.raises(SystemExit, match="0"):
            cli.main()
    found = json.loads(Path("results/first/summary.json").read_text())["strategies"]
    assert [own["verdict"] for own in found.values()] == ["no_edge", "edge"]


def test_buchdahls_rule_is_near_the_published_yield(workspace):
    workspace("datasets/")
    own = fairline.run("config/buchdahl.yaml").summary["strategies"]["wisdom-of-the-crowd"]
    assert own["roi"] == pytest.approx(0.010, abs=0.0065)


def test_a_coin_scores_as_a_coin_on_tennis(real_data):
    class Home:
        def predict(self, history, fixtures):
            return fairline.Results(0.51, 0, 0.49)

    data = {"use": "tennis_data", "path": real_data / "other/tennis"}
    run = fairline.run({"data": data, "strategies": {"coin": {"model": Home}}})
    assert run.forecasts.filter(selection="home")["outcome"].mean() == pytest.approx(0.5, abs=0.015)
    assert run.summary["strategies"]["coin"]["verdict"] == "no_edge"


@pytest.mark.parametrize("folder", ["football-data", "football-data-extra/[ABU]*.csv"])
def test_every_football_file_runs_in_a_backtest(real_data, folder):
    data = {"use": "football_data", "path": str(real_data / "soccer" / folder)}
    betting = {"book": "average", "markets": ["result", "total", "handicap"], "bankroll": 1e6}
    run = fairline.run(
        {"data": data, "betting": betting, "strategies": {"s": {"model": "dixon_coles"}}}
    )
    own = run.summary["strategies"]["s"]
    assert own["matches"] > 15_000 and own["verdict"] == "no_edge"
    assert run.results.skipped.filter(kind="fit").is_empty()


def test_the_config_reference_is_current():
    page = (PROJECT / "docs/config.md").read_text(encoding="utf-8")
    assert page.endswith(reference.markdown()), "run python docs/update_config.py"


def test_the_schema_accepts_every_config_and_rejects_a_misspelling():
    import jsonschema

    validator = jsonschema.Draft202012Validator(json.loads(reference.schema_text()))
    for config in CONFIGS:
        text = (PROJECT / config).read_text(encoding="utf-8")
        assert validator.is_valid(json.loads(json.dumps(yaml.safe_load(text), default=str))), config
    assert not validator.is_valid(
        {"data": "simulated", "strategies": {"s": {"model": {"use": "elo", "kk": 1}}}}
    )


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for target in re.findall(
            r"\]\(([^)#:]+)[)#]", (PROJECT / page).read_text(encoding="utf-8")
        ):
            assert (PROJECT / page).parent.joinpath(target).exists(), (page, target)
