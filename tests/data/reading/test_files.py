import gzip
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairline.data.problems import Log
from fairline.data.reading import files
from fairline.data.reading.cells import decimal_odds
from fairline.data.reading.dates import Clock, read_times
from fairline.data.reading.tables import typed_frame
from fairline.errors import FairlineError

CLEAN = "team,odds,won,goals\nMünster,1.85,TRUE,2\nKing’s,12.5,FALSE,\n"  # noqa: RUF001
ROWS = [("Münster", 1.85, True, 2), ("King’s", 12.5, False, None)]  # noqa: RUF001
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(",", " , ").encode(),
        CLEAN.replace("1.85", '"1,85"').replace("12.5", '"12,5"').encode(),
        SEMICOLONS.encode(),
        f"sep=;\n{SEMICOLONS}".encode(),
        f"Results, 2024\n\n{CLEAN},,,\n\n".encode(),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
)
def test_ordinary_variants_read_alike(tmp_path, data):
    (tmp_path / "a[1].csv").write_bytes(data)
    frame = typed_frame(tmp_path / "a[1].csv")
    assert (frame.columns, frame.rows()) == (["team", "odds", "won", "goals"], ROWS)


def test_utf8_full_of_symbols_is_not_taken_for_windows_text(write):
    path = write("a.csv", "team,odds", *(f"t{n},\u2212{100 + n}" for n in range(60)))
    assert typed_frame(path)["odds"].to_list() == [-100 - n for n in range(60)]


def test_workbooks_parquet_and_frames(tmp_path):
    frame = pl.DataFrame(ROWS, schema=["team", "odds", "won", "goals"], orient="row")
    frame.write_excel(tmp_path / "a.xlsx", position="A3")
    frame.write_parquet(tmp_path / "a.parquet")
    for source in (
        tmp_path / "a.xlsx",
        tmp_path / "*.parquet",
        frame,
        pd.DataFrame(frame.to_dicts()),
    ):
        assert typed_frame(source).rows() == ROWS


def test_space_separated_with_quoted_names(write):
    path = write("a.dat", "year vote name", '1900  44.5 "A B"', '1904 50 "C"')
    assert typed_frame(path).rows() == [(1900, 44.5, "A B"), (1904, 50, "C")]


def test_lines_count_titles_blanks_and_quoted_breaks(write):
    path = write("a.csv", "Title", "a,b,c", "1,2,3", "", '4,"x', 'y",6', "7,8,9")
    assert files.read_table(path).drop_nulls("a")["_line"].to_list() == [3, 5, 7]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["a;b", "x;1,234"], "line 2.*decimal comma or a thousands mark"),
        (["a,b,c", "1,2,3", "1,2,3,4"], "line 3: more values than columns"),
        (["<!DOCTYPE html>", "<p>Gone"], "web page"),
        ([], "empty"),
        (["a,b"], "no rows"),
        (["a,b", '1,"2', "3,4"], "unclosed quotation"),
    ],
)
def test_doubtful_files_are_refused(write, lines, message):
    with pytest.raises(FairlineError, match=message):
        typed_frame(write("a.csv", *lines))


def test_thousands_marks_follow_the_other_numbers(write):
    assert typed_frame(write("a.csv", "a;b", "1,5;1.234")).row(0) == (1.5, 1234)
    assert typed_frame(write("a.csv", "a,b", '1.5,"1,234"')).row(0) == (1.5, 1234)


def test_size_is_limited_when_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", 2**20)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"1,2\n" * 2**19))
    with pytest.raises(FairlineError, match="limit of 1 MB"):
        files.read_table(tmp_path / "a.gz")


def column(*cells):
    return files.from_frame(pl.DataFrame({"x": cells}), "test")


def times(*cells, **clock):
    return read_times(column(*cells), "x", None, Clock(**clock), Log())


