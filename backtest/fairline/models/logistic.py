"""Logistic regression on pre-match features."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from fairline.clock.fair_prices import BookChoice, FairPrices
from fairline.clock.timeline import PostMatch, Timeline
from fairline.errors import FairlineError
from fairline.models.base import Decay, Model
from fairline.models.questions import Question, answered_result
from fairline.models.regression import (
    Fitted,
    home_advantage,
    intercept,
    regress,
    regress_result,
    sigmoid,
    which_won,
)
from fairline.predictors.base import Feature, Features, feature_columns
from fairline.predictors.elo import EloGap
from fairline.predictors.form import Form
from fairline.pricing.distributions import Results
from fairline.pricing.forecast import Forecast
from fairline.pricing.lines import FairLines
from fairline.settings.options import Options
from fairline.support.arrays import Bools, Floats

LEAST_DRAW = 0.02


Learner = Callable[[Floats, PostMatch[Floats]], Floats]
"""Gives log odds, from those to start from and the chances, or the outcomes, to learn."""


def _has_result(fair: FairPrices) -> Bools:
    return ~np.isnan(fair.distribution.results.home)


class Event(Options):
    """What a classifier predicts, and from what."""

    target: Literal["result", "total", "both_teams_to_score", "close"] = "result"
    """The market to predict; or `close`, to learn the result's closing price and not the result."""
    offset: Literal["market", "none"] | None = None
    """`market` learns only what the fair price at the decision misses. It is the default for
    `close`, where there are earlier prices."""
    line: float = Field(2.5, multiple_of=0.25)
    """The total's line."""
    features: Features | None = None
    """By default, the Elo gap and the gap in form; for other targets, both sides' recent totals."""

    @property
    def reads_prices(self) -> bool:
        return self.target == "close" or self.offset == "market"

    def chosen_features(self) -> list[Feature]:
        if self.features is not None:
            return self.features
        if self.target in ("result", "close"):
            return [EloGap(), Form(prior_matches=3)]
        return [Form(measure="total", sides="sum", prior_matches=10, half_life_matches=30)]

    def happened(self, timeline: Timeline) -> PostMatch[Floats]:
        """For a two-way target: 1 if its first selection won, 0 if it lost, otherwise NaN."""
        market = timeline.market(self.target)
        return which_won(timeline, market, self.line, market.selections[:1], market.selections[1:])

    def by_questions(self, timeline: Timeline, learn: Learner) -> Forecast:
        """Each two-way question's log odds: the offset, plus what `learn` makes of the rest."""
        from_price = self.offset == "market"
        if self.target == "close":
            close = timeline.later_prices(BookChoice(), "kickoff")
            if not timeline.count_played(close.map(_has_result)):
                raise FairlineError("target: the data has no closing prices for the result.")
            later = timeline.later_prices(BookChoice(), "close").map(_has_result)
            from_price |= self.offset is None and timeline.count_played(later) > 0

        def answer(question: Question) -> Floats:
            start: Floats = np.zeros(len(timeline))
            if from_price:
                start = question.log_odds(timeline.prices(BookChoice()))
            if np.isnan(start).all():
                raise FairlineError(f"offset: the data has no {question.market.name} prices.")
            chance = question.outcome(timeline)
            if self.target == "close":
                chance = close.map(lambda fair: sigmoid(question.log_odds(fair.distribution)))
            return learn(start, chance)

        if self.target in ("result", "close"):
            return Forecast.of(answered_result(timeline, answer))
        market, line = timeline.market(self.target), self.line * (self.target == "total")
        these, rivals = market.selections[:1], market.selections[1:]
        question = Question(market, np.full(len(timeline), line), these, rivals)
        return self.priced(timeline, sigmoid(answer(question)))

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
        fits: list[Fitted] = []

        def log_odds(start: Floats, chance: PostMatch[Floats]) -> Floats:
            # The first term has no penalty, so the price keeps whatever weight it earns.
            own = {"the price": start} | terms if np.nan_to_num(start).any() else terms
            fits.append(regress(timeline, self, "logistic", own, chance, ridge=self.ridge))
            return fits[-1].predictor

        if self.target != "result" or self.offset == "market":
            forecast = self.by_questions(timeline, log_odds)
        elif self.kind == "ordinal" or not timeline.sport.draws:
            # With gaps alone, level teams on neutral ground are even without any such match seen.
            if all(feature.is_gap for feature in features):
                terms = home_advantage(timeline) | columns
            forecast = regress_result(timeline, self, terms, ridge=self.ridge)
            return replace(forecast, features=columns)
        else:
            lead = timeline.margins().map(np.sign)
            if self.kind == "binary":
                wins = (side.map(np.maximum, 0) for side in (lead, lead.map(np.negative)))
                home, away = (sigmoid(log_odds(np.zeros(1), won)) for won in wins)
                shares = np.array([home, np.maximum(1 - home - away, LEAST_DRAW), away])
            else:
                rank = lead.map(np.add, 1)
                fits.append(regress(timeline, self, "multinomial", terms, rank, ridge=self.ridge))
                logs = [fits[0].second, fits[0].predictor, np.zeros(len(timeline))]
                shares = np.exp(np.clip(logs, -40, 40))
            forecast = Forecast.of(Results(*(shares / shares.sum(axis=0))))
        return replace(forecast, features=columns, coefficients=fits[0].coefficients)
