"""Tables with several rows a match: a row for each book, market, selection or moment.

They can have millions of rows, so each batch is boiled down to its matches and its numbers.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from fairline.data.matches import SIDES
from fairline.data.problems import FILE, LINE, ROW, Log
from fairline.data.quotes import UTC_TIME, MarketKey
from fairline.data.reading.cells import OddsFormat, numbers, text, tidy_names
from fairline.data.reading.column_map import Odds
from fairline.data.reading.dates import Clock, read_instants
from fairline.data.reading.files import key
from fairline.data.reading.odds_columns import favourite_signs, prices_in
from fairline.data.reading.sides import side_named
from fairline.data.reading.tables import IS_FIXTURE
from fairline.markets.kinds import MARKETS, Market

LAST_SEEN = "_last_seen"
"""The time of the last price that came with a description of a match."""
BLANK = float("nan")
"""A price that a row leaves blank, which withdraws it. One that a row does not mention is null."""

# fmt: off
SELECTION_NAMES = {
    "1": "home", "h": "home", "x": "draw", "d": "draw", "tie": "draw", "thedraw": "draw",
    "2": "away", "a": "away", "o": "over", "u": "under", "1x": "homeordraw", "12": "homeoraway",
    "x2": "draworaway",
}
# fmt: on
MARKET_STATES = r"(?i)^(open|(in)?active|suspended|closed|settled)$"
"""In a column of statuses that the map does not name, these may be a price's, not its match's."""
TEAM_MARKETS = ["result", "draw_no_bet"]
MARKET_OF = {
    spelling: name
    for name, market in MARKETS.items()
    for spelling in (key(name), *market.other_names)
}


class Batch(NamedTuple):
    descriptions: pl.DataFrame
    """The first row of each way in which a match is described. Its `ROW` stands for the others."""
    extras: pl.DataFrame
    """`ROW`, with the lowest and then the highest value that each extra column has there."""
    quotes: list[tuple[MarketKey, pl.DataFrame]]
    """With `ROW` for the description, `FILE` and `LINE`, and `quoted_at` if they have times."""


@dataclass(frozen=True)
class LongTable:
    """How to read the batches of one table."""

    fields: Sequence[str]
    """The columns that describe a match, its date first."""
    sides: tuple[str, str]
    """The columns of home and away teams."""
    odds: Sequence[Odds]
    odds_format: OddsFormat
    clock: Clock
    aliases: Mapping[str, str]
    log: Log

    def boiled_down(self, table: pl.DataFrame, extras: Mapping[str, str]) -> Batch:
        status = [
            pl.when(~text(name).str.contains(MARKET_STATES)).then(name).alias(name)
            for name in table.columns
            if key(name) == "status" and name not in self.fields
        ]
        facts = table.select(FILE, IS_FIXTURE, *self.fields, *status).hash_rows()
        first = table.select(pl.col(ROW).first().over(pl.lit(facts))).to_series()
        descriptions = table.select(ROW, FILE, LINE, IS_FIXTURE, *self.fields, *status)
        descriptions = _copied(descriptions.filter(pl.col(ROW) == first))
        table = table.with_columns(first)
        by_row = table.select(ROW, **extras).group_by(ROW)
        ends = _copied(pl.concat([by_row.min(), by_row.max()])) if extras else pl.DataFrame()
        # Back and lay entries share their selections, which are slow to name.
        readings = {_selection_column(odds): odds for odds in self.odds}
        table = table.with_columns(
            self._selections(table, odds.selection, _market_of(odds, table)).alias(name)
            for name, odds in readings.items()
            if odds.selection
        )
        quotes = [part for odds in self.odds for part in self._quotes(odds, table)]
        return Batch(_with_last_seen(descriptions, quotes), ends, quotes)

    def _quotes(self, odds: Odds, table: pl.DataFrame) -> Iterator[tuple[MarketKey, pl.DataFrame]]:
        table, log = _rows_of_entry(odds, table), self.log
        line = odds.line_or_column
        quotes = table.select(
            *(ROW, FILE, LINE),
            book=_books(table[odds.book_column])
            if odds.book_column
            else pl.lit(odds.book, pl.Categorical),
            lay=odds.lay or (_are_lays(table[odds.market_column]) if odds.market_column else False),
            closing=odds.closing,
            line=numbers(table, line, log, line=True) if isinstance(line, str) else line,
            _market=_market_of(odds, table),
        )
        if odds.favourite:
            signs = favourite_signs(table, odds.favourite, self.sides, log)
            quotes = quotes.with_columns(pl.col("line").abs() * signs)
        if odds.time:
            clock = self.clock.like(table[self.fields[0]])
            quotes = quotes.with_columns(quoted_at=read_instants(table, odds.time, clock, log))
        if odds.selection:
            quotes = quotes.with_columns(_selection=table[_selection_column(odds)])
        usable = pl.repeat(True, table.height, eager=True)
        for name, column, reason in (
            ("_market", odds.market_column, "market not known"),
            ("book", odds.book_column, "the book is missing"),
            ("quoted_at", odds.time, "no readable time for a price"),
            ("_selection", odds.selection, "selection not known"),
        ):
            if column and quotes[name].has_nulls():
                _count(table.filter(usable & quotes[name].is_null()), column, reason, log)
                usable &= quotes[name].is_not_null()
        form = odds.format or self.odds_format
        prices = {
            f"_odds {column}": prices_in(table, column, form, log).fill_null(BLANK)
            for column in filter(None, {odds.price, *odds.named_columns.values()})
        }
        quotes = quotes.with_columns(**prices).filter(usable)
        for (name,), own in quotes.partition_by("_market", as_dict=True).items():
            yield MarketKey(name, odds.statistic), _by_selection(own, odds, MARKETS[name])

    def _selections(self, table: pl.DataFrame, column: str, market: pl.Series) -> pl.Series:
        """Each row's selection in its market, or null."""
        cells = table.select(_market=market, name=column, home=self.sides[0], away=self.sides[1])
        first = cells.with_row_index().select(pl.first("index").over(pl.lit(cells.hash_rows())))
        firsts = first.to_series().unique()
        distinct = cells[firsts].with_columns(
            tidy_names(cells[name][firsts]).replace(self.aliases) for name in ("name", *SIDES)
        )
        # A team's own name is the usual case, and the quickest.
        name, of_teams = pl.col("name"), pl.col("_market").is_in(TEAM_MARKETS)
        is_side = [pl.when(of_teams, name == pl.col(side)).then(pl.lit(side)) for side in SIDES]
        found = distinct.select(pl.coalesce(is_side)).to_series()
        rest = found.is_null().arg_true()
        if len(rest):
            words = distinct[rest].select(
                "_market", name, pl.when(~of_teams).then(pl.col(SIDES)).name.keep()
            )
            meaning = {row: _selection(*row) for row in words.unique().rows()}
            found.scatter(rest, pl.Series([meaning[row] for row in words.rows()], dtype=pl.String))
        # What is left may be a team under another spelling, or a shorter name.
        rest = distinct.select(of_teams & found.is_null()).to_series().arg_true()
        sides = side_named(distinct[rest], "name", *SIDES)
        found.scatter(rest, sides.replace(["draw", "void"], None))
        return first.to_series().replace_strict(firsts, found).cast(pl.Categorical)


