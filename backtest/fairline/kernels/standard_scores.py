"""Pre-match columns in standard deviations from their decayed means over earlier matches."""

import math
from typing import NamedTuple

import numpy as np

from fairline.kernels.jit import kernel, template
from fairline.kernels.vectors import scale
from fairline.kernels.walk import DAY, EXTRA, walk
from fairline.kernels.window import Window, slide, weight_of
from fairline.support.arrays import Floats, Ints

WEIGHT, SUM, SQUARES = range(3)
FURTHEST = 3.0
SMALLEST_VARIANCE = 1e-6
"""So that rounding errors in a constant column count for nothing."""


class State(NamedTuple):
    window: Window
    moments: Floats


@template
def _step(state: State, today: float, history: Floats, fixtures: Floats, out: Floats) -> State:
    window, decay = slide(state.window, history, today)
    scale(state.moments.reshape(-1), decay)
    for column in range(out.shape[1]):
        own = state.moments[column]
        for row in range(state.window.last, window.last):
            value = history[row, EXTRA + column]
            if not math.isnan(value):
                weight = weight_of(window, history[row, DAY])
                own[WEIGHT] += weight
                own[SUM] += weight * value
                own[SQUARES] += weight * value * value
        mean = own[SUM] / own[WEIGHT]
        deviation = math.sqrt(own[SQUARES] / own[WEIGHT] - mean * mean + SMALLEST_VARIANCE)
        for row in range(len(fixtures)):
            score = (fixtures[row, EXTRA + column] - mean) / deviation
            out[row, column] = 0.0 if math.isnan(score) else min(max(score, -FURTHEST), FURTHEST)
    return State(window, state.moments)


@kernel
def run(
    decay_per_day: float, _teams: int, steps: Ints, history: Floats, fixtures: Floats, out: Floats
) -> None:
    state = State(Window(decay_per_day, math.inf, -1e9, 0, 0), np.zeros((out.shape[1], 3)))
    walk(_step, state, steps, history, fixtures, out)
