"""Each sport's rules."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from fairline.support.arrays import Floats

Scoring = Literal["goals", "points", "wins"]

FOOTBALL_LOG_RATE = 0.27
MOST_MEAN_COUNT = 30
MOST_DISPERSION = 2.5
"""Variance over mean. Above this a statistic comes in lumps, as points do, not one at a time."""


@dataclass(frozen=True)
class Sport:
    name: str
    scoring: Scoring
    """Small counts, large counts, or a score that says only who won."""
    draws: bool
    """Whether the result market has a draw. Without one, a tie voids it."""
    hours: float
    """How long after a timed kick-off the result is safely known."""
    ties: bool = True
    """Whether a match can end level. If not, the score includes overtime or extra innings."""
    series: bool = True
    """Whether two sides may meet twice in a day, or on one day after another."""
    usual_rate: float = math.exp(FOOTBALL_LOG_RATE)
    """For goals: what one side scores, where nothing else is known."""
    dispersion: float = 0.0
    """For goals: a side's variance is its rate, plus this times the rate squared."""
    by_one: tuple[float, float] = (1.0, 1.0)
    """For goals with no ties: what multiplies the odds that a home win, and an away win, is by one.
    Baseball's home side stops batting once it leads, and hockey's losers leave their net empty."""
    margin_sd: float = 13.3
    total_sd: float = 13.5
    """For points: the deviation of margins and of totals about their lines."""

    def counting(self, both: Floats, draws: bool) -> "Sport":
        """The same sport scored on another statistic, given [side, match] for early matches."""
        (home, away), mean = both, float(both.mean())
        is_count = both.min() >= 0 and mean <= MOST_MEAN_COUNT
        return replace(
            self,
            scoring="goals" if is_count and both.var() <= MOST_DISPERSION * mean + 1 else "points",
            draws=draws,
            ties=True,
            usual_rate=max(mean, 0.05),
            margin_sd=max(float((home - away).std()), 1.0),
            total_sd=max(float((home + away).std()), 1.0),
        )


SPORTS = {
    sport.name: sport
    for sport in (
        Sport("football", "goals", draws=True, hours=3, series=False),
        Sport("american_football", "points", draws=False, hours=5, series=False),
        Sport("basketball", "points", False, hours=4, ties=False, margin_sd=12.0, total_sd=18.0),
        Sport(
            "baseball",
            "goals",
            False,
            hours=6,
            ties=False,
            usual_rate=4.5,
            dispersion=0.25,
            by_one=(1.17, 0.69),
        ),
        Sport("ice_hockey", "goals", draws=False, hours=4, ties=False, usual_rate=2.9),
        Sport("australian_football", "points", False, 6, series=False, margin_sd=34, total_sd=28),
        Sport("rugby_league", "points", False, hours=5, series=False, margin_sd=16, total_sd=13),
        Sport("tennis", "wins", draws=False, hours=6, ties=False, series=False),
        Sport("mma", "wins", draws=False, hours=8, series=False),
    )
}
