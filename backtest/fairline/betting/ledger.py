"""Settlement, closing-line value and the bankroll."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import polars as pl

from fairline.betting.labels import describe_offers, named, with_match_columns
from fairline.betting.offers import Offers, Rows
from fairline.clock.schedule import ONE_DAY, schedule_of
from fairline.data.matches import Matches
from fairline.kernels import ledger
from fairline.kernels.jit import uncompiled
from fairline.markets.kinds import MARKETS, payoff
from fairline.pricing.distributions import Lines
from fairline.pricing.fair_prices import BookChoice, books_in
from fairline.support.arrays import Bools, Floats, Ints

NEVER = np.iinfo(np.int64).max
OUTCOMES = ("loss", "half_loss", "push", "half_win", "win", "void")
REFUSALS = {
    ledger.TOO_SMALL: "the stake was below the book's minimum",
    ledger.NO_FUNDS: "the bankroll had too little free cash",
}


@dataclass(frozen=True)
class Aftermath(Rows):
    """What became of each offer. No model or staking rule is given this."""

    shares: Floats
    """The [won, lost] shares of the bet."""
    void: Bools
    settled_at: Ints
    netting: Ints
    """Rises with settlement time, and is shared by bets that are netted for commission."""
    clv: Floats
    closing_book: Ints
    line_moved: Bools


def settle(matches: Matches, market: str, match: Ints, selection: Ints, line: Floats) -> Floats:
    """The [won, lost] shares of backing each selection; zeros if the match has no result."""
    home, away = (matches.table[f"{side}_score"].to_numpy()[match] for side in ("home", "away"))
    shares = np.zeros((len(match), 2))
    for one in range(len(MARKETS[market].leads)):
        at = np.flatnonzero((selection == one) & ~np.isnan(home))
        found = payoff(market, one, line[at], home[at], away[at], draws=matches.sport.draws)
        shares[at] = np.column_stack(found)
    return shares


def closing_chances(
    matches: Matches, reference: BookChoice, market: str, match: Ints, selection: Ints, line: Floats
) -> Floats:
    """The [winning, losing] shares that the close expects of each selection, sorted by match."""
    close = reference.fair(matches, "close").distribution
    chances = close.chances(Lines(market, match, line, matches.sport.draws))
    return chances[np.arange(len(match)), selection]


def second_clv(matches: Matches, offers: Offers, clv: Floats, reference: BookChoice) -> Floats:
    """CLV with the margin removed another way, which matters at very long and short odds."""
    method = "shin" if reference.margin == "power" else "power"
    other, clv = reference.model_copy(update={"margin": method}), clv.copy()
    for market, rows in offers.by_market():
        # Handicaps are set near evens, where the methods agree, and are slow to value.
        if market != "handicap" and len(rows := rows[~np.isnan(clv[rows])]):
            rows = rows[np.argsort(offers.match[rows], kind="stable")]
            some = offers[rows]
            chances = closing_chances(matches, other, market, some.match, some.selection, some.line)
            clv[rows] = some.expected_return(some.as_bet(chances))
    return clv


def aftermath_of(matches: Matches, offers: Offers, reference: BookChoice) -> Aftermath:
    """`offers` must be sorted by match."""
    close, known = reference.fair(matches, "close"), books_in(matches)
    book_codes = np.array([known.index(b) if b in known else -1 for b in (*close.books, "")])
    shares, at_close = np.zeros((len(offers), 2)), np.full((len(offers), 2), np.nan)
    book, moved = np.full(len(offers), -1), np.zeros(len(offers), bool)
    for market, rows in offers.by_market():
        match, selection, line = offers.match[rows], offers.selection[rows], offers.line[rows]
        shares[rows] = settle(matches, market, match, selection, line)
        source = np.full(len(matches), -1)
        for name in ["result"] * (MARKETS[market].fact == "result") + [market]:
            found = close.book_of.get(name, source)
            source = np.where(found >= 0, found, source)
        book[rows] = book_codes[source[match]]
        at_close[rows] = closing_chances(matches, reference, market, match, selection, line)
        if market in close.distribution.pins:
            moved[rows] = np.abs(close.distribution.pins[market].nearest(match, line)[0] - line) > 0
    status = matches.table["status"]
    settled_at = np.where(status == "unplayed", NEVER, schedule_of(matches).known_at)
    turn = np.argsort(np.argsort(settled_at, kind="stable"))
    void = (status != "played").to_numpy()[offers.match]
    book[void] = -1
    return Aftermath(
        offers.as_bet(shares),
        void | (offers.market == list(MARKETS).index("result")) & ~shares.any(axis=1),
        settled_at[offers.match],
        (turn[offers.match] << 32) + offers.netting_key,
        np.where(book >= 0, offers.expected_return(offers.as_bet(at_close)), np.nan),
        book,
        moved,
    )


@dataclass(frozen=True)
class Plan:
    """Bets as chosen and sized, by decision time and then best edge first."""

    offers: Offers
    aftermath: Aftermath
    decided_at: Ints
    chances: Floats
    fixed: Floats
    fraction: Floats
    ask: Callable[[int, int, float], Floats] | None = None

    def size(self, first: int, last: int, free: float, risked: Floats) -> None:
        if self.ask is None:
            ledger.size_linearly((self.fixed, self.fraction), first, last, free, risked)
        else:
            risked[first:last] = self.ask(first, last, free)

    @staticmethod
    def in_turn(plans: list[Plan]) -> Plan:
        """Plans for one period after another, as one."""
        if len(plans) == 1:
            return plans[0]
        starts = [0, *accumulate(len(plan.offers) for plan in plans)]

        def ask(first: int, last: int, free: float) -> Floats:
            at = int(np.searchsorted(starts, first, side="right")) - 1
            risked, first, last = np.zeros(starts[at + 1]), first - starts[at], last - starts[at]
            plans[at].size(first, last, free, risked)
            return risked[first:last]

        arrays = zip(*((p.decided_at, p.chances, p.fixed, p.fraction) for p in plans), strict=True)
        decided_at, chances, fixed, fraction = map(np.concatenate, arrays)
        return Plan(
            Offers.joined([plan.offers for plan in plans]),
            Aftermath.joined([plan.aftermath for plan in plans]),
            decided_at,
            chances,
            fixed,
            fraction,
            ask if any(plan.ask for plan in plans) else None,
        )


class Ledger:
    """A plan carried out with one bankroll."""

    def __init__(self, plan: Plan, bankroll: float) -> None:
        offers, after, count = plan.offers, plan.aftermath, len(plan.offers)
        slips = ledger.Slips(
            plan.decided_at,
            offers.least,
            offers.most,
            offers.commission_rate,
            after.netting,
            after.settled_at,
            np.argsort(after.netting, kind="stable"),
            after.shares[:, 0] * offers.gain - after.shares[:, 1],
        )
        self.plan = plan
        self.entries = ledger.Entries(np.zeros(count, np.int64), *np.zeros((4, count)))
        if plan.ask is None:
            ledger.keep_linear(plan.fixed, plan.fraction, slips, self.entries, float(bankroll))
        else:
            uncompiled(ledger.keep)(Plan.size, plan, slips, self.entries, float(bankroll))
        self.placed = np.flatnonzero(self.entries.state == ledger.PLACED)

    def refusals(self) -> Counter[tuple[str, str]]:
        bust = (self.entries.bankroll == 0) & (self.plan.fraction > 0)
        states = np.where(bust, ledger.NO_FUNDS, self.entries.state)
        counts = np.bincount(states, minlength=max(REFUSALS) + 1)
        return Counter({("bet", reason): int(counts[state]) for state, reason in REFUSALS.items()})

    def frame(self, matches: Matches, reference: BookChoice) -> pl.DataFrame:
        """The columns of `Record.bets`, but for the strategy."""
        rows, entries = self.placed, self.entries
        offers, after = self.plan.offers[rows], self.plan.aftermath[rows]
        won, lost = after.shares.T
        outcome = np.where(after.void, OUTCOMES.index("void"), 2 * (won - lost) + 2)
        second = second_clv(matches, offers, after.clv, reference)
        described = describe_offers(matches, offers, self.plan.chances[rows]).with_columns(
            stake=entries.risked[rows] / offers.risk_per_stake,
            risked=entries.risked[rows],
            outcome=named("", outcome.astype(np.uint32), OUTCOMES),
            won=won,
            lost=lost,
            commission=entries.commission[rows],
            profit=entries.profit[rows],
            bankroll=entries.bankroll[rows],
            clv=pl.Series(after.clv, nan_to_null=True),
            second_clv=pl.Series(second, nan_to_null=True),
            closing_book=pl.Series([None, *books_in(matches)], dtype=pl.String).gather(
                after.closing_book + 1
            ),
            line_moved=after.line_moved,
            settled_at=matches.table["known_at"].gather(offers.match),
            week=pl.Series(weeks_of(matches)[offers.match]).cast(pl.Date),
        )
        bets = with_match_columns(described, matches)
        return bets.sort("decided_at", "match", "market", "line", "selection", "side")


def weeks_of(matches: Matches) -> Ints:
    """The day, since 1970, of the Tuesday that starts each match's week.

    Weeks turn at 09:00 UTC for timed matches, so an American Monday night stays with its Sunday.
    """
    kickoff = matches.table["kickoff"].to_physical().to_numpy()
    day = np.where(kickoff % ONE_DAY, kickoff - 9 * ONE_DAY // 24, kickoff) // ONE_DAY
    return (day - (day + 2) % 7).astype(np.int32)
