"""Recent form in any match statistic, and rest."""

from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from fairline.clock.timeline import PostMatch, Timeline, all_known
from fairline.features.base import Feature
from fairline.kernels import form as form_kernel
from fairline.support.arrays import Floats

Sides = Literal["gap", "sum", "home", "away", "both"]
USUAL_HALF_LIFE = 15.0


def recent_means(
    timeline: Timeline,
    values: PostMatch[Floats],
    *,
    window: int = 0,
    decay: float = 1.0,
    prior_matches: float = 0.0,
    this_season: bool = False,
) -> Floats:
    """[decision, side, (for, against, days of rest)], from matches that have the statistic."""
    settings = form_kernel.Settings(window, decay, float(prior_matches), this_season)
    outputs = timeline.walk(
        partial(form_kernel.run, settings),
        2 * form_kernel.PER_SIDE,
        after=[values],
        usable=all_known(values),
    )
    return outputs.T.reshape(len(timeline), 2, -1)


def combine(name: str, sides: Sides, home: Floats, away: Floats) -> dict[str, Floats]:
    made = {"gap": home - away, "sum": home + away, "home": home, "away": away}
    return {
        f"{name} {one}": made[one] for one in (("home", "away") if sides == "both" else [sides])
    }


class Form(Feature):
    """Each side's mean of a statistic over its earlier matches. A new team gets the league's."""

    use: Literal["form"] = "form"
    stat: str = "score"
    """A statistic with `home_` and `away_` columns, such as score, shots or xg."""
    per: str | None = None
    """Another statistic to divide by, for a rate."""
    measure: Literal["net", "for", "against", "total"] = "net"
    """The team's own figure, its opponents', their difference or their sum."""
    sides: Sides = "gap"
    """Home less away, their sum, one side alone, or a column for each."""
    window: int | None = Field(None, ge=1, le=1000)
    """Use only this many matches."""
    half_life_matches: float | None = Field(None, gt=0)
    """Halve a match's weight after this many more. With no window or season limit, 15."""
    prior_matches: float = Field(0.0, ge=0)
    """League-average matches to add to each team's."""
    this_season: bool = False
    """Start again each season."""

    @property
    def is_gap(self) -> bool:
        return self.sides == "gap"

    def columns(self, timeline: Timeline) -> dict[str, Floats]:
        limited = self.window or self.this_season
        half_life = self.half_life_matches or (np.inf if limited else USUAL_HALF_LIFE)
        means = partial(
            recent_means,
            timeline,
            window=self.window or 0,
            decay=0.5 ** (1 / half_life),
            prior_matches=self.prior_matches,
            this_season=self.this_season,
        )
        values = timeline.scores(self.stat)
        if self.per is None:
            form = means(values)
        else:
            chances = timeline.scores(self.per)
            has_both = all_known(values, chances)
            made, tried = (means(has_both.map(np.where, one, np.nan)) for one in (values, chances))
            zero_if_known = np.where(np.isnan(made), np.nan, 0.0)
            form = np.divide(made, tried, out=zero_if_known, where=tried > 0)
        own, other = form[:, :, form_kernel.FOR], form[:, :, form_kernel.AGAINST]
        measured = {"net": own - other, "for": own, "against": other, "total": own + other}
        name = f"{self.stat}{f' per {self.per}' if self.per else ''} {self.measure}"
        return combine(name, self.sides, *measured[self.measure].T)


class Rest(Feature):
    """Days since each side's last known match."""

    use: Literal["rest"] = "rest"
    sides: Sides = "gap"
    """Home less away, their sum, one side alone, or a column for each."""
    most_days: float = Field(14.0, gt=0)
    """A longer break counts as this many days."""

    @property
    def is_gap(self) -> bool:
        return self.sides == "gap"

    def columns(self, timeline: Timeline) -> dict[str, Floats]:
        days = recent_means(timeline, timeline.scores())[:, :, form_kernel.REST]
        return combine("rest", self.sides, *np.minimum(days, self.most_days).T)
