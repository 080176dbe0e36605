"""What all sources share. A new source is a subclass with `read`, and a line in `SOURCES`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import polars as pl
from pydantic import Field, InstanceOf, field_validator, model_validator

from fairline.data.cleaning.join import Join
from fairline.data.matches import Matches, Sport
from fairline.data.problems import Log
from fairline.data.reading.sql import RowSql
from fairline.errors import FairlineError
from fairline.settings.options import Located, OneOrMore, Options, Registry

SOURCES = Registry(
    "data",
    {
        "football_data": "fairline.data.sources.football_data:FootballData",
        "nflverse": "fairline.data.sources.nflverse:Nflverse",
        "tennis_data": "fairline.data.sources.tennis_data:TennisData",
        "table": "fairline.data.sources.table:Table",
        "simulated": "fairline.data.sources.simulated:Simulated",
    },
)

SPORTS = {
    sport.name: sport
    for sport in (
        Sport("football", "goals", draws=True, hours=3),
        Sport("american_football", "points", draws=False, hours=5),
        Sport("basketball", "points", draws=False, hours=4),
        Sport("tennis", "wins", draws=False, hours=6),
    )
}

KNOWN_BEFORE = ("league", "pool", "season", "kickoff", "decided_at", "home", "away", "neutral")
KNOWN_AFTER = ("known_at", "status", "home_score", "away_score")
CORE = ("match", *KNOWN_BEFORE, *KNOWN_AFTER)

Year = Annotated[int, Field(ge=1800, le=2200)]


class Seasons(Options):
    """A range of seasons, by starting year."""

    first: Year | None = Field(None, alias="from")
    """The first season."""
    last: Year | None = Field(None, alias="to")
    """The last season."""

    @model_validator(mode="before")
    @classmethod
    def _one_year(cls, given: Any) -> Any:
        return {"from": given, "to": given} if isinstance(given, int | str) else given

    @model_validator(mode="after")
    def _in_order(self) -> Seasons:
        if self.first and self.last and self.first > self.last:
            raise ValueError("`from` is after `to`. Swap them.")
        return self

    def holds(self, season: Any) -> Any:
        """Whether a year, or each year of a Polars expression, is in the range."""
        return (season >= (self.first or 0)) & (season <= (self.last or 9999))


@dataclass(frozen=True)
class Raw:
    """What a source read, before the rules that all sources share."""

    rows: pl.DataFrame
    """A row a match, with `ROW`, `FILE`, `LINE`, `IS_FIXTURE` and:

    - `league`, `home`, `away`, `home_score`, `away_score`; `season` (null to infer it);
    - `kickoff`, `_day` (its local date) and `_timed` (whether it has a time of day);
    - optionally `pool`, `neutral`, `_void`, `_id`, `decided_at` (null for kick-off) and
      `_started` (the latest that it may have kicked off);
    - any extra columns. Names that start with `_` are not passed on.
    """
    quotes: pl.DataFrame
    """As in `Matches`, with `ROW` for `match`. Deciding at kick-off takes the `closing` rows."""
    sport: Sport
    credit: str = ""
    pre_match: frozenset[str] = frozenset()
    post_match: frozenset[str] = frozenset()
    """Columns that a config may not declare pre-match."""
    first_month: int = 7
    """The month in which a new season begins."""
    simulated: bool = False


@dataclass(frozen=True)
class Download:
    """A public file that a source reads."""

    url: str
    path: Path
    check: Callable[[Path], object]
    """Raises `FairlineError` if what arrived is not this file."""
    final_from: date = date.max
    """The day from which the file no longer grows."""


class Source(Options):
    """Where matches and prices come from."""

    terms: ClassVar[str] = ""
    """Who publishes the files that `downloads` lists, and where their terms are."""

    use: str
    """The kind of source."""
    leagues: OneOrMore[str] | None = None
    """The leagues to load. By default, all."""
    seasons: Seasons = Seasons()
    """The seasons to load, by starting year: `{from: 2012, to: 2024}` or one year."""
    aliases: dict[str, str] | Located = Field(default_factory=dict)
    """Other spellings of teams, as `other: usual` pairs or a YAML file of them."""
    join: OneOrMore[Join] = Field(default_factory=list)
    """Other tables whose columns to add, such as `{use: understat, path: xg.csv}`."""
    derive: dict[str, RowSql] = Field(default_factory=dict)
    """New columns, each a SQL expression over one match's columns."""
    pre_match: OneOrMore[str] = Field(default_factory=list)
    """Extra columns that are known at the decision. All others count as known after the match."""
    prices: Literal["early", "closing"] = "early"
    """`closing` decides at kick-off, on the closing prices."""
    screen: bool = True
    """Whether to set aside prices that are far out of line. Impossible ones always are."""

    @field_validator("seasons", mode="before")
    @classmethod
    def _range_not_list(cls, given: Any) -> Any:
        if not isinstance(given, Mapping | Seasons | int | str | None):
            raise ValueError("expected one year, or a range such as {from: 2012, to: 2024}.")
        return given or {}

    def read(self, log: Log, fixtures: Path | None) -> Raw:
        """This source's files, and the fixtures in the same format."""
        raise NotImplementedError

    def downloads(self) -> list[Download]:
        """The files for `fairline fetch`."""
        raise FairlineError(
            f"data.use: there is nothing to fetch for '{self.use}'. Only football_data and "
            "nflverse files are downloaded."
        )

    def load(self, fixtures: Path | None = None) -> Matches:
        """The validated matches. Those in the `fixtures` file are added as unplayed."""
        from fairline.data.cleaning.assemble import assemble

        log = Log()
        fixtures = None if fixtures is None else Path(fixtures)
        return assemble(self, self.read(log, fixtures), log, fixtures)


class Loaded(Source):
    """Matches that `fairline.load` has already read, so that many runs can share them."""

    use: Literal["loaded"] = "loaded"
    matches: InstanceOf[Matches] = Field(exclude=True)

    def load(self, fixtures: Path | None = None) -> Matches:
        if fixtures is not None:
            raise FairlineError("data: fixtures need the data's settings, not loaded matches.")
        return self.matches


def load(data: Mapping[str, Any] | Source) -> Matches:
    """Read and validate the matches that a config's `data` block describes."""
    return SOURCES.build(data).load()
