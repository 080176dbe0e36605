"""Strengths that drift, filtered from the scores, chances and closing prices of earlier matches."""

from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from pydantic import Field

from fairline.clock.timeline import PostMatch, Timeline
from fairline.errors import FairlineError
from fairline.kernels import state_space as state_space_kernel
from fairline.markets.kinds import SCORE
from fairline.markets.sports import SPORTS
from fairline.models import state_space_constants as constants
from fairline.models.base import Decay, Model, fitted_goals
from fairline.models.regression import regress_result, sigmoid
from fairline.predictors.key_numbers import key_numbers
from fairline.predictors.observations import Observable, Observations, observations
from fairline.pricing.distributions import Distribution, Points, Results
from fairline.pricing.forecast import Forecast, by_side
from fairline.settings.options import OneOrMore
from fairline.support.arrays import Floats

GOALS_EACH = {"shots_on_target": 0.3, "shots": 0.11, "xg": 1.0}
"""Rough conversion rates: the filter learns each league's departure from them."""
FOOTBALL = SPORTS["football"]
USUAL_KEY_PLAYER = "qb_id"
DRIFTS = ("class_drift", "class_jump", "moved_jump", "form_sd")


class Filtered(NamedTuple):
    mean: Floats
    variance: Floats
    game_variance: Floats
    advantage: Floats
    ratings: Floats
    rating_variances: Floats
    """With `ratings`, as [side, decision]."""


class StateSpace(Model):
    """Kalman filters track each team's strength and scoring style, and how sure each one is."""

    use: Literal["state_space"] = "state_space"
    observe: OneOrMore[Observable] | None = Field(None, min_length=1)
    """What to learn from in matches already played. By default, all that the data has."""
    drift: float = Field(1.0, gt=0, le=5)
    """Multiplies how far teams' strengths move within and between seasons."""
    key_player: str | None = USUAL_KEY_PLAYER
    """In a points sport, a pre-match `home_`, `away_` pair naming a starter to rate; or null."""

    def forecast(self, timeline: Timeline) -> Forecast:
        forecast = {"goals": self._goals, "points": self._points, "wins": self._wins}
        return forecast[timeline.sport.scoring](timeline, observations(timeline, self.observe))

    def _wins(self, timeline: Timeline, observed: PostMatch[Observations]) -> Forecast:
        shares = observed.map(_shares, constants.WINS)
        gap = self._filter(
            timeline.whole(), constants.WINS, state_space_kernel.SHARE, shares, is_gap=True
        )
        # An uncertain gap is worth less than its mean.
        log_odds = gap.mean / np.sqrt(1 + np.pi * gap.variance / 8)
        if timeline.sport.draws:
            results = regress_result(timeline, Decay(), {"gap": log_odds}, ridge=1.0).distribution
        else:
            home = np.where(timeline.wanted, sigmoid(log_odds), np.nan)
            results = Results(home, 0.0, 1 - home)
        return Forecast.of(
            results, **by_side(rating=gap.ratings, error=np.sqrt(gap.rating_variances))
        )

    def _goals(self, timeline: Timeline, observed: PostMatch[Observations]) -> Forecast:
        kernel, (gaps, levels) = state_space_kernel, constants.GOALS
        shares = observed.map(_shares, gaps)
        gap = self._filter(timeline.whole(), gaps, kernel.SHARE, shares, is_gap=True)
        # The filter's constants are in goals, so another count is measured against its usual rate.
        scale = timeline.sport.usual_rate / FOOTBALL.usual_rate
        totals = observed.map(_totals, levels, gap.mean, scale)
        level = self._filter(timeline, levels, kernel.RATE, totals, is_gap=False)
        total, share = scale * np.exp(level.mean) * _mismatch(gap.mean), sigmoid(gap.mean)
        goals = fitted_goals(
            timeline,
            total * share,
            total * (1 - share),
            rho=constants.RHO * (timeline.statistic == SCORE and timeline.sport.ties),
            gap_sd=np.sqrt(gap.variance),
            level_sd=np.sqrt(level.variance),
        )
        return _rated(goals, gap, 2 * level.ratings)

    def _points(self, timeline: Timeline, observed: PostMatch[Observations]) -> Forecast:
        is_basketball = timeline.sport.name == "basketball"
        margins, totals = constants.BASKETBALL if is_basketball else constants.POINTS
        link = state_space_kernel.IDENTITY
        by_margin, by_total = (
            observed.map(_points, timeline.scores(), gap) for gap in (True, False)
        )
        margin = self._filter(timeline, margins, link, by_margin, is_gap=True)
        total = self._filter(timeline, totals, link, by_total, is_gap=False)
        margin_sd, total_sd = (np.sqrt(f.game_variance + f.variance) for f in (margin, total))
        margin_sd *= constants.MARGIN_CORE
        points = Points(margin.mean, margin_sd, total.mean, total_sd, key_numbers(timeline))
        return _rated(points.played_as(timeline.sport), margin, total.ratings)

    def _players(self, timeline: Timeline) -> Floats:
        """A number for each side's key player, or NaN."""
        names = [f"{side}_{self.key_player}" for side in ("home", "away")]
        applies = timeline.sport.scoring == "points" and timeline.sport.name != "basketball"
        usable = applies and set(names) <= set(timeline.fixtures.columns)
        if self.key_player is None or (self.key_player == USUAL_KEY_PLAYER and not usable):
            return np.full((2, len(timeline)), np.nan)
        if not applies:
            raise FairlineError(f"key_player: {timeline.sport.name} has none rated. Leave it out.")
        both = pl.concat([timeline.column(name).cast(pl.String) for name in names])
        return both.rank("dense").cast(pl.Float64).to_numpy().reshape(2, -1) - 1

    def _filter(
        self,
        timeline: Timeline,
        axis: constants.Axis,
        link: int,
        observed: PostMatch[Floats],
        *,
        is_gap: bool,
    ) -> Filtered:
        kernel, players = state_space_kernel, self._players(timeline)
        leagues = timeline.column("league").n_unique()
        count = int(np.nan_to_num(players, nan=-1).max()) + 1
        settings = kernel.Settings(link, is_gap, timeline.with_errors, leagues, count)
        # Records are passed by reference, so they compile sooner than tuples this long.
        regimes = [axis.on_scores, axis.on_chances, axis.on_prices]
        rules = np.array(regimes, [(name, float) for name in axis.on_scores._fields])
        for name in DRIFTS:
            rules[name] *= self.drift
        if timeline.sport.scoring == "goals":
            # The gain is for each goal of surprise. On a larger count it would overshoot.
            rules["score_gain"] /= max(timeline.sport.usual_rate / FOOTBALL.usual_rate, 1.0)
        outputs = timeline.walk(
            partial(kernel.run, settings, rules),
            kernel.OUTPUTS,
            before=[*players],
            after=[observed],
        )
        mean, variance, unit, advantage = outputs[: kernel.HOME_RATING]
        ratings, rating_variances = outputs[kernel.HOME_RATING :].reshape(2, 2, -1)
        return Filtered(mean, unit * variance, unit, advantage, ratings, unit * rating_variances)


