"""Columns of odds in a table with a row a match, turned into quotes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from fairline.data.problems import FILE, LINE, ROW, Log
from fairline.data.quotes import MarketKey, QuoteTables, by_market
from fairline.data.reading.cells import OddsFormat, decimal_odds, numbers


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

    @property
    def names(self) -> list[str]:
        """The columns of the file that it reads."""
        return [name for name in (*self.columns.values(), self.line) if isinstance(name, str)]


def wide_quotes(table: pl.DataFrame, layouts: Iterable[OddsColumns], log: Log) -> QuoteTables:
    """A quote for each row and layout that has a price. Absent columns give none."""
    planned = list(_planned(table, layouts, log))
    found = pl.collect_all(quotes for _, quotes in planned)
    return by_market(zip((key for key, _ in planned), found, strict=True))


def _planned(
    table: pl.DataFrame, layouts: Iterable[OddsColumns], log: Log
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
        odds = {name: decimal_odds(cells, c, layout.form, log) for name, c in columns.items()}
        line = lines.get(layout.line) if isinstance(layout.line, str) else layout.line
        quotes = pl.LazyFrame({ROW: table[ROW], **odds}).with_columns(
            book=pl.lit(layout.book, pl.Categorical),
            lay=layout.lay,
            closing=layout.closing,
            line=pl.lit(line, pl.Float64) * layout.line_sign,
        )
        filled = [*odds, *["line"] * layout.keep_bare_line]
        yield layout.key, quotes.filter(pl.any_horizontal(pl.col(filled).is_not_null()))
