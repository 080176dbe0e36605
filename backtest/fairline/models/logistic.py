"""Logistic regression on pre-match features."""

from typing import Literal

import numpy as np
from pydantic import Field

from fairline.clock.timeline import PostMatch, Timeline
from fairline.errors import FairlineError
from fairline.features.base import Feature, Features, feature_columns
from fairline.features.elo import EloGap
from fairline.features.form import Form
from fairline.models.base import Decay, Model
from fairline.models.regression import (
    home_advantage,
    intercept,
    regress,
    regress_result,
    sigmoid,
    which_won,
)
from fairline.pricing.distributions import Results
from fairline.pricing.forecast import Forecast
from fairline.pricing.lines import FairLines
from fairline.settings.options import Options
from fairline.support.arrays import Floats

LEAST_DRAW = 0.02


class Event(Options):
    """What a classifier predicts, and from what."""

    target: Literal["result", "total", "both_teams_to_score"] = "result"
    """The market to predict."""
    line: float = Field(2.5, multiple_of=0.25)
    """The total's line."""
    features: Features | None = None
    """By default, the Elo gap and the gap in form; for other targets, both sides' recent totals."""

    def chosen_features(self) -> list[Feature]:
        if self.features is not None:
            return self.features
        if self.target == "result":
            return [EloGap(), Form(prior_matches=3)]
        return [Form(measure="total", sides="sum", prior_matches=10, half_life_matches=30)]

    def happened(self, timeline: Timeline) -> PostMatch[Floats]:
        """For a two-way target: 1 if its first selection won, 0 if it lost, otherwise NaN."""
        market = timeline.market(self.target)
        return which_won(timeline, market, self.line, market.selections[:1], market.selections[1:])

    def priced(self, timeline: Timeline, probability: Floats) -> Forecast:
        """A two-way target's forecast, from the probability of its first selection."""
        if timeline.sport.scoring != "goals":
            raise FairlineError(f"target '{self.target}' needs a sport with goals. Use `linear`.")
        rows = np.flatnonzero(~np.isnan(probability))
        line = np.full(len(rows), self.line if self.target == "total" else 0.0)
        no_results = Results(*np.full((3, len(timeline)), np.nan))
        lines = {str(self.target): FairLines(rows, line, probability[rows])}
        return Forecast.of(timeline.implied(no_results, lines))


class Logistic(Decay, Event, Model):
    """Logistic regression for the result or another event, on pre-match features."""

    use: Literal["logistic"] = "logistic"
    kind: Literal["ordinal", "multinomial", "binary"] = "ordinal"
    """For a result with draws. `binary` fits each side's win apart and leaves the draw the rest."""
    ridge: float = Field(1.0, ge=0)
    """The precision of the prior on each standardised coefficient."""

    def forecast(self, timeline: Timeline) -> Forecast:
        features = self.chosen_features()
        columns = feature_columns(features, timeline)
        terms = intercept(timeline) | {"neutral venue": timeline.values("neutral")} | columns

        def chance(happened: PostMatch[Floats]) -> Floats:
            fit = regress(timeline, self, "logistic", terms, happened, ridge=self.ridge)
            return sigmoid(fit.predictor)

        if self.target != "result":
            return self.priced(timeline, chance(self.happened(timeline)))
        if self.kind == "ordinal" or not timeline.sport.draws:
            # With gaps alone, level teams on neutral ground are even without any such match seen.
            if all(feature.is_gap for feature in features):
                terms = home_advantage(timeline) | columns
            return regress_result(timeline, self, terms, ridge=self.ridge)
        lead = timeline.margins().map(np.sign)
        if self.kind == "binary":
            home, away = (chance(side.map(np.maximum, 0)) for side in (lead, lead.map(np.negative)))
            shares = np.array([home, np.maximum(1 - home - away, LEAST_DRAW), away])
        else:
            fit = regress(
                timeline, self, "multinomial", terms, lead.map(np.add, 1), ridge=self.ridge
            )
            shares = np.exp(np.clip([fit.second, fit.predictor, np.zeros(len(timeline))], -40, 40))
        return Forecast.of(Results(*(shares / shares.sum(axis=0))))
