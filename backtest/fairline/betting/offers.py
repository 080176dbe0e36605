"""The bets that could be placed: the best price for each selection, on the account's terms."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from fairline.betting.account import Betting, BookTerms
from fairline.betting.card import MARKET_CODES, Card, named, no_push_probability
from fairline.clock.decisions import Decisions, Standing, on_offer, still_alive
from fairline.data.matches import Matches
from fairline.data.quotes import selections_in
from fairline.data.spans import Quotes
from fairline.errors import FairlineError
from fairline.kernels.quotes import best_prices
from fairline.support.arrays import Bools, Floats, Ints, Rows, run_starts
from fairline.support.memo import remembered

USUAL_BOOKS = ("pinnacle", "bet365", "average")
LADDER_STEPS = {2: 0.01, 3: 0.02, 4: 0.05, 6: 0.1, 10: 0.2, 20: 0.5, 30: 1, 50: 2, 100: 5, 1000: 10}
"""Betfair's price step up to each price."""


@dataclass(frozen=True, eq=False)
class Offers(Rows):
    """All that is known of each possible bet when it is struck."""

    decision: Ints
    """The row of the decisions whose forecast values it."""
    match: Ints
    decided_at: Ints
    struck_at: Ints
    """When its price is taken: at the decision, unless there is a delay."""
    market: Ints
    line: Floats
    selection: Ints
    lay: Bools
    book: Ints
    """With `market` and `selection`, a position in the `Card`'s."""
    odds: Floats
    commission_rate: Floats
    min_stake: Floats
    max_stake: Floats

    @cached_property
    def risk_per_stake(self) -> Floats:
        """A lay's liability, or else one."""
        return np.where(self.lay, self.odds - 1, 1.0)

    @cached_property
    def gain(self) -> Floats:
        """The profit on one unit risked if it wins, before commission."""
        return gain_at(self.odds, self.lay)

    def expected_return(self, chances: Floats) -> Floats:
        """On one unit risked, after commission, given each bet's [winning, losing] share."""
        return chances[:, 0] * self.gain * (1 - self.commission_rate) - chances[:, 1]

    def as_bet(self, backed: Floats) -> Floats:
        """A selection's [winning, losing] shares as the bet's own, which a lay reverses."""
        return np.where(self.lay[:, None], backed[:, ::-1], backed) if self.lay.any() else backed

    def by_market(self) -> Iterator[tuple[int, Ints]]:
        """Each market's code, and its rows."""
        for code in np.flatnonzero(np.bincount(self.market)):
            yield int(code), np.flatnonzero(self.market == code)

    def described(self, card: Card, chances: Floats) -> pl.DataFrame:
        """As users see them, given each bet's [winning, losing] share."""
        return card.match_columns(self.match, self.decided_at).with_columns(
            pl.Series("match", self.match, pl.Int32),
            pl.lit(card.statistic).alias("statistic"),
            *card.labels(self.market, self.selection, self.line, as_text=True),
            named("side", self.lay.astype(np.uint32), ["back", "lay"], as_text=True),
            named("book", self.book, card.books, as_text=True),
            odds=self.odds,
            commission_rate=self.commission_rate,
            probability=pl.Series(no_push_probability(chances), nan_to_null=True),
            edge=pl.Series(self.expected_return(chances), nan_to_null=True),
        )


def gain_at(odds: Floats, lay: Bools) -> Floats:
    return np.where(lay, 1 / (odds - 1), odds - 1) if lay.any() else odds - 1


def on_ladder(odds: Floats, lay: Bools) -> Floats:
    """The nearest exchange price that is no better."""
    tops, steps = np.array(list(LADDER_STEPS)), np.array(list(LADDER_STEPS.values()))
    step = steps[np.searchsorted(tops[:-1], odds)]
    ticks = np.where(lay, np.ceil(odds / step - 1e-6), np.floor(odds / step + 1e-6))
    return np.where(~lay & (odds >= tops[-1]), tops[-1], np.round(ticks * step, 2))


def has_price(quotes: pl.DataFrame) -> pl.Expr:
    return pl.any_horizontal(False, pl.col(selections_in(quotes)).is_not_null())


@remembered
def books_with_lays(matches: Matches) -> set[str]:
    tables = matches.quote_tables.values()
    return {book for quotes in tables for book in quotes["book"].filter(quotes["lay"]).unique()}


