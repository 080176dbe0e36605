"""The two Kalman filters of `state_space`: what each is shown, and how it is run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from fairline.clock.timeline import PostMatch, Timeline
from fairline.kernels import blocks
from fairline.kernels import state_space as kernel
from fairline.markets.sports import SPORTS
from fairline.models.constants import KINDS_OF_CHANCES, REGIMES, Axis, Constants, Weights
from fairline.predictors.observations import Observations
from fairline.support.arrays import Floats

GOALS_EACH = {"shots_on_target": 0.3, "shots": 0.11, "xg": 1.0}
"""Rough conversion rates: the filter learns each league's departure from them."""
DRIFTS = ("class_drift", "class_jump", "moved_jump", "form_sd")


class Filtered(NamedTuple):
    mean: Floats
    variance: Floats
    game_variance: Floats
    advantage: Floats
    ratings: Floats
    rating_variances: Floats
    """With `ratings`, as [side, decision]."""


@dataclass(frozen=True, eq=False)
class Filters:
    timeline: Timeline
    observed: PostMatch[Observations]
    constants: Constants
    players: Floats
    """[side, decision]: a number for the key player, or NaN."""
    drift: float = 1.0

    def gap(self) -> Filtered:
        """The log ratio of the two rates, the margin, or the log odds of the winner."""
        # The level of a match with no price is measured against the gap that was expected of it.
        sport = self.timeline.sport
        is_needed_again = sport.scoring == "goals" or (sport.scoring == "wins" and sport.draws)
        timeline = self.timeline.whole() if is_needed_again else self.timeline
        return self._run(timeline, self.constants.gap, self.gap_columns(), is_gap=True)

    def level(self, expected_gap: Floats) -> Filtered:
        """The log of an even match's goals, or the total."""
        columns = self.level_columns(expected_gap)
        sport = self.timeline.sport
        learns_close_wins = sport.scoring == "goals" and not sport.ties
        timeline = self.timeline.whole() if learns_close_wins else self.timeline
        return self._run(timeline, self._level_axis, columns, is_gap=False)

    def gap_columns(self) -> PostMatch[Floats]:
        """The kernel's post-match columns, from MARKET on."""
        if self.timeline.sport.scoring == "points":
            return self.observed.map(_points, self.timeline.scores(), True)
        return self.observed.map(_shares, self.constants.gap)

    def level_columns(self, expected_gap: Floats) -> PostMatch[Floats]:
        if self.timeline.sport.scoring == "points":
            return self.observed.map(_points, self.timeline.scores(), False)
        return self.observed.map(_totals, self._level_axis, expected_gap, self.lift)

    def lift(self, gap: Floats) -> Floats:
        """What turns exp(level) into goals, of which an uneven match has more."""
        return self._scale * np.cosh(gap / 2) ** self.constants.mismatch

    def link(self, *, is_gap: bool) -> int:
        if self.timeline.sport.scoring == "points":
            return kernel.IDENTITY
        return kernel.SHARE if is_gap else kernel.RATE

    @property
    def _scale(self) -> float:
        """Any count is measured against its usual rate, as if that were football's."""
        return self.timeline.sport.usual_rate / SPORTS["football"].usual_rate

    @property
    def _level_axis(self) -> Axis:
        return self.constants.level or self.constants.gap

    def _run(
        self, timeline: Timeline, axis: Axis, columns: PostMatch[Floats], *, is_gap: bool
    ) -> Filtered:
        leagues = timeline.column("league").n_unique()
        players = int(np.nan_to_num(self.players, nan=-1).max()) + 1
        regimes = [axis.dynamics(regime) for regime in REGIMES]
        has_grounds = any(rules.ground_sd for rules in regimes)
        settings = kernel.Settings(
            self.link(is_gap=is_gap), is_gap, timeline.with_errors, leagues, players, has_grounds
        )
        # Records are passed by reference, so they compile sooner than tuples this long.
        rules = np.array(regimes, [(name, float) for name in regimes[0]._fields])
        for name in DRIFTS:
            rules[name] *= self.drift
        if timeline.sport.scoring == "goals":
            # The gain is for each goal of surprise. On a larger count it would overshoot.
            rules["score_gain"] /= max(self._scale, 1.0)
        outputs = timeline.walk(
            partial(blocks.run, settings, rules),
            kernel.OUTPUTS,
            before=[*self.players],
            after=[columns],
        )
        mean, variance, unit, advantage = outputs[: kernel.HOME_RATING]
        ratings, rating_variances = outputs[kernel.HOME_RATING :].reshape(2, 2, -1)
        return Filtered(mean, unit * variance, unit, advantage, ratings, unit * rating_variances)


def _weighted(observed: Observations, axis: Axis) -> tuple[Floats, Floats, Floats, Floats]:
    """By what each match has: its score's weight, its weighted chances, their weight and slope."""
    chances = np.array([observed[name] * goals for name, goals in GOALS_EACH.items()])
    has = ~np.isnan(chances[:, 0])
    kinds = [Weights(), *(axis.weights.get(kind, Weights()) for kind in KINDS_OF_CHANCES)]
    table = np.array([[value for _, value in kind] for kind in kinds])
    weights = table[(has[0] | has[1]) + 2 * has[2]].T
    on_score, on_chances = weights[0] * ~np.isnan(observed["score"][0]), weights[1:-1] * has
    mixed = (np.nan_to_num(chances) * on_chances[:, None]).sum(axis=0)
    return on_score, mixed, on_chances.sum(axis=0), weights[-1]


def _shares(observed: Observations, axis: Axis) -> Floats:
    on_score, (home_chances, away_chances), _, slope = _weighted(observed, axis)
    home, away = on_score * np.nan_to_num(observed["score"])
    lead, chances = home_chances - away_chances, home_chances + away_chances
    home_rate, away_rate = observed["closing_odds"]
    return np.array([np.log(home_rate / away_rate), home - away, home + away, lead, chances, slope])


def _totals(
    observed: Observations, axis: Axis, expected_gap: Floats, lift_at: Callable[[Floats], Floats]
) -> Floats:
    home_rate, away_rate = observed["closing_odds"]
    gap = np.where(np.isnan(home_rate), np.nan_to_num(expected_gap), np.log(home_rate / away_rate))
    lift = lift_at(gap)
    on_score, chances, on_chances, slope = _weighted(observed, axis)
    goals = on_score * np.nan_to_num(observed["score"]).sum(axis=0)
    market = np.log((home_rate + away_rate) / lift)
    return np.array(
        [market, goals, on_score * lift, chances.sum(axis=0), on_chances * lift**slope, slope]
    )


def _points(observed: Observations, scores: Floats, is_gap: bool) -> Floats:
    (home, away), (spread, line) = scores, observed["closing_odds"]
    market, score = (spread, home - away) if is_gap else (line, home + away)
    no_chances = np.zeros((3, len(home)))
    return np.array([market, score, ~np.isnan(observed["score"][0]), *no_chances])
