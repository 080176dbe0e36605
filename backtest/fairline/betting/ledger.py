"""The bankroll through time."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from fairline.betting.candidates import Candidates, Picks
from fairline.betting.card import card_of, named
from fairline.betting.offers import Offers
from fairline.betting.plug_in import OwnRules, PlugInStaking
from fairline.betting.settlement import Settlement, market_value, minutes_lasted, second_clv
from fairline.betting.staking import Staking
from fairline.clock.decisions import Decisions
from fairline.clock.fair_prices import BookChoice
from fairline.clock.schedule import weeks_of
from fairline.data.matches import Matches
from fairline.data.quotes import as_times
from fairline.errors import FairlineError
from fairline.kernels import ledger
from fairline.kernels.jit import uncompiled
from fairline.kernels.lookup import indices
from fairline.pricing.forecast import Notes
from fairline.settings.plug_ins import own_randomness
from fairline.support.arrays import Bools, Floats, Ints, run_starts

OUTCOMES = ("loss", "half_loss", "push", "half_win", "win", "void")
REFUSALS = {
    ledger.TOO_SMALL: "the stake was below the book's minimum (the verdict still counts it)",
    ledger.NO_FUNDS: "the bankroll had too little free cash (the verdict still counts it)",
}


@dataclass(frozen=True, eq=False)
class Plan:
    """Bets as chosen and sized, in the order of placing, with what became of each."""

    offers: Offers
    chances: Floats
    settlement: Settlement
    fixed: Floats
    fraction: Floats
    """A bet risks `fixed` plus this share of free cash, unless a user's own rule sizes it."""
    share: Floats
    opposes: Ints
    """As in `Picks`. They are 1 and -1 for a bet that opposes nothing."""
    own_rules: tuple[tuple[PlugInStaking, Ints], ...] = ()
    """Each user's rule, and the bets that it sizes."""

    @classmethod
    def of(
        cls, bets: Candidates, settlement: Settlement, staking: Staking, picks: Picks | None = None
    ) -> "Plan":
        """`bets` are those picked. A pick of several bets is sized as one, at their joint price."""
        share: Floats = np.ones(len(bets))
        opposes: Ints = np.full(len(bets), -1, np.int16)
        staked = bets
        if picks is not None and picks.share is not None and picks.opposes is not None:
            share, opposes = picks.share, picks.opposes
            staked = replace(bets, offers=replace(bets.offers, odds=bets.offers.odds * share))
            if isinstance(staking, PlugInStaking) and (share < 1).any():
                raise FairlineError(
                    "staking: a plug-in cannot size both bets of a rule that opposes."
                )
        sizes = staking.size(staked)
        own = ((staking, np.arange(len(bets))),) if isinstance(staking, PlugInStaking) else ()
        fixed, fraction = (share * np.maximum(size, 0.0) for size in sizes)
        return cls(bets.offers, bets.chances, settlement, fixed, fraction, share, opposes, own)

    @cached_property
    def starts_pick(self) -> Bools:
        return run_starts(self.offers.match, self.opposes) | (self.share == 1)

    @cached_property
    def first_of_picks(self) -> Ints:
        return np.flatnonzero(self.starts_pick)

    def by_pick(self, values: Floats) -> Floats:
        """The bets' values, with those of a pick of several as their mean by stake."""
        if len(self.first_of_picks) == len(values):
            return values
        return np.add.reduceat(values * self.share, self.first_of_picks)

    @classmethod
    def together(cls, plans: list["Plan"]) -> "Plan":
        """Plans for different matches, as one."""
        if len(plans) == 1:
            return plans[0]
        offers = Offers.joined([plan.offers for plan in plans])
        order = np.argsort(offers.struck_at, kind="stable")
        starts, new_row = np.cumsum([0, *(len(plan.offers) for plan in plans)]), np.argsort(order)
        arrays = {
            name: np.concatenate([getattr(plan, name) for plan in plans])[order]
            for name in ("chances", "fixed", "fraction", "share", "opposes")
        }
        own_rules = tuple(
            (rule, new_row[start + rows])
            for plan, start in zip(plans, starts, strict=False)
            for rule, rows in plan.own_rules
        )
        settlement = Settlement.joined([plan.settlement for plan in plans])
        return cls(offers[order], settlement=settlement[order], own_rules=own_rules, **arrays)


class SharedPlan(NamedTuple):
    """Every bet that any of several grid points wants."""

    plan: Plan
    users: list[int]
    """Their positions among the points."""
    taken: Bools
    """[user, bet]: whether it wants the bet."""

    def account(self, matches: Matches, bankroll: float) -> tuple["Ledger", float]:
        """A ledger of the whole plan, and how far a user can be behind with it still true of its
        own bets. It is true of none, if what comes of a bet depends on the others."""
        plan = self.plan
        if len(self.users) == 1 and self.taken.all():
            return Ledger(matches, plan, bankroll), np.inf
        whole = Ledger(matches, plan, 2 * plan.fixed.sum())
        netting = whole.slips.netting[whole.slips.commission_rate > 0]
        if plan.fraction.any() or (np.bincount(netting) > 1).any():
            return whole, -np.inf
        return whole, bankroll - whole.most_tied_up()


