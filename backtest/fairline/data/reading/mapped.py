"""Matches and their quotes, read from any table through a column map."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import polars as pl
from pydantic import Field, model_validator

from fairline.data.matches import CORE
from fairline.data.problems import FILE, LINE, ROW, Log, refuse_first
from fairline.data.quotes import QuoteTables, by_market
from fairline.data.reading import long_table
from fairline.data.reading.aliases import with_usual_names
from fairline.data.reading.cells import OddsFormat, flags, mostly_numbers, numbers, text
from fairline.data.reading.column_map import Columns, Odds
from fairline.data.reading.dates import read_times, season_from_label
from fairline.data.reading.files import read_table
from fairline.data.reading.layout import DatedLayout
from fairline.data.reading.odds_columns import wide_quotes
from fairline.data.reading.tables import FIXTURE, IS_FIXTURE, own_columns
from fairline.settings.options import OneOrMore, mistake_at
from fairline.support.threads import in_threads

VOID = r"postp|abandon|cancel|void|walk ?over|w/o|suspend|no contest|^(pp|ppd|pst|p-p|abd|canc?)$"
UNFINISHED = r"sched|not.?started|upcoming|live|in.?(progress|play)|unplayed|^(ns|tbd|ht|1h|2h)$"
FINISHED = r"final|finish|complete|played|full.?time|closed|ended|^(ft|aet|pen|ot|f)$"


class Mapped(NamedTuple):
    rows: pl.DataFrame
    """A row a match, as `Raw` has them. `league` is null unless a column gives it."""
    quotes: QuoteTables


class MappedTable(DatedLayout):
    columns: Columns = Columns()
    """Which column holds what."""
    odds: OneOrMore[Odds] = Field(default_factory=list)
    """Where each book's prices stand."""
    odds_format: OddsFormat = "decimal"
    """How odds are written."""

    @model_validator(mode="after")
    def _usable_names(self) -> "MappedTable":
        for name in self.columns.extras:
            if name in (*CORE, FIXTURE) or name.startswith("_"):
                raise mistake_at("columns", f"the name '{name}' is taken. Choose another.")
        return self

    @property
    def score_columns(self) -> list[str]:
        named = self.columns
        return [named.score] if named.score else [named.home_score, named.away_score]

    def extra_columns(
        self, unmapped: Iterable[str], present: Iterable[str], log: Log
    ) -> dict[str, str]:
        """The columns to carry beside the core ones, as `name: the file's`."""
        return {}

    def read_mapped(
        self, where: str, aliases: Mapping[str, str], log: Log, fixtures: Path | None = None
    ) -> Mapped:
        """`where` is this block's place in the config."""
        named = self.columns
        others = [named.time, named.league, named.season, named.pool, named.neutral, named.status]
        needed = [named.kickoff, named.home, named.away]
        fields = list(
            dict.fromkeys(filter(None, [*needed, *others, named.id, *self.score_columns]))
        )
        prices = [name for odds in self.odds for name in odds.file_columns]
        optional = [*fields, *prices, *named.extras.values()]
        coming = read_table(fixtures, self.file_columns(optional), log) if fixtures else None

        def extras(table: pl.DataFrame) -> dict[str, str]:
            present = own_columns(table)
            unmapped = [name for name in present if name not in {*optional, *self.prepare}]
            return self.extra_columns(unmapped, present, log)

        if not any(odds.is_long for odds in self.odds):
            needed += filter(None, (named.league, named.pool))
            table = self.read_rows(where, needed, optional, log, coming)
            layouts = (odds.layout(self.odds_format) for odds in self.odds)
            return Mapped(self._rows(table, extras(table), log), wide_quotes(table, layouts, log))
        sides = named.home, named.away
        long = long_table.LongTable(
            fields, sides, self.odds, self.odds_format, self.clock, aliases, log
        )
        tables = self.read_batches(where, needed, optional, log, coming)
        batches = list(in_threads(lambda table: long.boiled_down(table, extras(table)), tables))
        return self._from_batches(batches, aliases, log)

    def _from_batches(
        self, batches: list[long_table.Batch], aliases: Mapping[str, str], log: Log
    ) -> Mapped:
        descriptions = pl.concat((batch.descriptions for batch in batches), how="diagonal_relaxed")
        described = with_usual_names(self._rows(descriptions, {}, log), aliases)
        last_seen = descriptions[long_table.LAST_SEEN]
        rows, owners = long_table.merged(described.with_columns(last_seen), log)
        owner = pl.col(ROW).replace_strict(owners[ROW], owners[long_table.OWNER])
        extras = pl.concat((batch.extras for batch in batches), how="diagonal_relaxed")
        if extras.width:
            steady = long_table.steady(extras.with_columns(owner), log)
            rows = rows.join(steady, on=ROW, how="left", maintain_order="left")
        quotes = [
            (key, part.with_columns(owner)) for batch in batches for key, part in batch.quotes
        ]
        return Mapped(rows, by_market(quotes))

    def _rows(self, table: pl.DataFrame, extras: Mapping[str, str], log: Log) -> pl.DataFrame:
        """A row of `Raw` for each row of the file."""
        named = self.columns
        times = read_times(table, named.kickoff, named.time, self.clock, log)
        home_score, away_score = _scores(table, self.score_columns, log)
        # xG may stand in for goals, but a stray fraction is likelier a row with a cell missing.
        fractional = table.filter((home_score % 1 != 0) | (away_score % 1 != 0))
        if 2 * fractional.height <= home_score.count():
            detail = pl.lit("It is used as given. Check that the row's cells have not shifted.")
            log.add(fractional, "notice", "a score that is not a whole number", detail)
        status = text(named.status).str.to_lowercase() if named.status else pl.lit("final")
        if named.status:
            unknown = table.filter(~status.str.contains(f"{VOID}|{UNFINISHED}|{FINISHED}"))
            first = unknown.unique(named.status, keep="first", maintain_order=True)
            log.add(first, "notice", "unknown status: the score decides", text(named.status))
        season = season_from_label(text(named.season)) if named.season else pl.lit(None, pl.Int32)
        if named.season:
            unread = table.filter(season.is_null() & text(named.season).is_not_null())
            refuse_first(unread, named.season, "is not a season. Write it as 2019 or 2019/20.")
        over = ~status.str.contains(UNFINISHED).fill_null(False)
        return table.select(
            *(ROW, FILE, LINE, IS_FIXTURE),
            league=text(named.league) if named.league else pl.lit(None, pl.String),
            pool=text(named.pool) if named.pool else pl.lit("all"),
            season=season,
            home=text(named.home),
            away=text(named.away),
            neutral=flags(table, named.neutral) if named.neutral else False,
            home_score=pl.when(over).then(home_score),
            away_score=pl.when(over).then(away_score),
            kickoff=times["at"],
            _day=times["day"],
            _timed=times["timed"],
            _void=status.str.contains(VOID),
            _id=text(named.id) if named.id else pl.lit(None, pl.String),
            **{name: mostly_numbers(table, column, log) for name, column in extras.items()},
        )


def _scores(table: pl.DataFrame, columns: list[str], log: Log) -> list[pl.Series]:
    """From a column for each side, from one for both, or from none."""
    if not columns:
        return [pl.Series([None] * table.height, dtype=pl.Float64)] * 2
    if len(columns) == 2:
        return [numbers(table, column, log) for column in columns]
    [both] = columns
    pattern, cell = r"^(\d+)\s*[-:\u2013]\s*(\d+)$", text(both)
    # Any other cell goes to the home side alone, and so is listed: a bare 2 is not 2-2.
    sides = pl.coalesce(cell.str.extract(pattern, 1), cell), cell.str.extract(pattern, 2)
    return [numbers(table.with_columns(side.alias(both)), both, log) for side in sides]
