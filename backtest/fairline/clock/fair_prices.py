"""The market's own forecast at each decision: books' prices with the margin removed."""

from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple

import numpy as np
import polars as pl
from pydantic import AfterValidator, Field

from fairline.clock.decisions import (
    QUOTES_AT_ONCE,
    Close,
    Decisions,
    Standing,
    at_close,
    offered,
    on_offer,
)
from fairline.data.matches import SIDES, Matches, winner_loss
from fairline.data.scales import Scales
from fairline.kernels.lookup import last_up_to
from fairline.markets.books import BETFAIR_EXCHANGES, book_named
from fairline.pricing.distributions import Results
from fairline.pricing.implied import Implied
from fairline.pricing.lines import FairLines
from fairline.pricing.margins import Margin, remove_margin
from fairline.pricing.shared import Repeated
from fairline.settings.options import OneOrMore, Options
from fairline.support.arrays import Floats, Ints, run_starts, sort_order
from fairline.support.memo import remembered

Moment = Literal["decision"] | Close

BookName = Annotated[str, AfterValidator(book_named)]

SHARPEST_FIRST = ("pinnacle", *BETFAIR_EXCHANGES, "average")
CLEARLY = 2.0
"""Standard errors."""


class FairPrices(NamedTuple):
    distribution: Implied
    book_of: dict[str, Ints]
    """For each market and decision, the position in `Matches.books` of the book used, or -1."""


class BookChoice(Options):
    """Whose prices stand for the market."""

    book: OneOrMore[BookName] | None = Field(None, min_length=1)
    """A book, or several to try in turn for each match. By default, the sharpest with a price."""
    margin: Margin = "power"
    """How to remove the margin."""

    def in_turn(self, matches: Matches, *, in_hindsight: bool = False) -> tuple[str, ...]:
        """By default: Pinnacle, the exchange, the average, the rest by margin, and the best.

        With none of the first three, hindsight also ranks the rest by how well their closes
        foretold the results. That is only for judging bets.
        """
        if self.book:
            matches.require_books(self.book)
            return tuple(self.book)
        sharpest = [book for book in SHARPEST_FIRST if book in matches.books]
        errors = _closing_errors(matches) if in_hindsight and not sharpest else {}

        def rank(book: str) -> tuple[object, ...]:
            error, margin = errors.get(book, 0.0), round(matches.margins.get(book, np.inf), 3)
            return book == "best", np.sign(error) * (abs(error) > CLEARLY), margin, error, book

        return (*sharpest, *sorted(set(matches.books) - set(sharpest), key=rank))

    def fair(self, matches: Matches, decisions: Decisions, moment: Moment) -> FairPrices:
        """For each decision and market, the first of the books that has a whole book of prices."""
        return _fair_prices(matches, decisions, moment, self.in_turn(matches), self.margin)

    def judging(self, matches: Matches, decisions: Decisions, moment: Moment) -> FairPrices:
        """`fair` for the evidence, which no decision sees."""
        books = self.in_turn(matches, in_hindsight=moment == "close")
        return _fair_prices(matches, decisions, moment, books, self.margin)

    def as_they_change(self, matches: Matches, decisions: Decisions) -> Repeated:
        """The fair prices at each decision, worked out only where one of the books has moved."""
        moved = np.append(run_starts(decisions.match), False)
        if moved[:-1].all():
            return Repeated(
                self.fair(matches, decisions, "decision").distribution, np.arange(len(decisions))
            )
        for market in matches.quoted_markets:
            own = matches.quoted(market).filter(_from(self.in_turn(matches)))
            quotes = offered(matches, market, own, decisions.max_age)
            for time in (quotes.start, quotes.end):
                moved[decisions.latest(quotes.match, time - 1) + 1] = True
        fair = self.fair(matches, decisions[moved[:-1]], "decision")
        return Repeated(fair.distribution, np.cumsum(moved[:-1]) - 1)


