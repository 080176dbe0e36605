"""Ratings read from the walk, by asking a model about fixtures that are never played."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from fairline.clock.timeline import Timeline
from fairline.data.matches import Matches
from fairline.data.sources.base import CORE
from fairline.errors import FairlineError, suggest
from fairline.models.base import Model
from fairline.pricing.distributions import Distribution, Lines
from fairline.rankings.standings import Standings
from fairline.settings.plug_ins import literal
from fairline.support.arrays import Floats

YOUNG_SEASON = timedelta(days=60)
"""Until a season is this old, the table also has the last one's teams and records."""
INACTIVE = timedelta(days=365)
MOST_DATES = 120


@dataclass(frozen=True, eq=False)
class Moment:
    """The matches as they stood at one time."""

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
        """A row for each team in each known match, with its league."""
        own = ["pool", "league", "known_at", *{"tier"} & self.matches.pre_match]
        sides = [self.known.select(*own, team=side) for side in ("home", "away")]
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

    def forecast(self, model: Model, probes: pl.DataFrame) -> Distribution:
        """`probes` has `pool`, `home`, `away` and `decided_at`. They are forecast last."""
        table = self.matches.table
        past = table.filter(pl.col("kickoff") <= self.as_of)
        seasons = self.known.select("pool", "known_at", pl.col("season").cum_max().over("pool"))
        when: dict[str, Any] = {
            "left_on": "decided_at",
            "right_on": "known_at",
            "check_sortedness": False,
        }
        rows = (
            probes.join_asof(self.appearances.rename({"team": "home"}), by=["pool", "home"], **when)
            .drop("known_at")
            .join_asof(seasons, by="pool", **when)
            .with_columns(
                match=pl.int_range(pl.len()) + past.height,
                kickoff="decided_at",
                known_at=pl.col("decided_at") + timedelta(days=1),
                status=pl.lit("unplayed"),
                **{name: pl.lit(value) for name, value in self.conditions.items()},
            )
        )
        rows = rows.cast({name: table.schema[name] for name in rows.columns})
        extended = replace(
            self.matches,
            table=pl.concat([past, rows], how="diagonal", rechunk=True),
            quotes=self.matches.quotes.filter(pl.col("match") < past.height),
        )
        wanted = np.arange(len(extended)) >= past.height
        return model.forecast(Timeline(extended, wanted, with_ratings=True))

    def ratings(self, model: Model, teams: pl.DataFrame) -> pl.DataFrame | None:
        """`pool` and `team` with each of the model's ratings, or None if it has none."""
        probes = teams.select("pool", home="team", away="team", decided_at=pl.lit(self.as_of))
        if not (ratings := self.forecast(model, probes).ratings):
            return None
        own = {name: values[-teams.height :] for name, values in ratings.items()}
        known = [pl.Series(name, values, nan_to_null=True) for name, values in own.items()]
        kept = [cells for cells in known if cells.name == "rating" or cells.count()]
        return teams.with_columns(kept).drop_nulls("rating")

    def with_matrix_and_history(
        self, model: Model, pools: dict[str, Standings], days: int
    ) -> dict[str, Standings]:
        """One more walk gives the top teams' chances against each other, and their past ratings."""
        top = pl.DataFrame(
            [(pool, team) for pool, own in pools.items() for team in own.top],
            ["pool", "home"],
            orient="row",
        )
        pairs = top.join(top.rename({"home": "away"}), on="pool", maintain_order="left_right")
        stride = 7 * -(-days // (7 * MOST_DATES))
        dates = [self.as_of - timedelta(days=back) for back in range(0, days + 1, stride)][::-1]
        past = (
            pl.DataFrame({"decided_at": dates})
            .join(top, how="cross", maintain_order="left_right")
            .join_asof(
                self.appearances.select("pool", "known_at", home="team"),
                left_on="decided_at",
                right_on="known_at",
                by=["pool", "home"],
                check_sortedness=False,
            )
            .filter(pl.col("decided_at") - pl.col("known_at") <= INACTIVE)
            .select("pool", "home", away="home", decided_at="decided_at")
        )
        probes = pl.concat([past, pairs.with_columns(decided_at=pl.lit(self.as_of))])
        forecast = self.forecast(model, probes)
        ratings = forecast.ratings["rating"][-probes.height : -pairs.height]
        history = past.select("pool", date="decided_at", team="home", rating=pl.Series(ratings))
        pairs = pairs.with_columns(chance=self._home_wins(forecast, pairs.height))
        return {
            pool: replace(
                own.with_chances(pairs.filter(pool=pool)["chance"].to_numpy()),
                history=history.filter(pool=pool).drop("pool").drop_nans("rating"),
            )
            for pool, own in pools.items()
        }

    def _home_wins(self, forecast: Distribution, count: int) -> Floats:
        """For the last rows. Where a tie voids the result, given that there is none."""
        rows = np.arange(len(forecast.ratings["rating"]))[-count:]
        lines = Lines("result", rows, np.zeros(count), self.matches.sport.draws)
        won, lost = forecast.chances(lines)[:, 0].T
        return won / (won + lost)
