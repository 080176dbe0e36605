"""No name can steer the terminal of someone who prints a file, or break a drawing."""

import re
import zlib
from base64 import b64decode
from xml.etree import ElementTree

import polars as pl
import pytest

import fairline
from fairline.report.formats import write_csv

MARK = "\x1b[31m\x07\x9b\x7f\u202e"
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")
ESCAPED = re.compile(r"\\u(00[0189].|007f|202e)")


@pytest.fixture(scope="module")
def results():
    simulated = fairline.load(
        {"use": "simulated", "teams": 6, "seasons": {"from": 2019, "to": 2021}}
    )
    games = simulated.table.select(
        "kickoff", "home_score", "away_score", pl.col("home", "away", "league") + MARK
    )
    number = pl.int_range(pl.len())
    columns = {f"wind{MARK}": number % 7, "ground": (number % 3).cast(pl.String) + MARK}
    games = games.with_columns(H=2.5, D=3.4, A=2.9, **columns)
    data = {
        "use": "table",
        "path": games,
        "odds": [{"book": f"book{MARK}", "home": "H", "draw": "D", "away": "A"}],
        "pre_match": [f"wind{MARK}"],
        "screen": False,
    }
    named = {"name": f"name{MARK}", "data": data}
    strategies = {
        f"first{MARK}": {"model": "elo"},
        f"second{MARK}": {"model": {"use": "logistic", "features": ["elo", f"wind{MARK}"]}},
    }
    config = named | {"note": f"note{MARK}", "strategies": strategies}
    config["portfolio"] = {"strategies": [*strategies]}
    run = fairline.run(config)
    scores = pl.when(number < games.height - 3).then(pl.col("home_score", "away_score"))
    unplayed = data | {"path": games.with_columns(scores)}
    study = {
        "use": "linear",
        "target": "home_score",
        "features": [*columns],
        "categorical": ["ground"],
    }
    return {
        "run": run,
        "comparison": fairline.compare([run, run]),
        "ratings": fairline.ratings(named | {"model": "elo"}),
        "study": fairline.fit(named | {"data": {"use": "table", "path": games}, "model": study}),
        "prediction": fairline.predict(config | {"data": unplayed}),
    }


@pytest.mark.parametrize("kind", ["run", "comparison", "ratings", "study", "prediction"])
def test_no_page_table_or_drawing_holds_one(results, kind, tmp_path, capsys):
    folder = results[kind].save(tmp_path / "out")
    results[kind].show()
    files = (file for file in folder.rglob("*") if file.suffix in (".html", ".md", ".svg", ".csv"))
    texts = {file.name: file.read_text("utf-8") for file in files}
    page, texts["terminal"] = texts["report.html"], capsys.readouterr().out
    for number, drawing in enumerate(re.findall(r"svg\+xml;base64,([^\"]+)", page)):
        texts[f"drawing {number}"] = b64decode(drawing).decode()
        ElementTree.fromstring(texts[f"drawing {number}"])
    scripts = re.findall(r'"application/json">(.*?)</script>', page)
    for packed in re.findall(r'"text/plain" class="\w+">(.*?)</script>', page):
        scripts.append(zlib.decompress(b64decode(packed)).partition(b"\n")[0].decode())
    assert "[31m" in page
    assert [name for name, text in texts.items() if CONTROL.search(text)] == []
    assert not any(map(ESCAPED.search, scripts))


def test_csv_columns_stay_distinct_and_no_formula_is_uncovered(tmp_path):
    write_csv(pl.DataFrame({"a\x1b": ["\x00=1"], "a\x07": ["x\r\ny"]}), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "a ,a  (2)\n' =1,x  y\n"
