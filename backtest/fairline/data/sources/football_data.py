"""Football-Data's files (football-data.co.uk): main leagues, extra leagues and fixtures."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from datetime import date
from functools import partial
from pathlib import Path
from typing import ClassVar, Literal

import polars as pl

from fairline.data.cleaning.history import report
from fairline.data.cleaning.options import Raw
from fairline.data.problems import FILE, LINE, ROW, Log, teams
from fairline.data.quotes import MarketKey, QuoteTables, by_market
from fairline.data.reading.cells import numbers, text
from fairline.data.reading.dates import (
    Clock,
    DateOrder,
    midnight,
    read_times,
    season_from_label,
    season_of,
)
from fairline.data.reading.files import find_files, read_table
from fairline.data.reading.odds_columns import wide_quotes
from fairline.data.reading.tables import IS_FIXTURE, require, stack
from fairline.data.sources.base import Download, Source
from fairline.data.sources.football_data_names import (
    COUNTRY,
    EXTRA_LEAGUES,
    LAYOUTS,
    NAMES,
    OTHER_NAMES,
    PAIRS,
    SOCCERDATA_LEAGUES,
    TEXTS,
    TIER,
)
from fairline.errors import FairlineError, suggest
from fairline.markets.sports import SPORTS
from fairline.settings.options import Located, OneOrMore

CREDIT = "Results and odds from Football-Data (football-data.co.uk)."
FETCH = "Run `fairline fetch` on this config to download the files, or correct `data.path`."
ZONE = "Europe/London"
FILES_AT_ONCE = 40
"""Text takes far more memory than numbers, so files are converted in batches."""
MAIN_FIXTURES, EXTRA_FIXTURES = "fixtures.csv", "new_league_fixtures.csv"
FIRST_SEASON = 1993
PINNACLE_STALE_FROM = date(2025, 7, 23)


def folder_season(name: str) -> int | None:
    """The starting year of a folder such as 2324."""
    if re.fullmatch(r"\d{4}", name, re.ASCII) and (int(name[:2]) + 1) % 100 == int(name[2:]):
        return int(name[:2]) + (1900 if name >= "90" else 2000)
    return None


class FootballData(Source):
    """Football-Data's results, statistics and odds."""

    use: Literal["football_data"] = "football_data"
    """The kind of source."""
    path: OneOrMore[Located]
    """A folder (SEASON/DIV.csv or loose files), a file or a glob, or a list of them."""
    keep_stale_pinnacle: bool = False
    """Whether to keep Pinnacle's prices from 23 July 2025, which the publisher says are stale."""
    date_order: DateOrder | None = None
    """How to read 1/2/2024 in a file that a spreadsheet saved again, if its dates do not show."""
    url: str = "https://www.football-data.co.uk"
    """Where `fairline fetch` downloads from."""

    terms: ClassVar[str] = (
        f"{CREDIT} They are free for private match prediction; read the terms at "
        "https://www.football-data.co.uk/data.php before any other use."
    )

    def downloads(self) -> list[Download]:
        folder = self.path[0]
        if not self.leagues or folder.is_file() or folder.suffix == ".csv" or "*" in str(folder):
            raise FairlineError("data: to fetch, list the `leagues` and make `path` a folder.")
        today = date.today()
        latest = today.year - (today.month < 7)
        first = max(self.seasons.first or FIRST_SEASON, FIRST_SEASON)
        wanted = []
        for league in self.leagues:
            _require_known(league)
            if league not in TIER:
                check = partial(_check_download, league=league, season=None)
                wanted.append(self._download(f"new/{league}.csv", folder / f"{league}.csv", check))
                continue
            for year in range(first, min(self.seasons.last or latest, latest) + 1):
                name = f"{year % 100:02}{(year + 1) % 100:02}/{league}.csv"
                check = partial(_check_download, league=league, season=year)
                over = date(year + 1, 8, 15)
                wanted.append(self._download(f"mmz4281/{name}", folder / name, check, over))
        if not wanted:
            raise FairlineError(f"data.seasons: Football-Data covers {FIRST_SEASON} to {latest}.")
        return wanted

    def fixture_downloads(self) -> list[Download]:
        check = partial(_read, log=Log(), results=False)
        names = {
            MAIN_FIXTURES if league in TIER else EXTRA_FIXTURES for league in self.leagues or ()
        }
        return [self._download(name, self.path[0] / name, check) for name in sorted(names)]

    def fetched_fixtures(self) -> Path | None:
        return next(filter(_fixture_files, self.path), None)

    def _download(
        self, name: str, path: Path, check: Callable[[Path], object], final_from: date = date.max
    ) -> Download:
        """The site sometimes answers only with `www.`, and sometimes only without."""
        url = f"{self.url.rstrip('/')}/{name}"
        other = url.replace("://www.", "://", 1)
        if other == url and re.match(r"\w+://[^/:]*\.[a-z]+[/:]", url):
            other = url.replace("://", "://www.", 1)
        return Download(url, path, check, final_from, (other,) * (other != url))

    def read(self, log: Log, fixtures: Path | None) -> Raw:
        files = self._files()
        batches: list[pl.DataFrame] = []
        quotes: list[tuple[MarketKey, pl.DataFrame]] = []
        for start in range(0, len(files), FILES_AT_ONCE):
            tables = [_read(f, log, results=True) for f in files[start : start + FILES_AT_ONCE]]
            coming = _read_fixtures(fixtures, log) if fixtures and not start else None
            if batches and not any(map(len, tables)):
                continue
            first_row = batches[-1][ROW][-1] + 1 if batches else 0
            table = stack(tables, log, coming, keep_long_rows=True, first_row=first_row)
            batches.append(_rows(table, log, self.date_order))
            quotes += _quotes(table, log).items()
        rows = pl.concat(batches, how="diagonal")
        if not self.keep_stale_pinnacle:
            quotes = list(self._without_stale_pinnacle(by_market(quotes), rows, log))
        before = frozenset({"tier", "competition"})
        sport, after = SPORTS["football"], frozenset(PAIRS)
        return Raw(rows, by_market(quotes), sport, CREDIT, before, after, zone=ZONE)

    def _without_stale_pinnacle(
        self, quotes: QuoteTables, rows: pl.DataFrame, log: Log
    ) -> Iterator[tuple[MarketKey, pl.DataFrame]]:
        wanted = pl.col("league").is_in(self.leagues) if self.leagues else pl.lit(True)
        wanted &= self.seasons.holds(pl.col("season")) | IS_FIXTURE
        late = rows.filter(wanted, pl.col("_day") >= PINNACLE_STALE_FROM)[ROW]
        stale = (pl.col("book") == "pinnacle") & pl.col(ROW).is_in(late.implode())
        for key, table in quotes.items():
            if len(late):
                report(table.filter(stale), key, "Pinnacle is stale from 23 July 2025", rows, log)
                table = table.filter(~stale)
            yield key, table

    def _files(self) -> list[Path]:
        """The files that may hold the config's leagues and seasons, going by their names."""
        found = find_files(self.path, FETCH)
        files = [f for f in found if f in self.path or "fixtures" not in f.stem.lower()]
        named = {file: file.stem in COUNTRY and file not in self.path for file in files}
        chosen = [
            file
            for file in files
            if not (named[file] and self.leagues and file.stem not in self.leagues)
            and ((year := folder_season(file.parent.name)) is None or self.seasons.holds(year))
        ]
        for league in self.leagues or ():
            if all(named[file] and file.stem != league for file in chosen):
                _require_known(league)
                raise FairlineError(
                    f"{self.path[0]}: no file holds league '{league}' in these seasons. {FETCH}"
                )
        if not chosen:
            raise FairlineError(f"{self.path[0]}: no file holds these seasons. {FETCH}")
        return chosen


