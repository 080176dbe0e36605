"""Linear regression of the margin and the total."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from fairline.clock.timeline import Timeline
from fairline.errors import FairlineError
from fairline.models.base import Decay, Model, fitted_goals
from fairline.models.regression import home_advantage, intercept, regress
from fairline.predictors.base import Feature, Features, feature_columns
from fairline.predictors.elo import EloGap
from fairline.predictors.form import Form
from fairline.predictors.key_numbers import key_numbers
from fairline.pricing.distributions import Points
from fairline.pricing.forecast import Forecast
from fairline.support.arrays import Floats

LEAST_RATE = 0.05


def regress_scores(
    timeline: Timeline,
    decay: Decay,
    margin_terms: dict[str, Floats],
    total_terms: dict[str, Floats],
    ridge: float = 0.0,
) -> Forecast:
    """Poisson goals or normal points, around a fitted margin and total.

    The margin's terms bring their own constant.
    """
    if timeline.sport.scoring == "wins":
        raise FairlineError("these scores say only who won. Use `logistic`, or correct data.sport.")
    totals = timeline.scores().map(lambda scores: scores[0] + scores[1])
    total_terms = intercept(timeline) | total_terms
    margin, total = (
        regress(timeline, decay, "linear", terms, target, ridge=ridge)
        for terms, target in ((margin_terms, timeline.margins()), (total_terms, totals))
    )
    if timeline.sport.scoring == "points":
        keys = key_numbers(timeline)
        points = Points(margin.predictor, margin.second, total.predictor, total.second, keys)
        scores = points.played_as(timeline.sport)
    else:
        rates = (total.predictor + np.array([[1], [-1]]) * margin.predictor) / 2
        scores = fitted_goals(timeline, *np.maximum(rates, LEAST_RATE))
    of_total = {f"{name}, in the total": own for name, own in total.coefficients.items()}
    return replace(Forecast.of(scores), coefficients=margin.coefficients | of_total)


class Linear(Decay, Model):
    """Linear regressions of the margin and total, priced as Poisson goals or normal points."""

    use: Literal["linear"] = "linear"
    margin: Features = Field(default_factory=lambda: list[Feature]([EloGap()]))
    """The features that predict the home side's margin."""
    total: Features = Field(
        default_factory=lambda: list[Feature](
            [Form(measure="total", sides="sum", prior_matches=10)]
        )
    )
    """The features that predict the total."""
    ridge: float = Field(1.0, ge=0)
    """The penalty on each standardised coefficient."""

    def forecast(self, timeline: Timeline) -> Forecast:
        margin = intercept(timeline) | {"neutral venue": timeline.values("neutral")}
        if all(feature.is_gap for feature in self.margin):
            margin = home_advantage(timeline)
        own, total = (feature_columns(one, timeline) for one in (self.margin, self.total))
        forecast = regress_scores(timeline, self, margin | own, total, self.ridge)
        return replace(forecast, features=own | total)
