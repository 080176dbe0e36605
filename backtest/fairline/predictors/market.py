"""The market's own price at the decision."""

from typing import Literal

import numpy as np

from fairline.clock.fair_prices import BookChoice
from fairline.clock.timeline import Timeline
from fairline.predictors.base import Feature
from fairline.pricing.lines import Lines
from fairline.support.arrays import Floats


class MarketPrice(BookChoice, Feature):
    """Fair log odds: of home against away, or of over against under."""

    reads_prices = True

    use: Literal["market"] = "market"
    market: Literal["result", "total"] = "result"
    """Which market's price."""
    line: float = 2.5
    """The total's line."""

    @property
    def is_gap(self) -> bool:
        return self.market == "result"

    def columns(self, timeline: Timeline) -> dict[str, Floats]:
        line = np.full(len(timeline), self.line if self.market == "total" else 0.0)
        lines = Lines(timeline.market(self.market), np.arange(len(timeline)), line)
        wins = timeline.prices(self).chances(lines)[:, :, 0]
        wins = np.maximum(wins, 1e-6)
        return {f"market {self.market}": np.log(wins[:, 0] / wins[:, -1])}
