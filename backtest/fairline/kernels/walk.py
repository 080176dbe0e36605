"""The walk that every model and feature goes through, compiled or not."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from fairline.kernels.jit import template
from fairline.support.arrays import Ints

State = TypeVar("State")

# The columns of a compiled model's rows. From EXTRA on come the pre-match columns that it asked
# for and then, in history alone, the post-match ones.
DAY, HOME, AWAY, AT_HOME, SEASON, LEAGUE, TIER, EXTRA = range(8)

FAILED = np.inf
"""Written in a fixture's first output when its fit did not converge."""


@template
def walk(
    step: Callable[[State, float, Any, Any, Any], State],
    state: State,
    steps: Ints,
    history: Any,
    fixtures: Any,
    out: Any,
) -> State:
    """At each decision, in order of time:

    1. Cut history down to the rows known by then.
    2. Cut fixtures down to the ones being decided.
    3. Let the model learn from the first, write its output for the second, and return its state.

    `steps` comes from `fairline.schedule`, the only place that decides what is visible.
    """
    for at in range(len(steps)):
        today, known, first, last = steps[at, 0], steps[at, 1], steps[at, 2], steps[at, 3]
        state = step(state, float(today), history[:known], fixtures[first:last], out[first:last])
    return state
