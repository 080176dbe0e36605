"""Quotes as arrays, in which to search for those that stand at a moment."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from fairline.kernels import quotes as kernel
from fairline.kernels.lookup import indices
from fairline.support.arrays import Bools, Floats, Ints, Rows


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
