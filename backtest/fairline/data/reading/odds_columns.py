"""Columns of odds in a table with a row a match, turned into quotes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from fairline.data.matches import SIDES
from fairline.data.problems import FILE, LINE, ROW, Log
from fairline.data.quotes import MarketKey, QuoteTables, by_market
from fairline.data.reading.cells import BLANKS, OddsFormat, decimal_odds, numbers, text
from fairline.data.reading.sides import side_chosen


@dataclass(frozen=True)
class OddsColumns:
    """Where one book's prices for one market stand."""

    book: str
    key: MarketKey
    columns: Mapping[str, str]
    """For each selection, its column."""
    line: str | float = 0.0
    """A column, or the line itself."""
    closing: bool = False
    lay: bool = False
    form: OddsFormat = "decimal"
    line_sign: int = 1
    keep_bare_line: bool = False
    """Whether a line with no odds is worth a row."""
    favourite: str | None = None
    """The column that says whose spread the line is, if it is not the home side's."""

    @property
    def names(self) -> list[str]:
        """The columns of the file that it reads."""
        return [name for name in (*self.columns.values(), self.line) if isinstance(name, str)]


def is_fixed_price(name: str) -> bool:
    """Whether a map gives a price, such as -110 or 1.91, in place of a column's name."""
    return re.fullmatch(r"[-+]\d{3,}|[1-9]\d*\.\d+|\d{3}", name) is not None


def prices_in(table: pl.DataFrame, name: str, form: OddsFormat, log: Log) -> pl.Series:
    """As decimal odds: a column, or a fixed price on every row."""
    if name in table.columns and (table[name].count() or not is_fixed_price(name)):
        return decimal_odds(table, name, form, log)
    return decimal_odds(table.with_columns(pl.lit(float(name)).alias(name)), name, "auto", log)


def favourite_signs(
    table: pl.DataFrame, column: str, sides: tuple[str, str], log: Log
) -> pl.Series:
    """What turns the size of a spread into the home side's handicap."""
    side = side_chosen(table, column, *sides)
    unknown = table.filter(side.is_null(), ~text(column).str.to_lowercase().is_in(BLANKS))
    log.add(unknown, "price", "the favourite is neither side", text(column))
    return side.replace_strict({"home": -1.0, "away": 1.0, "draw": 0.0}, default=None)


def wide_quotes(
    table: pl.DataFrame,
    layouts: Iterable[OddsColumns],
    log: Log,
    sides: tuple[str, str] = SIDES,
) -> QuoteTables:
    """A quote for each row and layout that has a price. Absent columns give none.

    `sides` are the columns of teams.
    """
    planned = list(_planned(table, layouts, sides, log))
    found = pl.collect_all(quotes for _, quotes in planned)
    return by_market(zip((key for key, _ in planned), found, strict=True))


def _planned(
    table: pl.DataFrame, layouts: Iterable[OddsColumns], sides: tuple[str, str], log: Log
) -> Iterator[tuple[MarketKey, pl.LazyFrame]]:
    present = set(table.columns)
    lines: dict[str, pl.Series] = {}
    for layout in layouts:
        columns = {name: column for name, column in layout.columns.items() if column in present}
        needed = list(columns.values())
        if isinstance(layout.line, str) and layout.line in present:
            needed += [layout.line] * layout.keep_bare_line
            if layout.line not in lines:
                lines[layout.line] = numbers(table, layout.line, log, line=True)
        if not needed:
            continue
        cells = table[[FILE, LINE, *dict.fromkeys(needed)]]
        odds = {name: prices_in(cells, c, layout.form, log) for name, c in columns.items()}
        line = lines.get(layout.line) if isinstance(layout.line, str) else layout.line
        if layout.favourite and isinstance(line, pl.Series):
            signs = favourite_signs(table, layout.favourite, sides, log)
            line = (line.abs() * signs).zip_with(line != 0, line)
        quotes = pl.LazyFrame({ROW: table[ROW], **odds}).with_columns(
            book=pl.lit(layout.book, pl.Categorical),
            lay=layout.lay,
            closing=layout.closing,
            line=pl.lit(line, pl.Float64) * layout.line_sign,
        )
        filled = [*odds, *["line"] * layout.keep_bare_line]
        if isinstance(layout.line, str) and all(map(is_fixed_price, columns.values())):
            filled = ["line"]
        yield layout.key, quotes.filter(pl.any_horizontal(pl.col(filled).is_not_null()))
