"""The blocks of a column map."""

from __future__ import annotations

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, Literal

from pydantic import ConfigDict, Field, model_validator

from fairline.data.quotes import MarketKey
from fairline.data.reading.cells import OddsFormat
from fairline.data.reading.odds_columns import OddsColumns, is_fixed_price
from fairline.errors import suggest
from fairline.markets.kinds import MARKETS, SCORE, Market
from fairline.markets.sports import Sport
from fairline.settings.decide import MOST_HOURS
from fairline.settings.options import Options, mistake_at


def winner_as_home(given: Mapping[str, Any]) -> dict[str, Any]:
    """With keys such as winner and loser_rank renamed home and away_rank, in place of those."""
    sides = {"winner": "home", "loser": "away"}
    ordered = sorted(given.items(), key=lambda item: str(item[0]).startswith(tuple(sides)))
    pattern = r"(?i)^(winner|loser)(?=_|$)"
    return {re.sub(pattern, lambda m: sides[m[1].lower()], str(k)): v for k, v in ordered}


class Columns(Options):
    """Which column holds what. Any other key names an extra column, such as `home_xg: HxG`."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, str] = Field(init=False)

    kickoff: str = "kickoff"
    """The date, with or without a time."""
    time: str | None = None
    """The time of day, if it has its own column."""
    home: str = "home"
    """The home team or first player."""
    away: str = "away"
    """The away team or second player."""
    home_score: str = "home_score"
    """The home side's final score."""
    away_score: str = "away_score"
    """The away side's final score."""
    score: str | None = None
    """Both scores in one column, such as 2-1, with the home side's first."""
    away_first_score: str | None = None
    """Both scores in one column, with the away side's first."""
    winner: str | None = None
    """In place of scores: who won, as a name or a word such as home. With `loser`, in place of the
    sides too, which are then put in a random order."""
    loser: str | None = None
    """Who lost. Other columns of the two go under such keys as `winner_rank` and `loser_rank`."""
    overtime: str | None = None
    """Whether the score includes overtime, extra time or a shoot-out."""
    shootout: str | None = None
    """Whether there was a shoot-out, if that has a column of its own."""
    league: str | None = None
    """The competition."""
    season: str | None = None
    """The season, as its starting year or a label such as 2019/20. By default, from the date."""
    pool: str | None = None
    """A group of leagues that teams move between, such as a country. By default, models take
    leagues together once a team has played in both."""
    neutral: str | None = None
    """Whether neither side is at home."""
    status: str | None = None
    """A word such as final, postponed or AET. Only a match that is over counts as played."""
    id: str | None = None
    """What tells matches apart, where teams and kick-off do not."""
    days_to_result: str | None = None
    """Where the date is only an event's first day: how many days later the match may have been."""

    @model_validator(mode="before")
    @classmethod
    def _winner_as_home(cls, given: Any) -> Any:
        """The winner is read as the home side, until the sides are shuffled."""
        if not isinstance(given, Mapping) or not given.get("loser"):
            return given
        if not given.get("winner"):
            raise mistake_at("winner", "`loser` needs this key too.")
        return {"winner": given["winner"], "loser": given["loser"]} | winner_as_home(given)

    @model_validator(mode="after")
    def _no_misspelt_key(self) -> Columns:
        known = type(self).model_fields
        for name in self.extras:
            if close := get_close_matches(name, known, 1, 0.85):
                raise mistake_at(name, f"unknown key. Did you mean '{close[0]}'?")
            if name == "date":
                raise mistake_at(name, "unknown key. Did you mean 'kickoff'?")
        return self

    @model_validator(mode="after")
    def _sides_differ(self) -> Columns:
        if self.score and self.away_first_score:
            raise mistake_at("away_first_score", "give this or `score`, but not both.")
        if self.home_score == self.away_score:
            raise mistake_at(
                "away_score", "this is also the home side's column. For scores as 2-1, use `score`."
            )
        return self

    @property
    def extras(self) -> dict[str, str]:
        return self.__pydantic_extra__


