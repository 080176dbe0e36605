"""Forecasts adjusted by their own record: one model recalibrated, or several and the price blended.

Both split the markets into two-way questions, and refit a logistic regression for each on the
out-of-sample forecasts of earlier matches.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from fairline.errors import FairlineError
from fairline.markets.kinds import MARKETS, payoff
from fairline.models.base import AnyModel, Decay, Model
from fairline.models.regression import intercept, regress, sigmoid
from fairline.models.state_space import StateSpace
from fairline.pricing.distributions import Distribution, Lines
from fairline.pricing.fair_prices import BookChoice
from fairline.pricing.implied import Implied, Pins
from fairline.settings.options import OneOrMore
from fairline.support.arrays import Floats

if TYPE_CHECKING:
    from fairline.clock.timeline import Timeline

LEAST = 1e-6
CLOSES_TO_TRUST = 200


@dataclass(frozen=True)
class Question:
    """Whether some selections of a market win, given that they or their rivals do."""

    timeline: Timeline
    market: str
    line: Floats
    """For each match; NaN where it is not asked."""
    these: tuple[int, ...] = (0,)
    rivals: tuple[int, ...] = (1,)

    def log_odds(self, forecast: Distribution) -> Floats:
        answer, rows = np.full(len(self.line), np.nan), np.flatnonzero(~np.isnan(self.line))
        if MARKETS[self.market].fact in forecast.facts and len(rows):
            lines = Lines(self.market, rows, self.line[rows], self.timeline.sport.draws)
            wins = np.maximum(forecast.chances(lines)[:, :, 0], LEAST)
            answer[rows] = np.log(
                wins[:, self.these].sum(axis=1) / wins[:, self.rivals].sum(axis=1)
            )
        return answer

    def outcome(self) -> Floats:
        """1 or 0, known only after the match; NaN if neither side won."""
        home, away = self.timeline.both_sides("score")
        settle = partial(payoff, self.market, line=self.line, home=home, away=away)
        won, lost = (sum(settle(at)[0] for at in side) for side in (self.these, self.rivals))
        return np.where((won + lost > 0) & ~np.isnan(home), 1.0 * (won > 0), np.nan)


def _answered(timeline: Timeline, price: Implied, answer: Callable[[Question], Floats]) -> Implied:
    """A distribution from the log odds of the winner, the draw, and each match's main lines."""
    sport, level = timeline.sport, np.zeros(len(timeline.matches))
    home = sigmoid(answer(Question(timeline, "result", level, (0,), (2,))))
    draw = 0 * home
    if sport.draws:
        draw += sigmoid(answer(Question(timeline, "result", level, (1,), (0, 2))))
    pins = {}
    for market in ("total", "handicap") if sport.scoring != "wins" else ():
        line = price.pins[market].main(len(level))[0] if market in price.pins else level * np.nan
        if sport.scoring == "goals":
            line = np.where(np.isnan(line), MARKETS[market].usual_lines[0], line)
        chance = sigmoid(answer(Question(timeline, market, line)))
        if len(rows := np.flatnonzero(~np.isnan(chance))):
            pins[market] = Pins(rows, line[rows], chance[rows])
    results = np.column_stack([home * (1 - draw), draw, (1 - home) * (1 - draw)])
    return Implied(sport, results + 0 * results[:, :1], pins)


def _refit(
    timeline: Timeline, decay: Decay, terms: dict[str, Floats], start: Floats, target: Floats
) -> tuple[Floats, Floats]:
    """How far a regression moves the log odds `start`, and how many matches it has behind it."""
    known = np.zeros(len(start))
    for _, steps, _, fixtures in timeline.pools(np.isfinite(start + target)):
        known[fixtures] = np.repeat(steps[:, 1], steps[:, 3] - steps[:, 2])
    fitted = regress(timeline, decay, "logistic", terms, target, ridge=1.0).predictor
    return np.nan_to_num(fitted - start), known


class Recalibrated(Decay, Model):
    """Any model, with its log odds rescaled and shifted to fit the outcomes of its forecasts."""

    use: Literal["recalibrated"] = "recalibrated"
    model: AnyModel
    """The model to recalibrate: a name, or a block with its settings."""
    prior_matches: float = Field(500.0, gt=0)
    """With this many earlier forecasts to go by, half of the fitted correction is applied."""

    def forecast(self, timeline: Timeline) -> Distribution:
        forecast = self.model.forecast(timeline.whole())

        def answer(question: Question) -> Floats:
            start = question.log_odds(forecast)
            terms = {"log odds": start} | intercept(timeline)
            move, known = _refit(timeline, self, terms, start, question.outcome())
            moved = start + move * known / (known + self.prior_matches)
            return np.where(timeline.wanted, moved, np.nan)

        price = BookChoice().fair(timeline.matches, "decision").distribution
        return _answered(timeline, price, answer).rated(**forecast.ratings)


class Blend(Decay, BookChoice, Model):
    """The price on offer, moved toward each model as far as that model's record justifies."""

    use: Literal["blend"] = "blend"
    models: OneOrMore[AnyModel] = Field([StateSpace()], min_length=1)
    """The models to blend."""
    price: bool = True
    """Start from the book's fair price at the decision; if false, from the mean of the models."""
    prior_matches: float = Field(5000.0, gt=0)
    """Without closing prices to learn from, half the fitted move is applied after this many."""

    def forecast(self, timeline: Timeline) -> Distribution:
        price = self.fair(timeline.matches, "decision").distribution
        if self.price and not price.facts:
            raise FairlineError("blend: the data has no prices to start from. Set `price: false`.")
        close = BookChoice(margin=self.margin).fair(timeline.matches, "close").distribution
        forecasts = [model.forecast(timeline.whole()) for model in self.models]

        def answer(question: Question) -> Floats:
            opinions = np.ma.masked_invalid([question.log_odds(one) for one in forecasts])
            start = opinions.mean(axis=0).filled(np.nan)
            if self.price:
                start = question.log_odds(price) + 0 * start
            leans = (opinions - start).filled(0.0)[0 if self.price else 1 :]
            terms = {"start": start} | {f"model {at}": lean for at, lean in enumerate(leans, 1)}
            # A closing price says as much about the true chance as hundreds of outcomes do.
            move, closes = _refit(timeline, self, terms, start, sigmoid(question.log_odds(close)))
            trust = np.minimum(closes / CLOSES_TO_TRUST, 1.0)
            unsure = replace(timeline, wanted=timeline.wanted & (trust < 1))
            fallback, known = _refit(unsure, self, terms, start, question.outcome())
            fallback *= known / (known + self.prior_matches)
            return np.where(timeline.wanted, start + trust * move + (1 - trust) * fallback, np.nan)

        return _answered(timeline, price, answer)
