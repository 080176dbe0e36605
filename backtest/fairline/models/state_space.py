"""Strengths that drift, filtered from the scores, chances and closing prices of earlier matches."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
import polars as pl
from pydantic import Field

from fairline import kernels
from fairline.errors import FairlineError
from fairline.features.key_numbers import key_numbers
from fairline.features.observations import Evidence, Source, gather_evidence
from fairline.models import state_space_constants as constants
from fairline.models.base import Model
from fairline.models.regression import sigmoid
from fairline.pricing.distributions import Distribution, Goals, Points
from fairline.settings.options import OneOrMore
from fairline.support.arrays import Floats

if TYPE_CHECKING:
    from fairline.clock.timeline import Timeline

GOALS_EACH = {"shots_on_target": 0.3, "shots": 0.11, "xg": 1.0}
"""Rough conversion rates: the filter learns each league's departure from them."""
USUAL_KEY_PLAYER = "qb_id"
DRIFTS = ("class_drift", "class_jump", "moved_jump", "form_sd")


class Filtered(NamedTuple):
    mean: Floats
    variance: Floats
    game_variance: Floats
    rating: Floats
    rating_variance: Floats


class StateSpace(Model):
    """Kalman filters track each team's strength and scoring style, and how sure each one is."""

    use: Literal["state_space"] = "state_space"
    observe: OneOrMore[Source] | None = Field(None, min_length=1)
    """What to learn from in matches already played. By default, all that the data has."""
    drift: float = Field(1.0, gt=0, le=5)
    """Multiplies how far teams' strengths move within and between seasons."""
    key_player: str | None = USUAL_KEY_PLAYER
    """In a points sport, a pre-match `home_`, `away_` pair naming a starter to rate; or null."""

    def forecast(self, timeline: Timeline) -> Distribution:
        if timeline.sport.scoring == "wins":
            raise FairlineError(
                "state_space needs goals or points, and these scores say only who won. Use `elo` "
                "or `bradley_terry`, or correct data.sport."
            )
        forecast = self._goals if timeline.sport.scoring == "goals" else self._points
        return forecast(timeline, gather_evidence(timeline, self.observe))

    def _goals(self, timeline: Timeline, evidence: Evidence) -> Distribution:
        kernel, (gaps, levels) = kernels.state_space, constants.GOALS
        home, away = evidence["closing_odds"]
        market_gap = np.log(home / away)
        observed = [market_gap, *_shares(evidence, gaps)]
        gap = self._filter(timeline.whole(), gaps, kernel.SHARE, observed, is_gap=True)
        lift = _mismatch(np.where(np.isnan(home), np.nan_to_num(gap.mean), market_gap))
        observed = [np.log((home + away) / lift), *_totals(evidence, levels, lift)]
        level = self._filter(timeline, levels, kernel.RATE, observed, is_gap=False)
        total, share = np.exp(level.mean) * _mismatch(gap.mean), sigmoid(gap.mean)
        gap_sd, level_sd = np.sqrt([gap.variance, level.variance])
        goals = Goals(
            total * share, total * (1 - share), constants.RHO, gap_sd=gap_sd, level_sd=level_sd
        )
        return _rated(goals, gap, 2 * level.rating)

    def _points(self, timeline: Timeline, evidence: Evidence) -> Distribution:
        is_basketball = timeline.sport.name == "basketball"
        margins, totals = constants.BASKETBALL if is_basketball else constants.POINTS
        (home, away), (spread, line) = timeline.both_sides("score"), evidence["closing_odds"]
        link, weight = kernels.state_space.IDENTITY, 1.0 * ~np.isnan(evidence["score"][0])
        rest = [weight, *np.zeros((3, len(home)))]
        margin = self._filter(timeline, margins, link, [spread, home - away, *rest], is_gap=True)
        total = self._filter(timeline, totals, link, [line, home + away, *rest], is_gap=False)
        margin_sd, total_sd = (np.sqrt(f.game_variance + f.variance) for f in (margin, total))
        margin_sd *= constants.MARGIN_CORE
        points = Points(margin.mean, margin_sd, total.mean, total_sd, key_numbers(timeline))
        return _rated(points, margin, total.rating)

    def _players(self, timeline: Timeline) -> Floats:
        """A number for each side's key player, or NaN."""
        matches, names = timeline.matches, [f"{s}_{self.key_player}" for s in ("home", "away")]
        applies = timeline.sport.scoring == "points" and timeline.sport.name != "basketball"
        usable = applies and set(names) <= matches.pre_match
        if self.key_player is None or (self.key_player == USUAL_KEY_PLAYER and not usable):
            return np.full((2, len(matches)), np.nan)
        if not applies:
            raise FairlineError(f"key_player: {timeline.sport.name} has none rated. Leave it out.")
        for name in names:
            timeline.require_pre_match(name)
        both = pl.concat([matches.table[name].cast(pl.String) for name in names])
        return both.rank("dense").cast(pl.Float64).to_numpy().reshape(2, -1) - 1

    def _filter(
        self,
        timeline: Timeline,
        axis: constants.Axis,
        link: int,
        observed: list[Floats],
        *,
        is_gap: bool,
    ) -> Filtered:
        kernel, players = kernels.state_space, self._players(timeline)
        leagues = timeline.matches.table["league"].n_unique()
        count = int(np.nan_to_num(players, nan=-1).max()) + 1
        settings = kernel.Settings(link, is_gap, timeline.with_ratings, leagues, count)
        # Records are passed by reference, so they compile sooner than tuples this long.
        regimes = [axis.on_scores, axis.on_chances, axis.on_prices]
        rules = np.array(regimes, [(name, float) for name in axis.on_scores._fields])
        for name in DRIFTS:
            rules[name] *= self.drift
        mean, variance, unit, rating, _, rating_variance, _ = timeline.walk(
            partial(kernel.run, settings, rules), kernel.OUTPUTS, before=[*players], after=observed
        ).T
        return Filtered(mean, unit * variance, unit, rating, unit * rating_variance)


