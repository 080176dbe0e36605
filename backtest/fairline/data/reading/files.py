"""Any table file, read as it was saved, with the file and line of every row."""

from __future__ import annotations

import bz2
import csv
import fnmatch
import glob
import gzip
import hashlib
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import fastexcel
import numpy as np
import polars as pl

from fairline.data.problems import FILE, LINE, Log
from fairline.data.reading.cells import with_decimal_points
from fairline.data.reading.json_rows import json_rows
from fairline.errors import FairlineError
from fairline.support.text import as_utf8

MOST_BYTES = 2**31
MOST_COLUMNS = 5_000
BYTES_A_SHEET_CELL = 32
HEADER_WITHIN = 30
SAMPLE_BYTES = 2**20
PIECE_BYTES = 2**24
PIECE_ROWS = 250_000
SUFFIXES = (".csv", ".tsv", ".gz", ".bz2", ".parquet", ".xlsx", ".xls", ".json", ".jsonl")
ENOUGH_HEADERS = 5
"""A sheet with this many of the columns sought is part of the table, whatever else it lacks."""
OTHER_FORMATS = {
    rb"%PDF": "a PDF",
    rb"version https://git-lfs": "a Git LFS pointer to a file",
    rb"SQLite format": "an SQLite database",
    rb"\xfd7zXZ|7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd|(?s:.{257})ustar": "an archive",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"RD[AX][23]\n|X\n\0\0": "an R data file",
    rb"ARROW1|FEA1": "an Arrow or Feather file",
    rb"\x89PNG|\xff\xd8\xff": "a picture",
    rb"(\xef\xbb\xbf)?\s*<\?xml": "XML",
}
REMEDIES = {"an archive": "Unpack it", "a Git LFS pointer to a file": "Download the file itself"}
OVERFLOW = "_overflow"
"""Holds a value found to the right of the last named column."""


def key(name: str) -> str:
    """A column's name without its letter case, spaces and underscores."""
    return "".join(name.split()).replace("_", "").casefold()


def find_files(paths: Iterable[Path], remedy: str = "Check `path`.") -> list[Path]:
    """The files that some files, folders and globs stand for."""
    found: list[Path] = []
    for path in paths:
        if path.is_file():
            files = [path]
        elif path.is_dir():
            inside = [*path.glob("*"), *path.glob("*/*")]
            files = [file for file in inside if file.suffix.lower() in SUFFIXES]
        else:
            folder = next(parent for parent in path.absolute().parents if parent.is_dir())
            pattern = str(path.absolute().relative_to(folder))
            files = [folder / name for name in glob.glob(pattern, root_dir=folder, recursive=True)]
        files = [f for f in files if f == path or not f.name.startswith((".", "~$"))]
        if not (files := sorted(filter(Path.is_file, files))):
            raise FairlineError(f"{path}: no data file is there. {remedy}")
        found += files
    return list(dict.fromkeys(found))


def read_table(path: Path, names: Collection[str] = (), log: Log | None = None) -> pl.DataFrame:
    """A CSV, TSV, gzip, Excel or Parquet file, with `FILE` and `LINE` columns.

    Cells are text, except from Parquet. Columns among `names` take the spelling given there, and
    help to find the header.
    """
    return pl.concat(read_pieces(path, names, log or Log()), rechunk=False)


def read_top(path: Path, names: Collection[str], log: Log) -> pl.DataFrame:
    """The first rows of `read_table`. It logs nothing."""
    return next(read_pieces(path, names, Log(opened=log.opened), only_top=True))


def read_pieces(
    path: Path, names: Collection[str], log: Log, *, only_top: bool = False
) -> Iterator[pl.DataFrame]:
    """`read_table` a piece at a time, since text takes far more memory than what is made of it."""

    def parsed(parse: Callable[[], Any]) -> Any:
        if path not in log.opened:
            log.opened[path] = parse()
        return log.opened[path] if only_top else log.opened.pop(path)

    try:
        with _opened(path, None if only_top else log) as file:
            start = file.read(SAMPLE_BYTES if only_top else PIECE_BYTES)
            for mark, name in OTHER_FORMATS.items():
                if re.match(mark, start):
                    remedy = REMEDIES.get(name, "Save it as CSV")
                    raise FairlineError(f"{path}: this is {name}, which is not read. {remedy}.")
            if re.match(rb'(\xef\xbb\xbf)?\s*(\[\s*[\[{\]]|\{\s*")', start):
                table = parsed(lambda: _json(start + _rest(file, path), path))
                yield from_frame(table, str(path), names)
            elif start.startswith(b"PAR1"):
                yield from _parquet(start + _rest(file, path), path, names)
            elif start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
                sheets = parsed(lambda: _sheets(start + _rest(file, path), path))
                yield _workbook(sheets, path, names, log)
            else:
                yield from _delimited(_whole_rows(start, file, path), path, names)
    except OSError as error:
        raise FairlineError(f"{path}: cannot be read: {error.strerror or error}.") from None
    except (
        pl.exceptions.PolarsError,
        fastexcel.FastExcelError,
        zipfile.BadZipFile,
        zlib.error,
        csv.Error,
        EOFError,
    ) as error:
        cause = str(error).partition("\n")[0][:120]
        raise FairlineError(
            f"{path}: not a readable table ({cause}). Look for an unclosed quotation mark, or "
            "save it again as CSV."
        ) from None


