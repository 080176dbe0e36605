"""What a `table` source and a join share: where the rows are, and how they are written."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import available_timezones

import polars as pl
from pydantic import (
    Field,
    PlainSerializer,
    PlainValidator,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from fairline.data.problems import FILE, Log
from fairline.data.reading.cells import BLANKS, mostly_numbers, text, tidy_names
from fairline.data.reading.dates import Clock, DateOrder
from fairline.data.reading.sql import RowSql, evaluate, inputs
from fairline.data.reading.tables import FRAME, own_columns, read_each, require, stack
from fairline.errors import FairlineError, suggest
from fairline.settings.options import OneOrMore, Options, locate, mistake_at, relative_to
from fairline.settings.yaml_file import read_yaml

ROWS_AT_ONCE = 100_000
MOST_MAPS = 5
FILE_NAME = "file_name"


def _paths_or_frame(given: Any) -> Any:
    if type(given).__module__.partition(".")[0] in ("polars", "pandas") or given is FRAME:
        return given
    paths = given if isinstance(given, list | tuple) else [given]
    if not paths or not all(isinstance(path, str | Path) for path in paths):
        raise ValueError("expected a file, a folder, a glob, a list of them, or a data frame.")
    return FRAME if given == FRAME else [locate(path) for path in paths]


def _dumped(given: Any, info: Any) -> Any:
    if isinstance(given, list):
        return [str(path) for path in given]
    return FRAME if info.mode == "json" else given


PathsOrFrame = Annotated[
    Any,
    PlainValidator(_paths_or_frame),
    PlainSerializer(_dumped),
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}),
]


def read_map(file: Path, depth: int = 0) -> dict[str, Any]:
    """The settings in a map file, which may build on another with a `map` of its own."""
    settings = read_yaml(file)
    with relative_to(file.parent):
        if isinstance(settings.get("aliases"), str):
            settings["aliases"] = locate(settings["aliases"])
        if not (base := settings.pop("map", None)):
            return settings
        if depth >= MOST_MAPS:
            raise FairlineError(f"{file}: more than {MOST_MAPS} maps build on one another.")
        return overridden(read_map(locate(base), depth + 1), settings)


def overridden(settings: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A map's settings, with those `given` beside it."""
    settings = dict(settings)
    for name, value in given.items():
        both_blocks = isinstance(value, Mapping) and isinstance(settings.get(name), dict)
        settings[name] = settings[name] | dict(value) if both_blocks else value
    return settings


class Signature(Options):
    """What marks a publisher's layout."""

    name: str
    """What to call it."""
    headers: list[str]
    """The columns that every such file has. It may lack any other that the map names."""


