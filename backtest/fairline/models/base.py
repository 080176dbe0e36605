"""What a model is, and the list of them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from fairline.pricing.distributions import Distribution
from fairline.settings.options import Options, Registry

if TYPE_CHECKING:
    from fairline.clock.timeline import Timeline

MODELS = Registry(
    "model",
    {
        "logistic": "fairline.models.logistic:Logistic",
        "linear": "fairline.models.linear:Linear",
        "bradley_terry": "fairline.models.bradley_terry:BradleyTerry",
        "elo": "fairline.models.elo:Elo",
        "poisson": "fairline.models.goals:Poisson",
        "dixon_coles": "fairline.models.goals:DixonColes",
        "bivariate_poisson": "fairline.models.goals:BivariatePoisson",
        "negative_binomial": "fairline.models.goals:NegativeBinomial",
        "efficiency": "fairline.models.efficiency:Efficiency",
        "state_space": "fairline.models.state_space:StateSpace",
        "pi_ratings": "fairline.models.pi_ratings:PiRatings",
        "sklearn": "fairline.models.classifier:Classifier",
        "blend": "fairline.models.blend:Blend",
        "recalibrated": "fairline.models.blend:Recalibrated",
        "market": "fairline.models.market:Market",
        "column": "fairline.models.column:Column",
    },
    plug_in="fairline.models.plug_in:PlugInModel",
)

NEGLIGIBLE_HALF_LIVES = 40


class Model(Options):
    def forecast(self, timeline: Timeline) -> Distribution:
        """A forecast for each wanted match, from what was known at its decision."""
        raise NotImplementedError


AnyModel = Annotated[Model, MODELS.field()]


class Decay(Options):
    """How much of the past a refit uses."""

    half_life_days: float | None = Field(1095.0, gt=0)
    """A match's weight halves in this many days; null for equal weights."""
    window_days: float | None = Field(3650.0, gt=0)
    """Older matches are left out; null for no limit."""

    @property
    def rate_and_window(self) -> tuple[float, float]:
        half_life = self.half_life_days or math.inf
        window = min(self.window_days or math.inf, NEGLIGIBLE_HALF_LIVES * half_life)
        return math.log(2) / half_life, window
