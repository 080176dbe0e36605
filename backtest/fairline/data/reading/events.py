"""From the many ways in which a long table describes its matches, to a row for each."""

from datetime import timedelta

import polars as pl

from fairline.data.matches import SIDES
from fairline.data.problems import FILE, LINE, ROW, Log, teams
from fairline.data.reading.cells import folded, inferred
from fairline.data.reading.long_table import LAST_SEEN
from fairline.data.reading.pairing import OWNER, SAME_START, paired
from fairline.data.reading.sides import turned_rows
from fairline.data.reading.tables import IS_FIXTURE

POSTPONED_AFTER = timedelta(hours=12)
"""A match that is put back by more than this is priced afresh, and earlier bets are void."""

_KICKOFF, _TIMED, _HAS_ID = pl.col("kickoff"), pl.col("_timed"), pl.col("_id").is_not_null()
_SCORES = pl.col("home_score", "away_score")


def merged(
    rows: pl.DataFrame, zone: str, series: bool, log: Log
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """From a row a description: a row a match; and each description's `ROW`, with its `OWNER`,
    whether it has the sides `_turned`, and whether it is from before a postponement (`_dead`)."""
    rows = _grouped(rows, series)
    events = _matches(rows, Log()).filter(~pl.col(IS_FIXTURE))
    is_over = pl.col("home_score").is_not_null() | pl.col("_void").fill_null(False)
    found = paired(
        events.filter(~is_over),
        events.filter(is_over),
        log,
        zone=zone,
        within=SAME_START,
        series=series,
    )
    moves = found.select(pl.col(ROW).alias(OWNER), "_turned", _to=OWNER)
    rows = rows.join(moves, OWNER, "left", maintain_order="left")
    rows = rows.with_columns(
        pl.coalesce("_to", OWNER).alias(OWNER), pl.col("_turned").fill_null(False)
    )
    rows = turned_rows(rows, rows["_turned"]).sort(pl.col("_to").is_not_null(), maintain_order=True)
    matches = _matches(rows.drop("_to", "_turned"), log)
    start = pl.col(OWNER).replace_strict(matches[ROW], matches["kickoff"])
    latest = _KICKOFF + pl.when(_TIMED).then(POSTPONED_AFTER).otherwise(
        timedelta(days=1) - SAME_START
    )
    is_dead = (latest < start) & pl.col("_to").is_null() & _HAS_ID
    return matches, rows.select(ROW, OWNER, "_turned", _dead=is_dead.fill_null(False))


def with_dead_heats_void(rows: pl.DataFrame, log: Log) -> pl.DataFrame:
    """An exchange marks both runners of a tied match as winners."""
    both_won = ((pl.max("home_score") > 0) & (pl.max("away_score") > 0)).over("_id", "_day", *SIDES)
    is_tied = rows.select((both_won & _HAS_ID).fill_null(False)).to_series()
    log.add(rows.filter(is_tied, home_score=1), "notice", "both sides won: a dead heat", teams())
    return rows.with_columns(
        pl.when(~is_tied).then(_SCORES).name.keep(), _void=pl.col("_void") | is_tied
    )


def _grouped(rows: pl.DataFrame, series: bool) -> pl.DataFrame:
    """With one `OWNER` for the rows that share an id or, without one, a start and a score."""
    rows = rows.with_columns(
        pl.coalesce(side, pl.when(_HAS_ID).then(pl.col(side).max().over("_id")))
        for side in SIDES
        if rows[side].has_nulls()
    )
    score = pl.concat_str(_SCORES, separator="-")
    by_score = score if series else pl.lit(None, pl.String)
    rows = rows.with_columns(
        folded(pl.col(SIDES)).name.prefix("_"),
        _on=pl.when(~_HAS_ID).then(
            pl.struct("_day", _TIMED, pl.when(~_TIMED).then(by_score).alias("_by"))
        ),
    )
    pair = [IS_FIXTURE, "_home", "_away", "_id", "_on"]
    rows = rows.sort("kickoff", score.is_null(), FILE, LINE)
    gap = _KICKOFF.diff()
    is_another = (gap > SAME_START) | (
        (gap > timedelta(0)) & (score != score.forward_fill().shift())
    )
    nth = (is_another & ~_HAS_ID).fill_null(False).cum_sum().over(pair)
    rows = rows.with_columns(_nth=nth if rows["_id"].has_nulls() else 0)
    owner = pl.col(ROW).first().over(*pair, "_nth").alias(OWNER)
    return rows.with_columns(owner).drop("_home", "_away", "_on", "_nth")


def _matches(rows: pl.DataFrame, log: Log) -> pl.DataFrame:
    """A row for each `OWNER`, which is its `ROW`."""
    # The kick-off that stands is the last that the prices gave, or else the latest. Revisions that
    # are near it, or later, count too: the earliest ends betting and the latest delays the result.
    played_at = _KICKOFF.filter(pl.col("home_score").is_not_null()).min().over(OWNER)
    stated = rows.filter(~(played_at > _KICKOFF + POSTPONED_AFTER).fill_null(False) | ~_HAS_ID)
    stated = stated.filter(_TIMED.max().over(OWNER) == _TIMED).sort(LAST_SEEN, "kickoff")
    starts = stated.group_by(OWNER).agg(
        _KICKOFF.filter(_KICKOFF.last() - SAME_START <= _KICKOFF).min(),
        pl.max("_started"),
        _TIMED.first(),
    )
    matches = rows.group_by(OWNER, maintain_order=True).agg(
        pl.exclude(ROW, *starts.columns, "_day", "_void", "_overtime", "_shootout", LAST_SEEN)
        .drop_nulls()
        .first(),
        pl.max("_day", "_overtime", "_shootout"),
        _void=pl.col("_void").filter(pl.col("_day") >= pl.max("_day") - timedelta(1)).any()
        & pl.col("home_score").is_null().all()
        # A feed's prices may be suspended for a while. A result that says void is final.
        | (
            pl.col("_void") & pl.col(LAST_SEEN).is_null() & (pl.col("_day") == pl.max("_day"))
        ).any(),
        _differs=pl.any_horizontal(_SCORES.drop_nulls().n_unique() > 1),
    )
    log.add(matches.filter("_differs"), "match", "its rows differ on the score", teams())
    matches = matches.with_columns(pl.when(~pl.col("_differs")).then(_SCORES).name.keep())
    return matches.join(starts, OWNER, maintain_order="left").drop("_differs").rename({OWNER: ROW})


def steady(extras: pl.DataFrame, log: Log) -> pl.DataFrame:
    """`ROW` with the columns that have one value for each match."""
    values = pl.exclude(ROW).drop_nulls()
    most = extras.group_by(ROW).agg(values.n_unique()).drop(ROW).max().row(0, named=True)
    if varying := [name for name, count in most.items() if count > 1]:
        log.notice("column not used", f"These vary within a match: {', '.join(varying)}.")
    kept = extras.drop(varying).group_by(ROW).agg(values.first())
    return kept.with_columns(inferred(column) for column in kept.drop(ROW))