def _require_known(league: str) -> None:
    if league not in COUNTRY:
        raise FairlineError(
            f"data.leagues: Football-Data has no league '{league}'. {suggest(league, COUNTRY)}"
        )


def _check_download(file: Path, league: str, season: int | None) -> None:
    """The site can answer for a missing file with another division's."""
    rows = _rows(stack([_read(file, Log(), results=True)], Log(), keep_long_rows=True), Log())
    found = str(rows["league"].drop_nulls().mode().first()), rows["season"].median()
    if found[0] != league or season not in (None, found[1]):
        raise FairlineError(f"{file}: the server sent another league or season ({found[0]}).")


def _fixture_files(folder: Path) -> list[Path]:
    return [file for name in (MAIN_FIXTURES, EXTRA_FIXTURES) if (file := folder / name).is_file()]


def _read_fixtures(given: Path, log: Log) -> pl.DataFrame:
    """A file, or the publisher's two in a folder."""
    tables = [_read(file, log, results=False) for file in _fixture_files(given) or [given]]
    return pl.concat(tables, how="diagonal_relaxed")


def _read(file: Path, log: Log, *, results: bool) -> pl.DataFrame:
    table = read_table(file, NAMES, log)
    present = set(table.columns)
    renames = {
        new: old for old, new in OTHER_NAMES.items() if old in present and new not in present
    }
    table.columns = [OTHER_NAMES[c] if c in renames.values() else c for c in table.columns]
    if not present & {"Div", "Country"} and "League" in present:
        table = table.rename({"League": "Div"}).with_columns(
            text("Div").replace(SOCCERDATA_LEAGUES)
        )
    needed = ["Date", "HomeTeam", "AwayTeam", *["FTHG", "FTAG"] * results]
    needed += [] if "Country" in present else ["Div"]
    require(table, needed, "Is it a Football-Data file? For other layouts, use `table`.")
    return table


