"""Forecasts adjusted by their own record: one model recalibrated, or several and the price blended.

Both split the markets into two-way questions, and refit a regression for each on the
out-of-sample forecasts of earlier matches.
"""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from fairline.clock.fair_prices import BookChoice
from fairline.clock.timeline import PostMatch, Timeline, all_known
from fairline.errors import FairlineError
from fairline.models.base import AnyModel, Decay, Model
from fairline.models.moves import Move, Moves, Opening
from fairline.models.questions import Question, answered, questions
from fairline.models.regression import intercept, regress
from fairline.models.state_space import StateSpace
from fairline.pricing.forecast import Forecast
from fairline.settings.options import OneOrMore
from fairline.support.arrays import Floats

CLOSES_TO_TRUST = 200


def _refit(
    timeline: Timeline,
    decay: Decay,
    terms: dict[str, Floats],
    start: Floats,
    target: PostMatch[Floats],
) -> tuple[Floats, Floats]:
    """How far a regression moves the log odds `start`, and how many matches it has behind it."""
    fitted = regress(timeline, decay, "logistic", terms, target, ridge=1.0).predictor
    return np.nan_to_num(fitted - start), timeline.matches_known(all_known(target, start))


class Recalibrated(Decay, Model):
    """Any model, with its log odds rescaled and shifted to fit the outcomes of its forecasts."""

    reads_prices: ClassVar[bool] = True

    use: Literal["recalibrated"] = "recalibrated"
    model: AnyModel
    """The model to recalibrate: a name, or a block with its settings."""
    prior_matches: float = Field(500.0, gt=0)
    """With this many earlier forecasts to go by, half of the fitted correction is applied."""

    def forecast(self, timeline: Timeline) -> Forecast:
        forecast = self.model.forecast_once(timeline.whole())

        def answer(question: Question) -> Floats:
            start = question.log_odds(forecast.distribution)
            terms = {"log odds": start} | intercept(timeline)
            move, known = _refit(timeline, self, terms, start, question.outcome(timeline))
            moved = start + move * known / (known + self.prior_matches)
            return np.where(timeline.wanted, moved, np.nan)

        recalibrated = answered(timeline, timeline.prices(BookChoice()), answer)
        return Forecast.of(recalibrated, **forecast.details)


class Blend(Decay, BookChoice, Model):
    """A forecast of the close, from the price on offer, models, other books and earlier moves."""

    reads_prices: ClassVar[bool] = True

    use: Literal["blend"] = "blend"
    models: OneOrMore[AnyModel] = Field([StateSpace()], min_length=1)
    """The models to blend."""
    price: bool = True
    """Start from the book's fair price at the decision; if false, from the mean of the models."""
    prior_matches: float = Field(5000.0, gt=0)
    """Without closing prices to learn from, half the fitted move is applied after this many."""

    def forecast(self, timeline: Timeline) -> Forecast:
        price = timeline.prices(self)
        if self.price and not (price.lines or price.prices(timeline.market("result"))):
            raise FairlineError("blend: the data has no prices to start from. Set `price: false`.")
        forecasts = [model.forecast_once(timeline.whole()).distribution for model in self.models]

        def opening(question: Question) -> Opening:
            opinions = np.ma.masked_invalid([question.log_odds(one) for one in forecasts])
            start = opinions.mean(axis=0).filled(np.nan)
            if self.price:
                start = np.where(np.isnan(start), np.nan, question.log_odds(price))
            leans = (opinions - start).filled(0.0)[0 if self.price else 1 :]
            return Opening(question, start, leans)

        openings = [opening(question) for question in questions(timeline, price)]
        # A closing price says as much about the true chance as hundreds of outcomes do.
        moves = Moves(timeline, self, self, openings, reads_prices=self.price).foreseen()
        answers = {
            one.question.name: self._moved(timeline, one, move)
            for one, move in zip(openings, moves, strict=True)
        }
        return Forecast.of(answered(timeline, price, lambda question: answers[question.name]))

    def _moved(self, timeline: Timeline, opening: Opening, move: Move) -> Floats:
        """The log odds after the move foreseen or, with few closes, the one that outcomes back."""
        question, start, leans = opening
        trust = np.minimum(move.closes / CLOSES_TO_TRUST, 1.0)
        unsure = timeline.only(trust < 1)
        terms = {"start": start} | {f"model {at}": lean for at, lean in enumerate(leans, 1)}
        fallback, known = _refit(unsure, self, terms, start, question.outcome(timeline))
        fallback *= known / (known + self.prior_matches)
        moved = start + trust * move.log_odds + (1 - trust) * fallback
        return np.where(timeline.wanted, moved, np.nan)
