"""Any table of matches and odds, read through a column map."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import polars as pl
from pydantic import BeforeValidator, Field, model_validator

from fairline.data.matches import Sport
from fairline.data.problems import FILE, LINE, ROW, Log, refuse_first
from fairline.data.quotes import wide_quotes
from fairline.data.reading.cells import OddsFormat, flags, mostly_numbers, numbers, text
from fairline.data.reading.dates import read_times, season_from_label
from fairline.data.reading.files import key, read_table
from fairline.data.reading.layout import DatedLayout
from fairline.data.reading.tables import FIXTURE, IS_FIXTURE, own_columns
from fairline.data.sources.base import CORE, SPORTS, Raw, Source
from fairline.data.sources.column_map import Columns, Decide, Odds, OwnSport
from fairline.errors import suggest
from fairline.settings.options import OneOrMore, mistake_at

VOID = r"postp|abandon|cancel|void|walk ?over|w/o|suspend|no contest|^(pp|ppd|pst|p-p|abd|canc?)$"
UNFINISHED = r"sched|not.?started|upcoming|live|in.?(progress|play)|unplayed|^(ns|tbd|ht|1h|2h)$"
FINISHED = r"final|finish|complete|played|full.?time|closed|ended|^(ft|aet|pen|ot|f)$"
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
    return vars(sport)


class Table(DatedLayout, Source):
    """Your own file or frame, with a row a match or a row a quote."""

    use: Literal["table"] = "table"
    """The kind of source."""
    columns: Columns = Columns()
    """Which column holds what."""
    odds: OneOrMore[Odds] = Field(default_factory=list)
    """Where each book's prices stand."""
    odds_format: OddsFormat = "decimal"
    """How odds are written."""
    decide: Decide | None = None
    """When bets are decided: `{hours_before: 24}`."""
    sport: Annotated[OwnSport | None, BeforeValidator(_preset)] = None
    """football, american_football, basketball, tennis, or a block. By default, from the data."""
    league: str = "all"
    """The league's name, if no column gives it."""
    season_starts: int | None = Field(None, ge=1, le=12)
    """The month in which seasons turn, if no column gives them. By default, in the off-season."""

    @model_validator(mode="after")
    def _usable_names(self) -> Table:
        for name in self.columns.extras:
            if name in (*CORE, FIXTURE) or name.startswith("_"):
                raise mistake_at("columns", f"the name '{name}' is taken. Choose another.")
        return self

    def read(self, log: Log, fixtures: Path | None) -> Raw:
        from fairline.data.sources import long_table

        named = self.columns
        scores = [named.score] if named.score else [named.home_score, named.away_score]
        others = (named.time, named.league, named.season, named.pool, named.neutral, named.status)
        prices = [name for odds in self.odds for name in odds.file_columns]
        needed = [named.kickoff, named.home, named.away]
        optional = [name for name in (*others, named.id, *prices) if name]
        optional += [*scores, *named.extras.values()]
        wanted = self.file_columns([*needed, *optional, *self.pre_match])
        coming = read_table(fixtures, wanted, log) if fixtures else None
        is_long = any(odds.is_long for odds in self.odds)
        needed += [name for name in (named.league, named.pool) if name and not is_long]
        table = self.read_rows("data", needed, optional, log, coming)
        del coming

        extras = self._extras(table, {*needed, *optional, *self.prepare}, log)
        if is_long:
            fields = [*dict.fromkeys(filter(None, (*needed, *others, named.id, *scores)))]
            rows, owner = long_table.matches(self, table, fields, extras, log)
            # Millions of rows: free the columns that the prices do not need.
            table = table.select(owner, FILE, LINE, *{named.home, named.away, *prices})
        else:
            rows = self.rows_of(table, extras, log)
        decided_at = self._decided_at(log)
        rows = rows.with_columns(decided_at=decided_at)
        if is_long:
            quotes = long_table.quotes(self, table, rows, log)
        else:
            quotes = wide_quotes(table, (odds.layout(self.odds_format) for odds in self.odds), log)
        sport = Sport(**dict(self.sport)) if self.sport else _sport(rows, quotes, log)
        month = self.season_starts or _first_month(rows, log, quiet=bool(named.season))
        after = frozenset(name for name, column in extras.items() if column in scores)
        return Raw(rows, quotes, sport, self.credit, post_match=after, first_month=month)

    def file_columns(self, mapped: Any) -> set[str]:
        return super().file_columns(mapped) | set(self.pre_match)

    def _extras(self, table: pl.DataFrame, mapped: set[str], log: Log) -> dict[str, str]:
        """The columns to carry, as `name: the file's`."""
        extras = dict(self.columns.extras)
        for name in own_columns(table):
            if name in mapped and (name not in self.pre_match or name in CORE):
                continue
            if key(name) in ("league", "season", "neutral", "status", "pool") and not getattr(
                self.columns, key(name)
            ):
                log.notice("column not used", f"'{name}': name it under `columns` to use it.")
            if name not in (*CORE, FIXTURE) and not name.startswith(("_", "^")) and name != "*":
                extras.setdefault(name, name)
        return extras

    def rows_of(self, table: pl.DataFrame, extras: Mapping[str, str], log: Log) -> pl.DataFrame:
        """A row of `Raw` for each row of the file."""
        named = self.columns
        times = read_times(table, named.kickoff, named.time, self.clock, log)
        home_score, away_score = _scores(table, named, log)
        # xG may stand in for goals, but a stray fraction is likelier a row with a cell missing.
        fractional = table.filter((home_score % 1 != 0) | (away_score % 1 != 0))
        if 2 * fractional.height <= home_score.count():
            detail = pl.lit("It is used as given. Check that the row's cells have not shifted.")
            log.add(fractional, "notice", "a score that is not a whole number", detail)
        status = text(named.status).str.to_lowercase() if named.status else pl.lit("final")
        if named.status:
            unknown = table.filter(~status.str.contains(f"{VOID}|{UNFINISHED}|{FINISHED}"))
            first = unknown.unique(named.status, keep="first", maintain_order=True)
            log.add(first, "notice", "unknown status: the score decides", text(named.status))
        season = season_from_label(text(named.season)) if named.season else pl.lit(None, pl.Int32)
        if named.season:
            unread = table.filter(season.is_null() & text(named.season).is_not_null())
            refuse_first(unread, named.season, "is not a season. Write it as 2019 or 2019/20.")
        over = ~status.str.contains(UNFINISHED).fill_null(False)
        return table.select(
            *(ROW, FILE, LINE, IS_FIXTURE),
            league=text(named.league) if named.league else pl.lit(self.league),
            pool=text(named.pool) if named.pool else pl.lit("all"),
            season=season,
            home=text(named.home),
            away=text(named.away),
            neutral=flags(table, named.neutral) if named.neutral else False,
            home_score=pl.when(over).then(home_score),
            away_score=pl.when(over).then(away_score),
            kickoff=times["at"],
            _day=times["day"],
            _timed=times["timed"],
            _void=status.str.contains(VOID),
            _id=text(named.id) if named.id else pl.lit(None, pl.String),
            **{name: mostly_numbers(table, column, log) for name, column in extras.items()},
        )

    def _decided_at(self, log: Log) -> pl.Expr:
        """When bets are decided, or null for kick-off. Unstated, it errs on the early side."""
        kickoff = pl.col("kickoff")
        timestamped = any(odds.time for odds in self.odds)
        early = any(not odds.closing for odds in self.odds)
        hours = self.decide.hours_before if self.decide else None
        if (
            self.prices == "closing"
            or (not early and (self.odds or not hours))
            or (timestamped and hours == 0)
        ):
            return pl.lit(None, pl.Datetime("us", "UTC"))
        advice = "Set `decide: {hours_before: N}`"
        if hours is None and timestamped:
            hours = TIMESTAMPED_HOURS
            log.notice("decision time assumed", f"{hours} hours before kick-off. {advice}.")
        if hours is not None:
            return kickoff - pl.duration(seconds=round(hours * 3600))
        days = EARLY_DAYS if any(odds.closing for odds in self.odds) else 0
        when = f"{days} days before the day of the match" if days else "as the match's day starts"
        log.notice("decision time assumed", f"Prices were taken {when}. {advice} if you know.")
        local = kickoff.dt.convert_time_zone(self.timezone)
        return local.dt.truncate("1d").dt.convert_time_zone("UTC") - pl.duration(days=days)


