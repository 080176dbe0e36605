"""Any table of matches and odds, read through a column map."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import polars as pl
from pydantic import BeforeValidator, Field

from fairline.data.cleaning.feed import Feed
from fairline.data.cleaning.options import Raw
from fairline.data.cleaning.seasons import quietest_month
from fairline.data.matches import CORE
from fairline.data.problems import Log
from fairline.data.quotes import UTC_TIME
from fairline.data.reading.aliases import read_aliases
from fairline.data.reading.column_map import OwnSport, winner_as_home
from fairline.data.reading.files import key
from fairline.data.reading.mapped import MappedTable
from fairline.data.reading.recognition import by_kind, layout_of, top_of
from fairline.data.reading.tables import FIXTURE
from fairline.data.sources.base import SOURCES, Source
from fairline.data.sources.sport_of import sport_of
from fairline.errors import suggest
from fairline.markets.kinds import turned_name
from fairline.markets.sports import SPORTS
from fairline.settings.decide import Decide
from fairline.settings.options import OneOrMore

EARLY_DAYS = 3
TIMESTAMPED_HOURS = 24
OTHER_NAMES = {"soccer": "football", "hockey": "ice_hockey"}


def _preset(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    if (sport := SPORTS.get(OTHER_NAMES.get(given, given))) is None:
        raise ValueError(
            f"unknown sport. {suggest(given, SPORTS)} Or describe it: "
            "{scoring: points, draws: false}."
        )
    return OwnSport.of(sport)


class Table(MappedTable, Source):
    """Any file or frame. A layout that is recognised needs no map."""

    use: Literal["table"] = "table"
    """The kind of source."""
    decide: Decide | None = None
    """When bets are decided, unless a strategy says: `{hours_before: 24}`."""
    sport: Annotated[OwnSport | None, BeforeValidator(_preset)] = None
    """A name such as football or ice_hockey, or a block. By default, from the data."""
    league: str = "all"
    """The league's name, if no column gives it."""
    season_starts: int | None = Field(None, ge=1, le=12)
    """The month in which seasons turn, if no column gives them. By default, in the off-season."""
    results: bool = True
    """False for a file that may have prices alone, which can be checked but not backtested."""
    team_news: OneOrMore[str] = Field(default_factory=list)
    """Columns known only just before the start, such as starters, and not at early prices."""

    @property
    def score_columns(self) -> list[str]:
        return super().score_columns if self.results or self.layout else []

    @property
    def has_series(self) -> bool:
        usual = SPORTS.get(self.sport.name) if self.sport else None
        return usual is None or usual.series

    def recognised(self, log: Log) -> Source:
        table = self._with_prices_as_feeds(log)
        if (settings := table.usual_settings(log)) is None:
            return table
        use = settings.setdefault("use", "table")
        if not issubclass(SOURCES.find(use), Table):
            # A publisher's own source knows its sport, its columns and its clock.
            settings = {
                k: v
                for k, v in settings.items()
                if k not in ("layout", "columns", "sport", "other_names")
            }
        source = SOURCES.build(settings)
        return source if use == "table" else source.recognised(log)

    def _with_prices_as_feeds(self, log: Log) -> Table:
        """With no map, files of prices alone may stand in `path` beside those of results."""
        if self.odds or not isinstance(self.path, list) or len(kinds := [*by_kind(self.path)]) < 2:
            return self
        layouts = [layout_of(top_of(files, log)) for files in kinds]
        prices = [
            files
            for files, known in zip(kinds, layouts, strict=True)
            if known and not known.has_results
        ]
        if not prices or len(prices) == len(kinds):
            return self
        results = [file for files in kinds if files not in prices for file in files]
        feeds = [*self.quotes, *(Feed(path=files) for files in prices)]
        return self.model_copy(update={"path": results, "quotes": feeds})

    def read(self, log: Log, fixtures: Path | None) -> Raw:
        rows, quotes = self.read_mapped("data", read_aliases(self.aliases, log), log, fixtures)
        decide = self.decide or Decide()
        rows = rows.with_columns(decided_at=self._decided_at(decide.last_hours, log))
        if not self.columns.league:
            rows = rows.with_columns(league=pl.lit(self.league))
        elif self.layout:
            rows = rows.with_columns(pl.col("league").fill_null(self.league))
        if not self.results and rows["home_score"].count() == 0:
            remedy = "To backtest, make a file of results the `path`, and put this under `quotes`."
            log.notice("no results", f"The file has prices alone. {remedy}")
        scores = {
            name for name, column in self.columns.extras.items() if column in self.score_columns
        }
        return Raw(
            rows,
            quotes,
            sport_of(self.sport, rows, quotes, log),
            self.credit,
            pre_match=frozenset(self.team_news),
            team_news=frozenset(self.team_news),
            zone=self.timezone,
            has_winner_alone=self.has_winner_alone,
            is_curated=self.layout is not None,
            post_match=frozenset(scores | {*self.score_columns} & {*self.pre_match}),
            first_month=self.season_starts
            or quietest_month(rows, log, quiet=bool(self.columns.season)),
            decide=decide if self.prices == "early" else Decide(max_age_hours=decide.max_age_hours),
            time_is_assumed=decide.last_hours is None,
        )

    def file_columns(self, mapped: Collection[str]) -> set[str]:
        return super().file_columns(mapped) | {*self.pre_match, *self.team_news}

    def extra_columns(
        self, unmapped: Iterable[str], present: Iterable[str], log: Log
    ) -> dict[str, str]:
        extras = dict(self.columns.extras)
        carried = {*unmapped, *(n for n in (*self.pre_match, *self.team_news) if n not in CORE)}
        if self.columns.loser:
            as_sides = winner_as_home({name: name for name in sorted(carried)})
            pairs = {
                new: old
                for new, old in as_sides.items()
                if new != old and turned_name(new) in as_sides
            }
            extras = {name: pairs[name] for name in pairs if name not in CORE} | extras
            carried -= set(pairs.values())
        for name in filter(carried.__contains__, present):
            role = key(name)
            is_role = role in ("league", "season", "neutral", "pool")
            if is_role and not getattr(self.columns, role):
                log.notice("column not used", f"'{name}': name it under `columns` to use it.")
            if name not in (*CORE, FIXTURE) and not name.startswith(("_", "^")) and name != "*":
                extras.setdefault(name, name)
        return extras

    def _decided_at(self, hours: float | None, log: Log) -> pl.Expr:
        """When bets are decided, or null for kick-off. Unstated, it errs on the early side."""
        kickoff = pl.col("kickoff")
        entries = [*self.odds, *(odds for feed in self.quotes for odds in feed.odds)]
        timestamped = any(odds.time for odds in entries)
        early = any(not odds.closing for odds in entries)
        if (
            self.prices == "closing"
            or (not early and (entries or not hours))
            or (timestamped and hours == 0)
        ):
            return pl.lit(None, UTC_TIME)
        advice = "Set `decide: {hours_before: N}`"
        if hours is None and timestamped:
            hours = TIMESTAMPED_HOURS
            when = f"{hours} hours before kick-off, unless a strategy has its own `decide`"
            log.notice("decision time assumed", f"{when}. {advice}.")
        if hours is not None:
            return kickoff - pl.duration(seconds=round(hours * 3600))
        days = EARLY_DAYS if any(odds.closing for odds in entries) else 0
        when = f"{days} days before the day of the match" if days else "as the match's day starts"
        log.notice("decision time assumed", f"Prices were taken {when}. {advice} if you know.")
        local = kickoff.dt.convert_time_zone(self.timezone)
        return local.dt.truncate("1d").dt.convert_time_zone("UTC") - pl.duration(days=days)
