"""Tennis-Data's workbooks (tennis-data.co.uk), with the players in a random order."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

import polars as pl

from fairline.data.cleaning.options import Raw
from fairline.data.matches import SIDES
from fairline.data.problems import FILE, LINE, ROW, Log, teams
from fairline.data.quotes import MarketKey
from fairline.data.reading.aliases import read_aliases
from fairline.data.reading.cells import numbers, text, tidy_names
from fairline.data.reading.dates import Clock, DateOrder, midnight, read_times
from fairline.data.reading.files import find_files, read_table
from fairline.data.reading.odds_columns import OddsColumns, wide_quotes
from fairline.data.reading.sides import in_random_order, turn_quotes, turned_rows
from fairline.data.reading.tables import IS_FIXTURE, require, stack
from fairline.data.sources.base import Source
from fairline.markets.sports import SPORTS
from fairline.settings.options import Located, OneOrMore

CREDIT = "Results and odds from Tennis-Data (tennis-data.co.uk)."
DOWNLOAD = "Download the workbooks from tennis-data.co.uk, or correct `data.path`."

# fmt: off
BOOKS = {
    "PS": "pinnacle", "B365": "bet365", "BFE": "betfair_exchange", "Avg": "average", "Max": "best",
    "LB": "ladbrokes", "EX": "expekt", "SJ": "stan_james", "UB": "unibet", "CB": "centrebet",
    "GB": "gamebookers", "IW": "interwetten", "SB": "sportingbet", "B&W": "bwin",
}
TEXTS = {
    "surface": "Surface", "court": "Court", "tournament": "Tournament", "series": "Series",
    "stage": "Round",
}
# fmt: on
STATISTICS = {
    "rank": ("WRank", "LRank"),
    "rank_points": ("WPts", "LPts"),
    "sets": ("Wsets", "Lsets"),
}
PRICES = {book: (f"{prefix}W", f"{prefix}L") for prefix, book in BOOKS.items()}
PAIRS = (("Winner", "Loser"), *STATISTICS.values(), *PRICES.values())
OPTIONAL = ("WTA", "Comment", "Best of", "W1", "L1", *TEXTS.values())
NAMES = frozenset({"Date", *OPTIONAL, *(name for pair in PAIRS for name in pair)})
BEFORE = frozenset(
    {*TEXTS, "best_of", *(f"{side}_{name}" for side in SIDES for name in ("rank", "rank_points"))}
)
COMMENT = text("Comment").str.to_lowercase().fill_null("completed")


class TennisData(Source):
    """ATP and WTA matches from Tennis-Data, decided on the last prices before play."""

    use: Literal["tennis_data"] = "tennis_data"
    """The kind of source."""
    path: OneOrMore[Located]
    """A folder, a file or a glob, or a list of them."""
    date_order: DateOrder | None = None
    """How to read 1/2/2024 in a file that a spreadsheet saved again, if its dates do not show."""
    retirements: Literal["by_book", "after_one_set", "void", "stand"] = "by_book"
    """When bets stand on an unfinished match. By book, they are void at bet365 and stand after one
    set elsewhere. A walkover is always void."""

    def read(self, log: Log, fixtures: Path | None) -> Raw:
        tables = [_read(file, log) for file in find_files(self.path, DOWNLOAD)]
        table = stack(tables, log, _read(fixtures, log) if fixtures else None)
        absent = NAMES - set(table.columns)
        table = table.with_columns(**dict.fromkeys(absent, pl.lit(None, pl.String)))
        day = read_times(table, "Date", None, Clock(order=self.date_order), log)["day"]
        aliases = read_aliases(self.aliases, log)
        table = table.with_columns(tidy_names(table[name]).replace(aliases) for name in PAIRS[0])
        tour = pl.when(pl.col("WTA").is_not_null().any().over(FILE)).then(pl.lit("WTA"))
        rows = table.select(
            *(ROW, FILE, LINE, IS_FIXTURE),
            league=tour.otherwise(pl.lit("ATP")),
            pool=tour.otherwise(pl.lit("ATP")),
            season=(pl.lit(day) + pl.duration(days=10)).dt.year(),  # play starts in late December
            home="Winner",
            away="Loser",
            neutral=True,
            home_score=1.0,
            away_score=0.0,
            kickoff=midnight(pl.lit(day)),
            _day=day,
            _timed=False,
            _void=self._void(table, log),
            retired=~COMMENT.str.starts_with("complet"),
            best_of=numbers(table, "Best of", log),
            **{name: text(column) for name, column in TEXTS.items()},
            **{
                f"{side}_{name}": numbers(table, column, log)
                for name, pair in STATISTICS.items()
                for side, column in zip(SIDES, pair, strict=True)
            },
        )
        layouts = [
            OddsColumns(book, MarketKey("result"), {"home": first, "away": second}, closing=True)
            for book, (first, second) in PRICES.items()
        ]
        after = frozenset({"home_sets", "away_sets", "retired"})
        void_at = {"bet365": "retired"} if self.retirements == "by_book" else {}
        quotes = wide_quotes(table, layouts, log)
        turn = in_random_order(rows["home"], rows["away"], day)
        turn_quotes(quotes, rows.filter(turn)[ROW])
        rows = turned_rows(rows, turn)
        return Raw(
            rows, quotes, SPORTS["tennis"], CREDIT, BEFORE, after, first_month=1, void_at=void_at
        )

    def _void(self, table: pl.DataFrame, log: Log) -> pl.Series:
        games = [numbers(table, column, log) for column in ("W1", "L1")]
        most, lead = pl.max_horizontal(games), pl.lit((games[0] - games[1]).abs())
        one_set = (((most == 6) & (lead >= 2)) | (most >= 7)).fill_null(False)
        stands = {"void": pl.lit(False), "stand": pl.lit(True)}.get(self.retirements, one_set)
        unknown = table.filter(~COMMENT.str.contains("^(complet|walk|retir|award|disq)"))
        named = unknown.rename({"Winner": "home", "Loser": "away"})
        detail = pl.format("{}: '{}' is read as a retirement", teams(), "Comment")
        log.add(named, "value", "unknown comment", detail)
        unfinished = ~COMMENT.str.starts_with("complet") & ~stands
        return table.select(COMMENT.str.starts_with("walk") | unfinished).to_series()


def _read(file: Path, log: Log) -> pl.DataFrame:
    table = read_table(file, NAMES, log)
    require(table, ("Date", *PAIRS[0]), "Is it a Tennis-Data file? For other layouts, use `table`.")
    return table
