"""Sportsbook Reviews Online's archives: two rows a game, the visitor first."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import polars as pl

from fairline.data.problems import FILE, LINE, Log, refuse_first
from fairline.data.reading.cells import numbers, text
from fairline.data.reading.column_map import OwnSport
from fairline.data.reading.dates import season_from_label
from fairline.data.reading.files import OVERFLOW
from fairline.data.reading.recognition import LAYOUTS, top_of
from fairline.data.reading.tables import require
from fairline.data.sources.table import Table
from fairline.errors import FairlineError
from fairline.markets.sports import SPORTS

PERIODS = ("1st", "2nd", "3rd", "4th", "5th", "6th", "7th", "8th", "9th")
LINES = {"OpenOU": "open_total", "CloseOU": "close_total", "RL": "close_spread"}
"""In baseball and hockey. Each is followed by its price, in a column with no header."""
SPELLINGS = {"PL": "RL", "RunLine": "RL", "PuckLine": "RL"}
HEADERS = {"Date", "Rot", "VH", "Team", "Pitcher", "Final", "Open", "Close", "ML", "Season"}
HEADERS |= {*PERIODS, *LINES, *SPELLINGS}

# fmt: off
USUAL_NAMES = {
    "MLB": {"LOS": "LAD", "CUB": "CHC", "BRS": "BOS", "SFG": "SFO"},
    "NHL": {
        "Phoenix": "Arizona", "Arizonas": "Arizona", "Tampa": "TampaBay", "Atlanta": "Winnipeg",
        "SeattleKraken": "Seattle", "WinnipegJets": "Winnipeg",
    },
    "NBA": {"NewJersey": "Brooklyn", "Seattle": "OklahomaCity"},
    "NFL": {
        "St.Louis": "LARams", "LosAngeles": "LARams", "SanDiego": "LAChargers",
        "Oakland": "LasVegas", "LVRaiders": "LasVegas", "Tampa": "TampaBay",
    },
}
# fmt: on
FEWEST_BASKETBALL_POINTS = 45
MOST_PROFESSIONAL_TEAMS = 40
EARLIEST_OPENING = 815
"""As MMDD: no season that runs over the new year has begun before this."""
STRAY_ROWS = 41
PITCHER_LETTERS = 9
"""Some years cut names to this length."""


class SportsbookReviews(Table):
    """Sportsbook Reviews Online's archives of American sports."""

    use: Literal["sportsbook_reviews"] = "sportsbook_reviews"  # type: ignore[assignment]
    """The kind of source."""

    @classmethod
    def usual_map(cls, given: Mapping[str, Any]) -> Path | None:
        return LAYOUTS / "sportsbook-reviews.yaml"

    def recognised(self, log: Log) -> Table:
        """With the sport and the league, which the first file's columns and scores show."""
        top = top_of(self.path, log, HEADERS)
        require(top, ["Date", "VH", "Team", "Final"], "Is it a Sportsbook Reviews file?")
        score = top["Final"].cast(pl.Float64, strict=False).median()
        is_college = top["Team"].n_unique() > MOST_PROFESSIONAL_TEAMS
        if {"Pitcher", "9th"} & {*top.columns}:
            sport, league = "baseball", "MLB"
        elif not isinstance(score, float) or score < 8:
            sport, league = "ice_hockey", "NHL"
        elif score > FEWEST_BASKETBALL_POINTS:
            sport, league = "basketball", "NCAAB" if is_college else "NBA"
        else:
            sport, league = "american_football", "NCAAF" if is_college else "NFL"
        found = {
            "sport": self.sport or OwnSport.of(SPORTS[sport]),
            "league": league if self.league == "all" else self.league,
        }
        return self.model_copy(update=found)

    def file_columns(self, mapped: Collection[str]) -> set[str]:
        return super().file_columns(mapped) | HEADERS

    def tidied(
        self, tables: Iterable[pl.DataFrame], names: Collection[str], log: Log
    ) -> Iterator[pl.DataFrame]:
        by_file: dict[object, list[pl.DataFrame]] = {}
        for table in tables:
            for (file,), part in table.partition_by(FILE, as_dict=True).items():
                by_file.setdefault(file, []).append(part)
        if not by_file:
            raise FairlineError(f"{next(reversed(log.files))}: there are no rows under the header.")
        plain = (self._one_file(pl.concat(parts), log) for parts in by_file.values())
        for games in super().tidied(plain, names, log):
            yield _with_spreads_and_totals(games)

    def _one_file(self, table: pl.DataFrame, log: Log) -> pl.DataFrame:
        """A row for each team, under the same names whatever the sport and the year."""
        require(table, ["Date", "VH", "Team", "Final"], "Is it a Sportsbook Reviews file?")
        table = table.rename(
            {name: usual for name, usual in SPELLINGS.items() if name in table.columns}
        )
        file = table[FILE][0]
        table = table.filter(text("Team").is_not_null(), text("Team").str.to_lowercase() != "team")
        if table.is_empty():
            raise FairlineError(f"{file}: no row names a team.")
        sport = self.sport.name if self.sport else ""
        day, season = self._dates(table, in_one_year=sport == "baseball")
        rotation = (
            text("Rot").cast(pl.Float64, strict=False)
            if "Rot" in table.columns
            else pl.lit(None, pl.Float64)
        )
        team = text("Team").str.replace_all(r"\s", "").replace(USUAL_NAMES.get(self.league, {}))
        columns: dict[str, Any] = {"day": day, "season": season, "Team": team}
        columns["game"] = pl.format("{} {}", day, (rotation / 2).ceil().cast(pl.Int64))
        if self.sport and self.sport.scoring == "points":
            columns |= {
                f"{n.lower()}_line": numbers(table, n, log, line=True)
                for n in ("Open", "Close")
                if n in table.columns
            }
            columns |= {"close_moneyline": pl.col("ML")} if "ML" in table.columns else {}
        else:
            columns |= _moneylines_and_lines(table, log)
        if "Pitcher" in table.columns:
            name = text("Pitcher").str.to_uppercase().str.replace_all(r"-[LR]$|[^A-Z]", "")
            columns["pitcher"] = name.str.head(PITCHER_LETTERS).replace(["", "UNDECIDED"], None)
        if len(periods := [name for name in PERIODS if name in table.columns]) > 1:
            scored = [text(name).cast(pl.Float64, strict=False) for name in periods]
            columns["regulation"] = pl.when(scored[0].is_not_null()).then(pl.sum_horizontal(scored))
        return table.select(FILE, LINE, "VH", "Final", **columns)

    def _dates(self, table: pl.DataFrame, *, in_one_year: bool) -> tuple[pl.Expr, pl.Expr]:
        """Each row's date and season. `Date` is MMDD, so the year comes from elsewhere."""
        month_day = text("Date").cast(pl.Float64, strict=False).cast(pl.Int32, strict=False)
        dated = table.select(month_day.is_between(101, 1231).fill_null(False)).to_series()
        if 2 * dated.sum() < len(dated):
            return text("Date"), pl.lit(None, pl.Int32)
        if "Season" in table.columns:
            season = season_from_label(text("Season"), pl.lit(None, pl.Date))
        else:
            over_new_year = table.select((month_day.min() < 700) & (month_day.max() > 1100)).item()
            late_only = table.select(month_day.min() >= EARLIEST_OPENING).item()
            season = pl.lit(
                self._season(table, in_one_year or late_only, over_new_year and not in_one_year)
            )
            # A stray row or two out of order is no new year.
            falls = month_day.rolling_median(STRAY_ROWS, center=True).diff() < -600
            twice = falls.sum() > (0 if in_one_year else 1)
            in_order = (month_day.diff() < 0).mean() < 0.02
            refuse_first(
                table.filter(twice & in_order, falls).reverse(),
                "Date",
                "starts another season, and the dates have no year. Keep each season in its own "
                "file, or add a column `Season`.",
            )
        if in_one_year:
            return (season * 10_000 + month_day).cast(pl.String), season
        # The season opens after the longest break that ends from the middle of August on.
        days = month_day.unique().drop_nulls().sort()
        rest = (days // 100 * 31 + days % 100).diff().fill_null(400)
        opening = (
            days.filter(days >= EARLIEST_OPENING)
            .sort_by(rest.filter(days >= EARLIEST_OPENING))
            .last()
        )
        opening = opening.over(season) if "Season" in table.columns else opening
        year = season + (month_day < opening).fill_null(True).cast(pl.Int32)
        return (year * 10_000 + month_day).cast(pl.String), season

    def _season(self, table: pl.DataFrame, starts_in_named_year: bool, over_new_year: bool) -> int:
        """From the name of the file or sheet: 2018-19, or 2021 for games all in that year."""
        file = str(table[FILE][0])
        name = Path(file).name
        years = r"(?<!\d)((?:19|20)\d\d)(?:[-_ \u2013]?(?:19|20)?(\d\d))?(?!\d)"
        for first, second in re.findall(years, name):
            if second and (int(first) + 1) % 100 == int(second):
                return int(first)
            if not second and not over_new_year:
                return int(first) - (not starts_in_named_year)
            if not second and self.sport and self.sport.name == "american_football":
                return int(first)
        if self.seasons.first and self.seasons.first == self.seasons.last:
            return self.seasons.first
        raise FairlineError(
            f"{file}: Sportsbook Reviews' dates have no year, and this file's name does not give "
            "the season. Name it like nba_2018-19.csv or mlb_2019.csv, or set `seasons` to its "
            "first year."
        )


def _moneylines_and_lines(table: pl.DataFrame, log: Log) -> dict[str, pl.Expr]:
    """Baseball and hockey."""
    present = table.columns
    columns = {
        f"{name.lower()}_moneyline": pl.col(name) for name in ("Open", "Close") if name in present
    }
    for name in set(LINES) & set(present):
        beside = [*present, ""][present.index(name) + 1]
        has_own_column = re.fullmatch(
            rf"column_\d+|Unnamed: ?\d+|{OVERFLOW}|.*(?i:odds|price).*", beside
        )
        # Older files write the price in the line's own cell: -1.5(-104).
        in_cell = pl.when(text(name).str.contains(r"\d\s*(\(|[-+]\d{3})")).then(name)
        if not has_own_column and not table.select(in_cell.count()).item():
            detail = f"The column after '{name}' should hold them, and has another header."
            log.notice("a line with no prices", detail, table[FILE][0])
        columns[LINES[name]] = pl.col(name)
        columns[f"{LINES[name]}_price"] = pl.coalesce(in_cell, *[beside] * bool(has_own_column))
    return columns


def _with_spreads_and_totals(games: pl.DataFrame) -> pl.DataFrame:
    """In basketball and football, one column holds the spread on the favourite's row and the total
    on the other. Neither has a price, and -110 is the convention."""
    for moment in ("open", "close"):
        if f"home_{moment}_line" not in games.columns:
            continue
        home, away = (pl.col(f"{side}_{moment}_line").abs() for side in ("home", "away"))
        larger, smaller = pl.max_horizontal(home, away), pl.min_horizontal(home, away)
        # Where one is missing, the other is told by its size beside the file's totals.
        usual = larger.filter(home.is_not_null() & away.is_not_null()).median().over(FILE)
        is_total = larger > usual * 0.6
        has_both = home.is_not_null() & away.is_not_null()
        size = (
            pl.when(has_both & is_total & (smaller < usual * 1.2) & (smaller < larger))
            .then(smaller)
            .when(~has_both & (larger < usual * 0.4))
            .then(larger)
        )
        spread = pl.when(size == home).then(-size).otherwise(size)
        total = pl.when(is_total).then(larger)
        games = games.with_columns(
            spread.alias(f"home_{moment}_spread"),
            total.alias(f"home_{moment}_total"),
            *(
                pl.when(line.is_not_null()).then(-110).alias(f"{side}_{moment}_{name}_price")
                for name, line in (("spread", spread), ("total", total))
                for side in ("home", "away")
            ),
        )
    return games
