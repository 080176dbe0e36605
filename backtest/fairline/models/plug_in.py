"""A user's Python model, taken through the same walk as the compiled ones."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from fairline import kernels
from fairline.errors import FairlineError
from fairline.models.base import Model
from fairline.pricing.distributions import Distribution, Results
from fairline.pricing.fair_prices import BookChoice
from fairline.settings.plug_ins import PlugIn

if TYPE_CHECKING:
    from fairline.clock.timeline import Timeline

RESULTS = ("home", "draw", "away")


class PlugInModel(Model, PlugIn):
    """A class with `predict(history, fixtures)`, which returns a distribution for the fixtures."""

    def forecast(self, timeline: Timeline) -> Distribution:
        past, ahead = _frames(timeline)
        walk = kernels.jit.uncompiled(kernels.walk.walk)
        forecasts: list[Distribution] = []
        order = []
        for _, steps, history, fixtures in timeline.pools():
            step = partial(_step, self.instance("predict"))
            with self.blamed():
                walk(step, forecasts, steps, past[history], ahead[fixtures], fixtures)
            order.append(fixtures)
        first = forecasts[0]
        kinds = {(type(one), one.facts, one.values.shape[1]) for one in forecasts}
        if len(kinds) > 1:
            raise FairlineError(f"{self.label} must return the same kind of forecast every time.")
        values = np.full((len(timeline.matches), first.values.shape[1]), np.nan)
        values[np.concatenate(order)] = np.concatenate([one.values for one in forecasts])
        return first.from_values(values, first.facts)


def _step(
    model: Any,
    forecasts: list[Distribution],
    _today: float,
    history: pl.DataFrame,
    fixtures: pl.DataFrame,
    rows: Any,
) -> list[Distribution]:
    forecast = model.predict(history, fixtures)
    if isinstance(forecast, np.ndarray) and forecast.shape[1:] == (3,):
        forecast = Results(*forecast.T)
    if not isinstance(forecast, Distribution):
        raise FairlineError(
            f"predict returned {type(forecast).__name__}. "
            "Return fairline.Results, Goals, Points or Scores."
        )
    if len(forecast.values) == 1:
        forecast = forecast.from_values(forecast.values.repeat(len(rows), axis=0), forecast.facts)
    if len(forecast.values) != len(rows):
        counts = f"{len(forecast.values)} forecasts for {len(rows)} fixtures"
        raise FairlineError(f"predict returned {counts}. Return one for each.")
    forecasts.append(forecast)
    return forecasts


def _frames(timeline: Timeline) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Every match as history would show it, and as a fixture."""
    matches = timeline.matches
    early, last = (
        [
            pl.Series(f"{prefix}_{result}", fair, nan_to_null=True)
            for result, fair in zip(RESULTS, prices.distribution.values.T, strict=True)
        ]
        for prefix, prices in (
            ("market", BookChoice().fair(matches, "decision")),
            ("closing", BookChoice().fair(matches, "last")),
        )
    )
    ahead = matches.table.select(timeline.pre_match_columns).with_columns(early)
    return matches.table.drop("match").with_columns(*early, *last), ahead
