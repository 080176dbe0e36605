"""Teams ranked by a rating, beside their record and how their matches link them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fairline.support.arrays import Floats

USUAL_TOP = 32
MOST_GROUPS_NAMED = 6
MOST_TEAMS_NAMED = 5


@dataclass(frozen=True, eq=False)
class Standings:
    table: pl.DataFrame
    """Best first: `rank`, `team`, the ratings, `matches`, `opponents`, `win_rate`, its rank."""
    groups: list[list[str]]
    """The teams that some chain of matches links, largest group first."""
    top: list[str]
    """The best teams, which the rest is about."""
    meetings: Floats
    """[team, team]: how often they met."""
    chances: Floats = field(default_factory=lambda: np.empty((0, 0)))
    """[home, away]: the probability of a home win."""
    history: pl.DataFrame = field(default_factory=lambda: pl.DataFrame())
    """`date`, `team` and the `rating` as known then."""

    @staticmethod
    def of(
        ratings: pl.DataFrame, recent: pl.DataFrame, known: pl.DataFrame, top: int = USUAL_TOP
    ) -> Standings:
        """Records come from the `recent` matches, and links from all the `known` ones.

        Matches have `home`, `away`, the home side's `result` (1, 0.5 or 0) and a `weight`.
        """
        result = pl.col("result")
        sides = pl.concat(
            [
                recent.select("weight", team="home", opponent="away", result=result),
                recent.select("weight", team="away", opponent="home", result=1 - result),
            ]
        )
        records = sides.group_by("team").agg(
            matches=pl.col("weight").sum(),
            opponents=pl.col("opponent").n_unique(),
            win_rate=(result * pl.col("weight")).sum() / pl.col("weight").sum(),
        )
        table = (
            ratings.join(records, on="team")
            .select(_rank("rating").alias("rank"), pl.all(), win_rate_rank=_rank("win_rate"))
            .sort("rank", "team")
        )
        teams = table["team"].head(top).to_list()
        pairs = sides.select(pl.col("team", "opponent").cast(pl.Enum(teams), strict=False))
        meetings = np.zeros((len(teams), len(teams)))
        np.add.at(meetings, tuple(side.to_physical().to_numpy() for side in pairs.drop_nulls()), 1)
        listed = set(table["team"])
        groups = [[team for team in group if team in listed] for group in linked_groups(known)]
        return Standings(
            table, sorted(filter(None, groups), key=len, reverse=True), teams, meetings
        )

    def with_chances(self, chances: Floats) -> Standings:
        """From a probability for each home team in `top` against each away team."""
        matrix = chances.reshape(len(self.top), len(self.top)).copy()
        np.fill_diagonal(matrix, np.nan)
        return replace(self, chances=matrix)


def _rank(column: str) -> pl.Expr:
    """Rounded, so that equals tie whatever the order of a sum."""
    return pl.col(column).round(9).rank("min", descending=True).cast(pl.Int64)


def linked_groups(matches: pl.DataFrame) -> list[list[str]]:
    """The schedule's connected components, largest first."""
    sides = pl.concat([matches["home"], matches["away"]])
    teams = sides.unique().sort()
    home, away = sides.cast(pl.Enum(teams)).to_physical().to_numpy().reshape(2, -1)
    graph = coo_array((np.ones(len(home)), (home, away)), shape=(len(teams), len(teams)))
    grouped = pl.DataFrame({"team": teams, "group": connected_components(graph, directed=False)[1]})
    groups = grouped.group_by("group", maintain_order=True).agg("team")["team"].to_list()
    return sorted(groups, key=len, reverse=True)


def describe_groups(groups: list[list[str]]) -> str:
    def named(group: list[str]) -> str:
        more = len(group) - MOST_TEAMS_NAMED
        return ", ".join(group[:MOST_TEAMS_NAMED]) + f" and {more:,} more" * (more > 0)

    listed = "; ".join(map(named, groups[:MOST_GROUPS_NAMED]))
    return (
        f"No chain of matches links these {len(groups):,} groups of teams, so results cannot "
        f"compare them: {listed}{'; ...' if len(groups) > MOST_GROUPS_NAMED else '.'}"
    )


class Ranking(NamedTuple):
    """One model's standings in one pool."""

    name: str
    """The model's, or the strategy's."""
    pool: str
    standings: Standings
    since: date
    """The start of the period that the records cover."""
    conditions: dict[str, Any]
    """`neutral`, and the pre-match columns that the model's settings name."""
