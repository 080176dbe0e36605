"""Prices from other files, such as an odds feed with no results, set against the matches."""

from collections.abc import Mapping
from datetime import timedelta

import polars as pl
from pydantic import Field

from fairline.data.matches import SIDES
from fairline.data.problems import FILE, ROW, Log, teams
from fairline.data.quotes import QuoteTables
from fairline.data.reading.aliases import read_aliases, with_usual_names
from fairline.data.reading.mapped import MappedTable
from fairline.data.reading.pairing import NO_MATCH, OWNER, paired, with_starts_of
from fairline.data.reading.sides import turn_quotes
from fairline.errors import FairlineError
from fairline.markets.sports import Sport
from fairline.settings.options import Located

SAME_MATCH_WITHIN = timedelta(hours=8)
"""Wide enough for a late start, and too narrow for the same teams' game on the next day."""


class Feed(MappedTable):
    """A table of prices for the source's matches. It is mapped as a `table` is, without scores."""

    aliases: dict[str, str] | Located = Field(default_factory=dict)
    """This table's team names, as `its name: the matches' name` pairs or a YAML file of them."""

    @property
    def score_columns(self) -> list[str]:
        return []

    def recognised(self, log: Log) -> "Feed":
        """With the map of its layout, if it was given none."""
        settings = self.usual_settings(log)
        if settings is not None and settings.get("use", "table") == "table":
            return Feed(**{name: settings[name] for name in Feed.model_fields if name in settings})
        if not self.odds:
            raise FairlineError(
                "data.quotes.odds: say where the prices stand, here or in a `map`. "
                "`fairline check FILE` proposes one."
            )
        return self

    def apply(
        self, rows: pl.DataFrame, aliases: Mapping[str, str], sport: Sport, zone: str, log: Log
    ) -> tuple[pl.DataFrame, QuoteTables]:
        """`rows` with any better knowledge of their kick-offs, and quotes with their `ROW`.

        `zone` is the one in which the rows' bare dates are local.
        """
        own = read_aliases(self.aliases, log)
        events, quotes = self.read_mapped("data.quotes", own, log)
        events = with_usual_names(with_usual_names(events, own), aliases)
        zone = self.timezone if zone == "UTC" else zone
        found = paired(events, rows, log, zone=zone, within=SAME_MATCH_WITHIN, series=sport.series)
        if found.is_empty():
            raise _nothing_pairs(events, rows)
        unmatched, detail = events.join(found, ROW, "anti"), pl.format("{}, {}", teams(), "_day")
        log.add(unmatched, "join", NO_MATCH, detail)
        turn_quotes(quotes, found.filter("_turned")[ROW])
        match = pl.col(ROW).replace_strict(found[ROW], found[OWNER], default=None)
        quotes = {key: table.with_columns(match).drop_nulls(ROW) for key, table in quotes.items()}
        return with_starts_of(rows, found), quotes


def _nothing_pairs(events: pl.DataFrame, rows: pl.DataFrame) -> FairlineError:
    known = {name for side in SIDES for name in rows[side].unique()}
    strangers = sorted({name for side in SIDES for name in events[side].drop_nulls()} - known)
    such_as = f", such as '{strangers[0]}'" if strangers else ""
    return FairlineError(
        f"{events[FILE].first()!s}: none of these prices is for a match in the data. Check the "
        f"seasons and `timezone`, and give `aliases` for names that differ{such_as}."
    )
