"""Any table of matches and odds, read through a column map."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import polars as pl
from pydantic import BeforeValidator, Field

from fairline.data.cleaning.options import Raw
from fairline.data.matches import CORE
from fairline.data.problems import Log
from fairline.data.quotes import UTC_TIME, MarketKey, QuoteTables
from fairline.data.reading.aliases import read_aliases
from fairline.data.reading.column_map import OwnSport
from fairline.data.reading.files import key
from fairline.data.reading.mapped import MappedTable
from fairline.data.reading.tables import FIXTURE, IS_FIXTURE
from fairline.data.sources.base import Source
from fairline.errors import suggest
from fairline.markets.sports import SPORTS, Sport, described_sport
from fairline.settings.decide import Decide

EARLY_DAYS = 3
TIMESTAMPED_HOURS = 24
MOST_MEAN_GOALS = 6


def _preset(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    if (sport := SPORTS.get("football" if given == "soccer" else given)) is None:
        raise ValueError(
            f"unknown sport. {suggest(given, SPORTS)} Or describe it: "
            "{scoring: points, draws: false}."
        )
    return {name: getattr(sport, name) for name in OwnSport.model_fields}


class Table(MappedTable, Source):
    """Your own file or frame, with a row a match or a row a quote."""

    use: Literal["table"] = "table"
    """The kind of source."""
    decide: Decide | None = None
    """When bets are decided, unless a strategy says: `{hours_before: 24}`."""
    sport: Annotated[OwnSport | None, BeforeValidator(_preset)] = None
    """football, american_football, basketball, tennis, or a block. By default, from the data."""
    league: str = "all"
    """The league's name, if no column gives it."""
    season_starts: int | None = Field(None, ge=1, le=12)
    """The month in which seasons turn, if no column gives them. By default, in the off-season."""

    def read(self, log: Log, fixtures: Path | None) -> Raw:
        rows, quotes = self.read_mapped("data", read_aliases(self.aliases, log), log, fixtures)
        decide = self.decide or Decide()
        rows = rows.with_columns(decided_at=self._decided_at(decide.last_hours, log))
        if not self.columns.league:
            rows = rows.with_columns(league=pl.lit(self.league))
        sport = described_sport(**dict(self.sport)) if self.sport else _sport(rows, quotes, log)
        scores = {
            name for name, column in self.columns.extras.items() if column in self.score_columns
        }
        return Raw(
            rows,
            quotes,
            sport,
            self.credit,
            post_match=frozenset(scores | {*self.score_columns} & {*self.pre_match}),
            first_month=self.season_starts
            or _first_month(rows, log, quiet=bool(self.columns.season)),
            decide=decide if self.prices == "early" else Decide(max_age_hours=decide.max_age_hours),
            time_is_assumed=decide.last_hours is None,
        )

    def file_columns(self, mapped: Collection[str]) -> set[str]:
        return super().file_columns(mapped) | set(self.pre_match)

    def extra_columns(
        self, unmapped: Iterable[str], present: Iterable[str], log: Log
    ) -> dict[str, str]:
        extras = dict(self.columns.extras)
        carried = {*unmapped, *(name for name in self.pre_match if name not in CORE)}
        for name in filter(carried.__contains__, present):
            role = key(name)
            is_role = role in ("league", "season", "neutral", "status", "pool")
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


def _sport(rows: pl.DataFrame, quotes: QuoteTables, log: Log) -> Sport:
    home, away = pl.col("home_score"), pl.col("away_score")
    mean, only_wins, ties = rows.select(
        mean=(home + away).median().fill_null(0) / 2,
        only_wins=((home + away == 1) & (home * away == 0)).all() & (home.count() > 0),
        ties=(home == away).mean().fill_null(0),
    ).row(0)
    results = quotes.get(MarketKey("result"), pl.DataFrame())
    goals = mean <= MOST_MEAN_GOALS and not only_wins
    prices_draws = "draw" in results.columns and results["draw"].is_not_nan().any()
    draws = prices_draws or (goals and (results.is_empty() or ties > 0.05))
    scoring: Any = "goals" if goals or (only_wins and draws) else "wins" if only_wins else "points"
    football = scoring == "goals" and draws
    sport = SPORTS["football"] if football else Sport("other", scoring, draws, hours=6)
    rule = "draws are a result" if draws else "a tie voids the moneyline"
    log.notice("sport assumed", f"Scores are {scoring}, and {rule}. Set `sport` to change this.")
    return sport


def _first_month(rows: pl.DataFrame, log: Log, *, quiet: bool) -> int:
    """July or January if the league rests then; else the month with the fewest matches."""
    months = rows.filter(~pl.col(IS_FIXTURE))["_day"].dt.month()
    counts = {month: (months == month).sum() for month in (7, 1, 8, 9, 6, 2, 12, 3, 4, 5, 10, 11)}
    month = min(counts, key=counts.__getitem__)
    if month != 7 and not quiet:
        log.notice("seasons assumed", f"Seasons turn in month {month}. Set `season_starts`.")
    return month