def _from_pandas(column: Any) -> pl.Series:
    """Polars' own conversion needs pyarrow, which pandas does not bring."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(str(column.name), column.to_numpy(), nan_to_null=True)
    # A column of objects can mix numbers and words, which only text can hold.
    cells = (column.astype("string") if column.dtype == "O" else column).astype(object)
    return pl.Series(str(column.name), cells.where(column.notna(), None).tolist())


def from_frame(
    frame: Any, label: str, names: Collection[str] = (), first_line: int = 1
) -> pl.DataFrame:
    """A Polars or pandas frame in the form that `read_table` gives. Lines count rows from 1."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    elif not isinstance(frame, pl.DataFrame):
        try:
            frame = frame.reset_index(drop=not any(frame.index.names))
            frame = pl.DataFrame([_from_pandas(column) for _, column in frame.items()])
        except (AttributeError, TypeError, ValueError, pl.exceptions.PolarsError) as error:
            raise FairlineError(f"data: cannot convert the pandas frame: {error}") from None
    frame = frame.rename(dict(zip(frame.columns, _named(frame.columns, names), strict=True)))
    frame = frame.with_columns(pl.col(pl.Categorical, pl.Enum, pl.Null).cast(pl.String))
    return with_decimal_points(_placed(frame, label, first_line), comma_separated=False)


def _too_big(path: Path) -> FairlineError:
    return FairlineError(
        f"{path}: larger than the limit of {MOST_BYTES // 2**20:,} MB unpacked. Split it up."
    )


def _check_size(path: Path, columns: int, rows: int = 0, bytes_a_cell: int = 4) -> None:
    """Call it before making a table: a small file can stand for a vast one, mostly empty."""
    if columns > MOST_COLUMNS:
        raise FairlineError(
            f"{path}: {columns:,} columns is more than the limit of {MOST_COLUMNS:,}. "
            "Remove those that you do not need."
        )
    if rows * columns * bytes_a_cell > MOST_BYTES:
        raise _too_big(path)


@contextmanager
def _opened(path: Path, log: Log | None) -> Iterator[io.BufferedIOBase]:
    """The file, unpacked if need be. Its hash is logged."""
    if path.stat().st_size > MOST_BYTES:
        raise _too_big(path)
    with path.open("rb") as file:
        if log:
            log.files[str(path)] = hashlib.file_digest(file, "sha256").hexdigest()
        file.seek(max(path.stat().st_size - 4, 0))
        stated_size = int.from_bytes(file.read(), "little")
        file.seek(0)
        if not file.peek(2).startswith(b"\x1f\x8b"):
            yield bz2.BZ2File(file) if re.match(rb"BZh\d1AY", file.peek(7)) else file
            return
        with gzip.open(file) as unpacked:
            # The size at the end of a gzip file may be wrong, but it says when to measure first.
            if stated_size > MOST_BYTES and unpacked.seek(MOST_BYTES + 1) > MOST_BYTES:
                raise _too_big(path)
            unpacked.seek(0)
            yield unpacked


def _rest(file: io.BufferedIOBase, path: Path) -> bytes:
    return b"".join(_blocks(file, path))


def _blocks(file: io.BufferedIOBase, path: Path) -> Iterator[bytes]:
    while block := file.read(PIECE_BYTES):
        if file.tell() > MOST_BYTES:
            raise _too_big(path)
        yield block


def _whole_rows(start: bytes, file: io.BufferedIOBase, path: Path) -> Iterator[bytes]:
    """UTF-8 text in pieces that end where a row does."""
    # Two-byte text cannot be cut at a line feed, and a zero byte gives it away.
    can_cut = b"\0" not in start[:SAMPLE_BYTES]
    held, in_quotes = [], False
    for block in chain([start], _blocks(file, path)):
        for part in (block, file.readline(PIECE_BYTES)):
            held.append(part)
            in_quotes ^= b'"' in part and part.count(b'"') % 2 == 1
        if can_cut and held[-1].endswith(b"\n") and not in_quotes:
            yield as_utf8(b"".join(held), path)
            held = []
    yield as_utf8(b"".join(held), path)


