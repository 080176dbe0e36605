"""One bankroll through time: size, place and settle."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fairline.kernels.jit import kernel, leaf, template
from fairline.support.arrays import Floats, Ints

Rule = TypeVar("Rule")

PLACED, NOT_WANTED, TOO_SMALL, NO_FUNDS = range(4)


class Slips(NamedTuple):
    """Possible bets, by time and then best edge first. Amounts are money at risk."""

    struck_at: Ints
    least: Floats
    most: Floats
    commission_rate: Floats
    netting: Ints
    """Commission is netted among the bets that share this number."""
    settled_at: Ints
    settling_order: Ints
    returns: Floats
    """The profit on one unit before commission, which only settlement reads."""


class Entries(NamedTuple):
    state: Ints
    bankroll: Floats
    risked: Floats
    commission: Floats
    profit: Floats


@leaf
def _settle(slips: Slips, entries: Entries, now: int, done: int) -> tuple[float, int]:
    """Settle each market whose result is known. Return the cash freed and the new `done`."""
    order, returns, risked, freed = slips.settling_order, slips.returns, entries.risked, 0.0
    while done < len(order) and slips.settled_at[order[done]] <= now:
        first, net, winnings = done, 0.0, 0.0
        while done < len(order) and slips.netting[order[done]] == slips.netting[order[first]]:
            gross = risked[order[done]] * returns[order[done]]
            net += gross
            winnings += max(gross, 0.0)
            done += 1
        share = slips.commission_rate[order[first]] * net / winnings if net > 0 else 0.0
        for at in range(first, done):
            bet = order[at]
            gross = risked[bet] * returns[bet]
            entries.commission[bet] = share * max(gross, 0.0)
            entries.profit[bet] = gross - entries.commission[bet]
            freed += risked[bet] + entries.profit[bet]
    return freed, done


@leaf
def _place(slips: Slips, entries: Entries, first: int, last: int, free: float) -> float:
    bankroll = free
    for bet in range(first, last):
        amount, state = min(entries.risked[bet], slips.most[bet]), PLACED
        if not amount > 0:
            state = NOT_WANTED
        elif amount < slips.least[bet] * (1 - 1e-12):
            state = TOO_SMALL
        elif amount > free * (1 + 1e-12):
            state = NO_FUNDS
        entries.state[bet], entries.bankroll[bet] = state, bankroll
        entries.risked[bet] = amount if state == PLACED else 0.0
        free = max(free - entries.risked[bet], 0.0)
    return free


@template
def run_account(
    size: Callable[[Rule, int, int, float, Floats], None],
    rule: Rule,
    slips: Slips,
    entries: Entries,
    free: float,
) -> None:
    """At each decision, in order of time:

    1. Settle the markets whose results are known by then, which frees their stakes.
    2. Size all of the decision's bets from the same free cash.
    3. Place them, best edge first, while cash lasts. Stakes stay locked until settlement.
    """
    first, done, struck_at = 0, 0, slips.struck_at
    while first < len(struck_at):
        last = first
        while last < len(struck_at) and struck_at[last] == struck_at[first]:
            last += 1
        freed, done = _settle(slips, entries, struck_at[first], done)
        size(rule, first, last, free + freed, entries.risked)
        free = _place(slips, entries, first, last, free + freed)
        first = last
    _settle(slips, entries, np.iinfo(np.int64).max, done)


@leaf
def size_linearly(
    rule: tuple[Floats, Floats], first: int, last: int, free: float, risked: Floats
) -> None:
    """A fixed amount plus a fraction of free cash, which covers every built-in rule."""
    for bet in range(first, last):
        risked[bet] = rule[0][bet] + rule[1][bet] * free


@kernel
def run_linear(
    fixed: Floats, fraction: Floats, slips: Slips, entries: Entries, bankroll: float
) -> None:
    run_account(size_linearly, (fixed, fraction), slips, entries, bankroll)


@leaf
def is_broke(bankroll: Any, by_share: Any) -> Any:
    """For one bet or an array. A share of nothing is no stake, but the bet was still wanted."""
    return (bankroll == 0) & by_share


@kernel
def find_flat_profits(slips: Slips, units: Floats, out: Floats) -> None:
    """Each bet's profit on one unit, with commission netted as if they risked these `units`."""
    order, done = slips.settling_order, 0
    while done < len(order):
        first, net = done, 0.0
        while done < len(order) and slips.netting[order[done]] == slips.netting[order[first]]:
            net += slips.returns[order[done]] * units[order[done]]
            done += 1
        for at in range(first, done):
            bet = order[at]
            out[bet] = slips.returns[bet] * (1 - slips.commission_rate[bet] * (net > 0))
