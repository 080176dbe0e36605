"""Pi-ratings, priced as Elo's are."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from fairline import kernels
from fairline.models.base import Model
from fairline.models.elo import GapRegression, Link
from fairline.pricing.distributions import Distribution

if TYPE_CHECKING:
    from fairline.clock.timeline import Timeline


class PiRatings(GapRegression, Model):
    """A home and an away rating for each team. The decay is that of the pricing regression."""

    use: Literal["pi_ratings"] = "pi_ratings"
    rate: float = Field(0.035, ge=0, le=0.5)
    """How far a miss in the margin moves the rating for the ground played on (lambda)."""
    crossover: float = Field(0.7, ge=0, le=1)
    """The share of that move that goes to the team's other rating too (gamma)."""
    link: Link = "scores"
    """Fit goal rates or a points margin to the gap, or fit the result alone."""

    def forecast(self, timeline: Timeline) -> Distribution:
        gap, rating = (
            timeline.whole()
            .walk(
                partial(kernels.pi_ratings.run, self.rate, self.crossover),
                kernels.pi_ratings.OUTPUTS,
                after=[np.subtract(*timeline.both_sides("score"))],
            )
            .T[:2]
        )
        return self.link_gap(timeline, gap, self.link).rated(rating=rating)
