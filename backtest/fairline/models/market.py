"""The market as a model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from fairline.distributions import Distribution
from fairline.fair_prices import BookChoice
from fairline.models.base import Model

if TYPE_CHECKING:
    from fairline.walk import Timeline


class Market(BookChoice, Model):
    """A book's prices at the decision, with the margin removed."""

    use: Literal["market"] = "market"

    def forecast(self, timeline: Timeline) -> Distribution:
        return self.fair(timeline.matches, "decision").distribution