def usual_book(matches: Matches, decisions: Decisions) -> list[str]:
    """The book to bet at when the config names none."""
    priced = np.zeros((len(matches), len(matches.books)), bool)
    for market in matches.quoted_markets:
        quotes, _, quote = on_offer(matches, decisions, market, has_price(matches.quoted(market)))
        priced[quotes.match[quote], quotes.book[quote]] = True
    counts = {book: n for book, n in zip(matches.books, priced.sum(axis=0), strict=True) if n}
    enough = priced.any(axis=1).sum() / 2
    if usual := [book for book in USUAL_BOOKS if counts.get(book, -1) >= enough]:
        return usual[:1]
    return sorted(counts, key=lambda book: (book == "best", -counts[book], book))[:1]


@dataclass(frozen=True, eq=False)
class Account:
    """The books that a `betting` block uses, and what each charges and allows."""

    usable: pl.Expr
    """Whether a quote is from one of them, on a side that is bet."""
    terms: dict[str, Floats]
    """Each of `BookTerms`, by position in `Matches.books`."""

    @classmethod
    def of(cls, matches: Matches, betting: Betting) -> "Account":
        books = betting.book or []
        if "best" in books and "best" not in matches.books:
            books = [book for book in matches.books if book != "average"] or ["best"]
        matches.require_books([*books, *betting.books])
        with_lays = books_with_lays(matches)
        if "lay" in betting.sides and not with_lays.intersection(books):
            raise FairlineError(
                f"the data has no lay prices from {', '.join(books)}. Map some, or only back."
            )
        each = [betting.terms_at(book, book in with_lays) for book in matches.books]
        terms = {
            name: np.array([getattr(own, name) for own in each], float)
            for name in BookTerms._fields
        }
        sides = [side == "lay" for side in betting.sides]
        return cls(pl.col("book").is_in(books) & pl.col("lay").is_in(sides), terms)

    def best_offers(self, standing: Standing, decisions: Decisions, market: str) -> Offers:
        """The best price after commission, by decision, line, side and selection."""
        quotes, decision, quote = standing
        kept = 1 - self.terms["commission"][quotes.book, None]
        worth = gain_at(quotes.odds, quotes.lay[:, None]) * kept
        found = np.empty((len(quote) * worth.shape[1], 3), np.int64)
        count = best_prices(decision, quote, quotes.line, quotes.lay, quotes.book, worth, found)
        decision, quote, selection = np.ascontiguousarray(found[:count].T)
        at, book = decisions.at[decision], quotes.book[quote]
        return Offers(
            decision=decision,
            match=decisions.match[decision],
            decided_at=at,
            struck_at=at,
            market=np.full(len(quote), MARKET_CODES[market], np.int8),
            line=quotes.line[quote],
            selection=selection.astype(np.int16),
            lay=quotes.lay[quote],
            book=book.astype(np.int32),
            odds=quotes.odds[quote, selection],
            commission_rate=self.terms["commission"][book],
            min_stake=self.terms["min_stake"][book],
            max_stake=self.terms["max_stake"][book],
        )

    def on_offer(self, matches: Matches, decisions: Decisions, market: str) -> Standing:
        """The account's quotes, at the odds that it would get."""
        standing = on_offer(matches, decisions, market, self.usable)
        standing = still_alive(matches, decisions, market, standing)
        book, lay, odds = standing.quotes.book, standing.quotes.lay[:, None], standing.quotes.odds
        if (slippage := self.terms["slippage"][book, None]).any():
            odds = odds + (odds - 1) * np.where(lay, slippage / (1 - slippage), -slippage)
        if (ladder := self.terms["ladder"][book, None] > 0).any():
            odds = np.where(ladder, on_ladder(odds, lay), odds)
        return standing._replace(
            quotes=replace(standing.quotes, odds=np.where(odds > 1, odds, np.nan))
        )


def own_quotes(quotes: Quotes, offers: Offers) -> tuple[Ints, Ints]:
    """The offers whose book has a quote at their side and line when struck; and that quote."""
    moments, own_moment = Decisions.among(offers.match, offers.struck_at, None)
    moment, quote = quotes.standing(moments.match, moments.at)
    stood = {name: getattr(quotes, name)[quote] for name in ("book", "lay", "line")}
    sought = {name: getattr(offers, name).astype(stood[name].dtype) for name in stood}
    found = pl.DataFrame({**sought, "moment": own_moment, "offer": np.arange(len(offers))}).join(
        pl.DataFrame({**stood, "moment": moment, "quote": quote}),
        on=[*stood, "moment"],
        maintain_order="left",
    )
    first = run_starts(found["offer"].to_numpy())
    return found["offer"].to_numpy()[first], found["quote"].to_numpy()[first]
