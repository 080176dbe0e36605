"""Each limit in docs/data.md can be reached, and one more is refused."""

import polars as pl
import pytest
import xlsxwriter

import fairline
from fairline.data.problems import Log
from fairline.data.reading.aliases import read_aliases
from fairline.data.reading.files import read_table
from fairline.data.reading.tables import own_columns
from fairline.errors import FairlineError


@pytest.mark.parametrize("kind", ["csv", "parquet", "json", "ndjson", "excel"])
def test_columns(tmp_path, kind):
    wide = pl.DataFrame({f"c{number}": [1] for number in range(5001)})
    getattr(wide[:, :5000], f"write_{kind}")(tmp_path / "most.data")
    assert own_columns(read_table(tmp_path / "most.data")) == wide.columns[:5000]
    getattr(wide, f"write_{kind}")(tmp_path / "more.data")
    with pytest.raises(FairlineError, match="5,001 columns is more than the limit of 5,000"):
        read_table(tmp_path / "more.data")


def test_empty_columns_at_the_end_do_not_count(write):
    file = write("a.csv", *(f"{cells}{',' * 16_000}" for cells in ["a,b", "1,2", "3,4"]))
    assert own_columns(read_table(file)) == ["a", "b"]


@pytest.mark.parametrize(("cell", "limit"), [("XFD1048576", "5,000"), ("ZZ1048576", "2,048 MB")])
def test_a_stray_value_far_out_in_a_sheet_is_refused_but_a_format_is_not(tmp_path, cell, limit):
    for name, value in {"value": "x", "format": None}.items():
        with xlsxwriter.Workbook(tmp_path / f"{name}.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_column("A1", ["a", 1])
            sheet.write(cell, value, book.add_format({"bold": True}))
    assert own_columns(read_table(tmp_path / "format.xlsx")) == ["a"]
    with pytest.raises(FairlineError, match=f"limit of {limit}"):
        read_table(tmp_path / "value.xlsx")


def test_aliases(write):
    lines = [f"Other Athletic Club {n}: Usual Wanderers {n}" for n in range(100_001)]
    assert len(read_aliases(write("most.yaml", *lines[1:]), Log())) == 100_000
    with pytest.raises(FairlineError, match="limit of 100,000 aliases"):
        read_aliases(write("more.yaml", *lines), Log())


@pytest.mark.parametrize(
    ("last", "message"),
    [("a: [", "line 5002"), ("a: " + "[" * 5000, "line 5001: .*nest"), ("a:", "needs one name")],
    ids=["unclosed", "deep", "empty"],
)
def test_a_mistake_in_a_long_file_of_aliases(write, last, message):
    lines = [f"Other Athletic Club {n}: Usual" for n in range(5000)]
    with pytest.raises(FairlineError, match=message):
        read_aliases(write("long.yaml", *lines, last), Log())


def test_teams():
    def load(matches):
        number = pl.int_range(matches)
        sides = {side: pl.format(side + " {}", number) for side in ("home", "away")}
        scores = {"home_score": number % 4, "away_score": number % 3}
        frame = pl.select(kickoff=pl.lit("2024-03-01"), **sides, **scores)
        return fairline.load({"use": "table", "path": frame, "sport": "football"})

    assert load(25_000).table.height == 25_000
    with pytest.raises(FairlineError, match="limit of 50,000"):
        load(25_001)


@pytest.mark.parametrize(
    ("most", "more"),
    [
        (f"'{'x' * 1998}'", f"'{'x' * 1999}'"),
        (f"{'(' * 100}1{')' * 100}", f"{'(' * 101}1{')' * 101}"),
    ],
    ids=["characters", "brackets"],
)
def test_sql(write, most, more):
    file = write("a.csv", "kickoff,home,away,home_score,away_score", "2024-03-01,A,B,1,0")
    data = {"use": "table", "path": file, "sport": "football"}
    assert "new" in fairline.load(data | {"derive": {"new": most}}).table.columns
    with pytest.raises(FairlineError, match="2,000 characters and 100 pairs"):
        fairline.load(data | {"derive": {"new": more}})


def test_simulated_matches():
    seasons = {"from": 2001, "to": 2020}
    with pytest.raises(FairlineError, match="limit is 2,000,000"):
        fairline.load(
            {"use": "simulated", "teams": 40, "countries": 20, "divisions": 4, "seasons": seasons}
        )
