"""The matches as they stood at one time, and what a model then made of each team.

A team's rating at a time is read from the details of the forecast of its latest match, asked
again at that time. Only head-to-head chances are about pairs that need not meet.
"""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from fairline.clock.decisions import last_looks
from fairline.clock.timeline import Timeline
from fairline.data.matches import CORE, SIDES, Matches
from fairline.errors import FairlineError, suggest
from fairline.evidence.standings import Standings
from fairline.models.base import Model
from fairline.pricing.forecast import Forecast
from fairline.pricing.lines import Lines
from fairline.settings.plug_ins import literal
from fairline.support.arrays import Floats

YOUNG_SEASON = timedelta(days=60)
"""Until a season is this old, the table also has the last one's teams and records."""
INACTIVE = timedelta(days=365)
MOST_DATES = 120
_KNOWN_BY_THEN: dict[str, Any] = {
    "left_on": "decided_at",
    "right_on": "known_at",
    "check_sortedness": False,
}


@dataclass(frozen=True, eq=False)
class Snapshot:
    matches: Matches
    as_of: datetime
    chosen: dict[str, str | bool]
    """The user's values for pre-match columns."""

    @cached_property
    def known(self) -> pl.DataFrame:
        lead = pl.col("home_score") - pl.col("away_score")
        table = self.matches.table.filter(pl.col("known_at") <= self.as_of, status="played")
        return table.with_columns(result=(lead.sign() + 1) / 2, weight=1.0).sort(
            "known_at", "match"
        )

    @cached_property
    def recent(self) -> pl.DataFrame:
        """Each league's latest season, unless the league has since dropped out of the data."""
        season, kickoff = pl.col("season"), pl.col("kickoff")
        started = kickoff.filter(season == season.max()).min()
        first = season.max() - (kickoff.max() - started < YOUNG_SEASON).cast(pl.Int32)
        alive = kickoff.max().over("league") > kickoff.max().over("pool") - INACTIVE
        return self.known.filter(season >= first.over("league"), alive)

    @cached_property
    def appearances(self) -> pl.DataFrame:
        """A row for each team in each known match, with the match's pre-match columns."""
        own = self.known.select(*self.matches.before.columns, "known_at").drop("decided_at")
        sides = [own.with_columns(team=side, side=pl.lit(side)) for side in SIDES]
        return pl.concat(sides).sort("known_at", maintain_order=True)

    @cached_property
    def conditions(self) -> dict[str, Any]:
        """The commonest value of each pre-match column, the same for both sides, or the user's."""
        columns = {*self.matches.pre_match, "neutral"} - ({*CORE, "tier"} - {"neutral"})
        values = {}
        for name in sorted(columns & set(self.known.columns)):
            shared = name.replace("away_", "home_", 1)
            cells = self.recent[shared if shared in columns else name].drop_nulls()
            names_a_side = shared.startswith("home_") and not cells.dtype.is_numeric()
            values[name] = None if names_a_side else cells.mode().sort().first()
        for name, text in self.chosen.items():
            if name not in values:
                hint = suggest(name, values)
                raise FairlineError(f"conditions: '{name}' is not a pre-match column. {hint}")
            cells = self.known[name].drop_nulls()
            values[name] = text if cells.dtype == pl.String else literal(text)
            if values[name] not in (seen := {True, False} if name == "neutral" else set(cells)):
                hint = suggest(str(text), map(str, seen))
                raise FairlineError(f"conditions.{name}: no match has '{text}'. {hint}")
        return values

    def scored_on(self, statistic: str) -> "Snapshot":
        matches = self.matches.scored_on(statistic)
        return self if matches is self.matches else replace(self, matches=matches)

    def ratings(self, model: Model, teams: pl.DataFrame) -> pl.DataFrame | None:
        """`pool` and `team` with each of the model's ratings, or None if it has none."""
        latest = self._latest_matches(teams.with_columns(decided_at=pl.lit(self.as_of)))
        details = _team_details(self._ask(model, latest), latest["side"])
        if "rating" not in details:
            return None
        known = [pl.Series(name, values, nan_to_null=True) for name, values in details.items()]
        kept = [cells for cells in known if cells.name == "rating" or cells.count()]
        return teams.with_columns(kept).drop_nulls("rating")

    def with_matrix_and_history(
        self, model: Model, pools: dict[str, Standings], days: int
    ) -> dict[str, Standings]:
        """One more walk gives the top teams' chances against each other, and their past ratings."""
        top = pl.DataFrame(
            [(pool, team) for pool, own in pools.items() for team in own.top],
            ["pool", "team"],
            orient="row",
        )
        stride = 7 * -(-days // (7 * MOST_DATES))
        dates = [self.as_of - timedelta(days=back) for back in range(0, days + 1, stride)][::-1]
        past = pl.DataFrame({"decided_at": dates}).join(
            top, how="cross", maintain_order="left_right"
        )
        past = self._latest_matches(past).filter(
            pl.col("decided_at") - pl.col("known_at") <= INACTIVE
        )
        hosts = self._latest_matches(top.with_columns(decided_at=pl.lit(self.as_of)))
        pairs = hosts.join(top, on="pool", maintain_order="left_right")
        pairs = pairs.with_columns(home="team", away="team_right").drop("team_right")
        forecast = self._ask(model, pl.concat([pairs, past], how="diagonal"))
        rating = pl.Series(_team_details(forecast, past["side"])["rating"])
        history = past.select("pool", date="decided_at", team="team", rating=rating)
        chances = pairs.select("pool", chance=pl.Series(self._home_wins(forecast, pairs.height)))
        return {
            pool: replace(
                own.with_chances(chances.filter(pool=pool)["chance"].to_numpy()),
                history=history.filter(pool=pool).drop("pool").drop_nans("rating"),
            )
            for pool, own in pools.items()
        }

    def _latest_matches(self, teams: pl.DataFrame) -> pl.DataFrame:
        """For each `pool`, `team` and `decided_at`: the team's latest match and `side` in it."""
        return teams.join_asof(self.appearances, by=["pool", "team"], **_KNOWN_BY_THEN)

    def _ask(self, model: Model, pairings: pl.DataFrame) -> Forecast:
        """A forecast whose last rows are of these sides, meeting at their `decided_at`."""
        seasons = self.known.select("pool", "known_at", pl.col("season").cum_max().over("pool"))
        numbered = pairings.drop("season", "known_at").with_row_index("_order").sort("decided_at")
        now = (
            numbered.join_asof(seasons, by="pool", **_KNOWN_BY_THEN)
            .sort("_order")
            .with_columns(
                kickoff="decided_at",
                **{name: pl.lit(value) for name, value in self.conditions.items()},
            )
        )
        decisions = last_looks(self.matches, self.matches.decide).asking(now)
        wanted = np.arange(len(decisions)) >= len(self.matches)
        return model.forecast(Timeline(self.matches.afresh(), decisions, wanted, with_errors=True))

    def _home_wins(self, forecast: Forecast, count: int) -> Floats:
        """For the first pairings. Where a tie voids the result, given that there is none."""
        lines = Lines(
            self.matches.market("result"), len(self.matches) + np.arange(count), np.zeros(count)
        )
        won, lost = forecast.distribution.chances(lines)[:, 0].T
        return won / (won + lost)


def _team_details(forecast: Forecast, sides: pl.Series) -> dict[str, Floats]:
    """What the forecast's last rows say of one side in each. A rate is of a match, not a team."""
    details, is_home = forecast.details, (sides == "home").to_numpy()
    names = [name.removeprefix("home_") for name in details if name.startswith("home_")]
    return {
        name: np.where(is_home, *(details[f"{side}_{name}"][-len(sides) :] for side in SIDES))
        for name in names
        if name != "rate"
    }
