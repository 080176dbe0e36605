"""Columns of odds, turned into rows of quotes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from fairline.data.problems import FILE, LINE, ROW, Log
from fairline.data.reading.cells import OddsFormat, decimal_odds, numbers

ODDS = ("odds_0", "odds_1", "odds_2")
QUOTE_KEY = ("book", "market", "lay", "closing", "line")


@dataclass(frozen=True)
class OddsColumns:
    """Where one book's prices for one market stand in a wide table."""

    book: str
    market: str
    columns: tuple[str | None, ...]
    """In the order of the market's selections."""
    line: str | float = 0.0
    """A column, or the line itself."""
    closing: bool = False
    lay: bool = False
    form: OddsFormat = "decimal"
    line_sign: int = 1
    keep_bare_line: bool = False
    """Whether a line with no odds is worth a row."""


def no_quotes() -> pl.DataFrame:
    kinds = (pl.UInt32, pl.Categorical, pl.Categorical, pl.Boolean, pl.Boolean, *[pl.Float64] * 4)
    return pl.DataFrame(schema=list(zip((ROW, *QUOTE_KEY, *ODDS), kinds, strict=True)))


def wide_quotes(table: pl.DataFrame, layouts: Iterable[OddsColumns], log: Log) -> pl.DataFrame:
    """A quote for each row and layout that has a price. Absent columns give none."""
    present = set(table.columns)
    lines: dict[str, pl.Series] = {}
    parts = [no_quotes().lazy()]
    for layout in layouts:
        named = zip(ODDS, layout.columns, strict=False)
        odds = {slot: name for slot, name in named if name and name in present}
        needed = list(odds.values())
        if isinstance(layout.line, str) and layout.line in present:
            needed += [layout.line] * layout.keep_bare_line
            if layout.line not in lines:
                lines[layout.line] = numbers(table, layout.line, log, line=True)
        if not needed:
            continue
        cells = table[[FILE, LINE, *dict.fromkeys(needed)]]
        prices = {slot: decimal_odds(cells, name, layout.form, log) for slot, name in odds.items()}
        line = lines.get(layout.line) if isinstance(layout.line, str) else layout.line
        quotes = pl.LazyFrame({ROW: table[ROW], **prices}).select(
            ROW,
            book=pl.lit(layout.book, pl.Categorical),
            market=pl.lit(layout.market, pl.Categorical),
            lay=layout.lay,
            closing=layout.closing,
            line=pl.lit(line, pl.Float64) * layout.line_sign,
            **{slot: pl.col(slot) if slot in odds else pl.lit(None, pl.Float64) for slot in ODDS},
        )
        filled = [*odds, *["line"] * layout.keep_bare_line]
        parts.append(quotes.filter(pl.any_horizontal(pl.col(filled).is_not_null())))
    return pl.concat(parts).collect()


def describe() -> pl.Expr:
    """A quote, as a problem's detail names it."""
    return pl.concat_str(
        pl.col("book").cast(pl.String),
        pl.when("closing").then(pl.lit("closing")),
        pl.when("lay").then(pl.lit("lay")),
        pl.col("market").cast(pl.String),
        pl.when(pl.col("line") != 0).then(pl.format("({})", "line")),
        pl.col(ODDS).round(3),
        separator=" ",
        ignore_nulls=True,
    )


def set_aside(
    quotes: pl.DataFrame, where: pl.Expr | pl.Series, reason: str, rows: pl.DataFrame, log: Log
) -> pl.DataFrame:
    """`quotes` without those `where` is true, which are recorded at their file and line."""
    chosen = quotes.select(where).to_series().fill_null(False)
    if not chosen.any():
        return quotes
    origins = rows.select(ROW, FILE, LINE)
    placed = quotes.filter(chosen).join(origins, on=ROW, suffix="_of_match")
    log.add(placed, "price", reason, describe())
    return quotes.filter(~chosen)
