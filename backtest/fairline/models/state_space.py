"""Strengths that drift, filtered from the scores, chances and closing prices of earlier matches."""

from typing import Literal

import numpy as np
import polars as pl
from pydantic import Field

from fairline.clock.timeline import Timeline
from fairline.data.matches import SIDES
from fairline.errors import FairlineError
from fairline.markets.kinds import SCORE
from fairline.models.base import Decay, Model, fitted_goals
from fairline.models.constants import ConstantsFile, usual_constants
from fairline.models.filters import Filtered, Filters
from fairline.models.regression import regress_result, sigmoid
from fairline.predictors.close_wins import with_close_wins_learnt
from fairline.predictors.key_numbers import key_numbers
from fairline.predictors.observations import Observable, observations
from fairline.pricing.distributions import Distribution, Points, Results
from fairline.pricing.forecast import Forecast, by_side
from fairline.settings.options import OneOrMore
from fairline.support.arrays import Floats

USUAL = "usual"
KEY_PLAYERS = {"american_football": "qb_id", "baseball": "pitcher", "tennis": "surface"}


class StateSpace(Model):
    """Kalman filters track each team's strength and scoring style, and how sure each one is."""

    use: Literal["state_space"] = "state_space"
    observe: OneOrMore[Observable] | None = Field(None, min_length=1)
    """What to learn from in matches already played. By default, all that the data has."""
    drift: float = Field(1.0, gt=0, le=5)
    """Multiplies how far teams' strengths move within and between seasons."""
    key_player: str | None = USUAL
    """A pre-match `home_`, `away_` pair that names a starter to rate; or one column, such as
    `surface`, for a rating on each of its values; or null. Usually `qb_id`, `pitcher` or
    `surface`."""
    constants: ConstantsFile | None = None
    """A file that `fairline tune` wrote. By default, the sport's own."""

    def forecast(self, timeline: Timeline) -> Forecast:
        filters = self.filters(timeline)
        gap = filters.gap()
        if timeline.sport.scoring == "wins":
            return _wins(timeline, gap)
        return forecast_from(filters, gap, filters.level(gap.mean))

    def filters(self, timeline: Timeline) -> Filters:
        constants = self.constants or usual_constants(timeline.sport)
        if constants.scoring != timeline.sport.scoring:
            raise FairlineError(
                f"constants: these were fitted on {constants.scoring}, and this data is scored in "
                f"{timeline.sport.scoring}. Run `fairline tune` on it."
            )
        if self.key_player not in (USUAL, "qb_id", None) and not constants.gap.on_scores.get(
            "player_sd"
        ):
            raise FairlineError(
                f"key_player: the constants for {timeline.sport.name} rate none. Leave it out, or "
                "fit your own with `fairline tune`."
            )
        players = self._players(timeline)
        return Filters(
            timeline, observations(timeline, self.observe), constants, players, self.drift
        )

    def _players(self, timeline: Timeline) -> Floats:
        """A number for each side's key player, or NaN."""
        name, columns = self.key_player, timeline.fixtures.columns
        if name in (USUAL, "qb_id"):
            name = KEY_PLAYERS.get(timeline.sport.name)
            name = name if name in columns or f"home_{name}" in columns else None
        if name is None:
            return np.full((2, len(timeline)), np.nan)
        if name in columns:
            value = timeline.column(name).cast(pl.String)
            sides = [timeline.column(side).cast(pl.String) + "|" + value for side in SIDES]
        else:
            sides = [timeline.column(f"{side}_{name}").cast(pl.String) for side in SIDES]
        return pl.concat(sides).rank("dense").cast(pl.Float64).to_numpy().reshape(2, -1) - 1


def winner_log_odds(gap: Filtered) -> Floats:
    """An uncertain gap is worth less than its mean."""
    return gap.mean / np.sqrt(1 + np.pi * gap.variance / 8)


def _wins(timeline: Timeline, gap: Filtered) -> Forecast:
    log_odds = winner_log_odds(gap)
    if timeline.sport.draws:
        results = regress_result(timeline, Decay(), {"gap": log_odds}, ridge=1.0).distribution
    else:
        home = np.where(timeline.wanted, sigmoid(log_odds), np.nan)
        results = Results(home, 0.0, 1 - home)
    return Forecast.of(results, **by_side(rating=gap.ratings, error=np.sqrt(gap.rating_variances)))


def forecast_from(filters: Filters, gap: Filtered, level: Filtered) -> Forecast:
    """In a sport of goals or of points."""
    timeline, constants = filters.timeline, filters.constants
    if timeline.sport.scoring == "points":
        margin_sd, total_sd = (np.sqrt(own.game_variance + own.variance) for own in (gap, level))
        margin_sd *= constants.margin_core
        points = Points(gap.mean, margin_sd, level.mean, total_sd, key_numbers(timeline))
        return _rated(points.played_as(timeline.sport), gap, level.ratings)
    total, share = np.exp(level.mean) * filters.lift(gap.mean), sigmoid(gap.mean)
    goals = fitted_goals(
        timeline,
        total * share,
        total * (1 - share),
        rho=constants.rho * (timeline.statistic == SCORE and timeline.sport.ties),
        gap_sd=np.sqrt(gap.variance),
        level_sd=np.sqrt(level.variance),
    )
    goals = goals if timeline.sport.ties else with_close_wins_learnt(timeline, goals)
    return _rated(goals, gap, 2 * level.ratings)


def _rated(distribution: Distribution, strength: Filtered, style: Floats) -> Forecast:
    ratings = by_side(
        rating=strength.ratings,
        error=np.sqrt(strength.rating_variances),
        attack=(strength.ratings + style) / 2,
        defence=(strength.ratings - style) / 2,
    )
    return Forecast.of(distribution, **ratings, advantage=strength.advantage)
