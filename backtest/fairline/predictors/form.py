"""Recent form in any match statistic, and rest."""

from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from fairline.clock.timeline import PostMatch, Timeline, all_known
from fairline.kernels import form as form_kernel
from fairline.predictors.base import Feature, Named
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
    by_venue: bool = False,
) -> Floats:
    """[decision, side, (for, against, days of rest)], from matches that have the statistic."""
    settings = form_kernel.Settings(window, decay, float(prior_matches), this_season, by_venue)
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


class OfEachSide(Feature):
    """A feature that is one number for each side."""

    sides: Sides = "gap"
    """Home less away, their sum, one side alone, or a column for each."""

    @property
    def is_gap(self) -> bool:
        return self.sides == "gap"

    @property
    def title(self) -> str:
        raise NotImplementedError

    def of_sides(self, timeline: Timeline) -> Floats:
        """[side, decision]."""
        raise NotImplementedError

    def columns(self, timeline: Timeline) -> dict[str, Floats]:
        return combine(self.title, self.sides, *self.of_sides(timeline))

    def named(self, name: str, timeline: Timeline) -> Named:
        home, away = self.of_sides(timeline)
        values = {f"home_{name}": home, f"away_{name}": away}
        if self.sides == "both":
            return Named(values, list(values))
        [combined] = combine(name, self.sides, home, away).values()
        return Named(values | {name: combined}, [name])


class Form(OfEachSide):
    """Each side's mean of a statistic over its earlier matches. A new team gets the league's."""

    use: Literal["form"] = "form"
    stat: str = "score"
    """A statistic with `home_` and `away_` columns, such as score, shots or xg."""
    per: str | None = None
    """Another statistic to divide by, for a rate."""
    measure: Literal["net", "for", "against", "total"] = "net"
    """The team's own figure, its opponents', their difference or their sum."""
    window: int | None = Field(None, ge=1, le=1000)
    """Use only this many matches."""
    half_life_matches: float | None = Field(None, gt=0)
    """Halve a match's weight after this many more. With no window or season limit, 15."""
    prior_matches: float = Field(0.0, ge=0)
    """League-average matches to add to each team's."""
    this_season: bool = False
    """Start again each season."""
    venue: Literal["any", "same"] = "any"
    """`same` counts only the home side's home matches, and the away side's away ones."""

    @property
    def title(self) -> str:
        return f"{self.stat}{f' per {self.per}' if self.per else ''} {self.measure}"

    def of_sides(self, timeline: Timeline) -> Floats:
        limited = self.window or self.this_season
        half_life = self.half_life_matches or (np.inf if limited else USUAL_HALF_LIFE)
        means = partial(
            recent_means,
            timeline,
            window=self.window or 0,
            decay=0.5 ** (1 / half_life),
            prior_matches=self.prior_matches,
            this_season=self.this_season,
            by_venue=self.venue == "same",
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
        return measured[self.measure].T


class Rest(OfEachSide):
    """Days since each side's last known match."""

    use: Literal["rest"] = "rest"
    most_days: float = Field(14.0, gt=0)
    """A longer break counts as this many days."""

    @property
    def title(self) -> str:
        return "rest"

    def of_sides(self, timeline: Timeline) -> Floats:
        days = recent_means(timeline, timeline.scores())[:, :, form_kernel.REST]
        return np.minimum(days, self.most_days).T
