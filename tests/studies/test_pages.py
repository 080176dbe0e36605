import json

import polars as pl
import pytest

import fairline
from fairline.report.parts import Figure, flatten

AWKWARD = ["<script>alert(1)</script>", "_Ca$h v Money$", "=1+1", "[red]\u65e5\u672c"]
CLASSIFYING = {"Calibration", "Fitted probabilities", "Confusion matrix", "ROC curve"}
MISSES = {"Observed against fitted", "Residuals"}


def two_factors(a, p, q):
    return {"level": p, "<b>slope": 1 + q * a}


@pytest.mark.parametrize(
    ("model", "titles"),
    [
        ({}, CLASSIFYING | {"Straight line and S-curve", "Outcomes", "Win rate by bins"}),
        ({"features": []}, CLASSIFYING),
        ({"use": "multinomial", "target": "kind"}, CLASSIFYING | {"The effect of b"}),
        ({"use": "ordinal", "target": "grade", "features": ["kind", "flag"]}, CLASSIFYING),
        ({"use": "poisson", "target": "count", "features": ["flag", "a"]}, {"Mean by bins"}),
        (
            {"use": "linear", "target": "b", "features": ["b2"], "data": {"prepare": {"b2": "b"}}},
            MISSES,
        ),
        (
            {"use": "curve", "features": ["a"], "function": two_factors, "start": {"p": 1, "q": 0}},
            MISSES | {"The curve's factors"},
        ),
    ],
)
def test_each_kind_of_study_has_its_figures(study, table, model, titles):
    fitted = study(table, **model)
    parts = flatten(fitted._page().sections)
    assert titles <= {part.title for part in parts if isinstance(part, Figure)}
    assert json.loads(json.dumps(fitted.summary, allow_nan=False))["rows"] == table.height


def assert_sound(page):
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert widths and all(widths)
    for name in AWKWARD:
        assert name in page.inner_text("main")
    page.set_viewport_size({"width": 360, "height": 700})
    page.eval_on_selector_all("details", "all => all.forEach(one => { one.open = true; })")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.fixture
def games(table):
    row = pl.int_range(pl.len())
    seats = {"home": row % 4, "away": (row + 1 + row // 4 % 3) % 4}
    return table.with_columns(
        **{side: seat.replace_strict(dict(enumerate(AWKWARD))) for side, seat in seats.items()},
        kickoff=pl.date(2020, 1, 1) + pl.duration(days=row),
        home_score="grade",
        away_score="times",
    )


def test_a_study_in_a_browser(visit, study, games, tmp_path):
    named = games.rename({"a": "</svg>$a$"})
    folder = study(named, "bradley_terry", features=["</svg>$a$", "kind"]).save(tmp_path / "out")
    page = visit(folder / "report.html")
    assert "cannot be bet on" in page.inner_text(".notice")
    assert_sound(page)


def test_ratings_in_a_browser(visit, games, tmp_path):
    names = ["kickoff", "home", "away", "home_score", "away_score"]
    data = {"use": "table", "path": games[names], "columns": {name: name for name in names}}
    rated = fairline.ratings({"data": data, "model": "bradley_terry"})
    folder = rated.save(tmp_path / "out")
    page = visit(folder / "report.html")
    page.get_by_role("button", name="Team").click()
    page.get_by_role("button", name="Rating", exact=True).click()
    assert (
        page.locator("table").first.locator("td:first-child").all_inner_texts()
        == rated.table["team"].to_list()[::-1]
    )
    assert_sound(page)
    assert "'=1+1" in (folder / "ratings.csv").read_text("utf-8")
