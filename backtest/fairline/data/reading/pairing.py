"""Which match some prices are for, where they come apart from its result."""

from datetime import timedelta

import polars as pl

from fairline.data.problems import FILE, ROW, Log, teams
from fairline.data.reading.cells import folded
from fairline.errors import FairlineError

OWNER = "_owner"
SAME_START = timedelta(hours=2)
"""Kick-off times closer than this are revisions of one match's, not a doubleheader's."""
HOURS_FROM_UTC = {"in UTC": 0, "in the Americas": -8, "in Australasia": 10}
"""Where a bare date might be local. Any evening's games fall on the right day with one of these."""


def meeting() -> list[pl.Expr]:
    """The two teams in an order that does not depend on which is at home."""
    home, away = folded(pl.col("home")), folded(pl.col("away"))
    return [
        pl.min_horizontal(home, away).alias("_one"),
        pl.max_horizontal(home, away).alias("_other"),
    ]


def paired(
    events: pl.DataFrame,
    matches: pl.DataFrame,
    log: Log,
    *,
    zone: str,
    within: timedelta,
    series: bool,
    where: pl.Expr | bool = True,
) -> pl.DataFrame:
    """Each event that just one match can be, with that `OWNER` and whether it is `_turned`.

    Two times must be `within` each other, and dates equal, or a day apart if there are no `series`.
    `where` may use the match's columns, with `_theirs` after their names.
    """
    columns = ROW, FILE, "home", "kickoff", "_day", "_timed"
    theirs = matches.select(*meeting(), *columns).with_columns(_near=pl.col("_day"))
    near = [events.with_columns(_near=pl.col("_day") + timedelta(days)) for days in (-1, 0, 1)]
    found = pl.concat(near).with_columns(meeting())
    found = found.join(theirs, on=["_one", "_other", "_near"], suffix="_theirs").with_columns(
        _turned=folded(pl.col("home")) != folded(pl.col("home_theirs")),
        _gap=(pl.col("kickoff") - pl.col("kickoff_theirs")).abs(),
    )
    found = found.filter(where).rename({f"{ROW}_theirs": OWNER})
    gap, both_timed = pl.col("_gap"), pl.col("_timed") & pl.col("_timed_theirs")
    by_time = found.filter(both_timed, gap <= within).filter(gap == gap.min().over(ROW))
    by_time = by_time.filter(gap <= gap.min().over(OWNER) + SAME_START)
    by_date = found.filter(~both_timed).join(by_time, ROW, "anti")
    on_the_day = _on_the_day(by_date, zone, log)
    if not series:
        on_the_day = pl.concat([on_the_day, by_date.join(on_the_day, ROW, "anti")])
    starts = pl.col("kickoff").filter("_timed")
    two_starts = ~both_timed & ((starts.max() - starts.min()).over(OWNER) > SAME_START) & series
    found = pl.concat([by_time, on_the_day])
    found = found.filter(pl.col("_turned") == pl.col("_turned").min().over(ROW))
    unsure, detail = pl.col(ROW).is_duplicated() | two_starts, pl.format("{}, {}", teams(), "_day")
    found = log.drop(found, unsure, "join", "several matches could have these prices", detail)
    return found.select(*events.columns, OWNER, "_turned")


def _on_the_day(found: pl.DataFrame, zone: str, log: Log) -> pl.DataFrame:
    """The pairs whose dates agree. With no zone given, in the part of the world where most do."""

    def agreeing(hours: int) -> pl.DataFrame:
        ours, theirs = (
            pl.when(f"_timed{whose}")
            .then(
                (pl.col(f"kickoff{whose}") + timedelta(hours=hours))
                .dt.convert_time_zone(zone)
                .dt.date()
            )
            .otherwise(f"_day{whose}")
            for whose in ("", "_theirs")
        )
        return found.filter(ours == theirs)

    if zone != "UTC":
        return agreeing(0)
    tried = {place: agreeing(hours) for place, hours in HOURS_FROM_UTC.items()}
    fit = {place: 2 * len(pairs) - pairs["_turned"].sum() for place, pairs in tried.items()}
    best, *as_good = (place for place in tried if fit[place] == max(fit.values()))
    for place in as_good:
        if differing := tried[place].join(tried[best], [ROW, OWNER], "anti").head(1).to_dicts():
            raise FairlineError(
                f"{differing[0][FILE]}: {differing[0]['home']} v {differing[0]['away']} could be "
                f"either of two days' games, as the dates beside these times may be {best} or "
                f"{place}. Set `timezone`, such as America/New_York or Etc/UTC."
            )
    if HOURS_FROM_UTC[best]:
        log.notice("time zone assumed", f"Bare dates fit the times best {best}. Set `timezone`.")
    return tried[best]


def with_starts_of(rows: pl.DataFrame, copies: pl.DataFrame) -> pl.DataFrame:
    """Of a match's kick-off and its copies', the earliest ends betting and the latest delays the
    result. A bare date counts only if none has a time."""
    both = pl.concat(
        [
            rows.select("kickoff", "_started", "_timed", ROW).filter(
                pl.col(ROW).is_in(copies[OWNER].implode())
            ),
            copies.select("kickoff", "_started", "_timed", pl.col(OWNER).alias(ROW)),
        ]
    )
    stated = both.filter(pl.col("_timed") == pl.col("_timed").max().over(ROW))
    starts = stated.group_by(ROW).agg(pl.min("kickoff"), pl.max("_started"), pl.first("_timed"))
    return rows.update(starts, on=ROW)
