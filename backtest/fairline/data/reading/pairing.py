"""Which match some prices are for, where they come apart from its result."""

import math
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
NO_MATCH = "prices for a match that is not in the data"
FEWEST_STRAYS, MANY_STRAYS, STRAY_ERRORS = 3, 0.05, 3.0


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
    hours = _hours_from_utc(by_date, log) if zone == "UTC" else 0
    on_the_day = _on_the_day(by_date, zone, hours)
    if series:
        _refuse_dates_a_day_out(by_date.unique(ROW), theirs, zone, hours)
    else:
        on_the_day = pl.concat([on_the_day, by_date.join(on_the_day, ROW, "anti")])
    starts = pl.col("kickoff").filter("_timed")
    two_starts = ~both_timed & ((starts.max() - starts.min()).over(OWNER) > SAME_START) & series
    found = pl.concat([by_time, on_the_day])
    found = found.filter(pl.col("_turned") == pl.col("_turned").min().over(ROW))
    unsure, detail = pl.col(ROW).is_duplicated() | two_starts, pl.format("{}, {}", teams(), "_day")
    found = log.drop(found, unsure, "join", "several matches could have these prices", detail)
    return found.select(*events.columns, OWNER, "_turned")


def _local_day(zone: str, hours: int, whose: str = "") -> pl.Expr:
    start = pl.col(f"kickoff{whose}") + timedelta(hours=hours)
    day = start.dt.convert_time_zone(zone).dt.date()
    return pl.when(f"_timed{whose}").then(day).otherwise(f"_day{whose}")


def _on_the_day(found: pl.DataFrame, zone: str, hours: int) -> pl.DataFrame:
    """The pairs whose dates agree, that many hours ahead of the zone."""
    return found.filter(_local_day(zone, hours) == _local_day(zone, hours, "_theirs"))


def _hours_from_utc(found: pl.DataFrame, log: Log) -> int:
    """With no zone given: of the part of the world in which the most dates agree."""
    tried = {place: _on_the_day(found, "UTC", hours) for place, hours in HOURS_FROM_UTC.items()}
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
    return HOURS_FROM_UTC[best]


def _refuse_dates_a_day_out(
    events: pl.DataFrame, matches: pl.DataFrame, zone: str, hours: int
) -> None:
    """Dated in UTC, a night game's prices fall on the series' next game. What shows is strays:
    prices with no game, dated the day after a series far more often than the day before it."""
    if events.is_empty():
        return
    day = _local_day(zone, hours).cast(pl.Int32)
    games = matches.select("_one", "_other", day=day)
    game_days = games.select(pl.struct(pl.all()).hash()).to_series().implode()

    def has_game(days_later: int) -> pl.Expr:
        return pl.struct("_one", "_other", day=day + days_later).hash().is_in(game_days)

    events = events.with_columns(before=has_game(-1), on=has_game(0), after=has_game(1))
    before, on, after = pl.col("before"), pl.col("on"), pl.col("after")
    if events.filter(on, before | after).is_empty():
        return
    # Prices may well run on past the last result.
    covered = events.filter(~on, day.is_between(games["day"].min(), games["day"].max()))
    are_bare = not (events["_timed"].any() or events["_timed_theirs"].any())
    for side, other, when in (("before", "after", "after"), ("after", "before", "before")):
        strays, opposite = int(covered[side].sum()), int(covered[other].sum())
        by_chance = STRAY_ERRORS * math.sqrt((covered[side] != covered[other]).sum())
        too_many = max(FEWEST_STRAYS, min(by_chance, MANY_STRAYS * events.height))
        if strays - opposite >= too_many or (are_bare and events[side].sum() > events["on"].sum()):
            found = events.filter(~on, side).sort("kickoff", "home")
            first = found.row(0, named=True)
            raise FairlineError(
                f"{first[FILE]}: {found.height:,} of its matches are dated the day {when} the "
                f"teams' game in the results, such as {first['home']} v {first['away']} on "
                f"{first['_day']}. One file's dates seem to be in UTC and the other's local, so "
                "prices would settle on the wrong game of a series. Give both local dates, or "
                "give the times with their zone, as in 2023-06-02T02:10Z."
            )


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
