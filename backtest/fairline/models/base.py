"""What a model is, and the list of them."""

import math
from collections import Counter
from dataclasses import replace
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from fairline.clock.timeline import Timeline
from fairline.pricing.distributions import MAX_GOAL_RATE, Goals, Results
from fairline.pricing.forecast import Forecast
from fairline.settings.options import Options, Registry, blocks_in
from fairline.support.arrays import Floats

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
        "market": "fairline.models.market:MarketModel",
        "column": "fairline.models.column:ColumnModel",
    },
    plug_in="fairline.models.plug_in:PlugInModel",
)

NEGLIGIBLE_HALF_LIVES = 40


class Model(Options):
    learns: ClassVar[bool] = True
    """Whether it uses earlier matches. If not, each decision can be forecast by itself."""

    @property
    def reads_prices(self) -> bool:
        """Whether it uses the prices at the decision, and so must be asked again as they change."""
        return False

    def forecast(self, timeline: Timeline) -> Forecast:
        """A forecast for each wanted decision, from what was known at it."""
        raise NotImplementedError

    def forecast_once(self, timeline: Timeline) -> Forecast:
        """`forecast`, which a model that several others use makes for all of them at once."""
        if self not in timeline.shared.models:
            return self.forecast(timeline)
        whole = replace(timeline.whole(), refit_days=0, notes=Counter())
        forecast, notes = timeline.shared.once(self, lambda: (self.forecast(whole), whole.notes))
        timeline.notes.update(notes)
        return forecast

    @property
    def follows_prices(self) -> bool:
        """Whether it, or any model or feature within it, `reads_prices`."""
        return any(getattr(block, "reads_prices", False) for block in blocks_in(self))


def fitted_goals(
    timeline: Timeline, home_rate: Floats, away_rate: Floats, **shape: Floats | float
) -> Goals:
    """A fit that has run away gives no forecast, and is counted."""
    wild = np.fmax(np.fmax(home_rate, away_rate), shape.get("shared", 0.0)) > MAX_GOAL_RATE
    reason = f"the fitted rate was over {MAX_GOAL_RATE:g}, too high for a count, so no forecast"
    timeline.notes["fit", reason] += int(wild.sum())
    shape = {"dispersion": timeline.sport.dispersion, **shape}
    given = {"home_rate": home_rate, "away_rate": away_rate, **shape}
    goals = Goals(**{name: np.where(wild, np.nan, values) for name, values in given.items()})
    return goals.played_as(timeline.sport)


class NoModel(Model):
    """What a rule has in place of a model."""

    learns = False

    def forecast(self, timeline: Timeline) -> Forecast:
        return Forecast.of(Results(*np.full((3, len(timeline)), np.nan)))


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
