"""How each match ended: its status, its score, and whether that includes overtime."""

from collections.abc import Sequence

import polars as pl

from fairline.data.problems import Log, refuse_first
from fairline.data.reading.cells import BLANKS, numbers, text
from fairline.data.reading.column_map import Columns
from fairline.data.reading.endings import (
    FINISHED,
    OVERTIME,
    SHOOTOUT,
    UNFINISHED,
    VOID,
    marked,
    says,
    words,
)
from fairline.data.reading.score_cells import both_scores, in_points
from fairline.data.reading.sides import side_chosen


def outcomes(
    table: pl.DataFrame, named: Columns, scores: Sequence[str], played: Sequence[str], log: Log
) -> pl.DataFrame:
    """For each row: `home_score`, `away_score`, `_void`, `_overtime` and `_shootout`.

    `played` are the user's own words for a match that is over.
    """
    if named.loser and not scores:
        result = table.select(home_score=pl.repeat(1.0, pl.len()), away_score=0.0)
    elif named.winner and not scores:
        result = _by_winner(table, named.winner, named, log)
    else:
        result = _scores(table, scores, named, played, log)
    unsaid = {"_void", "_overtime", "_shootout"} - set(result.columns)
    result = result.with_columns(**dict.fromkeys(sorted(unsaid), False))
    if named.status:
        status = _statuses(table, named.status, played, log)
        result = result.with_columns(
            pl.when(status == "played").then(pl.col("home_score", "away_score")).name.keep(),
            _void=pl.col("_void") | (status == "void"),
        )
    overtime, shootout = result["_overtime"], result["_shootout"]
    for column in filter(None, (named.status, named.overtime)):
        shootout |= table.select(says(text(column), SHOOTOUT)).to_series()
    if named.status:
        overtime |= table.select(says(text(named.status), OVERTIME)).to_series()
    is_over = result["home_score"].is_not_null()
    if named.overtime:
        overtime |= marked(table, named.overtime, is_over)
    if named.shootout:
        shootout |= marked(table, named.shootout, is_over)
    result = result.with_columns(_overtime=overtime | shootout, _shootout=shootout)
    return result.select("home_score", "away_score", "_void", "_overtime", "_shootout")


def _statuses(table: pl.DataFrame, column: str, played: Sequence[str], log: Log) -> pl.Series:
    """Played, void or unplayed. A blank leaves it to the score, and an unknown word is unplayed."""
    cell = text(column).str.to_lowercase()
    status = (
        pl.when(cell.is_null() | cell.is_in([*BLANKS, *(word.strip().lower() for word in played)]))
        .then(pl.lit("played"))
        .when(words(cell).str.contains(VOID))
        .then(pl.lit("void"))
        .when(words(cell).str.contains(UNFINISHED))
        .then(pl.lit("unplayed"))
        .when(words(cell).str.contains(FINISHED))
        .then(pl.lit("played"))
    )
    statuses = table.select(status).to_series()
    unknown = table.filter(statuses.is_null())
    remedy = "If it means that the match is over, list it under `played`."
    if 2 * unknown.height > table.height:
        refuse_first(unknown, column, f"is not a status that fairline knows. {remedy}")
    detail = pl.format("'{}'. {}", text(column), pl.lit(remedy))
    log.add(unknown, "match", "unknown status: not counted as played", detail)
    return statuses.fill_null("unplayed")


def _by_winner(table: pl.DataFrame, column: str, named: Columns, log: Log) -> pl.DataFrame:
    side = side_chosen(table, column, named.home, named.away)
    unknown = table.filter(side.is_null(), ~text(column).str.to_lowercase().is_in(BLANKS))
    if 2 * unknown.height > table.height:
        refuse_first(unknown, column, "is neither side. Give the winner's name, or home or away.")
    log.add(unknown, "value", "the winner is neither side", text(column))
    is_over = pl.lit(side).is_in(["home", "away", "draw"])
    return pl.select(
        home_score=pl.when(is_over).then(side == "home").cast(pl.Float64),
        away_score=pl.when(is_over).then(side == "away").cast(pl.Float64),
        _void=pl.lit(side == "void").fill_null(False),
    )


def _scores(
    table: pl.DataFrame, columns: Sequence[str], named: Columns, played: Sequence[str], log: Log
) -> pl.DataFrame:
    """From a column for each side, from one for both, or from none."""
    if not columns:
        home = away = pl.repeat(None, table.height, dtype=pl.Float64, eager=True)
    elif len(columns) == 2:
        home, away = (numbers(table.with_columns(in_points(table, n)), n, log) for n in columns)
    else:
        sides = ["home_score", "away_score"][:: -1 if named.away_first_score else 1]
        both = both_scores(table, columns[0], played, log)
        return both.rename(dict(zip(("first", "second"), sides, strict=True)))
    # xG may stand in for goals, but a stray fraction is likelier a row with a cell missing.
    fractional = table.filter((home % 1 != 0) | (away % 1 != 0))
    if 2 * fractional.height <= home.count():
        detail = pl.lit("It is used as given. Check that the row's cells have not shifted.")
        log.add(fractional, "notice", "a score that is not a whole number", detail)
    return pl.DataFrame({"home_score": home, "away_score": away})
