"""Which season each match is in, where the data does not say."""

from datetime import date, timedelta

import polars as pl

from fairline.data.problems import Log
from fairline.data.reading.dates import season_of
from fairline.data.reading.tables import IS_FIXTURE

STOPPED_BY, RESUMED_FROM, NEW_SEASONS_FROM = date(2020, 3, 31), date(2020, 5, 1), date(2020, 8, 1)
"""The pandemic's halt, after which many leagues finished their 2019/20 season in the summer."""
RESTARTS_OVER = date(2020, 11, 1)
USUAL_OPENING = date(2019, 8, 10)
WELL_BEFORE_OPENING = timedelta(weeks=3)
SHORTEST_OFF_SEASON = timedelta(days=14)


def with_seasons(rows: pl.DataFrame, first_month: int) -> pl.DataFrame:
    """A row with no season continues the numbering of its league's earlier rows."""
    if not rows["season"].has_nulls():
        return rows
    day, season = pl.col("_day"), pl.col("season")
    opened = day.filter(season == season.max()).min()
    by_calendar = (opened.dt.month() < 6) & (opened.dt.year() == season.max())
    month = pl.when(by_calendar.over("league")).then(1).otherwise(first_month)
    rows = rows.sort("kickoff", "season").with_columns(_by_date=season_of(day, month))
    if first_month > RESUMED_FROM.month:
        overran = _finishes_2019().over("league").fill_null(False)
        rows = rows.with_columns(_by_date=pl.when(overran).then(2019).otherwise("_by_date"))
    shift = (season - pl.col("_by_date")).forward_fill().over("league").fill_null(0)
    return rows.with_columns(season=(pl.col("_by_date") + shift).cast(pl.Int32))


def _finishes_2019() -> pl.Expr:
    """In one league, by date: from a restart well before its usual opening, to its next break."""
    day = pl.col("_day")
    opening = (
        day.filter(pl.col("_by_date") == 2019, day.dt.year() == 2019).min().fill_null(USUAL_OPENING)
    )
    resumed = day.filter(day >= RESUMED_FROM).min()
    was_halted = (
        day.is_between(date(2020, 1, 1), STOPPED_BY).any()
        & (day.dt.truncate("1mo") != date(2020, 4, 1)).all()
    )
    is_restart = was_halted & (resumed + WELL_BEFORE_OPENING < opening + timedelta(days=365))
    is_new = (day > resumed) & (day >= NEW_SEASONS_FROM) & (day.diff() >= SHORTEST_OFF_SEASON)
    next_opening = day.filter(is_new).min().fill_null(date(2021, 1, 1))
    return is_restart & day.is_between(
        resumed, pl.min_horizontal(next_opening, RESTARTS_OVER), closed="left"
    )


def quietest_month(rows: pl.DataFrame, log: Log, *, quiet: bool) -> int:
    """July or January if the league rests then; else the month with the fewest matches."""
    days = rows.filter(~pl.col(IS_FIXTURE))["_day"]
    if (days <= STOPPED_BY).any() and not days.is_between(STOPPED_BY, RESUMED_FROM, "none").any():
        usual = days.filter(~days.is_between(STOPPED_BY, RESTARTS_OVER))
        days = usual if usual.dt.month().n_unique() > 5 else days
    months = days.dt.month()
    counts = {month: (months == month).sum() for month in (7, 1, 8, 9, 6, 2, 12, 3, 4, 5, 10, 11)}
    month = min(counts, key=counts.__getitem__)
    if month != 7 and not quiet:
        log.notice("seasons assumed", f"Seasons turn in month {month}. Set `season_starts`.")
    return month
