"""Pi-ratings, priced as Elo's are."""

from functools import partial
from typing import Literal

from pydantic import Field

from fairline.clock.timeline import Timeline
from fairline.kernels import pi_ratings as pi_ratings_kernel
from fairline.models.base import Model
from fairline.models.elo import GapRegression, Link
from fairline.pricing.forecast import Forecast, by_side


class PiRatings(GapRegression, Model):
    """A home and an away rating for each team. The decay is that of the pricing regression."""

    use: Literal["pi_ratings"] = "pi_ratings"
    rate: float = Field(0.035, ge=0, le=0.5)
    """How far a miss in the margin moves the rating for the ground played on (lambda)."""
    crossover: float = Field(0.7, ge=0, le=1)
    """The share of that move that goes to the team's other rating too (gamma)."""
    link: Link = "scores"
    """Fit goal rates or a points margin to the gap, or fit the result alone."""

    def forecast(self, timeline: Timeline) -> Forecast:
        rated = timeline.whole().walk(
            partial(pi_ratings_kernel.run, self.rate, self.crossover),
            pi_ratings_kernel.OUTPUTS,
            after=[timeline.margins()],
        )
        gap, ratings = rated[pi_ratings_kernel.GAP], rated[pi_ratings_kernel.HOME_RATING :]
        return Forecast.of(self.link_gap(timeline, gap, self.link), **by_side(rating=ratings))