def _json(data: bytes, path: Path) -> pl.DataFrame:
    """Every cell is text."""
    rows = json_rows(as_utf8(data, path), path)
    names = dict.fromkeys(name for row in rows for name in row)
    _check_size(path, len(names), len(rows))
    cells = {n: [None if (v := row.get(n)) is None else str(v) for row in rows] for n in names}
    return pl.DataFrame(cells, dict.fromkeys(names, pl.String))


def _parquet(data: bytes, path: Path, names: Collection[str]) -> Iterator[pl.DataFrame]:
    scan = pl.scan_parquet(data)
    rows = scan.select(pl.len()).collect().item()
    _check_size(path, len(scan.collect_schema()), rows)
    for first in range(0, max(rows, 1), PIECE_ROWS):
        yield from_frame(scan.slice(first, PIECE_ROWS).collect(), str(path), names, first + 1)


def _sheets(data: bytes, path: Path) -> dict[str, pl.DataFrame]:
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MOST_BYTES:
                raise _too_big(path)
            if not any(name.startswith(("xl/", "content.xml")) for name in archive.namelist()):
                raise FairlineError(f"{path}: this is a zip archive, not a workbook. Unpack it.")
            for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
                _check_extent(archive, name, path)
    book = fastexcel.read_excel(data)
    sheets = {}
    for name in book.sheet_names:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        _check_size(path, sheet.width, sheet.height)
        sheets[name] = sheet.to_polars()
    return sheets


def _check_extent(archive: zipfile.ZipFile, sheet: str, path: Path) -> None:
    """A sheet is read as one block, so a stray value in a far corner would take all memory."""

    def check(places: list[tuple[bytes, bytes]]) -> None:
        last = max((letters for letters, _ in places), key=lambda c: (len(c), c), default=b"")
        columns = sum((letter - ord("@")) * 26**n for n, letter in enumerate(reversed(last)))
        rows = max((int(row) for _, row in places), default=0)
        _check_size(path, columns, rows, BYTES_A_SHEET_CELL)

    with archive.open(sheet) as file:
        stated = re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', file.read(2**12))
    try:
        check(stated)
    except FairlineError:
        # The stated extent also covers cells that have only a format.
        check(re.findall(rb'<c r="([A-Z]+)(\d+)"[^>/]*><(?!/c>)', archive.read(sheet)))


def _workbook(
    sheets: dict[str, pl.DataFrame], path: Path, names: Collection[str], log: Log
) -> pl.DataFrame:
    """Sheets with the columns sought, such as one for each league or season, are one table."""
    tops = {
        name: [[cell or "" for cell in row] for row in sheet.head(HEADER_WITHIN).rows()]
        for name, sheet in sheets.items()
    }
    hits = {name: max((_hits(r, names) for r in top), default=-1) for name, top in tops.items()}
    enough = min(max(hits.values()), ENOUGH_HEADERS)
    kept = [name for name in sheets if hits[name] >= enough][: None if enough > 0 else 1]
    for name in (name for name, sheet in sheets.items() if sheet.height and name not in kept):
        log.notice("sheet left out", f"'{name}' does not have the table's columns.", path)
    tables = []
    for name in kept:
        start = _header_row(tops[name], names, path)
        header = [*tops[name][start]]
        # A column with cells and no header is still a column.
        while (
            len(header) > 1
            and not header[-1]
            and sheets[name][start:, len(header) - 1].count() == 0
        ):
            header.pop()
        columns = _named(header, names)
        body = sheets[name][start + 1 :, : len(columns)]
        body.columns = columns
        label = f"{path} ({name})" if kept[1:] else str(path)
        tables.append(with_decimal_points(_placed(body, label, start + 2), False))
    return pl.concat(tables, how="diagonal")


