"""Prices from other files, such as an odds feed with no results, set against the matches."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Self

import polars as pl
from pydantic import Field, model_validator

from fairline.data.cleaning.identity import folded
from fairline.data.matches import SIDES
from fairline.data.problems import FILE, ROW, Log, teams
from fairline.data.quotes import QuoteTables
from fairline.data.reading.aliases import read_aliases, with_usual_names
from fairline.data.reading.mapped import MappedTable
from fairline.errors import FairlineError
from fairline.settings.options import Located, mistake_at

SAME_MATCH_WITHIN = timedelta(hours=8)
"""Wide enough for a late start, and too narrow for the same teams' game on the next day."""


class Feed(MappedTable):
    """A table of prices for the source's matches. It is mapped as a `table` is, without scores."""

    aliases: dict[str, str] | Located = Field(default_factory=dict)
    """This table's team names, as `its name: the matches' name` pairs or a YAML file of them."""

    @model_validator(mode="after")
    def _has_prices(self) -> Self:
        if not self.odds:
            raise mistake_at("odds", "say where the prices stand, here or in a `map`.")
        return self

    @property
    def score_columns(self) -> list[str]:
        return []

    def apply(
        self, rows: pl.DataFrame, aliases: Mapping[str, str], log: Log
    ) -> tuple[pl.DataFrame, QuoteTables]:
        """`rows` with any better knowledge of their kick-offs, and quotes with their `ROW`."""
        own = read_aliases(self.aliases, log)
        events, quotes = self.read_mapped("data.quotes", own, log)
        events = with_usual_names(with_usual_names(events, own), aliases)
        paired = _paired(events, rows, log)
        match = pl.col(ROW).replace_strict(paired[ROW], paired["_match"], default=None)
        quotes = {key: table.with_columns(match).drop_nulls(ROW) for key, table in quotes.items()}
        stated = paired.filter("_timed").group_by(pl.col("_match").alias(ROW))
        starts = stated.agg(_first=pl.min("kickoff"), _last=pl.max("kickoff"))
        # Of two kick-offs, the earlier ends betting and the later delays the result.
        revised = rows.join(starts, on=ROW, how="left", maintain_order="left").with_columns(
            kickoff=pl.coalesce(
                pl.min_horizontal(pl.when("_timed").then("kickoff"), "_first"), "kickoff"
            ),
            _started=pl.max_horizontal("_started", "_last"),
            _timed=pl.col("_timed") | pl.col("_first").is_not_null(),
        )
        return revised.drop("_first", "_last"), quotes


def _paired(events: pl.DataFrame, rows: pl.DataFrame, log: Log) -> pl.DataFrame:
    """Each event with the `_match` that has its teams and its time, if there is just one."""
    names = {f"_{side}": folded(pl.col(side)) for side in SIDES}
    matches = rows.select(**names, _match=ROW, _start="kickoff", _has_time="_timed", _date="_day")
    found = events.with_columns(**names).join(matches, on=list(names))
    gap = (pl.col("kickoff") - pl.col("_start")).abs()
    both_timed = pl.col("_timed") & pl.col("_has_time")
    near = pl.when(both_timed).then(gap <= SAME_MATCH_WITHIN)
    found = found.filter(near.otherwise(pl.col("_day") == pl.col("_date")))
    found = found.filter(~both_timed | (gap == gap.min().over(ROW)))
    detail = pl.format("{}, {}", teams(), "_day")
    unmatched = events.join(found, on=ROW, how="anti")
    log.add(unmatched, "join", "prices for a match that is not in the data", detail)
    found = log.drop(
        found,
        pl.col(ROW).is_duplicated(),
        "join",
        "several matches could have these prices",
        detail,
    )
    if found.is_empty():
        known = {name for side in SIDES for name in rows[side].unique()}
        strangers = sorted({name for side in SIDES for name in events[side].drop_nulls()} - known)
        such_as = f", such as '{strangers[0]}'" if strangers else ""
        raise FairlineError(
            f"{events[FILE].first()!s}: none of these prices is for a match in the data. Check the "
            f"seasons and `timezone`, and give `aliases` for names that differ{such_as}."
        )
    return found
