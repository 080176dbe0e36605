"""Means with errors that treat each match week as one observation.

Bets and forecasts of one week share a fitted model, a bankroll and often a match, so they are not
independent. Errors come from the jackknife: the mean is taken again without each week in turn.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from fairline.support.arrays import Floats, Ints

TAIL = 0.025
"""The share left on each side of an interval."""


@dataclass(frozen=True)
class Estimate:
    value: float | None = None
    error: float | None = None
    """The standard error. There is none with fewer than two weeks."""
    count: int = 0
    weeks: int = 0
    least: float = -math.inf
    """The lowest that the mean could be."""

    @property
    def interval(self) -> list[float] | None:
        if self.value is None or self.error is None:
            return None
        reach = float(stdtrit(self.weeks - 1, 1 - TAIL)) * self.error
        return [max(self.least, self.value - reach), self.value + reach]

    @property
    def p_value(self) -> float | None:
        """The chance of a mean so far from zero, on either side, if the truth is zero."""
        if self.value is None or self.error is None:
            return None
        if self.error == 0:
            return float(self.value == 0)
        return 2 * float(stdtr(self.weeks - 1, -abs(self.value) / self.error))

    def above_zero(self, tests: int = 1) -> bool:
        """Whether it is clearly positive, even as the luckiest of so many (Bonferroni)."""
        return (
            (self.value or 0) > 0 and self.p_value is not None and self.p_value < 2 * TAIL / tests
        )

    def below(self, level: float) -> bool:
        return self.interval is not None and self.interval[1] < level

    def named(self, name: str) -> dict[str, float | list[float] | None]:
        return {name: self.value, f"{name}_ci": self.interval}


def weekly_mean(
    week: Ints, values: Floats, weights: Floats | None = None, variance: float = 0.0
) -> Estimate:
    """The weighted mean of the values that are not NaN.

    `variance` is the least that the weighted sum can be supposed to have.
    """
    known = ~np.isnan(values)
    weights = np.ones(known.sum()) if weights is None else weights[known]
    week, values = week[known], values[known]
    total = float(weights.sum())
    if total <= 0:
        return Estimate()
    week = week - week.min()
    sizes, sums = np.bincount(week, weights), np.bincount(week, weights * values)
    sizes, sums = sizes[sizes > 0], sums[sizes > 0]
    mean, weeks = float(sums.sum()) / total, len(sizes)
    if (rest := total - sizes).min() <= 1e-12 * total:
        return Estimate(mean, None, len(values), weeks)
    without_each = (sums.sum() - sums) / rest
    error = math.sqrt(max((weeks - 1) * without_each.var(), variance / total**2))
    return Estimate(mean, error, len(values), weeks)


def weekly_difference(first: tuple[Ints, Floats], second: tuple[Ints, Floats]) -> Estimate:
    """One (week, values) mean less another, with the luck that they share in a week cancelled."""
    sides = [(week[~np.isnan(v)], v[~np.isnan(v)]) for week, v in (first, second)]
    (week_a, a), (week_b, b) = sides
    if not (len(a) and len(b)):
        return Estimate()
    pulls = np.concatenate([(a - a.mean()) / len(a), (b.mean() - b) / len(b)])
    weekly = np.bincount(np.unique(np.concatenate([week_a, week_b]), return_inverse=True)[1], pulls)
    weeks = min(len(np.unique(week_a)), len(np.unique(week_b)))
    error = math.sqrt(weeks / (weeks - 1) * (weekly**2).sum()) if weeks > 1 else None
    return Estimate(float(a.mean() - b.mean()), error, len(pulls), weeks)
