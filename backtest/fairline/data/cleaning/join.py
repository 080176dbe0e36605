"""Extra columns for matches, taken from another table by teams and date. Nothing is guessed."""

from __future__ import annotations

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, get_args

import polars as pl
from pydantic import Field, model_validator

from fairline.data.matches import SIDES
from fairline.data.problems import FILE, LINE, ROW, Log, teams
from fairline.data.reading.aliases import read_aliases
from fairline.data.reading.cells import folded, mostly_numbers, numbers, text, tidy_names
from fairline.data.reading.dates import read_times
from fairline.data.reading.layout import DatedLayout
from fairline.errors import FairlineError, suggest
from fairline.settings.options import Located, OneOrMore, mistake_at
from fairline.support.workspace import examples_folder

Preset = Literal["understat", "spi", "espn", "nflverse_weekly"]
MOST_SUGGESTIONS = 50
MOST_ROWS_A_DAY = 20


class Join(DatedLayout):
    """Another table's columns, added to the matches."""

    use: Preset | Literal["table"] = "table"
    """A known file's map in datasets/maps, or `table` to give the map here."""
    home: str = "home"
    """The column of home teams."""
    away: str = "away"
    """The column of away teams."""
    team: str | None = None
    """In a table with a row for each team in each match, the column of teams."""
    opponent: str | None = None
    """In such a table, the column of opponents."""
    date: str | None = None
    """The column of dates."""
    days: int = Field(1, ge=0, le=14)
    """How far the two tables' dates may differ."""
    keys: dict[str, str] = Field(default_factory=dict)
    """Other columns that must be equal, as `the matches' name: this table's`."""
    aliases: dict[str, str] | Located = Field(default_factory=dict)
    """This table's team names, as `its name: the matches' name` pairs or a YAML file of them."""
    statistics: dict[str, OneOrMore[str]] = Field(default_factory=dict)
    """`xg: [HxG, AxG]` adds home_xg and away_xg. With `team`, give one column."""
    columns: dict[str, str] = Field(default_factory=dict)
    """Other columns to add, as `new name: this table's`."""
    pre_match: OneOrMore[str] = Field(default_factory=list)
    """The added columns or statistics that are known at the decision."""

    @classmethod
    def usual_map(cls, given: Mapping[str, Any]) -> Path | None:
        if given.get("use") not in get_args(Preset):
            return None
        return examples_folder() / "datasets" / "maps" / f"{given['use']}.yaml"

    @model_validator(mode="after")
    def _complete(self) -> Join:
        if not (self.date or self.keys):
            raise mistake_at("date", "give the column of dates, or other `keys` to join on.")
        if not (self.statistics or self.columns):
            raise mistake_at("statistics", "name the `statistics` or `columns` to add.")
        if bool(self.team) != bool(self.opponent):
            raise mistake_at("team", "give both `team` and `opponent`, or neither.")
        for name, sources in self.statistics.items():
            if len(sources) != (1 if self.team else 2):
                wanted = "one column" if self.team else "two columns: [home, away]"
                raise mistake_at("statistics", f"'{name}' needs {wanted}.")
        known = {*self.added, *self.statistics}
        for name in set(self.pre_match) - known:
            raise mistake_at("pre_match", f"the join adds no '{name}'. {suggest(name, known)}")
        return self

    @property
    def added(self) -> list[str]:
        return [f"{side}_{name}" for name in self.statistics for side in SIDES] + [*self.columns]

    @property
    def known_before(self) -> set[str]:
        pairs = {f"{side}_{name}" for name in self.pre_match for side in SIDES}
        return {*self.pre_match, *pairs} & set(self.added)

    def apply(self, rows: pl.DataFrame, aliases: Mapping[str, str], log: Log) -> pl.DataFrame:
        """`rows` with this table's columns. A column that they already have keeps its values."""
        for name in self.keys:
            if name not in rows.columns:
                raise FairlineError(f"data.join.keys: the matches have no column '{name}'.")
        offers = self._offers(aliases, log)
        paired = self._paired(rows, offers, log)
        self._report(rows, offers, paired, log)
        joined = rows.join(
            paired.select("match", *self.added), on="match", how="left", maintain_order="left"
        )
        both = [name for name in self.added if name in rows.columns]
        filled = [pl.coalesce(name, f"{name}_right") for name in both]
        return joined.with_columns(filled).drop(f"{name}_right" for name in both)

    def _offers(self, aliases: Mapping[str, str], log: Log) -> pl.DataFrame:
        """This table as a row a match, with `_turned` rows for the teams the other way round."""
        sides = (
            (self.team, self.opponent) if self.team and self.opponent else (self.home, self.away)
        )
        needed = [*sides, *self.keys.values(), *([self.date] if self.date else [])]
        values = [name for pair in self.statistics.values() for name in pair]
        table = self.read_rows("data.join", needed, [*values, *self.columns.values()], log)
        own = read_aliases(self.aliases, log)
        day = read_times(table, self.date, None, self.clock, log)["day"] if self.date else None
        offers = table.select(
            *(ROW, FILE, LINE),
            *(
                tidy_names(table[column]).replace(own).replace(aliases).alias(side)
                for side, column in zip(SIDES, sides, strict=True)
            ),
            _day=pl.lit(day, pl.Date),
            _key=_key(list(self.keys.values())),
            _turned=False,
            **{name: mostly_numbers(table, column, log) for name, column in self.columns.items()},
            **{
                f"{side}_{name}": numbers(table, column, log)
                for name, pair in self.statistics.items()
                for side, column in zip(SIDES, pair, strict=False)
            },
        )
        if self.date:
            offers = log.drop(offers, pl.col("_day").is_null(), "row", "no readable date", teams())
        same = ["home", "away", "_day", "_key"]
        offers = offers.unique(
            [c for c in offers.columns if c not in (ROW, FILE, LINE)],
            keep="first",
            maintain_order=True,
        )
        later = pl.col(FILE) != pl.col(FILE).first().over(same)
        offers = log.drop(offers, later, "notice", "joined row is in an earlier file too", teams())
        crowded = pl.len().over(same) > MOST_ROWS_A_DAY
        offers = log.drop(offers, crowded, "join", "several rows could be the match", teams())
        turn = {"home": "away", "away": "home"}
        for name in self.statistics:
            turn |= {f"home_{name}": f"away_{name}", f"away_{name}": f"home_{name}"}
        turned = offers.rename(turn, strict=False)
        if self.team:
            theirs = turned.select(*same, *(f"away_{name}" for name in self.statistics))
            return offers.join(theirs, on=same, nulls_equal=True)
        if self.columns:  # it is not known which of these belong to a side
            return offers
        return pl.concat([offers, turned.with_columns(_turned=True)], how="diagonal")

    def _paired(self, rows: pl.DataFrame, offers: pl.DataFrame, log: Log) -> pl.DataFrame:
        """Each match with the one row nearest in date, if no other match is as near to that row."""
        plain = folded(pl.col(SIDES))
        days = self.days if self.date else 0
        shifts = pl.DataFrame({"_gap": range(-days, days + 1)})
        wanted = rows.select("match", "neutral", plain, "_day", _key=_key(list(self.keys)))
        wanted = wanted.join(shifts, how="cross").with_columns(
            _day=pl.col("_day") + pl.duration(days="_gap"), _gap=pl.col("_gap").abs()
        )
        on = [*SIDES, "_key", *["_day"] * bool(self.date)]
        found = wanted.join(offers.with_columns(plain), on=on)
        found = found.filter(pl.col("neutral") | ~pl.col("_turned"))
        for group in (ROW, "match"):
            found = found.filter(pl.col("_gap") == pl.col("_gap").min().over(group))
        unsure = pl.col("match").is_duplicated() | pl.col(ROW).is_duplicated()
        return log.drop(found, unsure, "join", "several rows could be the match", teams())

    def _report(
        self, rows: pl.DataFrame, offers: pl.DataFrame, paired: pl.DataFrame, log: Log
    ) -> None:
        file = str(offers[FILE].first())
        played = rows.filter(pl.col("status") == "played").select(
            FILE,
            LINE,
            "league",
            "season",
            *SIDES,
            hit=pl.col("match").is_in(paired["match"].implode()),
        )
        played = played.with_columns(covered=pl.col("hit").any().over("league", "season"))
        ours = set(pl.concat([rows["home"], rows["away"]]))
        theirs = set(pl.concat([offers["home"], offers["away"]]).drop_nulls())
        spare = sorted(theirs - ours)
        if paired.is_empty():
            raise FairlineError(
                f"{file}: no row joins to a match. Check that it covers the same seasons, and give "
                f"`aliases` for names that differ{f', such as {spare[0]!r}' if spare else ''}."
            )
        missed = played.filter(pl.col("covered") & ~pl.col("hit"))
        log.add(missed, "join", "no row to join", pl.format("{} in {}", teams(), pl.lit(self.use)))
        absent = played.filter(~pl.col("covered")).group_by("league")
        for league, count, seasons in absent.agg(pl.len(), pl.col("season").unique().sort()).rows():
            detail = f"{count:,} matches of {league}: {', '.join(map(str, seasons))}"
            log.notice("seasons that the join does not cover", detail, file)
        lower = {name.lower() for name in theirs}
        unknown = sorted(n for n in {*missed["home"], *missed["away"]} if n.lower() not in lower)
        for number, name in enumerate(unknown):
            close = get_close_matches(name, spare, 3, 0.4) if number < MOST_SUGGESTIONS else []
            hint = f" If it is {' or '.join(map(repr, close))}, add an alias." if close else ""
            log.notice("team not in the joined table", f"'{name}'.{hint}", file, "join")


def _key(columns: list[str]) -> pl.Expr:
    """The other keys as one text, in which 7 and 7.0 are equal."""
    parts = [text(name).str.replace(r"\.0+$", "") for name in columns]
    return pl.concat_str(pl.lit(""), *parts, separator="\x1f")
