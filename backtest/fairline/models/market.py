"""The market as a model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from fairline.models.base import Model
from fairline.pricing.distributions import Distribution
from fairline.pricing.fair_prices import BookChoice

if TYPE_CHECKING:
    from fairline.clock.timeline import Timeline


class Market(BookChoice, Model):
    """A book's prices at the decision, with the margin removed."""

    use: Literal["market"] = "market"

    def forecast(self, timeline: Timeline) -> Distribution:
        return self.fair(timeline.matches, "decision").distribution
