"""How each match ended: its status, its score, and whether that includes overtime."""

from collections.abc import Sequence

import polars as pl

from fairline.data.problems import Log, refuse_first
from fairline.data.reading.cells import BLANKS, FALSE, numbers, text
from fairline.data.reading.column_map import Columns
from fairline.data.reading.sides import side_named

# Each is sought in the cell's words, in lower case with single spaces between.
SHOOTOUT = r"\b(pens?|penalties|penalty|so|shoot ?out|ap|psc)\b"
OVERTIME = rf"\b(\d?ot\d?|aot|aet|a e t|et|extra ?time|over ?time|extra innings)\b|{SHOOTOUT}"
VOID = (
    r"postp|abandon|cancel|\bvoid|walk ?over|suspend|interrupt|no contest|award|forfeit|retire|"
    r"^(w ?o|nc|awd|pp|ppd|pst|p p|abd|susp|int|canc?|ret)$"
)
UNFINISHED = (
    r"\b(not?|un|in|non) ?(yet )?(start|play|complet|finish|final)|sched|upcoming|\blive\b|"
    r"progress|pending|half|quarter|period|delay|"
    r"^(ns|tb[ad]|ht|[12]h|q[1-4]|bt|pre|timed|open|false|no?|0)$"
)
FINISHED = (
    rf"\b(final|finished|completed?|played|full ?time|closed|ended|settled|ft)\b|{OVERTIME}|"
    r"^(f|f \d+|fin|end|over|post|done|result|reg|regulation|off|true|y|yes|1)$"
)
SCORE_CELL = (
    r"^(\d+)\s*[-:\u2013]\s*(\d+)\s*(?:[a-z][a-z. ]*|\d?ot\d?|\([^)]*[-:a-z][^)]*\)[a-z. ]*)?$"
)


def outcomes(
    table: pl.DataFrame, named: Columns, scores: Sequence[str], played: Sequence[str], log: Log
) -> pl.DataFrame:
    """For each row: `home_score`, `away_score`, `_void`, `_overtime` and `_shootout`.

    `played` are the user's own words for a match that is over.
    """
    if named.loser and not scores:
        result = table.select(home_score=pl.repeat(1.0, pl.len()), away_score=0.0, _void=False)
    elif named.winner and not scores:
        result = _by_winner(table, named.winner, named, log)
    else:
        result = _scores(table, scores, log).with_columns(_void=False)
    if named.status:
        status = _statuses(table, named.status, played, log)
        result = result.with_columns(
            pl.when(status == "played").then(pl.col("home_score", "away_score")).name.keep(),
            _void=pl.col("_void") | (status == "void"),
        )
    overtime = shootout = pl.lit(False)
    for column in filter(None, (named.status, named.overtime, named.score)):
        words = _words(text(column))
        overtime |= words.str.contains(OVERTIME).fill_null(False)
        shootout |= words.str.contains(SHOOTOUT).fill_null(False)
    if named.overtime:
        none = [*BLANKS, *FALSE, "reg", "regulation", "ft", "final"]
        overtime |= ~text(named.overtime).str.to_lowercase().is_in(none).fill_null(True)
    marks = table.with_columns(_overtime=overtime, _shootout=shootout)
    return result.with_columns(marks["_overtime"], marks["_shootout"])


def looks_like_status(cells: pl.Series) -> bool:
    """Whether most of a column is words for how a match stands."""
    words = (
        cells.cast(pl.String).drop_nulls().to_frame("cell").select(_words(pl.col("cell")))["cell"]
    )
    known = words.str.contains(f"{VOID}|{UNFINISHED}|{FINISHED}") & (words.str.len_chars() > 1)
    return 2 * known.sum() > len(words)


def _words(cell: pl.Expr) -> pl.Expr:
    return cell.str.to_lowercase().str.replace_all(r"[\W_]+", " ").str.strip_chars()


def _statuses(table: pl.DataFrame, column: str, played: Sequence[str], log: Log) -> pl.Series:
    """Played, void or unplayed. A blank leaves it to the score, and an unknown word is unplayed."""
    cell = text(column).str.to_lowercase()
    status = (
        pl.when(cell.is_null() | cell.is_in([*BLANKS, *(word.strip().lower() for word in played)]))
        .then(pl.lit("played"))
        .when(_words(cell).str.contains(VOID))
        .then(pl.lit("void"))
        .when(_words(cell).str.contains(UNFINISHED))
        .then(pl.lit("unplayed"))
        .when(_words(cell).str.contains(FINISHED))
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
    side = side_named(table, column, named.home, named.away)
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


def _scores(table: pl.DataFrame, columns: Sequence[str], log: Log) -> pl.DataFrame:
    """From a column for each side, from one for both, or from none."""
    if not columns:
        home = away = pl.repeat(None, table.height, dtype=pl.Float64, eager=True)
    elif len(columns) == 2:
        home, away = (numbers(table, column, log) for column in columns)
    else:
        [both] = columns
        cell = text(both).str.to_lowercase()
        # Any other cell goes to the home side alone, and so is listed: a bare 2 is not 2-2.
        is_void = _words(cell).str.contains(f"{VOID}|{UNFINISHED}")
        found = [pl.when(~is_void).then(cell.str.extract(SCORE_CELL, side)) for side in (1, 2)]
        sides = pl.coalesce(found[0], text(both)), found[1]
        home, away = (numbers(table.with_columns(side.alias(both)), both, log) for side in sides)
    # xG may stand in for goals, but a stray fraction is likelier a row with a cell missing.
    fractional = table.filter((home % 1 != 0) | (away % 1 != 0))
    if 2 * fractional.height <= home.count():
        detail = pl.lit("It is used as given. Check that the row's cells have not shifted.")
        log.add(fractional, "notice", "a score that is not a whole number", detail)
    return pl.DataFrame({"home_score": home, "away_score": away})
