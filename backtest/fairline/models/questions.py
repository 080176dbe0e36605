"""Markets split into two-way questions, which a model can answer in log odds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from fairline.clock.timeline import PostMatch, Timeline
from fairline.markets.kinds import Market
from fairline.models.regression import sigmoid, which_won
from fairline.pricing.distributions import Distribution, Results
from fairline.pricing.implied import Implied
from fairline.pricing.lines import FairLines, Lines
from fairline.pricing.shared import Repeated
from fairline.support.arrays import Floats

LEAST = 1e-6


@dataclass(frozen=True)
class Question:
    """Whether some selections of a market win, given that they or their rivals do."""

    market: Market
    line: Floats
    """For each decision; NaN where it is not asked."""
    these: tuple[str, ...]
    rivals: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"{self.market.name} {'/'.join(self.these)}"

    @property
    def takes_sides(self) -> bool:
        """Whether swapping the two teams would change the sign of its log odds."""
        return self.these == ("home",)

    def quoted_log_odds(self, price: Repeated) -> Floats:
        """`log_odds` only where a book quotes this very line, which needs no scores fitted."""
        book = price.forecast
        if self.market.fact == "result" or not isinstance(book, Implied):
            return self.log_odds(price)
        quoted = book.lines.get(self.market.name, FairLines.none())
        line, chance = quoted.nearest(price.row, np.nan_to_num(self.line))
        return np.where(line == self.line, logit(chance.clip(LEAST, 1 - LEAST)), np.nan)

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


def winner_question(timeline: Timeline) -> Question:
    return Question(timeline.market("result"), np.zeros(len(timeline)), ("home",), ("away",))


def main_line_question(timeline: Timeline, price: Implied, name: str) -> Question:
    """A total or a handicap at each decision's main line, or else at the sport's usual one."""
    market, line = timeline.market(name), price.main_line(name)[0]
    if (usual := market.usual_line(timeline.sport)) is not None:
        line = np.where(np.isnan(line), usual, line)
    return Question(market, line, market.selections[:1], market.selections[1:])


def draw_question(timeline: Timeline) -> Question:
    level = np.zeros(len(timeline))
    return Question(timeline.market("result"), level, ("draw",), ("home", "away"))


def questions(timeline: Timeline, price: Implied) -> list[Question]:
    """All that `answered` asks, in its order."""
    draw = [draw_question(timeline)] if timeline.sport.draws else []
    return [winner_question(timeline), *draw, *_line_questions(timeline, price)]


def _line_questions(timeline: Timeline, price: Implied) -> list[Question]:
    names = ("total", "handicap") if timeline.sport.scoring != "wins" else ()
    return [main_line_question(timeline, price, name) for name in names]


def answered_result(timeline: Timeline, answer: Callable[[Question], Floats]) -> Results:
    """From the log odds of the winner, and of the draw."""
    home, draw = sigmoid(answer(winner_question(timeline))), np.zeros(len(timeline))
    if timeline.sport.draws:
        draw = sigmoid(answer(draw_question(timeline))).astype(np.float64)
    return Results(home * (1 - draw), draw, (1 - home) * (1 - draw))


def answered(timeline: Timeline, price: Implied, answer: Callable[[Question], Floats]) -> Implied:
    """A distribution from the log odds of the result, and of each decision's main lines."""
    results, lines = answered_result(timeline, answer), {}
    for question in _line_questions(timeline, price):
        chance = sigmoid(answer(question))
        if len(rows := np.flatnonzero(~np.isnan(chance))):
            lines[question.market.name] = FairLines(rows, question.line[rows], chance[rows])
    return timeline.implied(results, lines)