@pytest.mark.parametrize(
    "pattern",
    [
        "%F %T",
        "%FT%TZ",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%a, %d %b %Y %T GMT",
        "%B %d, %Y %R",
    ],
)
@given(st.datetimes(datetime(1974, 1, 1), datetime(2049, 1, 1)))
def test_dates_survive_being_written(pattern, moment):
    moments = [
        m.replace(second=0, microsecond=0, tzinfo=UTC) for m in (moment, datetime(2020, 1, 31, 9))
    ]
    assert times(*(m.strftime(pattern) for m in moments))["at"].to_list() == moments


@pytest.mark.parametrize(
    ("cell", "clock"),
    [
        ("2024-07-01 15:00", {"zone": "Europe/London"}),
        ("2024-07-01T10:00:00-04:00", {"zone": "Asia/Tokyo"}),
        (1719842400, {}),
        ("1719842400000", {}),
        ("45474.583333333", {}),
        ("7/1/2024 14:00", {"order": "month_first"}),
        ("14h on 2024|01|07 00", {"format": "%Hh on %Y|%d|%m %M"}),
        (datetime(2024, 7, 1, 14, tzinfo=UTC), {"zone": "Asia/Tokyo"}),
    ],
)
def test_zones_and_numbers(cell, clock):
    assert times(cell, **clock)["at"].item() == datetime(2024, 7, 1, 14, tzinfo=UTC)


def test_padded_midnight_is_not_a_time():
    assert times("2024-01-01 00:00:00", "2024-01-02 15:00")["timed"].to_list() == [False, True]


@pytest.mark.parametrize(
    ("cells", "clock", "message"),
    [
        (["01/02/2024"], {}, "could be day first or month first. Set `date_order"),
        (["1/2/2024"], {"published_day_first": True}, "date_order"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], {}, "line 3.*another order"),
        (["01/15/2024"], {"order": "day_first"}, "is not day_first"),
    ],
)
def test_day_and_month_are_never_guessed(cells, clock, message):
    with pytest.raises(FairlineError, match=message):
        times(*cells, **clock)


def test_negative_numbers_as_spreadsheets_write_them():
    odds = decimal_odds(column("\u2212200", "(200)", "200-"), "x", "american", Log())
    assert odds.to_list() == [1.5] * 3


def test_odds_formats():
    american = decimal_odds(column("+150", "-110", "EVEN", "50", None), "x", "american", Log())
    assert american.to_list() == [2.5, pytest.approx(1.90909, abs=1e-5), 2, 0, None]
    assert decimal_odds(column("5/2", "evens"), "x", "fractional", Log()).to_list() == [3.5, 2]


@pytest.mark.parametrize(
    ("cells", "stated", "actual"),
    [
        (["150", "-110"], "decimal", "american"),
        (["5/2", "6/4", "3"], "decimal", "fractional"),
        (["2.5", "1.9"], "american", "decimal"),
    ],
)
def test_the_wrong_odds_format_is_named(cells, stated, actual):
    with pytest.raises(FairlineError, match=f"odds_format: {actual}"):
        decimal_odds(column(*cells), "x", stated, Log())


def test_dates_that_a_spreadsheet_half_converted_are_refused(table):
    def rows(*dates):
        return [f"{date},X,Y,1,0" for date in dates]

    # 11, 12, 13 and 19 August, opened where the month comes first.
    with pytest.raises(FairlineError, match=r"line 2: '2023-11-08'.*swapped by a spreadsheet"):
        table(*rows("2023-11-08", "2023-12-08", "13/08/2023", "19/08/2023"))
    assert len(table(*rows("2023-08-11", "2023-08-12", "13/08/2023", "19/08/2023"))) == 4
    assert len(table(*rows("2023-07-21", "2023-08-12", "13/08/2023", "19/08/2023"))) == 4


def test_a_second_header_must_keep_the_order(table):
    assert len(table("2023-01-01,X,Y,1,0", "Date,Home,Away,HG,AG", "2023-01-08,Y,X,1,0")) == 2
    with pytest.raises(FairlineError, match="line 3: this is another header"):
        table("2023-01-01,X,Y,1,0", "Date,Away,Home,AG,HG", "2023-01-08,Y,X,1,0")