def _delimited(
    pieces: Iterator[bytes], path: Path, names: Collection[str]
) -> Iterator[pl.DataFrame]:
    data = next(pieces)
    lines = data[:SAMPLE_BYTES].split(b"\n", HEADER_WITHIN)[:HEADER_WITHIN]
    sample = [line.decode("utf-8-sig", errors="ignore") for line in lines]
    if re.match(r"\s*<(!doctype|html)", "".join(sample[:3]), re.IGNORECASE):
        raise FairlineError(f"{path}: this is a web page, not a table. Download it again.")
    separator = _separator(sample)
    top = [_split(line, separator) for line in sample]
    start = _header_row(top, names, path)
    header = top[start]
    # A column with cells and no header is still a column, unless those are a few rows' overflow.
    widths = [_filled_width(row) for row in top[start + 1 :] if row]
    while header and not header[-1].strip():
        if 2 * sum(width >= len(header) for width in widths) > len(widths):
            break
        header.pop()
    _check_size(path, len(header))
    columns = [*_named(header, names), OVERFLOW]
    body, next_line = _body(data, separator, columns, str(path), start + 2, header_at=start)
    del data
    yield body
    for piece in filter(None, pieces):
        body, next_line = _body(piece, separator, columns, str(path), next_line)
        yield body


def _body(
    data: bytes, separator: str, columns: list[str], file: str, line: int, header_at: int = -1
) -> tuple[pl.DataFrame, int]:
    """The rows of a piece of text, the first of which is on `line`; and the line after them."""
    if separator == " ":
        data = re.sub(rb'(?m)("[^"\n]*")|^ +| +$|( ) +', rb"\1\2", data)
    quoted = b'"' in data
    if quoted and f'{separator} "'.encode() in data:
        data = data.replace(f'{separator} "'.encode(), f'{separator}"'.encode())
    body = pl.read_csv(
        data,
        has_header=False,
        skip_lines=max(header_at, 0),
        separator=separator,
        schema=dict.fromkeys(columns, pl.String),
        truncate_ragged_lines=True,
        missing_columns="insert",
        extra_columns="ignore",
    )
    body = _placed(body[1:] if header_at >= 0 else body, file, line)
    line += body.height
    if quoted and data.count(b"\n") > body.height + header_at + 1:
        breaks = pl.sum_horizontal(pl.col(columns).str.count_matches("\n", literal=True))
        line += body.select(breaks.sum()).item()
        body = body.with_columns(pl.col(LINE) + breaks.cum_sum() - breaks)
    if quoted or separator != ",":
        body = with_decimal_points(body, separator == ",")
    return body, line


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _filled_width(row: list[str]) -> int:
    return max((number for number, cell in enumerate(row, 1) if cell.strip()), default=0)


def _separator(sample: list[str]) -> str:
    """The mark that is on most lines, and splits them most evenly."""
    lines = [re.sub(r'"[^"]*"', "", line) for line in sample if line.strip()]

    def evenness(mark: str) -> tuple[int, int]:
        counts = Counter(line.count(mark) for line in lines if mark in line)
        return counts.total(), max(counts.values(), default=0)

    best = max("\t;|,", key=evenness)
    if 2 * evenness(best)[0] > len(lines):
        return best
    return " " if lines and evenness(" ")[0] == len(lines) else ","


def _hits(row: Sequence[str], names: Collection[str]) -> int:
    return len(set(map(key, row)) & set(map(key, names)))


def _header_row(top: list[list[str]], names: Collection[str], path: Path) -> int:
    """The first row that holds two of `names`, or failing that, that is not a short title."""
    for index, row in enumerate(top if names else ()):
        if _hits(row, names) > 1:
            return index
    filled = [sum(bool(cell.strip()) for cell in row) for row in top]
    if not any(filled):
        raise FairlineError(f"{path}: the file is empty.")
    return next(index for index, count in enumerate(filled) if 3 * count > 2 * max(filled))


def _named(header: Sequence[str], names: Collection[str]) -> list[str]:
    """Distinct column names: a repeat becomes `name (2)`, and a blank `column_N`."""
    cells = [" ".join(cell.replace("\ufeff", "").split()) for cell in header]
    present = set(cells)
    spelling = {key(name): name for name in names if name not in present}
    seen = Counter([FILE, LINE, OVERFLOW])
    columns = []
    for number, cell in enumerate(cells, 1):
        name = cell if cell in names else spelling.get(key(cell), cell) or f"column_{number}"
        while seen[name]:
            seen[name] += 1
            # pandas calls the second G `G.1`.
            numbered = f"{name}.{seen[name] - 1}"
            name = numbered if numbered in names else f"{name} ({seen[name]})"
        seen[name] += 1
        columns.append(name)
    return columns


def _placed(body: pl.DataFrame, label: str, first_line: int) -> pl.DataFrame:
    numbered = body.with_row_index(LINE, first_line)
    return numbered.insert_column(
        0, pl.Series(FILE, [label], pl.Categorical).new_from_index(0, body.height)
    )
