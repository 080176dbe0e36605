"""Several strategies' plans, carried out with one bankroll."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from pydantic import Field

from fairline.betting.account import MOST_MONEY
from fairline.betting.card import card_of
from fairline.betting.ledger import REFUSALS, Plan, bets_frame, flat_profits, no_entries, slips_of
from fairline.betting.offers import Offers
from fairline.betting.plug_in import OwnRules
from fairline.betting.settlement import Settlement
from fairline.clock.decisions import Decisions
from fairline.clock.fair_prices import BookChoice
from fairline.data.matches import Matches
from fairline.kernels import ledger
from fairline.kernels import portfolio as kernel
from fairline.kernels.jit import uncompiled
from fairline.markets.sides import QUESTION, SIDE, sides_of
from fairline.pricing.forecast import Notes
from fairline.settings.options import OneOrMore, Options
from fairline.settings.plug_ins import own_randomness
from fairline.support.arrays import Bools, Floats, Ints, group_numbers, sort_order

SHARED_COLUMNS = ["wanted", "cut_by", "repeat", "opposite"]
"""What a portfolio's bets have beyond ordinary ones."""
CUTS = {
    kernel.SAME_BET: ("same_bet", "another strategy had the same bet, which is staked once"),
    kernel.STILL_OPEN: ("still_open", "the same bet is still open, and is not made again"),
    kernel.MATCH_CAP: ("max_match", "the stake was cut, or not placed, to keep to max_match"),
    kernel.DAY_CAP: ("max_day", "the stake was cut, or not placed, to keep to max_day"),
}


class Portfolio(Options):
    """Several strategies on one bankroll."""

    strategies: OneOrMore[str] | None = Field(None, min_length=1)
    """Its members. By default, every strategy."""
    weights: dict[str, float] = Field(default_factory=dict)
    """What a member's own stakes are multiplied by, such as `{picky: 0.5}`. By default 1."""
    bankroll: float | None = Field(None, gt=0, le=MOST_MONEY)
    """The starting cash. By default, that of the `betting` block."""
    max_match: float | None = Field(None, gt=0, le=1)
    """The most to risk on one match in all, as a share of free cash."""
    max_day: float | None = Field(None, gt=0, le=1)
    """The most to risk on the matches of one day (UTC) in all, as a share of free cash."""


@dataclass(frozen=True, eq=False)
class Member:
    """A strategy's plan, and all that is needed to describe its bets."""

    name: str
    matches: Matches
    plan: Plan
    reference: BookChoice
    looks: Decisions

    @cached_property
    def exposure(self) -> pl.DataFrame:
        card, offers = card_of(self.matches), self.plan.offers
        return _exposure(
            offers.described(card, self.plan.chances).with_columns(
                opposes=card.selection_names(offers.market, self.plan.opposes),
                strategy=pl.lit(self.name),
                risked=0.0,
            )
        )


