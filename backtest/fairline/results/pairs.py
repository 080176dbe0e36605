"""Whether two strategies differ by more than luck, given how many pairs there are to look at."""

from collections.abc import Sequence
from itertools import combinations
from math import comb
from typing import Any

import numpy as np

from fairline.evidence.inference import TAIL, weekly_difference
from fairline.evidence.summary import Evidence, paired

MEASURES = ("log_loss", "clv", "flat_roi")
FEWEST_CLOSES = 30
FEWEST_WINS_AND_LOSSES = 10
"""With fewer, the bets seen understate the luck: ten losing long shots do not vary at all."""


def judged_pairs(shown: Sequence[Evidence], strategies: int) -> list[dict[str, Any]]:
    """Each pair's differences, its `verdict`, and which side is `better` on each clear measure.

    Those shown were picked from all the `strategies` by their results, so every pair counts.
    """
    tests = comb(strategies, 2) * len(MEASURES)
    rows = []
    for row, (a, b) in zip(paired(shown), combinations(shown, 2), strict=True):
        p_values = {"log_loss": row["p_value"], **_betting_p_values(a, b)}
        better = {
            measure: a.name if (row[measure] > 0) != (measure == "log_loss") else b.name
            for measure, p in p_values.items()
            if p is not None and p < 2 * TAIL / tests and not np.isclose(row[measure], 0)
        }
        verdict = "differs" if better else "no clear difference"
        rows.append(row | {"verdict": verdict, "better": better})
    return rows


def _betting_p_values(a: Evidence, b: Evidence) -> dict[str, float | None]:
    x, y = a.returns, b.returns
    found = {}
    if all(np.isfinite(own.closing).sum() >= FEWEST_CLOSES for own in (x, y)):
        found["clv"] = weekly_difference((x.week, x.closing), (y.week, y.closing)).p_value
    outcomes = [(way * own.level > 0).sum() for own in (x, y) for way in (1, -1)]
    if min(outcomes) >= FEWEST_WINS_AND_LOSSES:
        found["flat_roi"] = weekly_difference((x.week, x.level), (y.week, y.level)).p_value
    return found
