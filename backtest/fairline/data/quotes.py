"""Quotes: a table for each market, and the arrays in which the clock and the books are searched."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from fairline.kernels import quotes as kernel
from fairline.kernels.lookup import indices
from fairline.markets.kinds import MARKETS, SCORE
from fairline.support.arrays import Bools, Floats, Ints, Rows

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


def microseconds(times: pl.Series, missing: int = kernel.NEVER) -> Ints:
    return times.to_physical().fill_null(missing).to_numpy()


def as_times(microseconds: Ints, name: str = "") -> pl.Series:
    return pl.Series(name, microseconds, pl.Int64).cast(UTC_TIME)


@dataclass(frozen=True, eq=False)
class Spans(Rows):
    """When things stand: from `start` until just before `end`. Sorted by match, then by start."""

    match: Ints
    start: Ints
    end: Ints

    def standing(self, match: Ints, time: Ints) -> tuple[Ints, Ints]:
        """The positions of each moment and of each row that stands at it.

        The moments are sorted by match and then by time.
        """
        spans = indices(self.match), indices(self.start), indices(self.end)
        arrays = *spans, indices(match), indices(time)
        no_room = np.empty(0, np.int64)
        moments, rows = np.empty((2, kernel.standing(*arrays, no_room, no_room)), np.int64)
        kernel.standing(*arrays, moments, rows)
        return moments, rows


@dataclass(frozen=True, eq=False)
class Quotes(Spans):
    """Some quotes of one market."""

    book: Ints
    """Its position in `Matches.books`."""
    lay: Bools
    line: Floats
    odds: Floats
    """[quote, selection], and NaN where there is none."""

    @classmethod
    def of(
        cls, quotes: pl.DataFrame, selections: Iterable[str], start: Ints, end: Ints
    ) -> "Quotes":
        names = list(selections)
        odds = np.full((quotes.height, len(names)), np.nan)
        for at, name in enumerate(names):
            if name in quotes.columns:
                odds[:, at] = quotes[name].to_numpy()
        match, book = (quotes[name].to_physical().to_numpy() for name in ("match", "book"))
        lay, line = (quotes[name].to_numpy(writable=True) for name in ("lay", "line"))
        return cls(indices(match), indices(start), indices(end), indices(book), lay, line, odds)

    @property
    def series(self) -> Ints:
        """A number for each book's back prices, and another for its lays."""
        return np.where(self.lay, -1 - self.book, self.book)
