"""Dates and times, however they are spelt. An ambiguous date is refused, never guessed."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from datetime import time as time_of_day
from typing import Literal

import polars as pl

from fairline.data.problems import FILE, LINE, Log, refuse_first
from fairline.data.reading.cells import BLANKS, text

DateOrder = Literal["day_first", "month_first"]

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
FEWEST_PLACEHOLDERS = 20
LAST_SHORT_YEAR = 49
"""A two-digit year above this is in the twentieth century."""

_ISO = r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d(:\d\d)?(\.\d+)?(?:(Z)|([-+]\d\d(?::?\d\d)?))?"
_NUMBERS_FIRST = r"^\s*(\d\d?)[-/.](\d\d?)[-/.]"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
_PART = r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?"
_DATE = rf"^{_WEEKDAY}{_PART}[-/.,\s]+{_PART}[-/.,\s]+(\d{{1,4}})\.?(?:(?:t|,?\s+(?:at\s+)?)(.+))?$"
_TIME = (
    r"^(?:1899-12-3\d\s+)?(\d{1,2})(?:[:.h]?(\d\d))?(?::(\d\d(?:\.\d+)?))?\s*(?:([ap])\.?m\.?)?"
    r"\s*(?:(z|utc|gmt)?\s*(?:([-+])(\d\d):?(\d\d)?)?)$"
)


@dataclass(frozen=True)
class Clock:
    """How one source writes its times."""

    zone: str = "UTC"
    order: DateOrder | None = None
    published_day_first: bool = False
    """Whether the publisher writes 01/09/2022 for 1 September, unless a file shows otherwise."""
    format: str | None = None

    def like(self, dates: pl.Series) -> Clock:
        """With the order of day and month that another column of the same file shows."""
        if self.order or not re.match(_NUMBERS_FIRST, str(dates.first())):
            return self
        parts = dates.cast(pl.String).unique().str.extract_groups(_NUMBERS_FIRST).struct.unnest()
        day_first, month_first = ((part.cast(pl.Int32) > 12).any() for part in parts)
        if day_first == month_first:
            return self
        return replace(self, order="day_first" if day_first else "month_first")


def read_times(
    table: pl.DataFrame, date: str, time: str | None, clock: Clock, log: Log
) -> pl.DataFrame:
    """For each row: `at` (UTC), its local `day`, and whether it is `timed`. Null if unreadable.

    With no time of day, `at` is local midnight.
    """
    clock_time = text(time).str.to_lowercase() if time else pl.lit(None, pl.String)
    cells = table.select(FILE, LINE, date=pl.col(date), time=clock_time)
    # Dates repeat, so each distinct one is read once.
    keys = [FILE, "date", "time"]
    distinct = cells.unique(keys, keep="first", maintain_order=True)
    parsed = _in_utc(_local_times(distinct, date, clock), clock.zone)
    unread = parsed.filter(pl.col("bad_time") & pl.col("at").is_not_null())
    log.add(unread, "value", "not a time of day", pl.coalesce("time", text("date")))
    found = parsed.select(*keys, "at", "day", "timed")
    joined = cells.join(found, on=keys, how="left", nulls_equal=True, maintain_order="left")
    return joined.select("at", "day", "timed")


def read_kickoffs(
    table: pl.DataFrame, date: str, time: str | None, clock: Clock, log: Log
) -> pl.DataFrame:
    """`read_times`, in which a time that only stands in for an unknown one is not `timed`.

    Local midnight written as UTC is one, as are 00:01 and 23:59. With no zone to go by, so is an
    American or European midnight that every match of a file has.
    """
    is_zoned = text(date).str.contains(r"(?i)\d\s*(z|utc|gmt|[-+]00:?00)$|^\d{9,13}$")
    if isinstance(kind := table.schema[date], pl.Datetime):
        is_zoned = pl.lit(kind.time_zone is not None)
    times = read_times(table, date, time, clock, log).hstack(table.select(FILE, in_utc=is_zoned))
    in_utc = pl.col("in_utc")
    local = pl.col("at").dt.convert_time_zone(clock.zone)
    minute = local.dt.hour().cast(pl.Int32) * 60 + local.dt.minute()
    near_midnight = minute.is_in([1, 23 * 60 + 59]) | (
        (minute == 0) & in_utc & (clock.zone != "UTC")
    )
    a_midnight = minute.is_in([hour * 60 for hour in (4, 5, 6, 7, 8, 22, 23)]) & in_utc
    all_midnights = a_midnight.all() & (minute.n_unique() <= 2) & (pl.len() >= FEWEST_PLACEHOLDERS)
    stands_in = near_midnight | (all_midnights.over(FILE) & (clock.zone == "UTC"))
    day_starts = local.dt.truncate("1d").dt.convert_time_zone("UTC")
    return times.select(
        "day",
        at=pl.when(near_midnight).then(day_starts).otherwise("at"),
        timed=pl.col("timed") & ~stands_in.fill_null(False),
    )


def read_instants(table: pl.DataFrame, column: str, clock: Clock, log: Log) -> pl.Series:
    """The times of prices, in UTC. One with a date but no time could be from the end of that day.

    A feed has millions, so those in a program's usual forms skip the reading of every spelling.
    """
    instants = _machine_written(table[column], clock)
    local = instants.dt.convert_time_zone(clock.zone)
    if not (_is_after_midnight(instants) & _is_after_midnight(local)).any():
        instants = instants.clear(len(instants))
    if (rest := (instants.is_null() & table[column].is_not_null()).arg_true()).len():
        times = read_times(table[[FILE, LINE, column]][rest], column, None, clock, log)
        seconds = pl.when("timed").then(0).otherwise(86_399)
        instants.scatter(rest, times.select(pl.col("at") + pl.duration(seconds=seconds))["at"])
    return instants


def _is_after_midnight(times: pl.Series) -> pl.Series:
    return times.dt.time() > time_of_day(0)


def _machine_written(cells: pl.Series, clock: Clock) -> pl.Series:
    """Typed times, Unix times, and ISO 8601 as the first cell has it. Any other is null."""
    first = str(cells.drop_nulls().first())
    times = pl.repeat(None, len(cells), dtype=pl.Datetime("us"), eager=True)
    if isinstance(cells.dtype, pl.Datetime):
        times = cells.dt.cast_time_unit("us")
    elif re.fullmatch(r"\d{9,13}(\.\d+)?", first) and not clock.format:
        seconds = _unix_seconds(pl.lit(cells).cast(pl.Float64, strict=False))
        times = pl.select(_as_datetime(seconds).dt.replace_time_zone("UTC")).to_series()
    elif cells.dtype == pl.String and not clock.format and (iso := re.fullmatch(_ISO, first)):
        between, with_seconds, fraction, in_utc, offset = iso.groups()
        form = f"%Y-%m-%d{between}%H:%M" + ":%S" * bool(with_seconds) + "%.f" * bool(fraction)
        form += "Z" if in_utc else "%#z" if offset else ""
        times = cells.str.to_datetime(form, time_unit="us", strict=False, cache=False)
        times = times.dt.replace_time_zone("UTC") if in_utc else times
    if times.dtype == pl.Datetime("us", None):
        times = times.dt.replace_time_zone(clock.zone, ambiguous="earliest", non_existent="null")
    return times.dt.convert_time_zone("UTC")


def _unix_seconds(number: pl.Expr) -> pl.Expr:
    """From seconds or milliseconds."""
    return pl.coalesce(
        pl.when(number.is_between(1e8, 1e10)).then(number),
        pl.when(number.is_between(1e11, 1e13)).then(number / 1_000),
    )


def _as_datetime(seconds: pl.Expr) -> pl.Expr:
    return (seconds * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us"))


def _local_times(cells: pl.DataFrame, column: str, clock: Clock) -> pl.DataFrame:
    """Adds `day`, `seconds` into it, the `offset` from UTC if stated, and `bad_time`."""
    kind = cells.schema["date"]
    spelt = text("date")
    if isinstance(kind, pl.Datetime) and kind.time_zone:
        spelt = pl.col("date").dt.to_string("%F %T%.f%z")
    elif clock.format and not kind.is_temporal():
        stated = spelt.str.to_datetime(clock.format, strict=False, time_unit="us")
        spelt = stated.dt.to_string("%F %T%.fz" if "z" in clock.format else "%F %T%.f")
    cells = cells.with_columns(spelt=spelt.str.to_lowercase())
    cells = cells.with_columns(spelt=_from_numbers(pl.col("spelt")))
    parts = pl.col("spelt").str.extract_groups(_DATE).struct.rename_fields(["a", "b", "c", "rest"])
    cells = cells.with_columns(parts=parts).unnest("parts")
    return _with_seconds(_with_days(cells, column, clock))


def _from_numbers(spelt: pl.Expr) -> pl.Expr:
    """Spell out 20240131, spreadsheet serial days and Unix seconds or milliseconds."""
    number = spelt.cast(pl.Float64, strict=False)
    serial = pl.when(number.is_between(10_000, 80_000)).then(((number - 25_569) * 86_400).round())
    compact = spelt.str.replace(r"^(\d{4})(\d\d)(\d\d)(?:\.0)?($|[t ])", "${1}-${2}-${3}${4}")
    return pl.coalesce(
        _as_datetime(serial).dt.to_string("%F %T"),
        _as_datetime(_unix_seconds(number)).dt.to_string("%F %T%.fz"),
        compact,
    )


def _day_first(cells: pl.DataFrame, column: str, clock: Clock) -> pl.Expr:
    """Whether each file puts the day before the month. Null if it does not matter."""
    a, b = (pl.col(part).cast(pl.Int32, strict=False) for part in "ab")
    shows_day, shows_month = pl.col("open") & (a > 12), pl.col("open") & (b > 12)
    days, months = shows_day.sum().over(FILE), shows_month.sum().over(FILE)
    if clock.order and not clock.published_day_first:
        wrong = shows_month if clock.order == "day_first" else shows_day
        _refuse(cells.filter(wrong), column, f"is not {clock.order}. Correct `date_order`.")
    _refuse(
        cells.filter(
            (days > 0)
            & (months > 0)
            & pl.when(days < months).then(shows_day).otherwise(shows_month)
        ),
        column,
        "has day and month in another order than other dates in the file. Correct them.",
    )
    stated = pl.lit(clock.order == "day_first" if clock.order else None, pl.Boolean)
    if clock.published_day_first:
        # A spreadsheet that reorders the publisher's dates also drops their leading zeros.
        padded = ((pl.col("a") + pl.col("b")).str.len_chars() == 4).all().over(FILE)
        otherwise = pl.when(padded).then(True)
    else:
        otherwise = pl.when(shows_day.any() != shows_month.any()).then(shows_day.any())
    day_first = pl.coalesce(pl.when(days + months > 0).then(days > 0), stated, otherwise)
    _refuse(
        cells.filter(pl.col("open") & (a != b) & day_first.is_null()),
        column,
        "could be day first or month first. Set `date_order: day_first` or `month_first`.",
    )
    return day_first


def _with_days(cells: pl.DataFrame, column: str, clock: Clock) -> pl.DataFrame:
    def named_month(part: str) -> pl.Expr:
        months = dict(zip(MONTHS, range(1, 13), strict=True))
        return pl.col(part).str.head(3).replace_strict(months, default=None, return_dtype=pl.Int32)

    a, b, c = (pl.col(part).cast(pl.Int32, strict=False) for part in "abc")
    year_first = pl.col("a").str.contains(r"^\d{4}$")
    cells = cells.with_columns(open=~year_first & a.is_not_null() & b.is_not_null())
    cells = cells.with_columns(day_first=_day_first(cells, column, clock))
    month_leads = a.is_null() | (pl.col("open") & ~pl.col("day_first").fill_null(True))
    century = pl.when(c >= 100).then(0).when(c > LAST_SHORT_YEAR).then(1900).otherwise(2000)
    year = pl.when(year_first).then(a).otherwise(c + century)
    month = pl.coalesce(
        named_month("a"), named_month("b"), pl.when(month_leads).then(a).otherwise(b)
    )
    day = pl.when(year_first).then(c).when(month_leads).then(b).otherwise(a)
    iso = pl.format("{}-{}-{}", pl.when(year.is_between(1800, 2200)).then(year), month, day)
    cells = cells.with_columns(day=iso.str.to_date("%Y-%m-%d", strict=False))
    _refuse(
        cells.filter(_turned_round()),
        column,
        "seems to have had its day and month swapped by a spreadsheet, which left the dates after "
        "the 12th as text. Use the original file, or write every date in one form.",
    )
    return cells


def _turned_round() -> pl.Expr:
    """A spreadsheet set to the other order converts, wrongly, just the dates up to the 12th."""
    day, converted = pl.col("day"), ~pl.col("open")
    split_at_12 = ((day.dt.day() <= 12) == converted).all() & pl.col("open").any()
    scattered = day.dt.month().filter(converted & day.is_not_null()).n_unique() > 1
    return (split_at_12 & scattered).over(FILE) & converted & (day.dt.day() != day.dt.month())


def _refuse(cells: pl.DataFrame, column: str, message: str) -> None:
    refuse_first(cells.select(FILE, LINE, pl.col("date").alias(column)), column, message)


def _with_seconds(cells: pl.DataFrame) -> pl.DataFrame:
    given = pl.when(~pl.col("time").is_in(BLANKS)).then("time")
    spelt = pl.coalesce(given, "rest")
    fields = ["hour", "minute", "second", "half", "utc", "sign", "zone_hours", "zone_minutes"]
    parts = spelt.str.extract_groups(_TIME).struct.rename_fields(fields)
    cells = cells.with_columns(parts=parts).unnest("parts")

    def number(field: str) -> pl.Expr:
        return pl.col(field).cast(pl.Float64).fill_null(0)

    hour = pl.col("hour").cast(pl.Float64)
    afternoon = (pl.col("half") == "p").cast(pl.Float64)
    hour = pl.coalesce(hour % 12 + 12 * afternoon, hour)
    clock = pl.when((hour <= 24) & (number("minute") < 60)).then(hour * 60 + number("minute"))
    day_share = spelt.str.extract(r"^(0\.\d{3,}|0\.\d)$").cast(pl.Float64)
    seconds = pl.coalesce((day_share * 86_400).round(), clock * 60 + number("second"))
    east = pl.when(pl.col("sign") == "-").then(-60).otherwise(60)
    zoned = pl.col("utc").is_not_null() | pl.col("sign").is_not_null()
    offset = pl.when(zoned).then(east * (number("zone_hours") * 60 + number("zone_minutes")))
    cells = cells.with_columns(
        seconds=seconds, offset=offset, bad_time=spelt.is_not_null() & seconds.is_null()
    )
    # Programs pad a bare date with 00:00, so midnight is a time only among other real times.
    in_utc = (pl.col("seconds") - pl.col("offset").fill_null(0)) % 86_400
    real = (pl.col("seconds") > 0) & (in_utc != 0)
    meant = (given.is_not_null() | zoned) & real.any().over(FILE)
    return cells.with_columns(
        timed=(real | (meant & pl.col("seconds").is_not_null())).fill_null(False)
    )


def _in_utc(cells: pl.DataFrame, zone: str) -> pl.DataFrame:
    def after(start: pl.Expr, seconds: pl.Expr) -> pl.Expr:
        return start + pl.duration(microseconds=(seconds * 1e6).round().cast(pl.Int64))

    def zoned(local: pl.Expr) -> pl.Expr:
        aware = local.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
        return aware.dt.convert_time_zone("UTC")

    local = after(pl.col("day").cast(pl.Datetime("us")), pl.col("seconds").fill_null(0))
    at = pl.coalesce(
        after(local, -pl.col("offset")).dt.replace_time_zone("UTC"),
        zoned(local),
        zoned(local + pl.duration(hours=1)),  # a time that the clocks skipped
    )
    local_day = pl.when("timed").then(pl.col("at").dt.convert_time_zone(zone).dt.date())
    return cells.with_columns(at=at).with_columns(day=pl.coalesce(local_day, "day"))


def midnight(day: pl.Expr) -> pl.Expr:
    """00:00 UTC on a date."""
    return day.cast(pl.Datetime("us")).dt.replace_time_zone("UTC")


def season_of(day: pl.Expr, first_month: int | pl.Expr) -> pl.Expr:
    """The year in which a date's season began."""
    return (day.dt.year() - (day.dt.month() < first_month).cast(pl.Int32)).cast(pl.Int32)


def season_from_label(label: pl.Expr, day: pl.Expr) -> pl.Expr:
    """The first year in a label such as 2019, 2019/20, 19-20 or 1920.

    1920 and 2021 are codes for two years only if every label is one, and the dates agree.
    """
    short = label.str.extract(r"^(\d\d)\s*[-/]\s*\d\d$").cast(pl.Int32)
    digits = label.str.extract(r"^(\d{1,4})(?:\.0)?$").cast(pl.Int32)
    coded = _full_year(digits // 100)
    is_code = ((digits // 100 + 1) % 100 == digits % 100) & (day.dt.year() - coded).is_between(
        -1, 2
    )
    are_codes = is_code.all() & ((digits != 2021) | (day.dt.year() < 2021)).any()
    return pl.coalesce(
        _full_year(short),
        pl.when(are_codes).then(coded),
        label.str.extract(r"((?:18|19|20)\d\d)").cast(pl.Int32),
    )


def _full_year(short: pl.Expr) -> pl.Expr:
    return short + pl.when(short > LAST_SHORT_YEAR).then(1900).otherwise(2000)
