"""Elo ratings, and their gap as a feature."""

from functools import partial
from typing import Any, Literal

import numpy as np
import polars as pl
from pydantic import Field

from fairline.clock.fair_prices import BookChoice
from fairline.clock.timeline import Timeline, all_known
from fairline.errors import FairlineError, suggest
from fairline.kernels import elo as elo_kernel
from fairline.predictors.base import Feature, Named
from fairline.settings.options import Options
from fairline.support.arrays import Floats

MARGIN_RULES = ("none", "power", "fivethirtyeight")
BY_SCORING: dict[str, dict[str, Any]] = {
    "goals": {"k": 10.0, "margin": "power", "revert": 0.0, "newcomers": "weakest"},
    "points": {"k": 20.0, "margin": "fivethirtyeight", "revert": 1 / 3, "newcomers": "initial"},
    "wins": {"k": 24.0, "margin": "none", "revert": 0.0, "newcomers": "initial"},
}
ON_ODDS = {"k": 175.0, "margin": "none"}


def home_share(margin: Floats) -> Floats:
    """The home side's share of the result: 1, a half or 0."""
    return (np.sign(margin) + 1) / 2


class EloRatings(Options):
    """The rules of an Elo rating."""

    k: float | None = Field(None, ge=0)
    """Points at stake in a match: 10 for goals, 20 for points, 24 for wins, 175 on odds."""
    k_decay: float = Field(0.0, ge=0)
    """Divide k by (matches played + 5) to this power."""
    home_advantage: float = 65.0
    """Points added to the home side, except at a neutral venue."""
    scale: float = Field(400.0, gt=0)
    """The gap at which the odds are ten to one."""
    margin: Literal["none", "power", "fivethirtyeight"] | None = None
    """How a margin multiplies k: `power` for goals, `fivethirtyeight` for points."""
    margin_power: float = Field(1.0, ge=0)
    """The `power` rule multiplies k by (1 + margin) to this power."""
    revert: float | None = Field(None, ge=0, le=1)
    """The share of the way back to `mean` at each new season: a third for points, otherwise 0."""
    mean: float = 1500.0
    """What ratings revert to."""
    initial: float = 1500.0
    """A team's first rating, less 100 for each division below the top."""
    newcomers: Literal["initial", "weakest"] | None = None
    """`weakest` (for goals) starts a team that missed last season level with its league's worst."""
    season_starts: dict[str, dict[int, float]] = Field(default_factory=dict)
    """Ratings set by hand for a team's first match of a season, as `TEAM: {SEASON: RATING}`."""
    observe: Literal["result", "odds"] = "result"
    """Learn from results, or from the closing odds of matches already played."""
    odds: BookChoice = BookChoice()
    """With `observe: odds`, whose they are and how their margin is removed."""
    surface: str | None = None
    """A pre-match column; each of its values gets a second set of ratings."""
    surface_weight: float = Field(0.5, ge=0, le=1)
    """The share of the gap that comes from that second set."""

    def gap_and_ratings(self, timeline: Timeline) -> tuple[Floats, Floats]:
        """Home less away, with the home advantage; and the ratings as [side, decision]."""
        usual = BY_SCORING[timeline.sport.scoring] | (ON_ODDS if self.observe == "odds" else {})
        rule: dict[str, Any] = usual | {key: value for key, value in self if value is not None}
        rule["margin"] = MARGIN_RULES.index(rule["margin"])
        rule["newcomers_are_weak"] = rule["newcomers"] == "weakest"
        settings = elo_kernel.Settings(*(rule[name] for name in elo_kernel.Settings._fields))
        margin = timeline.margins()
        outcome = margin.map(home_share)
        if self.observe == "odds":
            last = timeline.later_prices(self.odds, "last").map(
                lambda fair: fair.distribution.results
            )
            outcome = last.map(lambda results: results.home + results.draw / 2)
        starts = self._starts(timeline)

        def rate(group: Floats) -> Floats:
            return timeline.walk(
                partial(elo_kernel.run, settings, int(group.max()) + 1),
                elo_kernel.OUTPUTS,
                before=[group, *starts],
                after=[outcome, margin],
                usable=all_known(outcome),
            )

        rated = rate(np.zeros(len(timeline)))
        gap = rated[elo_kernel.GAP]
        if self.surface is not None:
            surface = timeline.column(self.surface).rank("dense").fill_null(0).cast(pl.Float64)
            gap = gap + self.surface_weight * (rate(surface.to_numpy())[elo_kernel.GAP] - gap)
        return gap, rated[elo_kernel.HOME_RATING :]

    def _starts(self, timeline: Timeline) -> list[Floats]:
        table = timeline.fixtures
        if not self.season_starts:
            return [np.full(table.height, np.nan)] * 2
        teams = set(table["home"]) | set(table["away"])
        if unknown := sorted(set(self.season_starts) - teams):
            hint = suggest(unknown[0], teams)
            raise FairlineError(f"season_starts: the data has no team '{unknown[0]}'. {hint}")
        starts = {
            f"{season} {team}": rating
            for team, ratings in self.season_starts.items()
            for season, rating in ratings.items()
        }
        keys = (pl.format("{} {}", "season", side) for side in ("home", "away"))
        found = (key.replace_strict(starts, default=None, return_dtype=pl.Float64) for key in keys)
        return [table.select(ratings).to_series().to_numpy() for ratings in found]


class EloGap(EloRatings, Feature):
    """The home side's Elo rating less the away side's, with the home advantage."""

    use: Literal["elo"] = "elo"

    @property
    def is_gap(self) -> bool:
        return True

    def columns(self, timeline: Timeline) -> dict[str, Floats]:
        return {"elo gap": self.gap_and_ratings(timeline)[0]}

    def named(self, name: str, timeline: Timeline) -> Named:
        gap, (home, away) = self.gap_and_ratings(timeline)
        return Named({f"home_{name}": home, f"away_{name}": away, name: gap}, [name])
