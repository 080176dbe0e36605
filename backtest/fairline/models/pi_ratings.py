"""Pi-ratings, priced as Elo's are."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from fairline import kernels
from fairline.distributions import Distribution
from fairline.models.base import Decay, Model
from fairline.models.elo import Link, link_gap

if TYPE_CHECKING:
    from fairline.walk import Timeline


class PiRatings(Decay, Model):
    """A home and an away rating for each team. The decay is that of the pricing regression."""

    use: Literal["pi_ratings"] = "pi_ratings"
    rate: float = Field(0.035, ge=0, le=0.5)
    """How far a miss in the margin moves the rating for the ground played on (lambda)."""
    crossover: float = Field(0.7, ge=0, le=1)
    """The share of that move that goes to the team's other rating too (gamma)."""
    link: Link = "scores"
    """Fit goal rates or a points margin to the gap, or fit the result alone."""
    window_days: float | None = Field(1826.0, gt=0)
    """Older matches are left out; null for no limit."""

    def forecast(self, timeline: Timeline) -> Distribution:
        gap, rating = (
            timeline.whole()
            .walk(
                partial(kernels.pi_ratings.run, self.rate, self.crossover),
                kernels.pi_ratings.OUTPUTS,
                after=[np.subtract(*timeline.both_sides("score"))],
            )
            .T
        )
        return link_gap(timeline, self, gap, self.link).rated(rating=rating)
