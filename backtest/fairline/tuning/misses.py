"""How far the filters' forecasts of the training matches are from what followed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairline.clock.fair_prices import BookChoice
from fairline.clock.timeline import Timeline, in_hindsight
from fairline.models.filters import Filtered, Filters
from fairline.models.state_space import winner_log_odds
from fairline.predictors.observations import observations
from fairline.pricing.distributions import Distribution
from fairline.pricing.lines import Lines
from fairline.support.arrays import Bools, Floats

OUTCOME_SHARE = 0.2
"""The rest of a priced match's target is its closing price, which is far less noisy."""


@dataclass(frozen=True, eq=False)
class Misses:
    timeline: Timeline
    scored: Bools

    @cached_property
    def _scores(self) -> Floats:
        return in_hindsight(self.timeline.scores())

    @cached_property
    def _closes(self) -> Floats:
        return in_hindsight(observations(self.timeline, None))["closing_odds"]

    @cached_property
    def unit(self) -> float:
        """The size of a game's surprise, in the filters' own number."""
        home, away = self._scores[:, self.scored]
        return float(np.std(home - away)) if self.timeline.sport.scoring == "points" else 1.0

    def of_gap(self, gap: Filtered) -> Floats:
        (home, away), (first, second) = self._scores, self._closes
        if self.timeline.sport.scoring == "points":
            return self._mixed(home - away - gap.mean, first - gap.mean)
        is_wins = self.timeline.sport.scoring == "wins"
        lead, goals = np.tanh((winner_log_odds(gap) if is_wins else gap.mean) / 2), home + away
        on_score = (home - away - goals * lead) / goals[self.scored].mean()
        return self._mixed(on_score, (first - second) / (first + second) - lead)

    def of_level(self, filters: Filters, gap: Filtered, level: Filtered) -> Floats:
        total, close = level.mean, self._closes[1]
        if self.timeline.sport.scoring == "goals":
            total, close = np.exp(total) * filters.lift(gap.mean), self._closes.sum(axis=0)
        return self._mixed(self._scores.sum(axis=0) - total, close - total)

    def _mixed(self, on_score: Floats, on_close: Floats) -> Floats:
        """A match with no price is noisier, and counts for less."""
        priced = OUTCOME_SHARE * on_score + (1 - OUTCOME_SHARE) * on_close
        misses = np.where(np.isnan(on_close), OUTCOME_SHARE**0.5 * on_score, priced)
        return np.nan_to_num(misses[self.scored]).clip(-1e6, 1e6)

    def log_loss(self, forecast: Distribution) -> float:
        """Of the result, against the same mixture of outcome and closing price."""
        lines = Lines(
            self.timeline.market("result"), np.flatnonzero(self.scored), np.zeros(self.scored.sum())
        )
        close = in_hindsight(self.timeline.later_prices(BookChoice(), "last")).distribution
        given, closing = (own.chances(lines)[:, :, 0] for own in (forecast, close.results))
        scores = self._scores[:, self.scored]
        won = np.array(
            [lines.market.payoff(one, 0.0, *scores)[0] for one in lines.market.selections]
        )
        mixed = OUTCOME_SHARE * won.T + (1 - OUTCOME_SHARE) * closing
        chances = (given / given.sum(axis=1, keepdims=True)).clip(1e-9)
        return float(-np.nansum(np.where(np.isnan(mixed), won.T, mixed) * np.log(chances)))