def _with_last_seen(
    descriptions: pl.DataFrame, quotes: list[tuple[MarketKey, pl.DataFrame]]
) -> pl.DataFrame:
    timed = [part.select(ROW, "quoted_at") for _, part in quotes if "quoted_at" in part.columns]
    if not timed:
        return descriptions.with_columns(pl.lit(None, UTC_TIME).alias(LAST_SEEN))
    last = pl.concat(timed).group_by(ROW).agg(pl.max("quoted_at").alias(LAST_SEEN))
    return descriptions.join(last, on=ROW, how="left", maintain_order="left")


def _copied(few: pl.DataFrame) -> pl.DataFrame:
    """Some rows of a batch, no longer holding all of its text in memory."""
    return few.with_columns(pl.col(pl.String) + "")


def _rows_of_entry(odds: Odds, table: pl.DataFrame) -> pl.DataFrame:
    """The rows that say anything of an entry's prices. A time with blanks withdraws them."""
    own = [name for name in odds.file_columns if name not in (odds.time, *odds.fixed_prices)]
    if odds.fixed_prices and not odds.time and odds.line in own:
        own = [odds.line]
    says = pl.any_horizontal(pl.col(own).is_not_null())
    if table.select(says.all()).item():
        return table
    if odds.time:
        says |= (
            pl.col(odds.time).is_not_null()
            & says.any().over(FILE)
            & (not odds.book_column)
            & (not odds.price)
        )
    return table.filter(says)


