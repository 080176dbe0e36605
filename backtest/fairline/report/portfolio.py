"""What only a portfolio has: its terms, and how its members go together."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from fairline.evidence.summary import Evidence
from fairline.report import overview
from fairline.report.formats import COUNT, SHARE, shorten_all
from fairline.report.heatmap import heatmap
from fairline.report.lineup import Lineup
from fairline.report.overview import CORRELATION
from fairline.report.parts import Column, Figure, Part, Section, Table, Text

MOST_IN_HEATMAP = 12
MOST_PAIRS_SHOWN = 10


def members(portfolio: Evidence, strategies: Lineup) -> list[Part]:
    own = portfolio.summary
    parts: list[Part] = [Text(_terms(own), small=True)]
    if len(own["members"]) > 1:
        parts += [
            overview.members(own, strategies.swatches, intervals=True),
            *_heatmap([*own["members"]], own["correlations"]),
            *overview.overlaps(own),
            _pairs(own["correlations"]),
        ]
    return parts


def _terms(own: dict[str, Any]) -> str:
    caps = [
        f"{SHARE(own[key])} of free cash on {what}"
        for key, what in (("max_match", "a match"), ("max_day", "a day's matches"))
        if own[key]
    ]
    return (
        f"{', '.join(own['members'])} on one bankroll, with "
        f"{'at most ' + ' and '.join(caps) if caps else 'no caps'}. Each strategy's own view "
        "shows it alone, on a bankroll of its own, so their profits do not add up to this."
    )


def _pairs(rows: Sequence[dict[str, Any]]) -> Section:
    columns = [
        Column("first", "Strategy"),
        Column("second", "And"),
        Column("correlation", "Correlation", CORRELATION),
        Column("weeks", "Weeks both bet", COUNT),
        Column("same_bets", "Same bets", COUNT),
        Column("opposite_bets", "Opposite bets", COUNT),
    ]
    note = "The correlation is of weekly profit at level stakes, with each strategy run alone."
    table = Table(columns, rows, note=note)
    return Section("Each pair", [table], folded=len(rows) > MOST_PAIRS_SHOWN)


def _heatmap(names: list[str], rows: Sequence[dict[str, Any]]) -> list[Figure]:
    if not 2 < len(names) <= MOST_IN_HEATMAP:
        return []
    known = {frozenset((row["first"], row["second"])): row["correlation"] for row in rows}
    values = np.array([known.get(frozenset(pair)) for pair in product(names, names)], float)
    values, labels = values.reshape(len(names), -1), shorten_all(names, 16)
    figure = heatmap(
        "Correlation of weekly profit",
        "Near +1, two strategies win and lose together, and the second spreads no risk. Near 0, "
        "one's bad weeks say nothing of the other's.",
        ("", labels),
        ("", labels),
        (values + 1) / 2,
        [[CORRELATION(value) if np.isfinite(value) else "" for value in row] for row in values],
        two_sided=True,
    )
    return [figure]
