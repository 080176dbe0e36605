"""Grid points' bets, carried out and summed by period without holding the interpreter's lock."""

import math
from typing import NamedTuple

import numpy as np

from fairline.kernels.jit import inner, kernel, leaf
from fairline.kernels.ledger import (
    NOT_WANTED,
    Entries,
    Slips,
    find_flat_profits,
    is_broke,
    run_linear,
)
from fairline.support.arrays import Bools, Floats, Ints

BET_SUMS = ("bets", "flat_profit", "clv_bets", "clv_sum", "staked", "profit")
WEEKLY_SUMS = 4
"""How many of those are kept for each week."""


class Legs(NamedTuple):
    """How a plan's bets are counted."""

    ends_pick: Bools
    """The legs of a pick are neighbours, are taken together, and count as one bet."""
    share: Floats
    clv: Floats
    season: Ints
    week: Ints


class Sums(NamedTuple):
    by_season: Floats
    """[point, season, `BET_SUMS`]."""
    weeks_bet: Ints
    """For each point, how many of the rows below are its own. They are in the points' order."""
    week: Ints
    weekly: Floats
    """[sum, row]."""


class Outcomes(NamedTuple):
    """What came of a plan's bets in one account."""

    risked: Floats
    profit: Floats
    flat_profit: Floats
    """NaN for a bet that was not chosen after all."""


class Staked(NamedTuple):
    """What an account needs to carry out any part of a plan."""

    slips: Slips
    fixed: Floats
    fraction: Floats
    bankroll: float


@kernel
def add_points(
    legs: Legs,
    taken: Bools,
    whole: Outcomes,
    spare: float,
    staked: Staked,
    sums: Sums,
    by_week: Floats,
) -> None:
    """Sum the bets that each point has `taken`. `by_week` is zeros to work in.

    They fare as in the `whole` plan's account, unless the point is ever more than `spare` behind.
    Then it gets an account of its own.
    """
    size, filled = len(legs.share), 0
    places, every = np.empty(size + 1, np.uint64), np.empty(size, np.uint64)
    integers, amounts = np.empty((6, size + 1), np.int64), np.empty((12, size))
    for row in range(size):
        every[row] = row
    for point in range(len(taken)):
        rows = places[: _list_rows(taken[point], places)]
        outcomes, own_rows = whole, rows
        if spare < 0 or _worst_loss(whole.profit, rows) > spare:
            outcomes = _carry_out(staked, legs.share, taken[point], rows, integers, amounts)
            own_rows = every
        _add_bets(legs, rows, outcomes, own_rows, sums.by_season[point], by_week)
        sums.weeks_bet[point] = _move_weeks(by_week, sums, filled)
        filled += sums.weeks_bet[point]


@leaf
def _list_rows(taken: Bools, rows: Ints) -> int:
    count = 0
    # Writing every row, and keeping those taken, spares a branch that is hard to predict.
    for row in range(len(taken)):
        rows[np.uint64(count)] = row
        count += taken[row]
    return count


@leaf
def _worst_loss(profit: Floats, rows: Ints) -> float:
    loss = worst = 0.0
    for at in range(len(rows)):
        loss -= profit[rows[at]]
        worst = max(worst, loss)
    return worst


@inner
def _carry_out(
    staked: Staked, share: Floats, taken: Bools, rows: Ints, integers: Ints, amounts: Floats
) -> Outcomes:
    """An account of these `rows` alone, kept in the rows of `integers` and `amounts`."""
    slips, count = staked.slips, len(rows)
    own = Slips(
        integers[0, :count],
        amounts[0],
        amounts[1],
        amounts[2],
        integers[1],
        integers[2],
        integers[3, :count],
        amounts[3],
    )
    entries = Entries(integers[4], amounts[4], amounts[5], amounts[6], amounts[7])
    fixed, fraction, units, flat_profit = amounts[8], amounts[9], amounts[10], amounts[11]
    place, order, done = integers[5], integers[3], 0
    for at in range(count):
        row = rows[at]
        own.struck_at[at], own.settled_at[at] = slips.struck_at[row], slips.settled_at[row]
        own.least[at], own.most[at] = slips.least[row], slips.most[row]
        own.commission_rate[at], own.netting[at] = slips.commission_rate[row], slips.netting[row]
        own.returns[at], entries.risked[at], place[row] = slips.returns[row], 0.0, at
        fixed[at], fraction[at] = staked.fixed[row], staked.fraction[row]
    for at in range(len(taken)):
        row = np.uint64(slips.settling_order[at])
        order[np.uint64(done)] = place[row]
        done += taken[row]
    run_linear(fixed, fraction, own, entries, staked.bankroll)
    for at in range(count):
        is_wanted = entries.state[at] != NOT_WANTED
        units[at] = share[rows[at]] * (is_wanted | is_broke(entries.bankroll[at], fraction[at] > 0))
    find_flat_profits(own, units, flat_profit)
    for at in range(count):
        flat_profit[at] = flat_profit[at] if units[at] else np.nan
    return Outcomes(entries.risked, entries.profit, flat_profit)


@leaf
def _add_bets(
    legs: Legs, rows: Ints, outcomes: Outcomes, own_rows: Ints, by_season: Floats, by_week: Floats
) -> None:
    """Add these `rows` of the legs, which are `own_rows` of the outcomes."""
    flat = clv = risked = profit = 0.0
    for at in range(len(rows)):
        row, own = rows[at], own_rows[at]
        flat += outcomes.flat_profit[own] * legs.share[row]
        clv += legs.clv[row] * legs.share[row]
        risked += outcomes.risked[own]
        profit += outcomes.profit[own]
        if legs.ends_pick[row]:
            if not math.isnan(flat):
                season = np.uint64(legs.season[row])
                _add_level_bet(by_week, np.uint64(legs.week[row]), flat, clv)
                _add_level_bet(by_season, season, flat, clv)
                by_season[season, 4] += risked
                by_season[season, 5] += profit
            flat = clv = risked = profit = 0.0


@leaf
def _add_level_bet(out: Floats, row: np.uint64, flat: float, clv: float) -> None:
    has_close = not math.isnan(clv)
    out[row, 0] += 1
    out[row, 1] += flat
    out[row, 2] += has_close
    out[row, 3] += clv if has_close else 0.0


@leaf
def _move_weeks(by_week: Floats, sums: Sums, filled: int) -> int:
    """Empty the weeks that have bets into the rows after those `filled`, and count them."""
    count = 0
    for week in range(len(by_week)):
        if by_week[week, 0]:
            row = np.uint64(filled + count)
            for column in range(WEEKLY_SUMS):
                sums.weekly[column, row], by_week[week, column] = by_week[week, column], 0.0
            sums.week[row] = week
            count += 1
    return count
