"""Several strategies' stakes from one bankroll: each side of a match once, and within the caps."""

from typing import NamedTuple

from fairline.kernels.jit import kernel, leaf
from fairline.kernels.ledger import Entries, Slips, run_account, size_linearly
from fairline.support.arrays import Bools, Floats, Ints

UNCUT, SAME_BET, STILL_OPEN, MATCH_CAP, DAY_CAP = range(5)
ROUNDING = 1e-9


class Wishes(NamedTuple):
    """What each bet's own strategy asks for, in the order of the slips."""

    fixed: Floats
    fraction: Floats
    weight: Floats
    most: Floats
    price: Floats
    """What one unit would win after commission."""
    side: Ints
    """Shared by the bets that are the same bet."""
    claim: Ints
    """Shared by one strategy's bets on one side."""
    wanted: Floats
    """Filled in, with `cut_by`, as each bet is sized."""
    cut_by: Ints


class Sides(NamedTuple):
    """Running totals by side, and then by claim."""

    is_open: Bools
    held: Floats
    leading_bet: Ints
    asked_before: Floats
    asked_now: Floats


class Cap(NamedTuple):
    share: float
    """Of free cash. Negative for no cap."""
    group: Ints
    """Each bet's match, or its day."""
    held: Floats
    asked_now: Floats


class Pool(NamedTuple):
    wishes: Wishes
    sides: Sides
    by_match: Cap
    by_day: Cap
    counted: Ints
    """One number: how many bets are in the totals held."""


@leaf
def _count_placed(pool: Pool, first: int, risked: Floats) -> None:
    """Only now is it known which of the last decision's bets the ledger took."""
    for bet in range(pool.counted[0], first):
        pool.sides.held[pool.wishes.side[bet]] += risked[bet]
        pool.by_match.held[pool.by_match.group[bet]] += risked[bet]
        pool.by_day.held[pool.by_day.group[bet]] += risked[bet]
    pool.counted[0] = first


@leaf
def _choose_leaders(wishes: Wishes, sides: Sides, first: int, last: int) -> None:
    """On each side, the strategy that wants most; of equals, the one with the better price."""
    for bet in range(first, last):
        leader = sides.leading_bet[wishes.side[bet]]
        if wishes.wanted[bet] == 0:
            continue
        if leader >= first:
            own, rival = wishes.claim[bet], wishes.claim[leader]
            lead = sides.asked_before[own] + sides.asked_now[own]
            lead -= sides.asked_before[rival] + sides.asked_now[rival]
            is_level = abs(lead) <= ROUNDING * sides.asked_now[own]
            if wishes.price[bet] <= wishes.price[leader] if is_level else lead < 0:
                continue
        sides.leading_bet[wishes.side[bet]] = bet


@leaf
def _once_a_side(wishes: Wishes, sides: Sides, first: int, last: int, risked: Floats) -> None:
    """Hold the most that any one strategy wants on a side, and not the sum."""
    for bet in range(first, last):
        sides.asked_now[wishes.claim[bet]] += risked[bet]
    _choose_leaders(wishes, sides, first, last)
    for bet in range(first, last):
        side, claim = wishes.side[bet], wishes.claim[bet]
        if risked[bet] == 0:
            continue
        covered = sides.held[side] - sides.asked_before[claim]
        if sides.is_open[side]:
            risked[bet], wishes.cut_by[bet] = 0.0, STILL_OPEN
        elif wishes.claim[sides.leading_bet[side]] != claim:
            risked[bet], wishes.cut_by[bet] = 0.0, SAME_BET
        elif covered > ROUNDING * sides.held[side]:
            left = 1 - covered / sides.asked_now[claim]
            risked[bet] *= left if left > ROUNDING else 0.0
            wishes.cut_by[bet] = SAME_BET
    for bet in range(first, last):
        sides.asked_before[wishes.claim[bet]] += wishes.wanted[bet]
        sides.asked_now[wishes.claim[bet]] = 0.0


@leaf
def _within(
    cap: Cap, reason: int, first: int, last: int, free: float, risked: Floats, cut_by: Ints
) -> None:
    """Bets struck together shrink in proportion, into what earlier ones have left."""
    if cap.share < 0:
        return
    for bet in range(first, last):
        cap.asked_now[cap.group[bet]] += risked[bet]
    for bet in range(first, last):
        left, asked = cap.share * free - cap.held[cap.group[bet]], cap.asked_now[cap.group[bet]]
        if risked[bet] > 0 and asked > left * (1 + 1e-12):
            risked[bet] *= left / asked if left > ROUNDING * free else 0.0
            cut_by[bet] = reason
    for bet in range(first, last):
        cap.asked_now[cap.group[bet]] = 0.0


@leaf
def share_out(pool: Pool, first: int, last: int, free: float, risked: Floats) -> None:
    """Turn what the strategies would risk alone at one decision into what the portfolio risks."""
    wishes = pool.wishes
    _count_placed(pool, first, risked)
    for bet in range(first, last):
        risked[bet] = wishes.wanted[bet] = min(wishes.weight[bet] * risked[bet], wishes.most[bet])
    _once_a_side(wishes, pool.sides, first, last, risked)
    _within(pool.by_match, MATCH_CAP, first, last, free, risked, wishes.cut_by)
    _within(pool.by_day, DAY_CAP, first, last, free, risked, wishes.cut_by)


@leaf
def _size(pool: Pool, first: int, last: int, free: float, risked: Floats) -> None:
    size_linearly((pool.wishes.fixed, pool.wishes.fraction), first, last, free, risked)
    share_out(pool, first, last, free, risked)


@kernel
def run_pool(pool: Pool, slips: Slips, entries: Entries, free: float) -> None:
    run_account(_size, pool, slips, entries, free)