class Ledger:
    """A plan carried out with one bankroll."""

    def __init__(self, matches: Matches, plan: Plan, bankroll: float) -> None:
        self.matches, self.plan = matches, plan
        offers = plan.offers
        self.slips = slips = slips_of(offers, plan.settlement)
        self.entries = no_entries(len(offers))
        if plan.own_rules:
            with own_randomness(*(rule for rule, _ in plan.own_rules)):
                self._own_rules = OwnRules(card_of(matches), offers, plan.chances, plan.own_rules)
                run = uncompiled(ledger.run_account)
                run(Ledger._size, self, slips, self.entries, float(bankroll))
        else:
            ledger.run_linear(plan.fixed, plan.fraction, slips, self.entries, float(bankroll))

    def _size(self, first: int, last: int, free: float, risked: Floats) -> None:
        ledger.size_linearly((self.plan.fixed, self.plan.fraction), first, last, free, risked)
        self._own_rules.size(first, last, free, risked)

    @cached_property
    def _states(self) -> Ints:
        by_share = (self.plan.fraction > 0) | bool(self.plan.own_rules)
        is_broke = ledger.is_broke(self.entries.bankroll, by_share)
        return np.where(is_broke, ledger.NO_FUNDS, self.entries.state)

    @cached_property
    def flat_profit(self) -> Floats:
        """At one unit risked on every bet chosen, whether or not it could be placed; else NaN."""
        chosen = self._states != ledger.NOT_WANTED
        return np.where(chosen, flat_profits(self.slips, chosen * self.plan.share), np.nan)

    def most_tied_up(self) -> float:
        """The most by which free cash, after any bet, trails the bankroll that all the bets up to
        it will leave. Fewer bets at the same stakes cannot tie up more."""
        slips, risked = self.slips, self.entries.risked
        payout, order = risked + self.entries.profit, slips.settling_order
        settled = np.searchsorted(slips.settled_at[order], slips.struck_at, "right")
        owed = payout.cumsum() - np.append(0.0, payout[order].cumsum())[settled]
        return float(owed.max(initial=0.0))

    def refusals(self) -> Notes:
        counts = np.bincount(self._states, minlength=max(REFUSALS) + 1)
        return Counter({("bet", reason): int(counts[state]) for state, reason in REFUSALS.items()})

    def frame(self, reference: BookChoice, looks: Decisions) -> pl.DataFrame:
        """Every bet chosen, as in `Record.bets` but for the strategy. One not placed risks 0.

        `looks` has a decision for each match.
        """
        return bets_frame(self.matches, self.plan, self.entries, self.flat_profit, reference, looks)


def slips_of(offers: Offers, settlement: Settlement, *apart: Ints) -> ledger.Slips:
    """Bets that differ in any of `apart` are in different markets, however alike their offers."""
    order, netting = _netted(offers, settlement.settled_at, apart)
    return ledger.Slips(
        indices(offers.struck_at),
        offers.min_stake * offers.risk_per_stake,
        offers.max_stake * offers.risk_per_stake,
        offers.commission_rate,
        netting,
        settlement.settled_at,
        order,
        settlement.shares[:, 0] * offers.gain - settlement.shares[:, 1],
    )


def no_entries(count: int) -> ledger.Entries:
    return ledger.Entries(np.zeros(count, np.int64), *np.zeros((4, count)))


def flat_profits(slips: ledger.Slips, units: Floats) -> Floats:
    profits = np.empty(len(units))
    ledger.find_flat_profits(slips, units, profits)
    return profits


def bets_frame(
    matches: Matches,
    plan: Plan,
    entries: ledger.Entries,
    flat_profit: Floats,
    reference: BookChoice,
    looks: Decisions,
    added: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """The plan's bets that were chosen, and so have a `flat_profit`, with any `added` columns."""
    rows = np.flatnonzero(~np.isnan(flat_profit))
    offers, settlement = plan.offers[rows], plan.settlement[rows]
    won, lost = settlement.shares.T
    outcome = np.where(settlement.void, OUTCOMES.index("void"), 2 * (won - lost) + 2)
    second = second_clv(matches, offers, settlement.clv, reference, looks)
    by_price = market_value(matches, offers, reference, looks, "decision")
    books = pl.Series([None, *matches.books], dtype=pl.String)
    bets = offers.described(card_of(matches), plan.chances[rows]).with_columns(
        share=plan.share[rows],
        opposes=card_of(matches).selection_names(offers.market, plan.opposes[rows]),
        stake=entries.risked[rows] / offers.risk_per_stake,
        risked=entries.risked[rows],
        outcome=named("", outcome.astype(np.uint32), OUTCOMES, as_text=True),
        won=won,
        lost=lost,
        commission=entries.commission[rows],
        profit=entries.profit[rows],
        flat_profit=flat_profit[rows],
        bankroll=entries.bankroll[rows],
        clv=pl.Series(settlement.clv, nan_to_null=True),
        price_edge=pl.Series(by_price, nan_to_null=True),
        second_clv=pl.Series(second, nan_to_null=True),
        closing_book=books.gather(settlement.closing_book + 1),
        line_moved=settlement.line_moved,
        settled_at=matches.table["known_at"].gather(offers.match),
        week=pl.Series(weeks_of(matches)[offers.match]).cast(pl.Date),
        struck_at=as_times(offers.struck_at),
        lasted_minutes=pl.Series(minutes_lasted(matches, offers), nan_to_null=True),
    )
    bets = bets if added is None else bets.hstack(added[rows])
    return bets.sort("decided_at", "match", "market", "line", "selection", "side", "opposes")


def _netted(offers: Offers, settled_at: Ints, apart: tuple[Ints, ...]) -> tuple[Ints, Ints]:
    """The order of settling, and a number shared by the bets that are netted for commission."""
    if not offers.commission_rate.any():
        return np.argsort(settled_at, kind="stable"), np.arange(len(offers))
    one_market: list[Ints | Floats] = [offers.match, offers.market, offers.book, offers.line]
    one_market += [offers.commission_rate, *apart]
    order = np.lexsort([*one_market[::-1], settled_at])
    netting = np.empty(len(offers), np.int64)
    netting[order] = np.cumsum(run_starts(*(column[order] for column in one_market)))
    return order, netting
