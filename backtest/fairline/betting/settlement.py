"""What became of bets: the result, the closing price, and how long their prices lasted.

No model or staking rule is given any of this.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from fairline.betting.candidates import chances_of
from fairline.betting.card import MARKET_CODES, card_of, no_push_probability
from fairline.betting.offers import Offers, own_quotes
from fairline.clock.decisions import Decisions, offered
from fairline.clock.fair_prices import BookChoice, Moment
from fairline.data.matches import GUESSED, SIDES, Matches
from fairline.data.quotes import MINUTE, for_each_quote
from fairline.kernels import quotes as kernel
from fairline.kernels.lookup import indices
from fairline.markets.kinds import SCORE, Market
from fairline.support.arrays import NEVER, Bools, Floats, Ints, Rows


@dataclass(frozen=True, eq=False)
class Settlement(Rows):
    shares: Floats
    """The [won, lost] shares of the bet."""
    void: Bools
    settled_at: Ints
    clv: Floats
    closing_book: Ints
    line_moved: Bools


def settle(matches: Matches, market: Market, match: Ints, selection: Ints, line: Floats) -> Floats:
    """The [won, lost] shares of backing each selection; zeros if the match has no result."""
    home, away = (matches.table[f"{side}_score"].to_numpy()[match] for side in SIDES)
    home = np.where(cannot_settle(matches, market)[match], np.nan, home)
    shares = np.zeros((len(match), 2))
    for position, name in enumerate(market.selections):
        at = np.flatnonzero((selection == position) & ~np.isnan(home))
        shares[at] = np.column_stack(market.payoff(name, line[at], home[at], away[at]))
    return shares


def cannot_settle(matches: Matches, market: Market) -> Bools:
    """Matches known only to have been level, in a market that needs the score itself."""
    needs_score = matches.statistic == SCORE and market.fact not in ("result", "margin")
    if needs_score and GUESSED in matches.table.columns:
        return matches.table[GUESSED].fill_null(False).to_numpy()
    return np.zeros(len(matches), bool)


def judgement(shares: Floats, closing_chances: Floats) -> pl.DataFrame:
    """The columns of `Record.prices` that come after the match, from [selection, won or lost]."""
    columns = {
        "outcome": no_push_probability(shares),
        "settled": (shares[:, 0] + shares[:, 1]).astype(np.float32),
        "closing_probability": no_push_probability(closing_chances),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def settlement_of(
    matches: Matches, decisions: Decisions, offers: Offers, reference: BookChoice
) -> Settlement:
    card, close = card_of(matches), reference.judging(matches, decisions, "close")
    status = matches.table["status"]
    no_result = (status != "played").to_numpy()[offers.match]
    shares, void = np.zeros((len(offers), 2)), no_result.copy()
    book, moved = np.full(len(offers), -1), np.zeros(len(offers), bool)
    for code, rows in offers.by_market():
        market, decision, line = card.markets[code], offers.decision[rows], offers.line[rows]
        shares[rows] = settle(matches, market, offers.match[rows], offers.selection[rows], line)
        void[rows] |= cannot_settle(matches, market)[offers.match[rows]]
        if market.voids_ties:
            void[rows] |= ~shares[rows].any(axis=1)
        for name in ["result"] * (market.fact == "result") + [market.name]:
            if name in close.book_of:
                found = close.book_of[name][decision]
                book[rows] = np.where(found >= 0, found, book[rows])
        if market.name in close.distribution.lines:
            closing_line = close.distribution.lines[market.name].nearest(decision, line)[0]
            moved[rows] = np.abs(closing_line - line) > 0
    for name, column in matches.void_at.items():
        if name in matches.books:
            at_book = offers.book == matches.books.index(name)
            void |= at_book & (matches.table[column].to_numpy()[offers.match] > 0)
    shares[void], book[no_result] = 0.0, -1
    clv = offers.expected_return(chances_of(card, offers, close.distribution))
    settled_at = np.where(status == "unplayed", NEVER, matches.times("known_at"))
    return Settlement(
        offers.as_bet(shares),
        void,
        settled_at[offers.match],
        np.where(book >= 0, clv, np.nan),
        book,
        moved,
    )


def as_struck(offers: Offers, max_age: int | None) -> tuple[Decisions, Offers]:
    """A decision for each moment at which some of these were struck, and the offers on those."""
    decisions, row = Decisions.among(offers.match, offers.struck_at, max_age)
    return decisions, replace(offers, decision=row)


def market_value(
    matches: Matches, offers: Offers, books: BookChoice, looks: Decisions, moment: Moment
) -> Floats:
    """The return that these books' fair prices expect of each bet, or NaN.

    `looks` has a decision for each match. Strategies that bet at those share the work.
    """
    decisions, offers = looks, replace(offers, decision=offers.match)
    if (looks.at[offers.match] != offers.struck_at).any():
        matches, (decisions, offers) = matches.afresh(), as_struck(offers, looks.max_age)
    fair = books.judging(matches, decisions, moment).distribution
    return offers.expected_return(chances_of(card_of(matches), offers, fair))


def second_clv(
    matches: Matches, offers: Offers, clv: Floats, reference: BookChoice, looks: Decisions
) -> Floats:
    """CLV with the margin removed another way, which matters at very long and short odds."""
    # Handicaps are set near evens, where the methods agree, and are slow to value.
    rows = np.flatnonzero(~np.isnan(clv) & (offers.market != MARKET_CODES["handicap"]))
    if not len(rows):
        return clv
    other = reference.model_copy(
        update={"margin": "shin" if reference.margin == "power" else "power"}
    )
    second = clv.copy()
    second[rows] = market_value(matches, offers[rows], other, looks, "close")
    return second


def minutes_lasted(matches: Matches, offers: Offers) -> Floats:
    """From each bet until its book's price got worse or went, or else until kick-off."""
    lasted = np.full(len(offers), np.nan)
    if matches.timing != "timestamped":
        return lasted
    for code, rows in offers.by_market():
        market = card_of(matches).markets[code].name
        bets = offers[rows]
        earliest = np.full(len(matches), NEVER)
        np.minimum.at(earliest, bets.match, bets.struck_at)
        later = pl.col("until").to_physical().fill_null(NEVER) > for_each_quote(earliest)
        table = matches.quoted(market).filter(pl.col("quoted_at").is_not_null(), later)
        quotes = offered(matches, market, table, None)
        found, quote = own_quotes(quotes, bets)
        worth = np.where(quotes.lay[:, None], -quotes.odds, quotes.odds)
        until = np.empty(len(found), np.int64)
        bet = indices(quote), indices(bets.selection[found])
        kernel.lasted_until(
            quotes.match, quotes.start, quotes.end, quotes.series, quotes.line, worth, *bet, until
        )
        until = np.minimum(until, matches.times("kickoff")[bets.match[found]])
        lasted[rows[found]] = (until - bets.struck_at[found]) / MINUTE
    return lasted
