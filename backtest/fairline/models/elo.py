"""Elo, with its rating gap turned into prices by a regression fitted inside the walk."""

import math
from operator import itemgetter
from typing import Literal

import numpy as np
from pydantic import Field

from fairline.clock.timeline import PostMatch, Timeline
from fairline.models.base import Decay, Model, fitted_goals
from fairline.models.linear import regress_scores
from fairline.models.regression import home_advantage, intercept, regress, regress_result, sigmoid
from fairline.predictors.elo import EloRatings
from fairline.pricing.distributions import Distribution, Results
from fairline.pricing.forecast import Forecast, by_side
from fairline.support.arrays import Floats

Link = Literal["scores", "result"]


class GapRegression(Decay):
    """The regression that turns a rating gap into prices."""

    window_days: float | None = Field(1826.0, gt=0)
    """Older matches are left out; null for no limit."""
    refit_days: int = Field(28, ge=0, le=3650)
    """Once 300 matches are known, refit the regression this often; 0 for every decision."""

    def link_gap(self, timeline: Timeline, gap: Floats, link: Link) -> Distribution:
        """Prices from any rating gap, with home advantage, that is known at every decision."""
        timeline, terms = timeline.every(self.refit_days), {"rating gap": gap}
        by_venue = home_advantage(timeline) | terms
        if link == "result" or timeline.sport.scoring == "wins":
            return regress_result(timeline, self, by_venue, ridge=1.0).distribution
        if timeline.sport.scoring == "points":
            return regress_scores(timeline, self, by_venue, {}, ridge=1.0).distribution
        log_rates = self._log_rates(timeline, intercept(timeline) | terms, timeline.scores())
        if (neutral := timeline.values("neutral") > 0).any():
            # Fitted to home matches alone, the gap's own share of the difference in rates shows.
            at_home = timeline.scores().map(lambda scores: np.where(neutral, np.nan, scores))
            by_gap = self._log_rates(timeline.only(neutral), by_venue, at_home)
            even = log_rates.mean(axis=0) + by_gap - by_gap.mean(axis=0)
            log_rates = np.where(neutral & ~np.isnan(even), even, log_rates)
        return fitted_goals(timeline, *np.exp(log_rates))

    def _log_rates(
        self, timeline: Timeline, terms: dict[str, Floats], scores: PostMatch[Floats]
    ) -> Floats:
        sides = (scores.map(itemgetter(side)) for side in (0, 1))
        return np.array(
            [
                regress(timeline, self, "poisson", terms, goals, ridge=1.0).predictor
                for goals in sides
            ]
        )


class Elo(GapRegression, EloRatings, Model):
    """Elo ratings. The half-life and window are those of the regression that prices the gap."""

    use: Literal["elo"] = "elo"
    link: Link | Literal["none"] = "scores"
    """Fit goal rates or a points margin to the gap, fit the result alone, or use Elo's curve."""
    draw_rate: float = Field(0.28, ge=0, le=0.5)
    """With no link, the chance of a draw between level teams."""

    def forecast(self, timeline: Timeline) -> Forecast:
        advantage = self.home_advantage * (1 - timeline.values("neutral"))
        if self.link != "none":
            gap, ratings = self.gap_and_ratings(timeline.whole())
            details = by_side(rating=ratings) | {"advantage": advantage}
            return Forecast.of(self.link_gap(timeline, gap, self.link), **details)
        gap, ratings = self.gap_and_ratings(timeline)
        expected = sigmoid(gap * (math.log(10) / self.scale))
        draw = 4 * self.draw_rate * timeline.sport.draws * expected * (1 - expected)
        results = Results(expected - draw / 2, draw, 1 - expected - draw / 2)
        return Forecast.of(results, **by_side(rating=ratings), advantage=advantage)
