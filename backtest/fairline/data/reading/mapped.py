"""Matches and their quotes, read from any table through a column map."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from pydantic import Field, model_validator

from fairline.data.matches import CORE, SIDES
from fairline.data.problems import FILE, LINE, ROW, Log, refuse_first, teams
from fairline.data.quotes import QuoteTables, by_market
from fairline.data.reading import events, long_table
from fairline.data.reading.aliases import with_usual_names
from fairline.data.reading.cells import OddsFormat, flags, mostly_numbers, numbers, text, tidy_names
from fairline.data.reading.column_map import Columns, Odds
from fairline.data.reading.dates import read_kickoffs, season_from_label
from fairline.data.reading.endings import looks_like_status
from fairline.data.reading.files import key, read_table
from fairline.data.reading.layout import DatedLayout, overridden
from fairline.data.reading.odds_columns import is_fixed_price, wide_quotes
from fairline.data.reading.outcomes import outcomes
from fairline.data.reading.pairing import OWNER
from fairline.data.reading.recognition import layout_of, nearly_known, top_of
from fairline.data.reading.sides import in_random_order, turn_quotes, turned_rows
from fairline.data.reading.tables import FIXTURE, FRAME, IS_FIXTURE, NEUTRAL, own_columns
from fairline.data.reading.team_rows import TeamRows
from fairline.markets.books import book_named
from fairline.settings.options import OneOrMore, mistake_at
from fairline.support.threads import in_threads

DESCRIBING = set(Columns.model_fields) - {"home_score", "away_score"}
"""The roles whose columns say what a match is, beside its scores."""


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
    """How odds are written. `auto` tells American from decimal in each column."""
    team_rows: TeamRows | None = None
    """For a table with a row for each team: `{team: Team, venue: VH}`."""
    played: OneOrMore[str] = Field(default_factory=list)
    """Words for a match that is over, where `status` has some that fairline does not know."""

    @model_validator(mode="after")
    def _usable_names(self) -> "MappedTable":
        for name in self.columns.extras:
            if name in (*CORE, FIXTURE) or name.startswith("_"):
                raise mistake_at("columns", f"the name '{name}' is taken. Choose another.")
        return self

    @property
    def score_columns(self) -> list[str]:
        """None, if a winner stands in for them."""
        named, usual = self.columns, Columns()
        if both := named.score or named.away_first_score:
            return [both]
        if named.winner and named.home_score == usual.home_score:
            return []
        return [named.home_score, named.away_score]

    @property
    def has_winner_alone(self) -> bool:
        """Whether the scores, as 1-0, say only who won."""
        return bool(self.columns.winner) and not self.score_columns

    @property
    def has_series(self) -> bool:
        """Whether, for all that is known before reading, two sides may meet twice in a day."""
        return True

    def usual_settings(self, log: Log) -> dict[str, Any] | None:
        """For a table with no map: the settings of the layout that it has, under its own."""
        named, usual = self.columns, Columns()
        is_mapped = any(
            getattr(named, role) != getattr(usual, role) for role in ("kickoff", *SIDES)
        )
        if is_mapped or self.odds or self.team_rows or self.layout or self.path is FRAME:
            return None
        top = top_of(self.path, log)
        if not (known := layout_of(top)) or {"kickoff", *SIDES} <= set(map(key, top.columns)):
            return None
        log.notice("layout recognised", f"{known.name}.", top[FILE].first() or "")
        defaults = type(self)(path=self.path)
        given = {
            name: value
            for name, value in self
            if name == "path" or value != getattr(defaults, name)
        }
        given["columns"] = named.model_dump(exclude_defaults=True)
        return overridden(known.settings, given)

    def file_columns(self, mapped: Collection[str]) -> set[str]:
        names = super().file_columns(mapped)
        if not self.team_rows:
            return names
        plain = {name.removeprefix("home_").removeprefix("away_") for name in names}
        return {*names, *plain, *self.team_rows.file_columns}

    def tidied(
        self, tables: Iterable[pl.DataFrame], names: Collection[str], log: Log
    ) -> Iterator[pl.DataFrame]:
        tables = super().tidied(tables, names, log)
        yield from [self.team_rows.paired(list(tables), names, log)] if self.team_rows else tables

    def may_lack(self, column: str) -> bool:
        return super().may_lack(column) or is_fixed_price(column)

    def remedy(self, column: str, present: Collection[str]) -> str:
        usual = super().remedy(column, present)
        if column == "kickoff" and not usual.startswith("Did you mean"):
            return (
                "The layout is not one that fairline knows: `fairline check FILE` proposes a map."
                + nearly_known(present)
            )
        if column in self.score_columns and not usual.startswith("Did you mean"):
            return (
                "If the file has prices alone, a file of results is needed too: make that the "
                f"`path`, and put this one under `quotes`. {usual}"
            )
        return usual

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
        needed, sides = [named.kickoff, named.home, named.away], (named.home, named.away)
        roles = [column for role, column in named if role in DESCRIBING and column]
        fields = list(dict.fromkeys([*needed, *roles, *self.score_columns]))
        prices = [name for odds in self.odds for name in odds.file_columns]
        optional = [*fields, *prices, *named.extras.values()]
        coming = read_table(fixtures, self.file_columns(optional), log) if fixtures else None

        def extras(table: pl.DataFrame) -> dict[str, str]:
            present, used = own_columns(table), {*optional, *self.prepare}
            used |= self._sql_inputs() if self.layout else set()
            unmapped = [name for name in present if name not in used]
            return self.extra_columns(unmapped, present, log)

        if any(odds.is_long for odds in self.odds):
            long = long_table.LongTable(
                fields, sides, self.odds, self.odds_format, self.clock, aliases, log
            )
            tables = self.read_batches(where, needed, optional, log, coming)
            batches = list(in_threads(lambda one: long.boiled_down(one, extras(one)), tables))
            rows, quotes = self._from_batches(batches, aliases, log)
        else:
            needed += () if self.layout else filter(None, (named.league, named.pool))
            table = self.read_rows(where, needed, optional, log, coming)
            self._refuse_rival_prices(table)
            layouts = (odds.layout(self.odds_format) for odds in self.odds)
            rows = self._rows(table, extras(table), log)
            quotes = wide_quotes(table, layouts, log, sides)
        if named.loser:
            winners, losers = (tidy_names(rows[side]).replace(aliases) for side in SIDES)
            turn = in_random_order(winners, losers, rows["_day"])
            rows = turned_rows(rows, turn).with_columns(neutral=True)
            turn_quotes(quotes, rows.filter(turn)[ROW])
        return Mapped(rows, quotes)

    def _refuse_rival_prices(self, table: pl.DataFrame) -> None:
        """A value rule would forecast from one of two such entries, and bet at the other."""

        def quote(odds: Odds) -> tuple[object, ...]:
            book = book_named(odds.book or "")
            return book, odds.market, odds.statistic, odds.closing, odds.lay, odds.line

        for one, other in combinations(self.odds, 2):
            for name in sorted(
                one.named_columns.keys() & other.named_columns if quote(one) == quote(other) else ()
            ):
                first, second = one.named_columns[name], other.named_columns[name]
                refuse_first(
                    table.filter(text(first) != text(second)),
                    second,
                    f"and '{first}' are two different prices for one quote: {one.book}'s "
                    f"{one.market}. Give each entry its own `book`, or mark one `closing: true`.",
                )

    def _from_batches(
        self, batches: list[long_table.Batch], aliases: Mapping[str, str], log: Log
    ) -> Mapped:
        descriptions = pl.concat((batch.descriptions for batch in batches), how="diagonal_relaxed")
        described = with_usual_names(self._rows(descriptions, {}, log), aliases)
        described = described.with_columns(descriptions[long_table.LAST_SEEN])
        if self.has_winner_alone:
            described = events.with_dead_heats_void(described, log)
        rows, owners = events.merged(described, self.timezone, self.has_series, log)
        owner = pl.col(ROW).replace_strict(owners[ROW], owners[OWNER])
        turned, dead = (owners.filter(name)[ROW] for name in ("_turned", "_dead"))
        extras = pl.concat((batch.extras for batch in batches), how="diagonal_relaxed")
        if extras.width:
            extras = turned_rows(extras, extras[ROW].is_in(turned.implode()))
            steady = events.steady(extras.with_columns(owner), log)
            rows = rows.join(steady, on=ROW, how="left", maintain_order="left")
        quotes = by_market(part for batch in batches for part in batch.quotes)
        turn_quotes(quotes, turned)
        if len(dead):
            is_dead = pl.col(ROW).is_in(dead.implode())
            log.add(
                described.filter(is_dead), "notice", "prices from before a postponement", teams()
            )
            quotes = by_market((market, table.filter(~is_dead)) for market, table in quotes.items())
        return Mapped(rows, {market: table.with_columns(owner) for market, table in quotes.items()})

    def _rows(self, table: pl.DataFrame, extras: Mapping[str, str], log: Log) -> pl.DataFrame:
        """A row of `Raw` for each row of the file."""
        named, nothing = self.columns, pl.lit(None, pl.String)
        for column in own_columns(table) if not named.status else ():
            if key(column) == "status" and looks_like_status(table[column]):
                named = named.model_copy(update={"status": column})
        times = read_kickoffs(table, named.kickoff, named.time, self.clock, log)
        season = pl.lit(None, pl.Int32)
        if named.season:
            season = season_from_label(text(named.season), pl.lit(times["day"]))
            unread = table.filter(season.is_null() & text(named.season).is_not_null())
            refuse_first(unread, named.season, "is not a season. Write it as 2019 or 2019/20.")
        days = numbers(table, named.days_to_result, log).fill_null(0) if named.days_to_result else 0
        neutral = pl.col(NEUTRAL) if NEUTRAL in table.columns else pl.lit(False)
        return table.select(
            *(ROW, FILE, LINE, IS_FIXTURE),
            *outcomes(table, named, self.score_columns, self.played, log),
            league=text(named.league) if named.league else nothing,
            **({"pool": text(named.pool)} if named.pool else {}),
            season=season,
            home=text(named.home),
            away=text(named.away),
            neutral=flags(table, named.neutral) if named.neutral else neutral,
            kickoff=times["at"],
            _started=pl.lit(times["at"]) + pl.duration(days=pl.lit(days)),
            _day=times["day"],
            _timed=times["timed"],
            _id=text(named.id) if named.id else nothing,
            **{name: mostly_numbers(table, column, log) for name, column in extras.items()},
        )