def _books(cells: pl.Series) -> pl.Series:
    return tidy_names(cells).cast(pl.Categorical)


def _selection_column(odds: Odds) -> str:
    return f"_selection {odds.selection} in {odds.market_column or odds.market}"


def _market_of(odds: Odds, table: pl.DataFrame) -> pl.Series:
    if not odds.market_column:
        return pl.repeat(odds.market, table.height, dtype=pl.Categorical, eager=True)
    cells = table[odds.market_column].cast(pl.String)
    names = {
        name: MARKET_OF.get(key(name).removesuffix("lay")) for name in cells.unique().drop_nulls()
    }
    return cells.replace_strict(names, default=None, return_dtype=pl.Categorical)


def _are_lays(markets: pl.Series) -> pl.Series:
    """The Odds API gives an exchange's lay prices as a market of their own, such as h2h_lay."""
    markets = markets.cast(pl.String)
    lays = [name for name in markets.unique().drop_nulls() if key(name).endswith("lay")]
    return markets.is_in(lays).fill_null(False)


def _selection(
    market: str | None, name: str | None, home: str | None, away: str | None
) -> str | None:
    """What a cell names: a team, a word such as `over`, or a team and a band of margins."""
    if market is None or name is None:
        return None
    spelt = key(name).removesuffix(".0")
    teams = {key(team): side for side, team in zip(SIDES, (home, away), strict=True) if team}
    with_sides = [
        side + spelt[len(team) :] for team, side in teams.items() if spelt.startswith(team)
    ]
    guesses = [*sorted(with_sides, key=len), SELECTION_NAMES.get(spelt, spelt)]
    return next(filter(None, map(MARKETS[market].selection_named, guesses)), None)


def _by_selection(quotes: pl.DataFrame, odds: Odds, market: Market) -> pl.DataFrame:
    """One market's rows, with a column of odds for each selection and the quote's own line."""
    line = pl.col("line") if market.has_line else pl.lit(0.0)
    columns: dict[str, pl.Expr]
    if odds.price:
        selection, price = pl.col("_selection"), pl.col(f"_odds {odds.price}")
        signs = {name: market.line_sign(name) for name in quotes["_selection"].unique()}
        columns = {name: pl.when(selection == name).then(price) for name in signs}
        line = line * selection.replace_strict(signs, return_dtype=pl.Float64)
    else:
        columns = {name: pl.col(f"_odds {c}") for name, c in odds.columns_of(market).items()}
    return quotes.select(
        pl.exclude("line", "_market", "_selection", "^_odds .*$"), line=line, **columns
    )


def _count(rows: pl.DataFrame, column: str, reason: str, log: Log) -> None:
    """Rows left out, as one problem for each value at fault."""
    groups = rows.group_by(FILE, _value=pl.col(column).cast(pl.String).fill_null(""))
    detail = pl.format("'{}' in {} rows", "_value", "len")
    log.add(groups.agg(pl.col(LINE).min(), pl.len()), "price", reason, detail)
