"""What each match says, once it is over, about its two sides: scores, chances and last prices."""

from dataclasses import replace
from typing import Literal, get_args

import numpy as np
import polars as pl

from fairline.clock.decisions import Decisions
from fairline.clock.fair_prices import BookChoice
from fairline.clock.timeline import PostMatch, Timeline
from fairline.data.matches import Matches
from fairline.data.quotes import selections_in
from fairline.errors import FairlineError
from fairline.markets.kinds import SCORE
from fairline.pricing.lines import FairLines
from fairline.support.arrays import Floats, sort_order
from fairline.support.memo import remembered

Observable = Literal["score", "shots", "xg", "closing_odds"]
LINES = ("handicap", "total")
STATISTICS = {"shots": ("shots_on_target", "shots")}

Observations = dict[str, Floats]
"""Two rows for each statistic, and for `closing_odds`; NaN where missing or not observed."""


def observations(timeline: Timeline, observe: list[Observable] | None) -> PostMatch[Observations]:
    """Those listed, each of which the data must have, or else all that it has."""
    nothing = PostMatch(np.full((2, len(timeline)), np.nan))
    pairs: dict[str, PostMatch[Floats]] = {}
    for kind in get_args(Observable):
        is_observed, names = observe is None or kind in observe, STATISTICS.get(kind, [kind])
        pairs |= {
            name: (_pair(timeline, name) if is_observed else None) or nothing for name in names
        }
        has = nothing.map(
            lambda *own: np.asarray(~np.isnan(own).all(axis=(0, 1))), *map(pairs.get, names)
        )
        if timeline.count_played(has):
            reason = f"played matches with no {kind} for state_space to learn from"
            timeline.notes["notice", reason] += timeline.count_played(has.map(np.logical_not))
        elif observe and is_observed:
            raise FairlineError(
                f"observe: the data has no {kind} that this sport's model can learn from. "
                "Leave it out of the list."
            )
    return nothing.map(lambda _, *own: dict(zip(pairs, own, strict=True)), *pairs.values())


def _pair(timeline: Timeline, name: str) -> PostMatch[Floats] | None:
    if name == "closing_odds":
        return timeline.post_match(_last_prices)
    foretells_goals = timeline.sport.scoring == "goals" and timeline.statistic == SCORE
    if name != SCORE and not (foretells_goals and timeline.has_statistic(name)):
        return None
    return timeline.scores(name).map(
        lambda pair: np.where(((pair >= 0) & np.isfinite(pair)).all(axis=0), pair, np.nan)
    )


@remembered
def _last_prices(matches: Matches, decisions: Decisions) -> Floats:
    """Two rows: the goal rates, margin and total, or chances that the last prices imply."""
    last = BookChoice().fair(matches, decisions, "last").distribution
    lines = {market: last.lines[market] for market in LINES if market in last.lines}
    if matches.sport.scoring == "points":
        lines = {market: _with_bare_lines(matches, decisions, market, lines) for market in LINES}
        return np.array([*replace(last, lines=lines).scores.details.values()])
    if matches.sport.scoring == "wins":
        return np.array([last.results.home, last.results.away])
    has_gap = ~np.isnan(last.results.home)
    if "handicap" in lines:
        # An early handicap would only blur what a closing price for the result says.
        closed = BookChoice().fair(matches, decisions, "kickoff").book_of
        stale = (closed.get("result", -1) >= 0) & (closed["handicap"] < 0)
        lines["handicap"] = lines["handicap"][np.flatnonzero(~stale[lines["handicap"].decision])]
        has_gap[lines["handicap"].decision] = True
    if not has_gap.any():
        return np.full((2, len(decisions)), np.nan)
    rates = replace(last, lines=lines).scores.details
    return np.where(has_gap, [*rates.values()], np.nan)


def _with_bare_lines(
    matches: Matches, decisions: Decisions, market: str, lines: dict[str, FairLines]
) -> FairLines:
    """A market's fair lines. A line that has no odds counts as an even chance."""
    priced, quotes = lines.get(market, FairLines.none()), matches.quoted(market)
    bare = (
        quotes.filter(pl.all_horizontal(True, pl.col(selections_in(quotes)).is_null()))
        .filter(pl.col("closing") == pl.col("closing").max().over("match"))
        .group_by("match")
        .agg(pl.col("line").median())
    )
    line_of = np.full(len(matches) + 1, np.nan)
    line_of[bare["match"].to_numpy()] = bare["line"].to_numpy()
    line = line_of[decisions.match]
    line[priced.decision] = np.nan
    rows = np.flatnonzero(~np.isnan(line))
    both = FairLines.joined([priced, FairLines(rows, line[rows], np.full(len(rows), 0.5))])
    return both[sort_order(both.decision, both.line)]
