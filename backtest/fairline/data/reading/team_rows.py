"""Tables with a row for each team in each match."""

from collections.abc import Collection

import polars as pl
from pydantic import Field

from fairline.data.matches import SIDES
from fairline.data.problems import FILE, LINE, ROW, Log, refuse_first
from fairline.data.reading.cells import folded, text
from fairline.data.reading.tables import NEUTRAL, own_columns, require, stack
from fairline.errors import FairlineError
from fairline.settings.options import OneOrMore, Options

VENUES = {
    "home": r"^(h|home|host|1|1\.0|true|yes)$|\bvs?\b\.? |^vs\.?$",
    "away": r"^(v|a|away|visitor|road|at|0|0\.0|false|no)$|@",
    "neutral": r"^(n|neutral)$",
}


class TeamRows(Options):
    """How two rows make a match. Each column `X` of the file then becomes `home_X` and `away_X`."""

    team: str
    """The column of teams."""
    venue: str | None = None
    """The column that says home, away or neutral, as H, V, N, vs or @. By default, neutral."""
    opponent: str | None = None
    """The column of opponents, if there is one."""
    same: OneOrMore[str] = Field(default_factory=list)
    """Columns that a match's two rows share, such as its id; or with `opponent`, its date. Without
    any, the two rows are neighbours."""

    @property
    def file_columns(self) -> list[str]:
        return list(filter(None, [self.team, self.venue, self.opponent, *self.same]))

    def paired(self, tables: list[pl.DataFrame], plain: Collection[str], log: Log) -> pl.DataFrame:
        """A row for each match. The `plain` columns also keep their names, with the home value."""
        for table in tables:
            require(table, self.file_columns)
        table = stack(tables, log)
        columns = own_columns(table)
        rows = table.with_columns(_venue=self._venues(table), _game=self._keys())
        rows = rows.with_columns(_game=pl.when(pl.len().over("_game") == 2).then("_game"))
        rows = rows.with_columns(_game=pl.coalesce("_game", _neighbours(rows, self.team)))
        alone = pl.col("_game").is_null()
        rows = log.drop(rows, alone, "row", "a team's row has no partner", text(self.team))
        # Some tables call both sides the host, or both the visitor, on neutral ground.
        has_host = pl.col("_venue").n_unique().over("_game") == 2
        rows = rows.with_columns(
            _venue=pl.when(has_host).then("_venue").otherwise(pl.lit("neutral"))
        )
        if rows.is_empty():
            raise FairlineError(
                f"{table[FILE][0]}: no two rows make a match. Check `team_rows`: a match's rows "
                "must be neighbours, or share the columns under `same`."
            )
        order = pl.col("_venue").replace_strict({"away": 0, "neutral": 1, "home": 2})
        rows = rows.sort(pl.col(ROW).min().over("_game"), order, ROW)
        away, home = rows.gather_every(2), rows.gather_every(2, 1)
        return home.select(
            FILE,
            pl.min_horizontal(LINE, away[LINE]),
            *(
                name
                for name in columns
                if name in plain and not name.startswith(("home_", "away_"))
            ),
            *(
                side[name].alias(f"{s}_{name}")
                for name in columns
                for s, side in zip(SIDES, (home, away), strict=True)
            ),
            ((home["_venue"] == "neutral") | (away["_venue"] == "neutral")).alias(NEUTRAL),
        )

    def _venues(self, table: pl.DataFrame) -> pl.Expr:
        if not self.venue:
            return pl.lit("neutral")
        cell = text(self.venue).str.to_lowercase()
        named = [pl.when(cell.str.contains(form)).then(pl.lit(v)) for v, form in VENUES.items()]
        # Some tables mark only the visitor.
        venue = pl.coalesce(*named, pl.when(cell.is_null()).then(pl.lit("home")))
        unknown = table.filter(venue.is_null())
        refuse_first(unknown, self.venue, "is not a venue. Write H, V (or A) or N.")
        return venue

    def _keys(self) -> pl.Expr:
        """What both rows of a match have, and no others; null if that is not known."""
        keys = [pl.col(FILE).to_physical(), *map(text, self.same)]
        if self.opponent:
            team, opponent = folded(text(self.team)), folded(text(self.opponent))
            meeting = pl.int_range(pl.len()).over(*keys, team.alias("_a"), opponent.alias("_b"))
            keys += [pl.min_horizontal(team, opponent), pl.max_horizontal(team, opponent), meeting]
        return pl.concat_str(keys, separator="\x1f") if keys[1:] else pl.lit(None, pl.String)


def _neighbours(rows: pl.DataFrame, team: str) -> pl.Series:
    """A key for rows that no other key pairs: a visitor and the host beside it, or two neutrals.

    Visitors come first or second throughout, so that one missing row spoils no other match.
    """
    venue, free = pl.col("_venue"), pl.col("_game").is_null()
    leads = venue.filter(venue != "neutral").first().over(FILE)
    run = pl.struct(FILE, "_venue", "_game").rle_id()
    if_neutral = pl.when(venue == "neutral").then(
        (venue.shift(-1) == "neutral") & (pl.int_range(pl.len()).over(run) % 2 == 0)
    )
    is_first = if_neutral.otherwise(
        (venue == leads) & (venue.shift(-1) != "neutral") & (venue.shift(-1) != venue)
    )
    beside = free & free.shift(-1) & (pl.col(FILE).shift(-1) == pl.col(FILE))
    starts = (is_first & beside & (text(team) != text(team).shift(-1))).fill_null(False)
    key = pl.when(starts).then(ROW).when(starts.shift()).then(pl.col(ROW).shift())
    return rows.select(key.cast(pl.String)).to_series()
