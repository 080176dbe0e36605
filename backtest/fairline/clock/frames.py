"""The walk as users' own classes see it: frames of history and of fixtures."""

from collections.abc import Callable
from typing import TypeVar

import polars as pl

from fairline.clock.decisions import Decisions
from fairline.clock.fair_prices import BookChoice
from fairline.clock.schedule import fixtures_of, of_decisions
from fairline.clock.timeline import Timeline
from fairline.data.matches import Matches
from fairline.pricing.implied import Implied
from fairline.support.arrays import Ints

Made = TypeVar("Made")


def walk_with_frames(
    timeline: Timeline, new: Callable[[], Callable[[pl.DataFrame, pl.DataFrame], Made]]
) -> list[tuple[Ints, Made]]:
    """Each step's rows, and what a function of its history and its fixtures makes of them."""
    early = price_columns("market", timeline.prices(BookChoice()))
    history = timeline.post_match(_history).map(lambda frame: frame.with_columns(early))
    return timeline.walk_frames(new, timeline.fixtures.drop("pool").with_columns(early), history)


def price_columns(prefix: str, prices: Implied) -> list[pl.Series]:
    """The fair result, and the main total and handicap with their lines."""
    (total, over), (handicap, covers) = map(prices.main_line, ("total", "handicap"))
    results = prices.results
    columns = {
        "home": results.home,
        "draw": results.draw,
        "away": results.away,
        "total_line": total,
        "over": over,
        "under": 1 - over,
        "handicap_line": handicap,
        "home_covers": covers,
        "away_covers": 1 - covers,
    }
    return [pl.Series(f"{prefix}_{name}", one, nan_to_null=True) for name, one in columns.items()]


def _history(matches: Matches, decisions: Decisions) -> pl.DataFrame:
    """Every column, and the closing prices."""
    every = matches.table.drop("match").with_columns(matches.known.columns.get_columns())
    table = pl.DataFrame([of_decisions(column, decisions) for column in every])
    close = BookChoice().fair(matches, decisions, "kickoff").distribution
    decided_at = fixtures_of(matches, decisions)["decided_at"]
    return table.with_columns(decided_at, *price_columns("closing", close))
