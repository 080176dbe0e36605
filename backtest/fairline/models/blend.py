"""Forecasts adjusted by their own record: one model recalibrated, or several and the price blended.

Both split the markets into two-way questions, and refit a logistic regression for each on the
out-of-sample forecasts of earlier matches.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from fairline.clock.fair_prices import BookChoice
from fairline.clock.timeline import PostMatch, Timeline, all_known
from fairline.errors import FairlineError
from fairline.markets.kinds import Market
from fairline.models.base import AnyModel, Decay, Model
from fairline.models.regression import intercept, regress, sigmoid, which_won
from fairline.models.state_space import StateSpace
from fairline.pricing.distributions import Distribution, Results
from fairline.pricing.forecast import Forecast
from fairline.pricing.implied import Implied
from fairline.pricing.lines import FairLines, Lines
from fairline.settings.options import OneOrMore
from fairline.support.arrays import Floats

LEAST = 1e-6
CLOSES_TO_TRUST = 200


@dataclass(frozen=True)
class Question:
    """Whether some selections of a market win, given that they or their rivals do."""

    market: Market
    line: Floats
    """For each decision; NaN where it is not asked."""
    these: tuple[str, ...]
    rivals: tuple[str, ...]

    def log_odds(self, forecast: Distribution) -> Floats:
        answer, rows = np.full(len(self.line), np.nan), np.flatnonzero(~np.isnan(self.line))
        if forecast.prices(self.market) and len(rows):
            chances = forecast.chances(Lines(self.market, rows, self.line[rows]))
            wins = dict(
                zip(self.market.selections, np.maximum(chances[:, :, 0], LEAST).T, strict=True)
            )
            these, rivals = (sum(wins[name] for name in side) for side in (self.these, self.rivals))
            answer[rows] = np.log(these / rivals)
        return answer

    def outcome(self, timeline: Timeline) -> PostMatch[Floats]:
        return which_won(timeline, self.market, self.line, self.these, self.rivals)


def _answered(timeline: Timeline, price: Implied, answer: Callable[[Question], Floats]) -> Implied:
    """A distribution from the log odds of the winner, the draw, and each decision's main lines."""
    sport, result, level = timeline.sport, timeline.market("result"), np.zeros(len(timeline))
    home = sigmoid(answer(Question(result, level, ("home",), ("away",))))
    draw: Floats = level
    if sport.draws:
        draw = sigmoid(answer(Question(result, level, ("draw",), ("home", "away"))))
    lines = {}
    for market in map(timeline.market, ("total", "handicap") if sport.scoring != "wins" else ()):
        line = price.main_line(market.name)[0]
        if (usual := market.usual_line(sport)) is not None:
            line = np.where(np.isnan(line), usual, line)
        chance = sigmoid(
            answer(Question(market, line, market.selections[:1], market.selections[1:]))
        )
        if len(rows := np.flatnonzero(~np.isnan(chance))):
            lines[market.name] = FairLines(rows, line[rows], chance[rows])
    return timeline.implied(Results(home * (1 - draw), draw, (1 - home) * (1 - draw)), lines)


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

    reads_prices = True

    use: Literal["recalibrated"] = "recalibrated"
    model: AnyModel
    """The model to recalibrate: a name, or a block with its settings."""
    prior_matches: float = Field(500.0, gt=0)
    """With this many earlier forecasts to go by, half of the fitted correction is applied."""

    def forecast(self, timeline: Timeline) -> Forecast:
        forecast = self.model.forecast(timeline.whole())

        def answer(question: Question) -> Floats:
            start = question.log_odds(forecast.distribution)
            terms = {"log odds": start} | intercept(timeline)
            move, known = _refit(timeline, self, terms, start, question.outcome(timeline))
            moved = start + move * known / (known + self.prior_matches)
            return np.where(timeline.wanted, moved, np.nan)

        recalibrated = _answered(timeline, timeline.prices(BookChoice()), answer)
        return Forecast.of(recalibrated, **forecast.details)


class Blend(Decay, BookChoice, Model):
    """The price on offer, moved toward each model as far as that model's record justifies."""

    reads_prices = True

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
        close = timeline.later_prices(BookChoice(margin=self.margin), "close")
        forecasts = [model.forecast(timeline.whole()).distribution for model in self.models]

        def answer(question: Question) -> Floats:
            opinions = np.ma.masked_invalid([question.log_odds(one) for one in forecasts])
            start = opinions.mean(axis=0).filled(np.nan)
            if self.price:
                start = np.where(np.isnan(start), np.nan, question.log_odds(price))
            leans = (opinions - start).filled(0.0)[0 if self.price else 1 :]
            terms = {"start": start} | {f"model {at}": lean for at, lean in enumerate(leans, 1)}
            # A closing price says as much about the true chance as hundreds of outcomes do.
            at_close = close.map(lambda fair: sigmoid(question.log_odds(fair.distribution)))
            move, closes = _refit(timeline, self, terms, start, at_close)
            trust = np.minimum(closes / CLOSES_TO_TRUST, 1.0)
            unsure = timeline.only(trust < 1)
            fallback, known = _refit(unsure, self, terms, start, question.outcome(timeline))
            fallback *= known / (known + self.prior_matches)
            return np.where(timeline.wanted, start + trust * move + (1 - trust) * fallback, np.nan)

        return Forecast.of(_answered(timeline, price, answer))
