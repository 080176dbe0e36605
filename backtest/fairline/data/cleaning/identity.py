"""Which names are one team."""

import re
from collections.abc import Iterator, Sequence

import polars as pl

from fairline.data.matches import SIDES
from fairline.data.problems import FILE, LINE, Log
from fairline.data.reading.cells import folded
from fairline.errors import FairlineError

MOST_TEAMS = 50_000
MOST_LOOKALIKES = 50
NEIGHBOURS = 3
SHORTEST_STEM = 4


def with_one_spelling(
    rows: pl.DataFrame, columns: Sequence[str], log: Log, within: Sequence[str] = ()
) -> pl.DataFrame:
    """Names that are equal when `folded` all take their commonest spelling."""
    names = pl.concat(rows.select(*within, _name=column) for column in columns)
    names = names.group_by(*within, "_name").len().sort("len", "_name", descending=[True, False])
    if names.height > MOST_TEAMS:
        raise FairlineError(
            f"data: {names.height:,} names in `{columns[0]}` is more than the limit of "
            f"{MOST_TEAMS:,}. Check that it is the right column."
        )
    usual = pl.col("_name").first().over(*within, folded(pl.col("_name")))
    others = names.select(*within, "_name", _usual=usual).filter(
        pl.col("_name") != pl.col("_usual")
    )
    placed = others.with_columns(pl.lit("").alias(FILE), pl.lit(None).alias(LINE))
    detail = pl.format("'{}' is read as '{}'.", "_name", "_usual")
    log.add(placed, "notice", "two spellings of a name", detail)
    for column in columns if others.height else ():
        found = rows.join(
            others.rename({"_name": column}),
            on=[*within, column],
            how="left",
            maintain_order="left",
        )
        rows = found.with_columns(pl.coalesce("_usual", column).alias(column)).drop("_usual")
    return rows


def report_lookalikes(rows: pl.DataFrame, log: Log) -> None:
    """Names that may be one team's: nearly equal, and never playing on the same day."""
    sides = pl.concat(rows.select("pool", "_day", name=side) for side in SIDES)
    teams = sides.group_by("pool", "name").agg(pl.col("_day").to_physical()).sort("name", "pool")
    names, plain = teams["name"].to_list(), teams.select(folded(pl.col("name")))["name"].to_list()
    if not (pairs := sorted(set(_lookalikes(teams["pool"].to_list(), plain)))):
        return
    days = list(map(set, teams["_day"].to_list()))
    apart = [(one, other) for one, other in pairs if days[one].isdisjoint(days[other])]
    details = [f"'{names[a]}' and '{names[b]}'. If so, add one to `aliases`." for a, b in apart]
    listed = pl.DataFrame({FILE: "", LINE: None, "detail": details[:MOST_LOOKALIKES] or [""]})
    log.add(listed.head(len(details)), "notice", "names that may be one team", pl.col("detail"))


def _lookalikes(pools: list[str], names: list[str]) -> Iterator[tuple[int, int]]:
    """Such names share a start or an end, so they are near each other when sorted by one."""
    for step in (1, -1):
        order = sorted(range(len(names)), key=lambda at: (pools[at], names[at][::step]))
        for ahead in range(1, NEIGHBOURS + 1):
            for one, other in zip(order, order[ahead:], strict=False):
                if pools[one] == pools[other] and _are_alike(names[one], names[other]):
                    yield min(one, other), max(one, other)


def _are_alike(one: str, other: str) -> bool:
    """One is the other with something added, or they differ by a slip of a letter or two."""
    shorter, longer = (one, other) if len(one) <= len(other) else (other, one)
    half = len(shorter) // 2 - 1
    if one[:half] != other[:half] and one[-half:] != other[-half:]:
        return False
    shared = _shared_start(one, other) + _shared_start(one[::-1], other[::-1])
    is_slip = len(shorter) > SHORTEST_STEM + 1 and len(longer) - shared <= 1 + (len(shorter) > 11)
    is_stem = len(shorter) >= SHORTEST_STEM and shared >= len(shorter)
    return (is_slip or is_stem) and re.findall(r"\d+", one) in ([], re.findall(r"\d+", other))


def _shared_start(one: str, other: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
