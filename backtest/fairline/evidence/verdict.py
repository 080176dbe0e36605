"""Whether there is an edge. The rule is set out in docs/metrics.md."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Literal

from fairline.evidence.inference import TAIL, Estimate

FEWEST_BETS = 100
FEWEST_WEEKS = 12
LEAST_COVERAGE = 0.7
LEAST_CLV = 0.001
"""Rounding in the odds can give this much, however steadily."""
UNREALISED_CLV = 0.02
"""On real data, bets that a model makes against the price return this much less than their CLV."""
CONFLICT = "The evidence conflicts"
POWER = 0.8
PLAUSIBLE_EDGES = (0.005, 0.05)
"""Bets needed are worked out for the measured edge, brought within these."""


@dataclass(frozen=True)
class Verdict:
    verdict: Literal["edge", "no_edge", "inconclusive"]
    reason: str
    bets_needed: int | None = None
    """How many more bets an inconclusive result needs, if its edge is as measured."""


def judge(
    roi: Estimate,
    clv: Estimate,
    tests: int,
    second_clv: float | None = None,
    closing_book: str | None = None,
    against_price: float = 0.0,
) -> Verdict:
    """Weigh level-stake returns and closing-line value, for one of `tests` things tried.

    `second_clv` is the mean with the close's margin removed another way. `against_price` is the
    share of the bets that a model chose though the price expected them to lose. More tests can only
    take an `edge` away, so evidence is found to conflict as it would be with one.
    """
    if roi.count == 0:
        return Verdict("inconclusive", "No bets were placed, so there is no edge to measure.")
    covered = clv.count >= LEAST_COVERAGE * roi.count
    needed = _bets_needed(roi, clv if covered else None, tests)
    if not _enough(roi):
        sample = f"{_count(roi.count, 'bet')} in {_count(roi.weeks, 'week')}"
        floor = f"{FEWEST_BETS} bets in {FEWEST_WEEKS} weeks"
        return Verdict("inconclusive", f"A verdict takes {floor}, and this is {sample}.", needed)

    returned, valued = f"level stakes returned {_told(roi)}", f"CLV is {_told(clv)}"
    close = f"{closing_book}'s closing price" if closing_book else "the closing price"
    allowing = f", even allowing for {tests:,} strategies tried" if tests > 1 else ""
    trusted = covered and _enough(clv)
    beats_close = trusted and (clv.value or 0) >= LEAST_CLV
    fragile = beats_close and second_clv is not None and second_clv < LEAST_CLV
    has_value, beaten_by_close = beats_close and not fragile, _enough(clv) and clv.below(0)
    if has_value and clv.above_zero() and (roi.value or 0) < 0 and roi.below(clv.value or 0):
        reason = f"{CONFLICT}: {valued}, but {returned}, too far below it for luck."
        return Verdict("inconclusive", reason, _rounded(roi.count))
    shortfall = UNREALISED_CLV * against_price
    if has_value and replace(clv, value=(clv.value or 0) - shortfall).above_zero(tests):
        return Verdict("edge", f"The bets beat {close}{allowing}: {valued}, and {returned}.")
    if roi.above_zero() and beaten_by_close:
        reason = (
            f"{CONFLICT}: {returned}, but {valued}, which points to luck or to a "
            "leak that `fairline audit` may find."
        )
        return Verdict("inconclusive", reason, _rounded(roi.count))
    if roi.above_zero(tests):
        return Verdict("edge", f"Returns are too high for luck{allowing}: {returned}.")
    if roi.below(0):
        return Verdict("no_edge", f"Losses are too large for bad luck: {returned}.")
    if trusted and beaten_by_close:
        luck = ", which looks like luck" if (roi.value or 0) > 0 else ""
        reason = f"The bets lose to {close}: {valued}, and {returned}{luck}."
        return Verdict("no_edge", reason)
    if has_value and clv.above_zero(tests):
        reason = (
            f"Bets that a model makes against the price have earned less than their CLV, so this "
            f"one's must be clearly over {shortfall:.1%}: {valued}, and {returned}."
        )
        return Verdict("inconclusive", reason, _bets_needed(roi, None, tests))
    if fragile and clv.above_zero(tests):
        reason = (
            f"The evidence rests on how the close's margin is removed: {valued} one way and "
            f"{second_clv:+.2%} another, and {returned}."
        )
        return Verdict("inconclusive", reason, _bets_needed(roi, None, tests))

    if roi.above_zero() or (beats_close and clv.above_zero()):
        doubt = f"The best of {tests:,} strategies tried could do this well by luck"
    else:
        doubt = "Luck alone could explain the result"
    if clv.count == 0:
        valued = "there are no closing prices to check against"
    elif not trusted:
        valued = f"only {_count(clv.count, 'bet')} of {roi.count:,} had a closing price"
    return Verdict("inconclusive", f"{doubt}: {returned}, and {valued}.", needed)


def _enough(estimate: Estimate) -> bool:
    return estimate.count >= FEWEST_BETS and estimate.weeks >= FEWEST_WEEKS


def _bets_needed(roi: Estimate, clv: Estimate | None, tests: int) -> int:
    """By the quicker of the two routes, with errors shrinking as the root of the count."""
    normal = NormalDist()
    multiples = []
    for estimate in filter(None, (roi, clv)):
        if estimate.value is None or estimate.error is None:
            continue
        edge = min(max(abs(estimate.value), PLAUSIBLE_EDGES[0]), PLAUSIBLE_EDGES[1])
        tail = TAIL / tests if estimate.value > 0 else TAIL
        errors = normal.inv_cdf(POWER) - normal.inv_cdf(tail)
        least = max(FEWEST_BETS / estimate.count, FEWEST_WEEKS / estimate.weeks)
        multiples.append(max(least, (errors * estimate.error / edge) ** 2))
    multiple = min(multiples, default=max(FEWEST_BETS / roi.count, FEWEST_WEEKS / roi.weeks))
    return _rounded(roi.count * (multiple - 1 if multiple > 1 else 1))


def _rounded(bets: float) -> int:
    """Up, to two significant figures."""
    unit = 10 ** max(0, len(str(int(bets))) - 2)
    return math.ceil(bets / unit) * unit


def _told(estimate: Estimate) -> str:
    low, high = estimate.interval or (math.nan, math.nan)
    return f"{estimate.value or 0:+.2%} ({low:+.2%} to {high:+.2%})"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
