"""Scores as people write them: 2-1, 2:1 n.V., 1-0 abn., 12.10 (82)."""

from collections.abc import Sequence

import polars as pl

from fairline.data.problems import Log, refuse_first
from fairline.data.reading.cells import numbers, text
from fairline.data.reading.endings import FINISHED, OVERTIME, SHOOTOUT, UNFINISHED, VOID, words

SCORE_CELL = (
    r"^(\d+)\s*[-:\u2013]\s*(\d+)\s*([a-z][a-z. /]*|\d?ot\d?|\*|\([^)]*[-:a-z][^)]*\)[a-z. ]*)?$"
)
OTHER_SCORE = r"(\b(ht|hz|agg\w*|half ?time)\W*)?\d+\s*[-:\u2013]\s*\d+(\s*(ht|agg\w*)\b)?"
"""Beside the final one: at half-time, on aggregate or in a shoot-out."""
GOALS_AND_BEHINDS = r"\b\d\d?\.\d\d?\s*(?:\(\s*(\d{1,3})\s*\)|\.(\d{1,3})\b)"
PENALTIES_IN_BRACKETS = (
    r"^\(\d+\)\s*(\d+)\s*[-:\u2013]\s*(\d+)\s*\(\d+\)$",
    r"^(\d+)\s*\(\d+\)\s*[-:\u2013]\s*(\d+)\s*\(\d+\)$",
    r"^(\d+)\s*[-:\u2013]\s*(\d+)\s*\(\d+\s*[-:\u2013]\s*\d+\s*p\)$",
)
MOST_GOALS, FEWEST_BASKETS = 6, 50


def in_points(table: pl.DataFrame, column: str) -> pl.Expr:
    """A column of scores, with Australian football's 12.10 (82) and 12.10.82 as 82."""
    if table[column].dtype != pl.String:
        return pl.col(column)
    return pl.col(column).str.replace_all(GOALS_AND_BEHINDS, "${1}${2}")


def both_scores(table: pl.DataFrame, column: str, played: Sequence[str], log: Log) -> pl.DataFrame:
    """From one column: `first` and `second`, and `_void`, `_overtime` and `_shootout`.

    `played` are the user's own marks for an ordinary result.
    """
    cell = text(in_points(table, column)).str.to_lowercase()
    for pattern in PENALTIES_IN_BRACKETS:
        cell = cell.str.replace(pattern, "${1}-${2} pens")
    parts = table.select(
        cell=cell,
        first=cell.str.extract(SCORE_CELL, 1),
        second=cell.str.extract(SCORE_CELL, 2),
        mark=words(cell.str.replace_all(OTHER_SCORE, " ").str.replace("*", "star", literal=True)),
    )
    is_void, is_unfinished, is_finished, overtime, shootout = (
        parts["mark"].str.contains(pattern).fill_null(False)
        for pattern in (VOID, UNFINISHED, FINISHED, OVERTIME, SHOOTOUT)
    )
    is_score, is_time = parts["first"].is_not_null(), _are_times(parts)
    ordinary = ["", *(word.replace("*", "star").lower() for word in played)]
    ordinary = pl.select(words(pl.lit(pl.Series(ordinary)))).to_series().to_list()
    # To leave these out would be to leave out the draws, if the mark is for extra time.
    is_known = parts["mark"].is_in(ordinary) | is_void | is_unfinished | is_finished
    refuse_first(
        table.filter(is_score & ~is_known),
        column,
        "has a mark that fairline does not know. If it is an ordinary result, list the mark under "
        "`played`. Otherwise write it as AET, PEN or abandoned.",
    )
    for rows, reason in (
        (is_time, "a time of day in place of a score: not counted as played"),
        (is_score & is_unfinished & ~is_void, "a score from before the end: not counted as played"),
    ):
        log.add(table.filter(rows), "match", reason, text(column))
    # Any other cell goes to the first side alone, and so is listed: a bare 2 is not 2-2.
    sides = pl.coalesce(pl.lit(parts["first"]), text(column)), pl.lit(parts["second"])
    is_read = ~(is_void | is_time | (is_score & is_unfinished))
    first, second = (
        numbers(table.with_columns(pl.when(is_read).then(side).alias(column)), column, log)
        for side in sides
    )
    return pl.select(
        first=first, second=second, _void=is_void, _overtime=overtime, _shootout=shootout
    )


def _are_times(parts: pl.DataFrame) -> pl.Series:
    """Lists of fixtures show the kick-off where the score will be. In handball 19:45 is a score."""
    cell, first, second = pl.col("cell"), *(pl.col(n).cast(pl.Float64) for n in ("first", "second"))
    could_be = cell.str.contains(r"^([01]?\d|2[0-3]):[0-5]\d$")
    is_sure = ~could_be & first.is_not_null()
    usual = ((first + second) / 2).filter(is_sure).median()
    others_differ = cell.str.contains(r"^\d+\s*:").filter(is_sure).mean() < 0.5
    is_unlikely = (usual <= MOST_GOALS) & (first > MOST_GOALS) | (usual >= FEWEST_BASKETS)
    is_time = could_be & (cell.str.contains(r"^0\d|:0") | others_differ | is_unlikely)
    return parts.select(is_time.fill_null(False)).to_series()