class Layout(Options):
    path: PathsOrFrame
    """A file, a folder, a glob or a list of them; in Python, also a Polars or pandas frame."""
    map: str | None = None
    """A YAML file of these same settings. Those given beside it win."""
    layout: Signature | None = None
    """In the map of a publisher's layout: how to recognise it."""
    other_names: dict[str, OneOrMore[str]] = Field(default_factory=dict)
    """Headers that differ from file to file, as `the map's name: [others, in order of choice]`."""
    prepare: dict[str, RowSql] = Field(default_factory=dict)
    """Working columns for the map to use, each a SQL expression over a row or `file_name`."""
    where: RowSql | None = None
    """A SQL condition. Rows that fail it are left out, and counted."""
    credit: str = ""
    """Who published the data, as a sentence for the report."""

    @model_validator(mode="before")
    @classmethod
    def _include_map(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        given = {("path" if name == "frame" else name): value for name, value in given.items()}
        try:
            file = locate(name) if (name := given.pop("map", None)) else cls.usual_map(given)
            return overridden(read_map(file), given) if file else given
        except FairlineError as error:
            raise mistake_at("map", str(error)) from None

    @classmethod
    def usual_map(cls, given: Mapping[str, Any]) -> Path | None:
        """The map that applies when none is named."""
        return None

    def read_rows(
        self,
        key: str,
        needed: Collection[str],
        optional: Collection[str],
        log: Log,
        fixtures: pl.DataFrame | None = None,
    ) -> pl.DataFrame:
        """Every row, with the `prepare` columns. `key` is this block's place in the config.

        Each file must have the `needed` columns, and some file each of the `optional` ones.
        """
        [table] = self.read_batches(key, needed, optional, log, fixtures, rows_at_once=math.inf)
        return table

    def read_batches(
        self,
        key: str,
        needed: Collection[str],
        optional: Collection[str],
        log: Log,
        fixtures: pl.DataFrame | None = None,
        rows_at_once: float = ROWS_AT_ONCE,
    ) -> Iterator[pl.DataFrame]:
        """`read_rows` in batches, each of which has all the `optional` columns."""
        if self.path is FRAME:
            raise FairlineError(f"{key}.path: this run was given a data frame. Pass it again.")
        names = self.file_columns([*needed, *optional])
        tables = self.tidied(read_each(self.path, names, log), names, log)
        fixtures = None if fixtures is None else next(self.tidied([fixtures], names, log))
        seen: set[str] = set()
        rows_read = rows_kept = left_out = 0
        for batch, is_last in _batched(tables, rows_at_once):
            coming = [fixtures] if fixtures is not None and is_last else []
            for table in [*batch, *coming]:
                present = [name for name in optional if name in table.columns]
                require(
                    table, [*(n for n in needed if n not in self.prepare), *present], self.remedy
                )
            seen |= {name for table in batch for name in own_columns(table)}
            table = stack(batch, log, *coming, first_row=rows_read)
            rows_read += sum(map(len, batch))
            batch.clear()
            mapped = [name for name in optional if name not in self.prepare]
            for name in mapped if is_last else ():
                if name not in seen and not self.may_lack(name):
                    raise FairlineError(
                        f"{table[FILE][0]}: there is no column '{name}'. {self.remedy(name, seen)}"
                    )
            expected = {*mapped, *(n for n in self._sql_inputs() if n in seen or self.layout)}
            if FILE_NAME in self._sql_inputs() - seen:
                name_only = pl.col(FILE).cast(pl.String).str.extract(r"([^/\\]*)$")
                table = table.with_columns(name_only.alias(FILE_NAME))
            absent = dict.fromkeys(sorted(expected - set(table.columns)), pl.lit(None, pl.String))
            kept = self._prepared(table.with_columns(**absent), key, log)
            rows_kept, left_out = rows_kept + kept.height, left_out + table.height - kept.height
            if self.where and is_last and not rows_kept:
                raise FairlineError(f"{key}.where: it is true for no row. Correct the condition.")
            del table
            yield kept
        if left_out:
            log.notice("left out by `where`", f"{left_out:,} rows fail {self.where}")

    def tidied(
        self, tables: Iterable[pl.DataFrame], names: Collection[str], log: Log
    ) -> Iterator[pl.DataFrame]:
        """The files' tables, or their pieces, with the columns that the map names."""
        for table in tables:
            for name, others in self.other_names.items():
                found = next((other for other in others if other in table.columns), None)
                if found and name not in table.columns:
                    table = table.rename({found: name})
            yield table

    def may_lack(self, column: str) -> bool:
        return self.layout is not None

    def remedy(self, column: str, present: Collection[str]) -> str:
        """What to do about a column that no file has."""
        return suggest(column, present)

    def _prepared(self, table: pl.DataFrame, key: str, log: Log) -> pl.DataFrame:
        """With the `prepare` columns, and only the rows `where` is true."""
        for name, sql in self.prepare.items():
            values = _value(table, sql, f"{key}.prepare.{name}", log)
            if not self.layout:
                _record_gaps(table.filter(values.is_null()), name, inputs(sql), log)
            table = table.with_columns(values.alias(name))
        if not self.where:
            return table
        kept = _value(table, self.where, f"{key}.where", log)
        return table.filter(kept) if kept.dtype == pl.Boolean else table.clear()

    def file_columns(self, mapped: Collection[str]) -> set[str]:
        """The names to look for in a file's header."""
        others = (other for names in self.other_names.values() for other in names)
        return {*mapped, *others, *self._sql_inputs()}

    def _sql_inputs(self) -> set[str]:
        return {name for sql in [*self.prepare.values(), self.where or "1"] for name in inputs(sql)}


class DatedLayout(Layout):
    timezone: str = "UTC"
    """The zone of times that state none, such as Europe/London."""
    date_order: DateOrder | None = None
    """How to read 01/02/2024. Needed only if the dates do not show it."""
    date_format: str | None = None
    """A strftime pattern, such as %d.%m.%Y %H:%M, for dates that are not read without one."""

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str) -> str:
        if zone != "UTC" and zone not in (zones := available_timezones()):
            raise ValueError(f"unknown time zone '{zone}'. {suggest(zone, zones)}")
        return zone

    @property
    def clock(self) -> Clock:
        return Clock(self.timezone, self.date_order, format=self.date_format)


def _batched(
    tables: Iterable[pl.DataFrame], rows: float
) -> Iterator[tuple[list[pl.DataFrame], bool]]:
    """Lists of tables with at least so many rows between them, and whether each is the last."""
    batch: list[pl.DataFrame] = []
    for table in tables:
        if table.height and sum(map(len, batch)) >= rows:
            yield batch, False
            batch = []
        batch.append(table)
    yield batch, True


def _record_gaps(empty: pl.DataFrame, name: str, read: list[str], log: Log) -> None:
    """Rows with every input and yet no value, as when a word fits no branch of a CASE."""
    cells = {column: text(column) for column in read}
    if cells:
        filled = pl.all_horizontal(
            ~cell.str.to_lowercase().is_in(BLANKS) for cell in cells.values()
        )
        shown = (pl.lit(f"{column}: ") + cell.str.head(60) for column, cell in cells.items())
        reason = f"`prepare` gives no {name}"
        log.add(empty.filter(filled), "value", reason, pl.concat_str(shown, separator=", "))


def _value(table: pl.DataFrame, sql: str, where: str, log: Log) -> pl.Series:
    # A column of numbers with a few words, such as 'Wildcard' among weeks, is text if one is named.
    words = re.findall(r"'([^']*[A-Za-z][^']*)'", sql)
    used = [
        table[name]
        if words and table[name].dtype == pl.String and table[name].is_in(words).any()
        else mostly_numbers(table, name, log)
        for name in set(inputs(sql)) & set(table.columns)
    ]
    tidy = [tidy_names(cells) if cells.dtype == pl.String else cells for cells in used]
    return evaluate(table.with_columns(tidy), sql, where)
