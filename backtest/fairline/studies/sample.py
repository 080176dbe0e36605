"""The rows that a study fits, from any table or any source of matches."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import polars as pl
from pydantic import Field

from fairline.clock.decisions import opening_looks
from fairline.clock.timeline import Shared, Timeline
from fairline.data.matches import Matches
from fairline.data.problems import FILE, LINE, Log, place, short_file
from fairline.data.reading.cells import mostly_numbers, tidy_names
from fairline.data.reading.layout import Layout
from fairline.data.sources.base import SOURCES, Source
from fairline.errors import FairlineError, suggest
from fairline.predictors.base import Features, feature_columns
from fairline.predictors.named import NamedFeatures, columns_named_in, names_a_fact, with_features
from fairline.settings.options import OneOrMore, Registry

STUDY_DATA = Registry("study data", SOURCES.classes | {"table": "fairline.studies.sample:AnyTable"})


class AnyTable(Layout):
    """Any table, with a row for each observation."""

    use: Literal["table"] = "table"
    """The kind of source."""
    pre_match: OneOrMore[str] = Field(default_factory=list)
    """The predictors that are known before the outcome. Any other is taken to describe it."""


StudyData = Annotated[AnyTable | Source, STUDY_DATA.field()]


@dataclass(frozen=True, eq=False)
class Sample:
    table: pl.DataFrame
    """The model's columns, typed and with no value missing, and each row's `FILE` and `LINE`."""
    pre_match: frozenset[str]
    notes: list[str]
    files: dict[str, str]
    credit: str
    simulated: bool = False


def read_sample(
    data: AnyTable | Source, columns: Sequence[str], form: Features, named: NamedFeatures
) -> Sample:
    """The rows that have all of `columns`. Each that does not is counted."""
    columns = list(dict.fromkeys(columns))
    if isinstance(data, AnyTable):
        return _complete(_from_table(data, columns), columns)
    return _complete(_from_matches(data, columns, form, named), columns)


def _from_table(data: AnyTable, columns: list[str]) -> Sample:
    log = Log()
    rows = data.read_rows("data", columns, (), log)
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        typed = list(pool.map(lambda name: mostly_numbers(rows, name, log), columns))
    notes = _problems(log.frame())
    table = rows.select(FILE, LINE, *typed)
    return Sample(table, frozenset(data.pre_match), notes, log.files, data.credit)


def _from_matches(data: Source, columns: list[str], form: Features, named: NamedFeatures) -> Sample:
    matches = data.load()
    facts = names_a_fact({*columns, *columns_named_in([form, named])} - set(matches.table.columns))
    looks = opening_looks(matches, matches.decide)
    matches = with_features(matches, looks, named, Shared(), facts=facts)
    timeline = Timeline.of(matches)
    made = feature_columns(form, timeline)
    table = matches.table.with_columns(
        pl.lit("the matches in order of kick-off").alias(FILE),
        (pl.col("match") + 1).alias(LINE),
        *matches.known.columns.drop(matches.table.columns, strict=False),
        *(pl.Series(name, values) for name, values in made.items()),
    )
    for name in columns:
        if name not in table.columns:
            hint = suggest(name, table.columns)
            raise FairlineError(f"model: the data has no column '{name}'. {hint}")
    return Sample(
        table.filter(status="played").select(FILE, LINE, *columns),
        frozenset({*timeline.fixtures.drop("pool").columns, *made} - _clashing(matches)),
        _problems(matches.problems.filter(pl.col("kind") != "price")),
        matches.files,
        matches.credit,
        matches.simulated,
    )


def _problems(problems: pl.DataFrame) -> list[str]:
    """A sentence for each kind of thing that reading set aside."""
    notes = []
    named = problems.with_columns(file=short_file())
    for (reason,), rows in named.group_by("reason", maintain_order=True):
        line, detail = rows["line"][0], rows["detail"][0]
        if reason == "left out by `where`":
            # The filter's SQL is in the saved config; a reader wants only the count.
            counts = " and ".join(text.split()[0] for text in rows["detail"])
            notes.append(f"The study's filter left out {counts} rows.")
            continue
        times = f", {rows.height:,} times. The first" if rows.height > 1 else ""
        where = f" ({place(rows['file'][0], line)})" if line else ""
        note = f"{reason[0].upper()}{reason[1:]}{times}: {detail.rstrip('.')}{where}."
        notes.append(note.replace("`", "'"))
    return notes


def _complete(sample: Sample, columns: list[str]) -> Sample:
    table = sample.table.with_columns(_usable(sample.table[name]) for name in columns)
    missing = {name: count for name in columns if (count := table[name].null_count())}
    if not missing:
        return replace(sample, table=table)
    complete = table.drop_nulls(columns)
    which = ", ".join(f"'{name}' in {count:,}" for name, count in missing.items())
    if complete.is_empty():
        raise FairlineError(f"model: every row lacks a value ({which}). Use other columns.")
    left_out = f"{table.height - complete.height:,} of {table.height:,} rows"
    note = f"Left out {left_out} for a missing or infinite value: {which}."
    return replace(sample, table=complete, notes=[*sample.notes, note])


def _usable(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        return tidy_names(cells)
    if cells.dtype.is_float() and not (finite := cells.is_finite()).all():
        return cells.set(~finite.fill_null(True), None)
    if not (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
        raise FairlineError(
            f"model: column '{cells.name}' holds {cells.dtype.base_type()} values. Make a number "
            "or a category from it with a SQL expression."
        )
    return cells


def _clashing(matches: Matches) -> set[str]:
    """Facts with the name of one of the data's post-match columns, which is what a study means."""
    return {*matches.known.columns.columns} & {*matches.table.columns}
