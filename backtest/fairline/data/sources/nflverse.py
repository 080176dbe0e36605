"""nflverse's games.csv: every NFL game since 1999, with closing lines."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import ClassVar, Literal

import polars as pl

from fairline.data.cleaning.options import Raw
from fairline.data.problems import FILE, LINE, ROW, Log
from fairline.data.quotes import MarketKey
from fairline.data.reading.cells import numbers, text
from fairline.data.reading.dates import Clock, DateOrder, midnight, read_times
from fairline.data.reading.files import find_files, read_table
from fairline.data.reading.odds_columns import OddsColumns, wide_quotes
from fairline.data.reading.tables import IS_FIXTURE, require, stack
from fairline.data.sources.base import Download, Source
from fairline.markets.sports import SPORTS
from fairline.settings.options import Located

CREDIT = "Games and lines from nflverse and Lee Sharpe (github.com/nflverse/nfldata), CC BY 4.0."
FETCH = "Run `fairline fetch` on this config to download it, or correct `data.path`."
ZONE = "America/New_York"
MOVED = {"STL": "LA", "SD": "LAC", "OAK": "LV"}
"""A club keeps today's code in every season."""

REQUIRED = ("season", "gameday", "home_team", "away_team")
SCORES = ("home_score", "away_score")
NUMBERS_BEFORE = ("home_rest", "away_rest", "div_game")
NUMBERS_AFTER = ("overtime", "temp", "wind")
TEXTS_BEFORE = (
    *("game_id", "game_type", "roof", "surface", "stadium", "referee"),
    *(f"{side}_{name}" for name in ("qb_id", "qb_name", "coach") for side in ("home", "away")),
)
LAYOUTS = tuple(
    OddsColumns(
        "nflverse",
        MarketKey(market),
        columns,
        line,
        True,
        False,
        "american",
        sign,
        isinstance(line, str),
    )
    for market, columns, line, sign in (
        ("result", {"home": "home_moneyline", "away": "away_moneyline"}, 0.0, 1),
        ("handicap", {"home": "home_spread_odds", "away": "away_spread_odds"}, "spread_line", -1),
        ("total", {"over": "over_odds", "under": "under_odds"}, "total_line", 1),
    )
)
OPTIONAL = ("gametime", "location", "week", *SCORES)
NAMES = frozenset(
    {*REQUIRED, *OPTIONAL, *NUMBERS_BEFORE, *NUMBERS_AFTER, *TEXTS_BEFORE}
    | {name for layout in LAYOUTS for name in layout.names}
)


class Nflverse(Source):
    """NFL games from nflverse, decided at kick-off on the closing lines."""

    use: Literal["nflverse"] = "nflverse"
    """The kind of source."""
    path: Located
    """games.csv, or the folder that holds it."""
    date_order: DateOrder | None = None
    """How to read 1/2/2024 in a file that a spreadsheet saved again, if its dates do not show."""
    url: str = "https://raw.githubusercontent.com/nflverse/nfldata/master/data"
    """Where `fairline fetch` downloads from."""

    terms: ClassVar[str] = f"{CREDIT} Terms: https://github.com/nflverse/nflverse-data"

    def downloads(self) -> list[Download]:
        check = partial(_read, needed=(*REQUIRED, *SCORES), log=Log())
        return [Download(f"{self.url.rstrip('/')}/games.csv", self.file, check)]

    @property
    def file(self) -> Path:
        is_folder = self.path.is_dir() or not (self.path.suffix or self.path.exists())
        return self.path / "games.csv" if is_folder else self.path

    def read(self, log: Log, fixtures: Path | None) -> Raw:
        tables = [_read(file, (*REQUIRED, *SCORES), log) for file in find_files([self.file], FETCH)]
        table = stack(tables, log, _read(fixtures, REQUIRED, log) if fixtures else None)
        present = set(table.columns)
        absent = [name for name in OPTIONAL if name not in present]
        table = table.with_columns(**dict.fromkeys(absent, pl.lit(None, pl.String)))
        times = read_times(table, "gameday", "gametime", Clock(ZONE, self.date_order), log)
        counts = [name for name in (*SCORES, *NUMBERS_BEFORE, *NUMBERS_AFTER) if name in present]
        rows = table.select(
            *(ROW, FILE, LINE, IS_FIXTURE),
            league=pl.lit("NFL"),
            pool=pl.lit("NFL"),
            season=numbers(table, "season", log).cast(pl.Int32, strict=False),
            home=text("home_team").replace(MOVED),
            away=text("away_team").replace(MOVED),
            neutral=text("location").str.to_lowercase() == "neutral",
            kickoff=times["at"],
            _day=times["day"],
            _timed=times["timed"],
            round=numbers(table, "week", log).cast(pl.Int32, strict=False),
            **{name: numbers(table, name, log) for name in counts},
            **{name: text(name).replace("NA", None) for name in TEXTS_BEFORE if name in present},
        )
        return Raw(
            rows.with_columns(kickoff=_kickoff()),
            wide_quotes(table, LAYOUTS, log),
            SPORTS["american_football"],
            CREDIT,
            pre_match=frozenset({"round", *NUMBERS_BEFORE, *TEXTS_BEFORE}),
            post_match=frozenset({"overtime"}),
            team_news=frozenset(name for name in TEXTS_BEFORE if "_qb_" in name),
            first_month=8,
            zone=ZONE,
        )


def _read(file: Path, needed: tuple[str, ...], log: Log) -> pl.DataFrame:
    table = read_table(file, NAMES, log)
    require(table, needed, "Is it nflverse's games.csv? For other layouts, use `table`.")
    return table


def _kickoff() -> pl.Expr:
    """Up to 2005 the file gives night games as 09:00."""
    kickoff = pl.col("kickoff")
    morning = kickoff.dt.convert_time_zone(ZONE).dt.hour() == 9
    late = pl.when(morning & (pl.col("season") <= 2005)).then(12).otherwise(0)
    timed = kickoff + pl.duration(hours=late)
    return pl.when("_timed").then(timed).otherwise(midnight(pl.col("_day")))
