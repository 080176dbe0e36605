import json
import subprocess
import sys

import polars as pl
import pytest

import fairline
from fairline import FairlineError


def test_the_smallest_config_from_the_command_line(table, tmp_path):
    words = table.select(Success=pl.col("won").cast(pl.Int8), Distance="a", Grass="flag")
    words.write_csv(tmp_path / "field-goals.csv")
    (tmp_path / "goals.yaml").write_text(
        "data: {use: table, path: field-goals.csv}\n"
        "model: {use: logistic, target: Success, features: [Distance, Grass]}\n"
    )
    command = [sys.executable, "-m", "fairline", "fit", "goals.yaml", "--out", "out"]
    printed = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert [row["term"] for row in summary["coefficients"]] == ["intercept", "Distance", "Grass"]
    assert f"Log-likelihood: {summary['log_likelihood']:.3f}" in printed
    assert "cannot be bet on" in printed
    assert fairline.fit(tmp_path / "out" / "config.yaml").summary == summary


def test_validating_a_config_does_not_import_matplotlib():
    code = """
import sys
from fairline.rankings.ratings import RatingsConfig
from fairline.studies.base import STUDY_MODELS
from fairline.studies.study import Study
for use in STUDY_MODELS.classes:
    own = {"function": "a:b", "start": {"c": 1}} if use == "curve" else {}
    model = {"use": use, "target": "y", "features": "x", **own}
    Study(data={"use": "table", "path": "a.csv"}, model=model)
RatingsConfig(data="simulated", model="efficiency", as_of="2020-01-01")
print("matplotlib" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_only_declared_predictors_lift_the_warning(study, table, capsys):
    for declared, warned in ((["a"], True), (["a", "b"], False)):
        study(table, data={"pre_match": declared}).show()
        printed = capsys.readouterr().out
        assert ("cannot be bet on" in printed) == warned
        assert "not a backtest" in printed


def test_rows_left_out_are_counted_and_unused_gaps_cost_none(study, table):
    row = pl.int_range(pl.len())
    holed = table.with_columns(
        a=pl.when(row == 0).then(float("inf")).when(row > 2).then("a"),
        times=pl.when(row != 9).then("times").otherwise(0),
        unused=None,
    )
    summary = study(holed, weights="times").summary
    assert summary["rows"] == table.height - 4
    assert "3 of 600 rows" in summary["notes"][0]
    assert "1 rows of zero weight" in summary["notes"][1]


def test_filters_derived_columns_and_words(study, table):
    worded = table.with_columns(result=pl.when("won").then(pl.lit("W")).otherwise(pl.lit("L")))
    data = {"prepare": {"square": "a * a"}, "where": "kind <> 'clay'"}
    fitted = study(worded, target="result", features=["square"], data=data, event="W")
    by_hand = table.filter(pl.col("kind") != "clay").with_columns(square=pl.col("a") ** 2)
    expected = study(by_hand, features=["square"]).summary["log_likelihood"]
    assert fitted.summary["log_likelihood"] == pytest.approx(expected)


def test_numbers_can_be_categories(study, table):
    summary = study(table, features=["times"], categorical=["times"]).summary
    assert [row["term"] for row in summary["coefficients"]] == ["intercept", "times[2]", "times[3]"]
    assert summary["references"] == ["times[1]"]


def test_a_study_of_matches_knows_which_columns_come_after():
    data = {"use": "simulated", "teams": 6, "derive": {"won": "home_score > away_score"}}
    model = {"use": "logistic", "target": "won", "features": ["xg net gap", "home_xg"]}
    fitted = fairline.fit({"data": data, "lagged": {"use": "form", "stat": "xg"}, "model": model})
    assert fitted.summary["not_pre_match"] == ["home_xg"]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"features": ["kinds"]}, "no column 'kinds'. Did you mean 'kind'"),
        ({"features": ["won"]}, "'won' is the target"),
        ({"features": ["a", "a"]}, "listed twice"),
        ({"target": "count"}, r"line 1: '\d+' in column 'count' is not yes or no"),
        ({"target": "kind", "event": "Grass"}, "Did you mean 'grass'"),
        ({"weights": "amount"}, "negative weight"),
        ({"use": "poisson", "target": "amount"}, "is negative"),
        ({"use": "linear", "target": "kind"}, "is not a number"),
        ({"use": "ordinal", "target": "kind"}, "give its order"),
        ({"use": "ordinal", "target": "grade", "classes": [0, 1, 2]}, "'3' .* not in `classes`"),
        ({"use": "multinomial", "target": "won"}, "Use `logistic`"),
        ({"use": "bradley_terry", "home": "kind", "away": "kind"}, "plays itself"),
        ({"data": {"where": "won"}}, "the same in every row"),
        ({"data": {"where": "a > 2.6"}, "use": "linear", "target": "amount"}, "rows cannot give"),
        ({"data": {"prepare": {"a": "IF(b > 2005, CAST(a AS TEXT), 'x')"}}}, "mixes numbers"),
        ({"features": ["a", "b"], "categorical": ["a", "b"]}, "over the limit"),
    ],
)
def test_mistakes_are_explained(study, table, model, message):
    with pytest.raises(FairlineError, match=message):
        study(table, **model)
