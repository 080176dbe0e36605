"""A user's own feature, taken through the same walk as a model."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from fairline.clock.frames import walk_with_frames
from fairline.clock.timeline import Timeline
from fairline.data.matches import SIDES
from fairline.errors import FairlineError
from fairline.predictors.base import Feature, Named
from fairline.settings.plug_ins import PlugIn, own_randomness
from fairline.support.arrays import Floats


class PlugInFeature(Feature, PlugIn):
    """A class with `compute(history, fixtures)`, which returns a number for each fixture, or a
    dict or frame of such columns."""

    reads_prices = True
    reads_any_column = True

    @property
    def is_gap(self) -> bool:
        return False

    def columns(self, timeline: Timeline) -> dict[str, Floats]:
        return self.named(self.label.rpartition(":")[2], timeline).values

    def named(self, name: str, timeline: Timeline) -> Named:
        with own_randomness(self):
            answers = walk_with_frames(timeline, self._new_feature)
        columns = {key: np.full(len(timeline), np.nan) for key in answers[0][1]}
        for rows, answer in answers:
            if answer.keys() != columns.keys():
                raise FairlineError(f"{self.label} must return the same columns every time.")
            for key, values in answer.items():
                columns[key][rows] = values
        named = {_column_name(name, key): own for key, own in columns.items()}
        return Named(named, list(named))

    def _new_feature(self) -> Callable[[pl.DataFrame, pl.DataFrame], dict[str, Floats]]:
        return partial(self._compute, self.instance("compute"))

    def _compute(
        self, own: Any, history: pl.DataFrame, fixtures: pl.DataFrame
    ) -> dict[str, Floats]:
        with self.blamed():
            given = own.compute(history, fixtures)
            given = given.to_dict() if isinstance(given, pl.DataFrame) else given
            named = given if isinstance(given, Mapping) else {"": given}
            columns = {str(key): np.array(values, np.float64) for key, values in named.items()}
            if not columns or any(
                c.shape not in ((), (fixtures.height,)) for c in columns.values()
            ):
                raise FairlineError("compute must return one number for each fixture.")
        return {key: np.where(np.isfinite(own), own, np.nan) for key, own in columns.items()}


def _column_name(name: str, key: str) -> str:
    """For the feature `travel`: `home` is home_travel, and `home_km` is home_travel_km."""
    side, _, rest = key.partition("_")
    return "_".join(filter(None, (side, name, rest) if side in SIDES else (name, key)))
