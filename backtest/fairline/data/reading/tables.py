"""Several files or a frame as one table, and the fields of a config that name them."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from fairline.data.problems import FILE, LINE, ROW, Log, place
from fairline.data.reading.cells import inferred, text
from fairline.data.reading.files import OVERFLOW, PIECE_ROWS, find_files, from_frame, read_pieces
from fairline.errors import FairlineError, suggest

FIXTURE = "fixture"
IS_FIXTURE = "_fixture"
NEUTRAL = "_neutral"
FRAME = "(frame)"
FEWEST_HEADERS = 4


def read_each(given: Any, names: Collection[str], log: Log) -> Iterator[pl.DataFrame]:
    """The table in a frame, or those in some files, folders and globs. A long one is in pieces."""
    if isinstance(given, str | Path):
        given = [given]
    if isinstance(given, list | tuple):
        for file in find_files(map(Path, given)):
            yield from read_pieces(file, names, log)
        return
    table = from_frame(given, FRAME, names)
    log.files[FRAME] = hashlib.sha256(table.hash_rows().to_numpy().tobytes()).hexdigest()
    yield from table.iter_slices(PIECE_ROWS) if table.height else [table]


def own_columns(table: pl.DataFrame) -> list[str]:
    """The columns that came from the file."""
    ours = (FILE, LINE, ROW, OVERFLOW, IS_FIXTURE, NEUTRAL)
    return [name for name in table.columns if name not in ours]


def require(
    table: pl.DataFrame,
    columns: Collection[str],
    remedy: str | Callable[[str, Collection[str]], str] = suggest,
) -> None:
    """Stop unless one file's table has all of `columns`, and no twin of one goes unnamed."""
    present = own_columns(table)
    for name in columns if table.height else ():
        file = table[FILE][0]
        if name not in present:
            hint = remedy if isinstance(remedy, str) else remedy(name, present)
            raise FairlineError(f"{file}: there is no column '{name}'. {hint}")
        twin = f"{name} (2)"
        if twin in present and twin not in columns and not table[name].equals(table[twin]):
            raise FairlineError(
                f"{file}: two columns are named '{name}'. Rename one of them or, to use both, call "
                f"the second '{name}.1' in the map."
            )


def stack(
    tables: Sequence[pl.DataFrame],
    log: Log,
    fixtures: pl.DataFrame | None = None,
    *,
    keep_long_rows: bool = False,
    first_row: int = 0,
) -> pl.DataFrame:
    """The rows of every table and of the fixtures, numbered in `ROW`, without the empty ones."""
    parts = [*tables] if fixtures is None else [*tables, fixtures]
    table = pl.concat(parts, how="diagonal_relaxed").with_row_index(ROW, first_row)
    if not table.height:
        raise FairlineError(f"{next(reversed(log.files))}: there are no rows under the header.")
    table = table.with_columns((pl.col(ROW) >= first_row + sum(map(len, tables))).alias(IS_FIXTURE))
    columns = own_columns(table)
    _refuse_another_header(table, columns)
    first = columns[0]
    looks_empty = text(first).is_null() | (text(first) == first)
    unsure = table.filter(
        table[first].is_null() if table[first].dtype.is_numeric() else looks_empty
    )
    if unsure.height:
        cells = [c for c in columns if unsure[c].null_count() < unsure.height] or columns[:1]
        headings = [text(name).is_null() | (text(name) == name) for name in cells]
        empty = unsure.filter(pl.all_horizontal(headings))[ROW]
        table = table.filter(~pl.col(ROW).is_in(empty.implode()))
    if OVERFLOW in table.columns:
        long, reason = text(OVERFLOW).is_not_null(), "more values than columns"
        if keep_long_rows:
            log.add(table[[FILE, LINE, OVERFLOW]].filter(long), "value", reason, text(OVERFLOW))
        else:
            table = log.drop(table, long, "row", reason, pl.lit("Quote any cell with a separator."))
        table = table.drop(OVERFLOW)
    return table


def _refuse_another_header(table: pl.DataFrame, columns: list[str]) -> None:
    """Under a header with its columns in another order, cells would be read as the wrong ones."""
    texts = [name for name in columns if table[name].dtype == pl.String]
    headers = {name: re.sub(r" \(\d+\)$", "", name).strip() for name in texts}
    spellings = [
        s for name in headers.values() for s in (name, name.lower(), name.upper(), name.title())
    ]
    if len(texts) < FEWEST_HEADERS:
        return
    suspects = table.filter(pl.any_horizontal(pl.col(texts[:2]).is_in(spellings)))
    if suspects.is_empty():
        return
    cells = {name: text(name).str.to_lowercase() for name in texts}
    # Where a file has no header, its first row's numbers stand as names, and recur.
    known = [header.lower() for header in headers.values() if re.search(r"[^\W\d]", header)]
    named = pl.sum_horizontal(cell.is_in(known) for cell in cells.values())
    filled = pl.sum_horizontal(cell.is_not_null() for cell in cells.values())
    moved = pl.any_horizontal(
        cell.is_in(known) & (cell != headers[name].lower()) for name, cell in cells.items()
    )
    found = suspects.filter(named >= FEWEST_HEADERS, 2 * named > filled, moved)
    for file, line in found.select(FILE, LINE).head(1).rows():
        raise FairlineError(
            f"{place(file, line)}: this is another header, with the columns in a different order. "
            "Split the file here, and list both parts in `path`."
        )


def typed(table: pl.DataFrame) -> pl.DataFrame:
    """The file's own columns as numbers, booleans or text."""
    return table.with_columns(inferred(table[name]) for name in own_columns(table))


def typed_frame(given: Any, log: Log | None = None) -> pl.DataFrame:
    """Files, folders, globs or a Polars or pandas frame, as one frame with inferred types.

    `log.files` receives the hash of each file read.
    """
    log = log or Log()
    table = stack(list(read_each(given, (), log)), log)
    for file, line, _, reason, detail in log.frame().filter(kind="row").head(1).rows():
        raise FairlineError(f"{place(file, line)}: {reason}. {detail}")
    return typed(table).select(own_columns(table))
