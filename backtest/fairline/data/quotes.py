"""Quotes as tables, one for each market, and their times."""

from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from fairline.markets.kinds import MARKETS, SCORE
from fairline.support.arrays import NEVER, Ints

UTC_TIME = pl.Datetime("us", "UTC")
MINUTE = 60_000_000
HOUR = 60 * MINUTE
DAY = 24 * HOUR
"""Times in arrays are microseconds since 1970."""

QUOTE_COLUMNS = ("match", "book", "lay", "line", "quoted_at", "until", "closing")
_USUAL_ORDER = {
    name: at
    for at, name in enumerate(dict.fromkeys(n for m in MARKETS.values() for n in m.selections))
}


class MarketKey(NamedTuple):
    """A kind of market, on a statistic."""

    market: str
    statistic: str = SCORE

    def __str__(self) -> str:
        return self.market if self.statistic == SCORE else f"{self.statistic} {self.market}"


QuoteTables = dict[MarketKey, pl.DataFrame]


def selections_in(quotes: pl.DataFrame) -> list[str]:
    """The columns of odds, in an order that no file's layout affects."""
    names = sorted(name for name in quotes.columns if name not in QUOTE_COLUMNS and name[0] != "_")
    return sorted(names, key=lambda name: _USUAL_ORDER.get(name, len(_USUAL_ORDER)))


def by_market(parts: Iterable[tuple[MarketKey, pl.DataFrame]]) -> QuoteTables:
    """The parts of each market as one table, with the markets in their usual order."""
    grouped: dict[MarketKey, list[pl.DataFrame]] = {}
    for key, part in parts:
        if part.height:
            grouped.setdefault(key, []).append(part)
    keys = sorted(grouped, key=lambda key: (list(MARKETS).index(key.market), key.statistic))
    return {key: pl.concat(grouped[key], how="diagonal", rechunk=False) for key in keys}


def microseconds(times: pl.Series, missing: int = NEVER) -> Ints:
    numbers = times.cast(pl.Int64)
    return (numbers.fill_null(missing) if numbers.has_nulls() else numbers).to_numpy()


def for_each_quote(by_match: Ints | pl.Series) -> pl.Expr:
    """In a table of quotes: each one's match's value."""
    return pl.lit(pl.Series(by_match)).gather(pl.col("match"))


def as_times(microseconds: Ints, name: str = "") -> pl.Series:
    return pl.Series(name, microseconds, pl.Int64).cast(UTC_TIME)
