"""What the cleaning of any source starts from: the user's settings, and the rows as read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

import polars as pl
from pydantic import Field, field_validator, model_validator

from fairline.data.cleaning.feed import Feed
from fairline.data.cleaning.join import Join
from fairline.data.quotes import QuoteTables
from fairline.data.reading.sql import RowSql
from fairline.markets.sports import Sport
from fairline.settings.decide import Decide
from fairline.settings.options import Located, OneOrMore, Options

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
    def _in_order(self) -> Self:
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
    - optionally `pool`, `neutral`, `_void`, `_id`, `decided_at` (null for kick-off),
      `_started` (the latest that it may have kicked off), `_overtime` and `_shootout`;
    - any extra columns. Names that start with `_` are not passed on.
    """
    quotes: QuoteTables
    """`ROW`, `book`, `lay`, `closing`, `line`, the odds by selection, and perhaps `quoted_at`."""
    sport: Sport
    credit: str = ""
    pre_match: frozenset[str] = frozenset()
    post_match: frozenset[str] = frozenset()
    """Columns that a config may not declare pre-match."""
    team_news: frozenset[str] = frozenset()
    void_at: dict[str, str] = field(default_factory=dict)
    first_month: int = 7
    """The month in which a new season begins."""
    zone: str = "UTC"
    """Where `_day` is the local date."""
    is_curated: bool = True
    """Whether each file is a publisher's own, and so lists a match on one day only."""
    has_winner_alone: bool = False
    """Whether the scores, as 1-0, say only who won."""
    simulated: bool = False
    decide: Decide = field(default_factory=Decide)
    time_is_assumed: bool = False
    """Whether `decided_at` is our guess at when prices with no time were taken."""


class Cleaning(Options):
    """The settings that every source has."""

    leagues: OneOrMore[str] | None = None
    """The leagues to load. By default, all."""
    seasons: Seasons = Seasons()
    """The seasons to load, by starting year: `{from: 2012, to: 2024}` or one year."""
    aliases: dict[str, str] | Located = Field(default_factory=dict)
    """Other spellings of teams, as `other: usual` pairs or a YAML file of them."""
    join: OneOrMore[Join] = Field(default_factory=list)
    """Other tables whose columns to add, such as `{use: understat, path: xg.csv}`."""
    quotes: OneOrMore[Feed] = Field(default_factory=list)
    """Other tables of prices for these matches, such as an odds feed that has no results."""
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