def _mismatch(gap: Floats) -> Floats:
    """How many times more goals an uneven match has than an even one."""
    return np.cosh(gap / 2) ** constants.MISMATCH


def _weighted(
    observed: Observations, axis: constants.Axis
) -> tuple[Floats, Floats, Floats, Floats]:
    """By what each match has: its score's weight, its weighted chances, their weight and slope."""
    chances = np.array([observed[name] * goals for name, goals in GOALS_EACH.items()])
    has = ~np.isnan(chances[:, 0])
    weights = np.array(axis.weights)[(has[0] | has[1]) + 2 * has[2]].T
    on_score, on_chances = weights[0] * ~np.isnan(observed["score"][0]), weights[1:-1] * has
    mixed = (np.nan_to_num(chances) * on_chances[:, None]).sum(axis=0)
    return on_score, mixed, on_chances.sum(axis=0), weights[-1]


# The next three give the kernel's post-match columns, from MARKET on.


def _shares(observed: Observations, axis: constants.Axis) -> Floats:
    on_score, (home_chances, away_chances), _, slope = _weighted(observed, axis)
    home, away = on_score * np.nan_to_num(observed["score"])
    lead, chances = home_chances - away_chances, home_chances + away_chances
    home_rate, away_rate = observed["closing_odds"]
    return np.array([np.log(home_rate / away_rate), home - away, home + away, lead, chances, slope])


def _totals(
    observed: Observations, axis: constants.Axis, expected_gap: Floats, scale: float
) -> Floats:
    home_rate, away_rate = observed["closing_odds"]
    gap = np.where(np.isnan(home_rate), np.nan_to_num(expected_gap), np.log(home_rate / away_rate))
    lift = scale * _mismatch(gap)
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


def _rated(distribution: Distribution, strength: Filtered, style: Floats) -> Forecast:
    ratings = by_side(
        rating=strength.ratings,
        error=np.sqrt(strength.rating_variances),
        attack=(strength.ratings + style) / 2,
        defence=(strength.ratings - style) / 2,
    )
    return Forecast.of(distribution, **ratings, advantage=strength.advantage)
