"""A user's Python model, taken through the same walk as the compiled ones."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any, ClassVar

import numpy as np
import polars as pl

from fairline.clock.frames import walk_with_frames
from fairline.clock.timeline import Timeline
from fairline.errors import FairlineError
from fairline.models.base import Model
from fairline.pricing.distributions import Described, Results
from fairline.pricing.forecast import Forecast
from fairline.settings.plug_ins import PlugIn, own_randomness
from fairline.support.arrays import Ints


class PlugInModel(Model, PlugIn):
    """A class with `predict(history, fixtures)`, which returns a distribution for the fixtures."""

    reads_prices: ClassVar[bool] = True

    def forecast(self, timeline: Timeline) -> Forecast:
        with own_randomness(self):
            answers = walk_with_frames(timeline, self._new_model)
        return Forecast.of(self._joined(answers, len(timeline)).played_as(timeline.sport))

    def _new_model(self) -> Callable[[pl.DataFrame, pl.DataFrame], Described]:
        return partial(self._predict, self.instance("predict"))

    def _predict(self, model: Any, history: pl.DataFrame, fixtures: pl.DataFrame) -> Described:
        with self.blamed():
            forecast = model.predict(history, fixtures)
            if isinstance(forecast, np.ndarray) and forecast.shape[1:] == (3,):
                forecast = Results(*forecast.T)
            if not isinstance(forecast, Described):
                raise FairlineError(
                    f"predict returned {type(forecast).__name__}. "
                    "Return fairline.Results, Goals, Points or Scores."
                )
            if len(forecast) not in (1, fixtures.height):
                counts = f"{len(forecast)} forecasts for {fixtures.height} fixtures"
                raise FairlineError(f"predict returned {counts}. Return one for each.")
        return forecast

    def _joined(self, answers: list[tuple[Ints, Described]], decisions: int) -> Described:
        """Each step's forecasts in their rows. A single one stands for all of its step's."""
        first = answers[0][1]
        wholes = {
            field.name: np.full((decisions, *getattr(first, field.name).shape[1:]), np.nan)
            for field in fields(first)
        }
        for rows, forecast in answers:
            for name, whole in wholes.items():
                if (
                    type(forecast) is not type(first)
                    or getattr(forecast, name).shape[1:] != whole.shape[1:]
                ):
                    raise FairlineError(
                        f"{self.label} must return the same kind of forecast every time."
                    )
                whole[rows] = getattr(forecast, name)
        return type(first)(**wholes)