def _scores(table: pl.DataFrame, named: Columns, log: Log) -> list[pl.Series]:
    if not named.score:
        return [numbers(table, column, log) for column in (named.home_score, named.away_score)]
    pattern, cell = r"^(\d+)\s*[-:\u2013]\s*(\d+)$", text(named.score)
    # Any other cell goes to the home side alone, and so is listed: a bare 2 is not 2-2.
    sides = pl.coalesce(cell.str.extract(pattern, 1), cell), cell.str.extract(pattern, 2)
    return [
        numbers(table.with_columns(side.alias(named.score)), named.score, log) for side in sides
    ]


def _sport(rows: pl.DataFrame, quotes: pl.DataFrame, log: Log) -> Sport:
    home, away = pl.col("home_score"), pl.col("away_score")
    mean, only_wins, ties = rows.select(
        mean=(home + away).median().fill_null(0) / 2,
        only_wins=((home + away == 1) & (home * away == 0)).all() & (home.count() > 0),
        ties=(home == away).mean().fill_null(0),
    ).row(0)
    results = quotes.filter(pl.col("market") == "result")
    goals = mean <= MOST_MEAN_GOALS and not only_wins
    draws = results["odds_1"].count() > 0 or (goals and (results.is_empty() or ties > 0.05))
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
