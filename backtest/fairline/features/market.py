"""The market's own price at the decision."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np

from fairline.features.base import Feature
from fairline.pricing.distributions import Lines
from fairline.pricing.fair_prices import BookChoice
from fairline.support.arrays import Floats

if TYPE_CHECKING:
    from fairline.clock.timeline import Timeline


class MarketPrice(BookChoice, Feature):
    """Fair log odds: of home against away, or of over against under."""

    use: Literal["market"] = "market"
    market: Literal["result", "total"] = "result"
    """Which market's price."""
    line: float = 2.5
    """The total's line."""

    @property
    def is_gap(self) -> bool:
        return self.market == "result"

    def columns(self, timeline: Timeline) -> dict[str, Floats]:
        count = len(timeline.matches)
        line = np.full(count, self.line if self.market == "total" else 0.0)
        lines = Lines(self.market, np.arange(count), line, timeline.sport.draws)
        wins = self.fair(timeline.matches, "decision").distribution.chances(lines)[:, :, 0]
        wins = np.maximum(wins, 1e-6)
        return {f"market {self.market}": np.log(wins[:, 0] / wins[:, -1])}