class SharedLedger:
    """The members' plans in one order of time, through one account.

    `open_bets` hold their stakes throughout. `bankroll` includes those stakes.
    """

    def __init__(
        self,
        members: Sequence[Member],
        portfolio: Portfolio,
        bankroll: float,
        open_bets: pl.DataFrame | None = None,
    ) -> None:
        self.members, plans = members, [member.plan for member in members]
        self._order = order = _placing_order(members)
        self._member = np.repeat(np.arange(len(plans)), [len(p.offers) for p in plans])[order]
        self._rows = [np.flatnonzero(self._member == at) for at in range(len(plans))]
        self._offers = Offers.joined([plan.offers for plan in plans])[order]
        wished = pl.concat(member.exposure for member in members)[order]
        # The open bets come last, so that they are numbered along with the new ones.
        self._exposure = wished if open_bets is None else pl.concat([wished, _exposure(open_bets)])
        settlement = Settlement.joined([plan.settlement for plan in plans])[order]
        statistics = np.unique([m.matches.statistic for m in members], return_inverse=True)[1]
        self._slips = slips_of(self._offers, settlement, statistics[self._member])
        self._pool, self.entries = self._empty_pool(portfolio), no_entries(len(order))
        free = max(bankroll - float(self._exposure["risked"].sum()), 0.0)
        if own_rules := [rule for plan in plans for rule, _ in plan.own_rules]:
            with own_randomness(*own_rules):
                self._own_rules = [
                    (
                        OwnRules(card_of(m.matches), p.offers, p.chances, p.own_rules),
                        rows,
                        p.fixed.copy(),
                    )
                    for m, p, rows in zip(members, plans, self._rows, strict=True)
                    if p.own_rules
                ]
                run = uncompiled(ledger.run_account)
                run(SharedLedger._size, self, self._slips, self.entries, free)
        else:
            kernel.run_pool(self._pool, self._slips, self.entries, free)

    def _joined(self, name: str) -> Floats:
        return np.concatenate([getattr(member.plan, name) for member in self.members])[self._order]

    def _empty_pool(self, portfolio: Portfolio) -> kernel.Pool:
        count, offers = len(self._order), self._offers
        already = self._exposure["risked"].to_numpy()

        def cap(share: float | None, column: str) -> kernel.Cap:
            group = _numbered(self._exposure, [column])
            held = np.bincount(group, already).astype(np.float64)
            return kernel.Cap(share or -1.0, group[:count], held, np.zeros(len(held)))

        side = _numbered(self._exposure, SIDE)
        weights = np.array([portfolio.weights.get(member.name, 1.0) for member in self.members])
        joint_gain = (offers.gain + 1) * self._joined("share") - 1
        wishes = kernel.Wishes(
            self._joined("fixed"),
            self._joined("fraction"),
            weights[self._member],
            self._slips.most,
            joint_gain * (1 - offers.commission_rate),
            side[:count],
            group_numbers(side[:count], self._member),
            np.zeros(count),
            np.zeros(count, np.int64),
        )
        is_open = np.bincount(side, already) > 0
        nobody = np.full(len(is_open), -1, np.int64)
        sides = kernel.Sides(is_open, np.zeros(len(is_open)), nobody, *np.zeros((2, count)))
        caps = cap(portfolio.max_match, "match"), cap(portfolio.max_day, "day")
        return kernel.Pool(wishes, sides, *caps, np.zeros(1, np.int64))

    def _size(self, first: int, last: int, free: float, risked: Floats) -> None:
        wishes = self._pool.wishes
        ledger.size_linearly((wishes.fixed, wishes.fraction), first, last, free, risked)
        for rules, rows, own in self._own_rules:
            start, end = np.searchsorted(rows, [first, last]).tolist()
            if start < end:
                own[start:end] = risked[rows[start:end]]
                rules.size(start, end, free, own)
                risked[rows[start:end]] = own[start:end]
        kernel.share_out(self._pool, first, last, free, risked)

    @cached_property
    def _had_no_cash(self) -> Bools:
        """A share of nothing is no stake, but the bet was still wanted."""
        by_own_rule = np.array([bool(member.plan.own_rules) for member in self.members])
        by_share = (self._pool.wishes.fraction > 0) | by_own_rule[self._member]
        return (self.entries.bankroll == 0) & by_share

    @cached_property
    def _chosen(self) -> Bools:
        return (self._pool.wishes.wanted > 0) | self._had_no_cash

    @cached_property
    def _repeats(self) -> Bools:
        """The bets on a side that another strategy was first to choose, or to be given."""
        wishes, rows = self._pool.wishes, np.flatnonzero(self._chosen)
        gave_way = wishes.cut_by[rows] == kernel.SAME_BET
        rows = rows[sort_order(self._offers.struck_at[rows], gave_way)]
        sides, first = np.unique(wishes.side[rows], return_index=True)
        owner = np.full(len(self._pool.sides.held), -1)
        owner[sides] = wishes.claim[rows[first]]
        return owner[wishes.side] != wishes.claim

    @cached_property
    def _opposites(self) -> Bools:
        """The bets placed against one that another strategy placed, or that is still open."""
        count = len(self._order)
        is_new = pl.int_range(pl.len()) < count
        risked = np.concatenate([self.entries.risked, self._exposure["risked"].to_numpy()[count:]])
        bets = self._exposure.with_columns(risked=risked, holder=pl.when(is_new).then("strategy"))
        placed = bets.with_row_index().filter(pl.col("risked") > 0)
        rivals = placed.select(*QUESTION, ~pl.col("is_for"), rival="holder").unique()
        met = placed.join(rivals, on=SIDE).filter(pl.col("holder").ne_missing(pl.col("rival")))
        return np.isin(np.arange(count), met["index"].to_numpy())

    def refusals(self) -> Notes:
        cut_by = self._pool.wishes.cut_by
        states = np.where(self._had_no_cash, ledger.NO_FUNDS, self.entries.state)
        counts = {reason: states == state for state, reason in REFUSALS.items()}
        counts |= {reason: cut_by == cut for cut, (_, reason) in CUTS.items()}
        return Counter({("bet", reason): int(own.sum()) for reason, own in counts.items()})

    def settlements(self) -> pl.DataFrame:
        """The `profit` at each `settled_at`."""
        placed = np.flatnonzero(self.entries.risked)
        known_at = self.members[0].matches.table["known_at"].gather(self._offers.match[placed])
        profits = pl.DataFrame({"settled_at": known_at, "profit": self.entries.profit[placed]})
        return profits.group_by("settled_at", maintain_order=True).sum().sort("settled_at")

    def frame(self) -> pl.DataFrame:
        """Every bet chosen, as in `Record.portfolio_bets`. One not placed risks 0."""
        wishes, counted = self._pool.wishes, self._chosen & ~self._repeats
        level = flat_profits(self._slips, counted * self._joined("share"))
        cuts = pl.Series([None, *(name for name, _ in CUTS.values())], dtype=pl.String)
        columns = wishes.wanted, cuts.gather(wishes.cut_by), self._repeats, self._opposites
        added = pl.DataFrame(dict(zip(SHARED_COLUMNS, columns, strict=True)))
        frames = [
            bets_frame(
                member.matches,
                member.plan,
                ledger.Entries(*(column[rows] for column in self.entries)),  # type: ignore[arg-type]
                np.where(self._chosen, level, np.nan)[rows],
                member.reference,
                member.looks,
                added[rows],
            ).insert_column(0, pl.lit(member.name).alias("strategy"))
            for member, rows in zip(self.members, self._rows, strict=True)
        ]
        return pl.concat(frames).sort("decided_at", "match", maintain_order=True)


def _exposure(bets: pl.DataFrame) -> pl.DataFrame:
    """Each bet's side, day, strategy and money at risk."""
    return sides_of(bets).hstack(
        bets.select(
            pl.col("strategy").cast(pl.String),
            pl.col("risked").cast(pl.Float64),
            day=pl.col("kickoff").dt.date(),
        )
    )


def _numbered(table: pl.DataFrame, columns: list[str]) -> Ints:
    """A number from zero for each row, shared by the rows that are equal in these columns."""
    ranks = table.select(pl.col(columns).rank("dense").fill_null(0))
    return group_numbers(*(column.to_numpy() for column in ranks))


def _placing_order(members: Sequence[Member]) -> Ints:
    """By time. Within a moment the members take turns, each with its best edge first.

    Turns go by name, so that the order of a config's list changes nothing.
    """
    times = [member.plan.offers.struck_at for member in members]
    turns = [np.arange(len(own)) - np.searchsorted(own, own) for own in times]
    by_name = np.argsort(np.argsort([member.name for member in members]))
    seats = np.repeat(by_name, [len(own) for own in times])
    return sort_order(np.concatenate(times), np.concatenate(turns), seats)