class Odds(Options):
    """Where prices stand. Give a column or a fixed price for each selection, or `selection` and
    `price`."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, str] = Field(init=False)

    book: str | None = None
    """The book's name."""
    book_column: str | None = None
    """Or the column of books' names."""
    market: str = "result"
    """The market, such as result, total or handicap."""
    market_column: str | None = None
    """Or the column of markets' names, such as h2h, totals and spreads."""
    statistic: str = SCORE
    """What the market settles on: any `home_`, `away_` pair of columns, such as corners."""
    selection: str | None = None
    """With a row a quote: the column of selections, each a team's name or a word such as over."""
    price: str | None = None
    """With a row a quote: the column of odds."""
    line: str | None = None
    """A number or a column: the home side's handicap, or with `selection`, the selection's own."""
    favourite: str | None = None
    """The column that names the favourite, if `line` is the favourite's spread."""
    time: str | None = None
    """The column of times at which prices were taken."""
    closing: bool = False
    """Whether prices that have no `time` are the last before kick-off."""
    lay: bool = False
    """Whether these are an exchange's lay prices."""
    format: OddsFormat | None = None
    """By default, the source's `odds_format`."""

    @model_validator(mode="after")
    def _complete(self) -> Odds:
        if self.market not in MARKETS:
            raise mistake_at("market", f"unknown market. {suggest(self.market, MARKETS)}")
        market = MARKETS[self.market]
        possible = list(MARKETS.values()) if self.market_column else [market]
        for name in self.named_columns:
            if not any(one.selection_named(name) for one in possible):
                known = [*(name for one in possible for name in one.selections), *Odds.model_fields]
                raise mistake_at(name, f"unknown key for {self.market}. {suggest(name, known)}")
        if bool(self.book) == bool(self.book_column):
            raise mistake_at("book", "give the book's name, or `book_column`, but not both.")
        if bool(self.selection) != bool(self.price):
            raise mistake_at("price", "a row a quote needs both `selection` and `price`.")
        if bool(self.price) == bool(self.named_columns) and (self.price or not self.line):
            names = ", ".join(market.selections[:3])
            raise ValueError(f"give columns for {names}, or else `selection` and `price`.")
        if market.has_line != bool(self.line) and not self.market_column:
            needs = "needs a" if market.has_line else "has no"
            raise mistake_at("line", f"{self.market} {needs} line.")
        if self.favourite and (self.selection or self.market != "handicap"):
            raise mistake_at("favourite", "this is for a handicap with a column for each side.")
        if self.time and self.closing:
            raise mistake_at("closing", "remove it: the close is the last `time` before kick-off.")
        return self

    @model_validator(mode="before")
    @classmethod
    def _score_as_selection(cls, given: Any) -> Any:
        """`{line: 2-1, score: COLUMN}` says the same as `{2-1: COLUMN}`."""
        if isinstance(given, Mapping) and {"line", "score"} <= given.keys():
            given = dict(given)
            given[str(given.pop("line"))] = given["score"]
            del given["score"]
        return winner_as_home(given) if isinstance(given, Mapping) else given

    @property
    def named_columns(self) -> dict[str, str]:
        """The keys that name a selection, each with its column."""
        return self.__pydantic_extra__

    def columns_of(self, market: Market) -> dict[str, str]:
        """The column of each of a market's selections that has one."""
        named = {market.selection_named(name): c for name, c in self.named_columns.items()}
        return {selection: column for selection, column in named.items() if selection}

    @property
    def is_long(self) -> bool:
        """Whether a match can have several rows."""
        return bool(self.selection or self.book_column or self.market_column or self.time)

    @property
    def line_or_column(self) -> float | str:
        line = self.line or "0"
        return float(line) if re.fullmatch(r"[-+]?\d+(\.\d+)?", line) else line

    @property
    def file_columns(self) -> list[str]:
        named = (self.book_column, self.market_column, self.selection, self.price, self.time)
        given = (*named, self.favourite, self.line_or_column, *self.named_columns.values())
        return [name for name in given if isinstance(name, str)]

    @property
    def fixed_prices(self) -> list[str]:
        return list(filter(is_fixed_price, self.named_columns.values()))

    def layout(self, usual: OddsFormat) -> OddsColumns:
        return OddsColumns(
            self.book or "",
            MarketKey(self.market, self.statistic),
            self.columns_of(MARKETS[self.market]),
            self.line_or_column,
            self.closing,
            self.lay,
            self.format or usual,
            keep_bare_line=not self.named_columns,
            favourite=self.favourite,
        )


class OwnSport(Options):
    """A sport that has no preset."""

    name: str = "other"
    """Its name."""
    scoring: Literal["goals", "points", "wins"]
    """Small counts, large counts, or a score that says only who won."""
    draws: bool
    """Whether the result market has a draw. Without one, a tie voids it."""
    hours: float = Field(6, gt=0, le=MOST_HOURS)
    """How long after a timed start the result is safely known."""
    ties: bool | None = None
    """Whether a match can end level, or goes to overtime. By default, as the scores show."""

    @classmethod
    def of(cls, sport: Sport) -> OwnSport:
        return cls(**{name: getattr(sport, name) for name in cls.model_fields})
