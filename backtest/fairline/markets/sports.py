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
    usual_rate: float = math.exp(FOOTBALL_LOG_RATE)
    """For goals: what one side scores, where nothing else is known."""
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
            usual_rate=max(mean, 0.05),
            margin_sd=max(float((home - away).std()), 1.0),
            total_sd=max(float((home + away).std()), 1.0),
        )


SPORTS = {
    sport.name: sport
    for sport in (
        Sport("football", "goals", draws=True, hours=3),
        Sport("american_football", "points", draws=False, hours=5),
        Sport("basketball", "points", draws=False, hours=4, margin_sd=12.0, total_sd=18.0),
        Sport("tennis", "wins", draws=False, hours=6),
    )
}


def described_sport(name: str, scoring: Scoring, draws: bool, hours: float) -> Sport:
    """A sport from its rules, with the scales of the preset of that name if there is one."""
    usual = SPORTS.get(name, Sport(name, scoring, draws, hours))
    return replace(usual, scoring=scoring, draws=draws, hours=hours)