def scales_at(matches: Matches, decisions: Decisions) -> Scales | None:
    """In a points sport: each decision's league's scales, from the results known by then."""
    if (learnt := matches.scales) is None:
        return None
    # A pairing, whose match is one past the last, takes the last match's league.
    league = matches.table["league"].cast(learnt.leagues).to_physical().to_numpy()
    own = league.take(decisions.match, mode="clip")
    return learnt.scales[last_up_to(learnt.league, learnt.known_at, own, decisions.at)]


@remembered
def _closing_errors(matches: Matches) -> dict[str, float]:
    """In standard errors: how much worse than the other books' each one's closes picked winners."""
    closes = matches.quoted("result").filter("closing", ~pl.col("lay"))
    if len(matches.books) < 2 or not {*SIDES} <= {*closes.columns}:
        return {}
    losses = closes.select("match", "book", loss=winner_loss(matches)).drop_nulls()
    excess = losses.with_columns(pl.col("loss") - pl.mean("loss").over("match"))
    errors = (pl.mean("loss") / pl.std("loss") * pl.len().sqrt()).round(6).fill_nan(0).fill_null(0)
    return dict(excess.group_by("book").agg(errors).rows())


def _from(books: tuple[str, ...]) -> pl.Expr:
    return pl.col("book").is_in(books) & ~pl.col("lay")


@remembered
def _fair_prices(
    matches: Matches, decisions: Decisions, moment: Moment, books: tuple[str, ...], method: Margin
) -> FairPrices:
    rank_of = np.array([books.index(b) if b in books else -1 for b in matches.books], np.int64)
    results, lines, book_of = np.full((3, len(decisions)), np.nan), {}, {}
    for name in matches.quoted_markets:
        market = matches.market(name)
        if market.book_total != 1 or not {*market.selections} <= {*matches.quoted(name).columns}:
            continue
        whole = _from(books) & pl.all_horizontal(pl.col(market.selections).is_not_null())
        book_of[name] = used = np.full(len(decisions), -1)
        found = []
        for quotes, decision, quote in _candidates(matches, decisions, name, whole, moment):
            rank = np.where(used[decision] < 0, rank_of[quotes.book[quote]], len(books))
            first = np.full(len(decisions), len(books) - 1)
            np.minimum.at(first, decision, rank)
            decision, quote = (rows[rank == first[decision]] for rows in (decision, quote))
            used[decision] = quotes.book[quote]
            found.append(
                (decision, quotes.line[quote], _without_margin(quotes.odds, quote, method))
            )
        decision, line, fair = map(np.concatenate, zip(*found, strict=True))
        if name == "result":
            draw = fair[:, 1] if "draw" in market.selections else np.zeros(len(fair))
            results[:, decision] = fair[:, 0], draw, fair[:, -1]
        elif len(decision):
            lines[name] = FairLines(decision, line, fair[:, 0])
            if (np.diff(decision) <= 0).any():
                lines[name] = lines[name][sort_order(decision, line)]
    return FairPrices(
        Implied(matches.sport, Results(*results), lines, scales_at(matches, decisions)), book_of
    )


def _candidates(
    matches: Matches, decisions: Decisions, market: str, where: pl.Expr, moment: Moment
) -> Iterator[Standing]:
    """The quotes that could stand for the market. A later lot serves where an earlier has none."""
    batch = matches.first_quotes(market)[decisions.match] // QUOTES_AT_ONCE
    for rows in np.split(np.arange(len(decisions)), np.flatnonzero(np.diff(batch)) + 1):
        own = decisions[rows]
        lots = [] if moment == "decision" else [at_close(matches, own, market, where, moment)]
        lots += [on_offer(matches, own, market, where)] if moment in ("decision", "last") else []
        yield from (lot._replace(decision=rows[lot.decision]) for lot in lots)


def _without_margin(odds: Floats, quote: Ints, method: Margin) -> Floats:
    """A quote that stands at many decisions in a row has its margin removed once."""
    is_new = run_starts(quote)
    return remove_margin(odds.take(quote[is_new], axis=0), method).take(
        np.cumsum(is_new) - 1, axis=0
    )