def _mismatch(gap: Floats) -> Floats:
    """How many times more goals an uneven match has than an even one."""
    return np.cosh(gap / 2) ** constants.MISMATCH


def _weighted(evidence: Evidence, axis: constants.Axis) -> tuple[Floats, Floats, Floats, Floats]:
    """By what each match has: its score's weight, its weighted chances, their weight and slope."""
    chances = np.array([evidence[name] * goals for name, goals in GOALS_EACH.items()])
    has = ~np.isnan(chances[:, 0])
    weights = np.array(axis.weights)[(has[0] | has[1]) + 2 * has[2]].T
    on_score, on_chances = weights[0] * ~np.isnan(evidence["score"][0]), weights[1:-1] * has
    mixed = (np.nan_to_num(chances) * on_chances[:, None]).sum(axis=0)
    return on_score, mixed, on_chances.sum(axis=0), weights[-1]


def _shares(evidence: Evidence, axis: constants.Axis) -> list[Floats]:
    on_score, (home_chances, away_chances), _, slope = _weighted(evidence, axis)
    home, away = on_score * np.nan_to_num(evidence["score"])
    lead, chances = home_chances - away_chances, home_chances + away_chances
    return [home - away, home + away, lead, chances, slope]


def _totals(evidence: Evidence, axis: constants.Axis, lift: Floats) -> list[Floats]:
    on_score, chances, on_chances, slope = _weighted(evidence, axis)
    goals = on_score * np.nan_to_num(evidence["score"]).sum(axis=0)
    return [goals, on_score * lift, chances.sum(axis=0), on_chances * lift**slope, slope]


def _rated(forecast: Distribution, strength: Filtered, style: Floats) -> Distribution:
    return forecast.rated(
        rating=strength.rating,
        error=np.sqrt(strength.rating_variance),
        attack=(strength.rating + style) / 2,
        defence=(strength.rating - style) / 2,
    )
