"""How often wins are by one goal, which shifts with tactics and rules, such as empty nets."""

from dataclasses import replace

import numpy as np

from fairline.clock.timeline import Timeline
from fairline.data.matches import SIDES
from fairline.kernels.walk import EXTRA
from fairline.pricing.distributions import Goals
from fairline.pricing.lines import Lines
from fairline.support.arrays import Floats, Ints

RECENT_WINS = 1000
PRIOR_WINS = 30.0


def with_close_wins_learnt(timeline: Timeline, goals: Goals) -> Goals:
    """`goals`, which forecast every match, corrected by their own record on each side's wins."""
    # The home side at -1.5, -0.5, +0.5 and +1.5.
    decision, line = np.arange(len(goals)).repeat(4), np.tile(np.arange(-1.5, 2), len(goals))
    covers = goals.chances(Lines(timeline.market("handicap"), decision, line))[:, 0, 0]
    by_two, by_any, no_loss, by_at_most_one = covers.reshape(-1, 4).T
    close = 1 - by_two / by_any, (by_at_most_one - no_loss) / (1 - no_loss)
    weights = {}
    for side, sign, expected in zip(SIDES, (1, -1), close, strict=True):
        lead, name = timeline.margins().map(np.multiply, sign), f"{side}_by_one"
        won = lead.map(lambda lead, expected: (lead > 0) & np.isfinite(expected), expected)
        by_one = lead.map(np.equal, 1)
        ratio = timeline.walk(_odds_ratio, 1, before=[expected], after=[by_one], usable=won)[0]
        weights[name] = getattr(goals, name) * ratio
    return replace(goals, **weights)


def _odds_ratio(_teams: int, steps: Ints, history: Floats, _fixtures: Floats, out: Floats) -> None:
    """Of close wins seen to close wins expected, over the recent wins known at each step."""
    known, first, end = steps[:, 1:].T
    sums = np.vstack([[0.0, 0.0], history[:, EXTRA:].cumsum(axis=0)])
    wins = np.minimum(known, RECENT_WINS)
    close = (sums[known] - sums[known - wins]).T
    expected, seen = (close + PRIOR_WINS) / (wins - close + PRIOR_WINS)
    out[:, 0] = np.repeat(seen / expected, end - first)