def _rows(table: pl.DataFrame, log: Log, order: DateOrder | None = None) -> pl.DataFrame:
    absent = [name for name in TEXTS if name not in table.columns]
    table = table.with_columns(**dict.fromkeys(absent, pl.lit(None, pl.String)))
    times = read_times(table, "Date", "Time", Clock(ZONE, order, published_day_first=True), log)
    code = text("Div").str.to_uppercase()
    league = pl.coalesce(
        pl.when(code.is_in(list(TIER))).then(code),
        text("Div"),
        text("Country").replace(EXTRA_LEAGUES),
    )
    folders = {file: folder_season(Path(file).parent.name) for file in table[FILE].unique()}
    rows = table.select(
        *(ROW, FILE, LINE, IS_FIXTURE),
        league=league,
        home="HomeTeam",
        away="AwayTeam",
        home_score=numbers(table, "FTHG", log),
        away_score=numbers(table, "FTAG", log),
        kickoff=times["at"],
        _day=times["day"],
        _timed=times["timed"],
        _main=text("Div").is_not_null(),
        _result=text("FTR"),
        season=pl.coalesce(
            season_from_label(text("Season"), pl.lit(times["day"])),
            pl.when(~pl.col(IS_FIXTURE)).then(
                pl.col(FILE).cast(pl.String).replace_strict(folders, return_dtype=pl.Int32)
            ),
        ),
        referee=text("Referee"),
        competition=text("League"),
        **{name: numbers(table, c, log) for name, c in PAIRS.items() if c in table.columns},
    )
    day, league = pl.col("_day"), pl.col("league")
    # Prices are taken on Friday for Friday to Monday, and on Tuesday for Tuesday to Thursday.
    days_since_prices = (day.dt.weekday() + 2) % 7 % 4
    rows = rows.with_columns(
        pool=league.replace(COUNTRY),
        tier=league.replace_strict(TIER, default=1, return_dtype=pl.Int32),
        kickoff=pl.when("_timed").then("kickoff").otherwise(midnight(day)),
        decided_at=pl.when("_main").then(midnight(day - pl.duration(days=days_since_prices))),
        season=pl.coalesce("season", pl.when("_main").then(_season_by_date(day, league))),
    )
    _check_results(rows, log)
    return rows.drop(c for c in ("referee", "competition") if rows[c].null_count() == rows.height)


def _season_by_date(day: pl.Expr, league: pl.Expr) -> pl.Expr:
    """Seasons turn on 1 July, except that 2019/20 ran into August 2020."""
    restart = (
        pl.when(league.str.starts_with("SC")).then(date(2020, 8, 1)).otherwise(date(2020, 8, 8))
    )
    overrun = day.is_between(date(2020, 7, 1), restart, closed="left")
    return season_of(day, 7) - overrun.cast(pl.Int32)


def _check_results(rows: pl.DataFrame, log: Log) -> None:
    lead = (pl.col("home_score") - pl.col("away_score")).sign()
    stated = pl.col("_result").replace_strict({"H": 1, "D": 0, "A": -1}, default=None)
    detail = pl.format("{}: the score is used", teams())
    log.add(rows.filter(lead != stated), "value", "result contradicts the score", detail)


def _quotes(table: pl.DataFrame, log: Log) -> QuoteTables:
    """Before 2005 each book had its own handicap line; since then, all share one."""
    present = set(table.columns)
    layouts = [layout for layout in LAYOUTS if layout.names[0] in present]
    if "AHh" in present:
        early = [str(x.line) for x in layouts if x.key.market == "handicap" and not x.closing]
        table = table.with_columns(
            pl.coalesce(*{line} & present, "AHh").alias(line) for line in early
        )
    quotes = wide_quotes(table, layouts, log)
    if "Country" in present:
        # The extra leagues have one set of prices, their last. Older files do not mark it with C.
        unmarked = pl.all_horizontal(True, pl.col("^(PS|Max|Avg)CH$").is_null())
        extra = table.filter(pl.col("Country").is_not_null(), unmarked | IS_FIXTURE)[ROW].implode()
        is_last = pl.col("closing") | pl.col(ROW).is_in(extra)
        quotes = {key: own.with_columns(closing=is_last) for key, own in quotes.items()}
    return quotes
