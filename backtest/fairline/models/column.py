"""Forecasts made elsewhere."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from fairline.clock.timeline import Timeline
from fairline.errors import FairlineError
from fairline.models.base import Model
from fairline.pricing.distributions import Described, Goals, Results
from fairline.pricing.forecast import Forecast
from fairline.support.arrays import Floats


class ColumnModel(Model):
    """Your own probabilities or goal rates, from columns listed under `data.pre_match`."""

    use: Literal["column"] = "column"
    home: str | None = None
    """The column with the probability of a home win."""
    draw: str | None = None
    """The draw's column. One of the three may be left out, and gets the rest."""
    away: str | None = None
    """The away win's column."""
    home_rate: str | None = None
    """Instead: the column with the home side's expected goals."""
    away_rate: str | None = None
    """And the away side's."""

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        if bool(self.home) == bool(self.home_rate) or bool(self.home_rate) != bool(self.away_rate):
            raise ValueError("name either home (with draw and away) or home_rate and away_rate.")
        return self

    @property
    def reads_columns(self) -> set[str]:
        return {name for key, name in self if key != "use" and name}

    def forecast(self, timeline: Timeline) -> Forecast:
        return Forecast.of(self._distribution(timeline).played_as(timeline.sport))

    def _distribution(self, timeline: Timeline) -> Described:
        def read(name: str) -> Floats:
            return np.where(timeline.wanted, timeline.values(name), np.nan)

        if self.home is None:
            return Goals(read(str(self.home_rate)), read(str(self.away_rate)))
        if timeline.sport.draws and not (self.draw or self.away):
            raise FairlineError(
                "the result is three-way, as this sport has draws or its books price them: name "
                "the draw or the away column too."
            )
        home = read(self.home)
        away = read(self.away) if self.away else 1 - home - (read(self.draw) if self.draw else 0)
        if (home > 1).any():
            raise FairlineError(f"'{self.home}' goes above 1. Give fractions, not percentages.")
        if not timeline.sport.draws and not self.draw:
            return Results(home, 0.0, away)
        return Results(home, read(self.draw) if self.draw else 1 - home - away, away)
