"""The bets that could be placed: the best price for each selection, on the account's terms."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import polars as pl

from fairline.betting.account import Betting
from fairline.data.matches import Matches
from fairline.errors import FairlineError
from fairline.markets.kinds import MARKETS, selections_in
from fairline.pricing.fair_prices import books_in, require_books
from fairline.support.arrays import Bools, Floats, Ints
from fairline.support.memo import once_per_matches

USUAL_BOOKS = ("pinnacle", "bet365", "average")
LADDER_STEPS = {2: 0.01, 3: 0.02, 4: 0.05, 6: 0.1, 10: 0.2, 20: 0.5, 30: 1, 50: 2, 100: 5, 1000: 10}
"""Betfair's price step up to each price."""


@dataclass(frozen=True)
class Rows:
    """Equally long arrays, indexed and joined together."""

    def __getitem__(self, rows: Ints) -> Self:
        return type(self)(*(array.take(rows, axis=0) for array in vars(self).values()))

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([vars(part)[f.name] for part in parts]) for f in fields(cls)))


@dataclass(frozen=True)
class Offers(Rows):
    """All that is known of each possible bet at its decision. Amounts are money at risk."""

    match: Ints
    market: Ints
    """Its position in `MARKETS`."""
    line: Floats
    selection: Ints
    lay: Bools
    book: Ints
    """Its position in `books_in`."""
    odds: Floats
    commission_rate: Floats
    least: Floats
    most: Floats
    risk_per_stake: Floats
    gain: Floats
    """The profit on one unit risked if it wins, before commission."""

    @classmethod
    def from_frame(cls, frame: pl.DataFrame) -> Self:
        risk = pl.when("lay").then(pl.col("odds") - 1).otherwise(1.0)
        frame = frame.with_columns(
            pl.col("match", "market", "selection", "book").cast(pl.Int32),
            risk_per_stake=risk,
            least=pl.col("min_stake") * risk,
            most=pl.col("max_stake") * risk,
            gain=_gain(),
        )
        return cls(*(frame[field.name].to_numpy(writable=True) for field in fields(cls)))

    def expected_return(self, chances: Floats) -> Floats:
        """On one unit risked, after commission, given each bet's [winning, losing] share."""
        return chances[:, 0] * self.gain * (1 - self.commission_rate) - chances[:, 1]

    def as_bet(self, backed: Floats) -> Floats:
        """A selection's [winning, losing] shares as the bet's own, which a lay reverses."""
        return np.where(self.lay[:, None], backed[:, ::-1], backed)

    def by_market(self) -> list[tuple[str, Ints]]:
        present = np.flatnonzero(np.bincount(self.market))
        return [(list(MARKETS)[code], np.flatnonzero(self.market == code)) for code in present]

    @property
    def netting_key(self) -> Ints:
        """Within a match, bets share this if an exchange nets them for commission."""
        separate_lines = np.array([market.has_line for market in MARKETS.values()])[self.market]
        line = np.where(separate_lines, np.round(self.line * 4) % 2**14, 0).astype(np.int64)
        return ((self.market.astype(np.int64) * 2**12 + self.book) << 14) + line


def _gain() -> pl.Expr:
    return pl.when("lay").then(1 / (pl.col("odds") - 1)).otherwise(pl.col("odds") - 1)


def on_ladder(odds: Floats, lay: Bools) -> Floats:
    """The nearest exchange price that is no better."""
    tops, steps = np.array(list(LADDER_STEPS)), np.array(list(LADDER_STEPS.values()))
    step = steps[np.searchsorted(tops[:-1], odds)]
    ticks = np.where(lay, np.ceil(odds / step - 1e-6), np.floor(odds / step + 1e-6))
    return np.where(lay | (odds < tops[-1]), np.round(ticks * step, 2), tops[-1])


@once_per_matches
def prices_on_offer(matches: Matches) -> pl.LazyFrame:
    has_price = pl.any_horizontal(pl.col("^odds_.$").is_not_null())
    return matches.quotes.lazy().filter(~pl.col("closing"), has_price)


def usual_book(matches: Matches, wanted: Bools) -> list[str]:
    """The book to bet at when the config names none."""
    in_test = pl.lit(pl.Series(wanted)).gather(pl.col("match"))
    priced = prices_on_offer(matches).filter(in_test).select("match", "book").collect()
    counts = dict(priced.group_by("book").agg(pl.col("match").n_unique()).iter_rows())
    enough = priced["match"].n_unique() / 2
    if usual := [book for book in USUAL_BOOKS if counts.get(book, -1) >= enough]:
        return usual[:1]
    return sorted(counts, key=lambda book: (book == "best", -counts[book], book))[:1]


def find_offers(matches: Matches, wanted: Bools, betting: Betting) -> Offers:
    """Sorted by match, market, line, selection and side. A closing price is never on offer."""
    known, books = books_in(matches), betting.book or []
    if "best" in books and "best" not in known:
        books = [book for book in known if book != "average"] or ["best"]
    require_books(matches, [*books, *betting.books])
    quotes = prices_on_offer(matches).filter(pl.col("book").cast(pl.String).is_in(books)).collect()
    with_lays = set(quotes.filter("lay")["book"].unique())
    if "lay" in betting.sides and not with_lays:
        raise FairlineError(
            f"the data has no lay prices from {', '.join(books)}. Map some, or only back."
        )
    quotes = quotes.filter(wanted[quotes["match"].to_numpy()])
    quotes = quotes.filter(pl.col("lay").is_in([side == "lay" for side in betting.sides]))

    def by_book(values: dict[str, float]) -> pl.Expr:
        return pl.col("book").replace_strict(values, default=None, return_dtype=pl.Float64)

    terms = {book: betting.terms_at(book, book in with_lays) for book in books}
    quotes = quotes.with_columns(
        by_book({book: float(terms[book][name]) for book in books}).alias(name)
        for name in ("commission", "min_stake", "max_stake", "slippage", "ladder")
    ).with_columns(book=by_book({book: float(known.index(book)) for book in books}))
    offers = pl.concat(
        quotes.filter(pl.col("market").cast(pl.String) == market).select(
            pl.exclude("market", "^odds_.$"),
            market=list(MARKETS).index(market),
            selection=selection,
            odds=f"odds_{selection}",
        )
        for market in betting.markets
        for selection in selections_in(market, matches.sport.draws)
    ).drop_nulls("odds")
    odds, lay, slippage, ladder = (
        offers[name].to_numpy() for name in ("odds", "lay", "slippage", "ladder")
    )
    odds = odds + (odds - 1) * np.where(lay, slippage / (1 - slippage), -slippage)
    offers = offers.with_columns(odds=np.where(ladder > 0, on_ladder(odds, lay), odds))
    offers = offers.filter(pl.col("odds") > 1).rename({"commission": "commission_rate"})
    same = ["match", "market", "line", "selection", "lay"]
    best_first = offers.sort(*same, -_gain() * (1 - pl.col("commission_rate")), "book")
    return Offers.from_frame(best_first.unique(same, keep="first", maintain_order=True))
