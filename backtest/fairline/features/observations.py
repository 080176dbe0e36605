"""What each match says, once it is over, about its two sides: scores, chances and last prices.

None of it is known beforehand: hand it to the walk only as `after` columns.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
import polars as pl

from fairline.data.matches import Matches
from fairline.errors import FairlineError
from fairline.pricing.fair_prices import BookChoice
from fairline.pricing.implied import Implied, Pins
from fairline.support.arrays import Floats
from fairline.support.memo import once_per_matches

if TYPE_CHECKING:
    from fairline.clock.timeline import Timeline

Source = Literal["score", "shots", "xg", "closing_odds"]
LINES = ("handicap", "total")
NAMES = {"shots": ("shots_on_target", "shots")}

Evidence = dict[str, Floats]
"""Two rows for each statistic, and for `closing_odds`; NaN where missing or not observed."""


def gather_evidence(timeline: Timeline, observe: list[Source] | None) -> Evidence:
    """The sources listed, each of which the data must have, or else all that it has."""
    played = (timeline.matches.table["status"] == "played").to_numpy()
    evidence = {}
    for source in get_args(Source):
        is_observed = observe is None or source in observe
        has = np.zeros_like(played)
        for name in NAMES.get(source, [source]):
            pair = _pair(timeline, name) if is_observed else np.nan
            evidence[name] = np.broadcast_to(pair, (2, len(played)))
            has |= played & ~np.isnan(evidence[name]).all(axis=0)
        if has.any():
            reason = f"played matches with no {source} for state_space to learn from"
            timeline.notes["notice", reason] += int((played & ~has).sum())
        elif observe and is_observed:
            raise FairlineError(
                f"observe: the data has no {source} that this sport's model can learn from. "
                "Leave it out of the list."
            )
    return evidence


def _pair(timeline: Timeline, name: str) -> Floats | float:
    if name == "closing_odds":
        return last_prices(timeline.matches)
    present = {f"home_{name}", f"away_{name}"} <= set(timeline.matches.table.columns)
    if name != "score" and not (present and timeline.sport.scoring == "goals"):
        return np.nan
    pair = np.array(timeline.both_sides(name))
    return np.where(((pair >= 0) & np.isfinite(pair)).all(axis=0), pair, np.nan)


@once_per_matches
def last_prices(matches: Matches) -> Floats:
    """Two rows: the goal rates, or the margin and total, that each match's last prices imply."""
    last = BookChoice().fair(matches, "last").distribution
    pins = {market: last.pins[market] for market in LINES if market in last.pins}
    if matches.sport.scoring == "points":
        pins = {market: _with_bare_lines(matches, market, pins) for market in LINES}
        return Implied(matches.sport, last.values, pins).scores().values[:, [0, 2]].T
    if "handicap" in pins:
        # An early handicap would only blur what a closing price for the result says.
        closed = BookChoice().fair(matches, "close").book_of
        stale = (closed.get("result", -1) >= 0) & (closed["handicap"] < 0)
        match, line, chance = pins["handicap"]
        fresh = ~stale[match]
        pins["handicap"] = Pins(match[fresh], line[fresh], chance[fresh])
    has_gap = ~np.isnan(last.values[:, 0])
    has_gap[pins["handicap"].match if "handicap" in pins else []] = True
    if not has_gap.any():
        return np.full((2, len(matches)), np.nan)
    rates = Implied(matches.sport, last.values, pins).scores().values[:, :2].T
    return np.where(has_gap, rates, np.nan)


def _with_bare_lines(matches: Matches, market: str, pins: dict[str, Pins]) -> Pins:
    """A market's pins and, for a match with a line but no odds, that line as an even chance."""
    priced = pins.get(market, Pins(np.zeros(0, np.int64), np.zeros(0), np.zeros(0)))
    bare = (
        matches.quotes.filter(
            pl.col("market").cast(pl.String) == market,
            pl.col("odds_0").is_null() & pl.col("odds_1").is_null(),
            ~pl.col("match").is_in(priced.match.tolist()),
        )
        .filter(pl.col("closing") == pl.col("closing").max().over("match"))
        .group_by("match")
        .agg(pl.col("line").median())
    )
    match = np.append(priced.match, bare["match"].to_numpy())
    line = np.append(priced.line, bare["line"].to_numpy())
    chance = np.append(priced.probability, np.full(bare.height, 0.5))
    order = np.lexsort((line, match))
    return Pins(match[order], line[order], chance[order])
