"""The market's own probabilities: a book's prices with the margin removed."""

from __future__ import annotations

from typing import Literal, NamedTuple, cast, get_args

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from pydantic import Field

from fairline import kernels
from fairline.data.matches import Matches
from fairline.errors import FairlineError, suggest
from fairline.markets.kinds import MARKETS, selections_in
from fairline.pricing.implied import Implied, Pins
from fairline.settings.options import OneOrMore, Options
from fairline.support.arrays import Floats, Ints
from fairline.support.memo import once_per_matches

Margin = Literal["multiplicative", "additive", "power", "odds_ratio", "shin"]
Moment = Literal["decision", "close", "last"]
"""`last` is the close where there is one, and otherwise the price at the decision."""

SHARPEST_FIRST = ("pinnacle", "betfair_exchange", "average")


def remove_margin(odds: ArrayLike, method: Margin = "power") -> Floats:
    """Fair probabilities from decimal odds, shaped (books, outcomes) or as one book.

    A book with a missing price gives NaN. Where the additive method would go below zero, that
    outcome gets zero and the others bear the rest of the margin.
    """
    methods = get_args(Margin)
    if method not in methods:
        raise FairlineError(f"unknown margin method '{method}'. {suggest(str(method), methods)}")
    try:
        given = np.asarray(odds, dtype=np.float64)
    except (TypeError, ValueError):
        raise FairlineError("odds must be numbers, with as many for each book.") from None
    if given.ndim not in (1, 2) or given.shape[-1] < 2:
        raise FairlineError("odds must be shaped (books, outcomes), with two or more outcomes.")
    if (impossible := (given <= 1) | np.isinf(given)).any():
        raise FairlineError(f"decimal odds must be finite and above 1, not {given[impossible][0]}.")
    books = np.require(given.reshape(-1, given.shape[-1]), requirements=["C", "W"])
    fair = np.empty_like(books)
    if len(books):
        kernels.margins.remove(methods.index(method), books, fair)
    if (missing := np.isnan(books)).any():
        fair[missing.any(axis=1)] = np.nan
    return fair.reshape(given.shape)


class FairPrices(NamedTuple):
    distribution: Implied
    books: tuple[str, ...]
    book_of: dict[str, Ints]
    """For each market and match, the index of the book used, or -1."""


@once_per_matches
def books_in(matches: Matches) -> tuple[str, ...]:
    return tuple(cast(pl.Enum, matches.quotes.schema["book"]).categories)


def require_books(matches: Matches, books: list[str]) -> None:
    for book in books:
        if book not in books_in(matches):
            hint = suggest(book, books_in(matches))
            raise FairlineError(f"the data has no prices from the book '{book}'. {hint}")


@once_per_matches
def fair_prices(
    matches: Matches, moment: Moment, books: tuple[str, ...] | None, method: Margin
) -> FairPrices:
    """For each match and market, the first of `books` that has a whole book of prices.

    Without `books`: Pinnacle, the exchange, the average, each other book, and the best price last.
    """
    if books is None:
        others = sorted(
            set(books_in(matches)) - set(SHARPEST_FIRST), key=lambda b: (b == "best", b)
        )
        books = (*SHARPEST_FIRST, *others)
    rank = pl.col("book").replace_strict(
        {book: books.index(book) for book in books_in(matches) if book in books},
        default=None,
        return_dtype=pl.Int32,
    )
    at_moment = {"decision": ~pl.col("closing"), "close": pl.col("closing"), "last": pl.lit(True)}
    quotes = matches.quotes.lazy().filter(at_moment[moment], ~pl.col("lay"))
    quotes = quotes.with_columns(rank=rank + len(books) * ~pl.col("closing"))
    results, pins, book_of = np.full((len(matches), 3), np.nan), {}, {}
    for name in sorted(matches.quotes["market"].unique().cast(pl.String)):
        if MARKETS[name].book_total != 1:
            continue
        slots = selections_in(name, matches.sport.draws)
        odds = [f"odds_{slot}" for slot in slots]
        whole = quotes.filter(pl.col("market") == name).select("match", "line", "rank", *odds)
        found = whole.drop_nulls().collect()
        match, ranks = found["match"].to_numpy().astype(np.int64), found["rank"].to_numpy()
        best = np.full(len(matches), 2 * len(books), ranks.dtype)
        np.minimum.at(best, match, ranks)
        found = found.filter(ranks == best[match]).sort("match", "line")
        book_of[name] = np.where(best < 2 * len(books), best % len(books), -1)
        fair, match = (
            remove_margin(found.select(odds).to_numpy(), method),
            found["match"].to_numpy(),
        )
        if name == "result":
            results[match] = 0.0
            results[match[:, None], slots] = fair
        elif len(match):
            pins[name] = Pins(match.astype(np.int64), found["line"].to_numpy(), fair[:, 0])
    return FairPrices(Implied(matches.sport, results, pins), books, book_of)


class BookChoice(Options):
    """Whose prices stand for the market."""

    book: OneOrMore[str] | None = Field(None, min_length=1)
    """A book, or several to try in turn for each match. By default, the sharpest with a price."""
    margin: Margin = "power"
    """How to remove the margin."""

    def fair(self, matches: Matches, moment: Moment) -> FairPrices:
        require_books(matches, self.book or [])
        return fair_prices(matches, moment, tuple(self.book) if self.book else None, self.margin)
