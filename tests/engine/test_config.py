import pytest

import fairline
from builders import simulated
from fairline.engine.config import Experiment, read_config
from fairline.settings.yaml_file import read_yaml

GOOD = """\
data: {use: simulated, teams: 6}
strategies:
  NO:
    model: {use: elo, k: 1e1}
"""


@pytest.fixture
def config(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "my.yaml").write_bytes(text.encode(encoding))
        return tmp_path / "my.yaml"

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_yaml_saved_on_windows_reads_and_scalars_mean_what_they_say(config, encoding):
    text = (GOOD + "name: Liga Española 0506\n").replace("\n", "\r\n")
    experiment = read_config(config(text, encoding), Experiment)
    assert experiment.name == "Liga Española 0506"
    assert experiment.strategies["NO"].model.k == 10


def test_anchors_merge_and_a_strategy_overrides_only_its_own_keys(config):
    text = GOOD.replace("  NO:", "  a: &base") + "  b: {<<: *base, betting: {book: best}}\n"
    experiment = read_config(config(text + "betting: {book: bet365, commission: 0.05}"), Experiment)
    betting = experiment.strategies["b"].betting
    assert (betting.book, betting.commission) == (["best"], 0.05)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "strategies",
            "stratgies",
            r"my.yaml, line 2: stratgies: unknown key. Did you mean 'strategies'",
        ),
        ("k: 1e1", "half_life: 5", r"line 4: strategies.NO.model.half_life: .*'half_life_days'"),
        ("k: 1e1", "k: ten", r"line 4: strategies.NO.model.k: .*number.*'ten'"),
        ("k: 1e1", "k: 1, k: 2", "line 4: 'k' is given twice"),
        ("use: elo", "use: dixon-coles", "Did you mean 'dixon_coles'"),
        ("use: elo", "use: gone.py:Model", "there is no file .*gone.py"),
        ("    model", "\tmodel", "line 4.*not tabs"),
        (
            "1e1}",
            "1}\n    grid: {model.kk: [1]}",
            "line 5: strategies.NO.grid: model.kk: unknown key",
        ),
        ("1e1}", "1}\n    grid: {k: [1]}", "start with model, rule, staking, betting or decide"),
        ("1e1}", "1}\n    staking: {use: flat, min_edge: 3}", "min_edge: .*less than 1"),
        ("1e1}", "1}\nbetting: {markets: [totals]}", "Did you mean 'total'"),
        ("1e1}", "1}\nbetting: {book: pinacle}", "no prices from the book 'pinacle'. Did you mean"),
        ("1e1}", "1}\nwalk: {leagues: [E9]}", "no league 'E9'"),
        (
            "1e1}",
            "1}\nwalk: {test_from: 2031}",
            "test period .2031 to the end. has no played matches",
        ),
        ("1e1}", "1}\nwalk: {test_from: 2019/20}", "starting year"),
        (
            "1e1}",
            "1, link: result}\nbetting: {markets: total}",
            "NO: this model cannot price the market 'total'",
        ),
    ],
)
def test_a_mistake_names_its_cause(config, old, new, message):
    with pytest.raises(fairline.FairlineError, match=message):
        fairline.run(config(GOOD.replace(old, new)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: " + "[" * 5000, "nested over 30"),
        ("a: &a [*a]", "over 200,000 values or 30 levels"),
        (
            "a0: &a0 [1]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
            "200,000",
        ),
        ("#" * 1_000_001, "over 1,000,000 bytes"),
        ("", "key: value"),
    ],
    ids=["deep", "recursive", "expanding", "large", "empty"],
)
def test_yaml_past_a_limit_is_refused(config, text, message):
    with pytest.raises(fairline.FairlineError, match=message):
        read_yaml(config(text))


def test_escaped_halves_of_a_character_become_text_that_can_be_saved(config):
    read = read_yaml(config(r'"a\ud83d\ude00": "b\ud800"'))
    assert read == {"a\N{GRINNING FACE}": "b\N{REPLACEMENT CHARACTER}"}


def test_a_saved_config_runs_again_to_the_same_numbers(tmp_path):
    strategies = {"s": {"model": "logistic", "staking": "kelly", "grid": {"model.ridge": [1, 9]}}}
    run = fairline.run({"data": simulated(), "strategies": strategies})
    assert run.results.config["strategies"]["s"]["betting"]["book"] == ["pinnacle"]
    assert fairline.run(run.save(tmp_path / "run") / "config.yaml").bets.equals(run.bets)


@pytest.mark.parametrize(
    ("body", "arguments", "message"),
    [
        ("return 1 / 0", "", r"own.py:Own failed at .*own.py, line 6: ZeroDivisionError"),
        ("return fixtures['home_score']", "", "line 6: .*home_score"),
        ("return [0.5]", "", "predict returned list. Return fairline.Results"),
        ("return fairline.Goals([1, 2], 1)", "", "2 forecasts for 3 fixtures"),
        ("return )", "", "SyntaxError"),
        ("pass", ", windw: 3", "no parameter 'windw'. Did you mean 'window'"),
        ("raise ValueError(repr(self.given))", ", window: 6, label: 007", r"\(6, '007'\)"),
    ],
)
def test_a_failing_plug_in_is_reported_by_its_own_line(config, tmp_path, body, arguments, message):
    start = "import fairline\nclass Own:\n  def __init__(self, window=1, label: str = ''):\n"
    rest = f"    self.given = window, label\n  def predict(self, history, fixtures):\n    {body}\n"
    (tmp_path / "own.py").write_text(start + rest)
    with pytest.raises(fairline.FairlineError, match=message):
        fairline.run(config(GOOD.replace("use: elo, k: 1e1", f"use: own.py:Own{arguments}")))
