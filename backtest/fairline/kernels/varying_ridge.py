"""Ridge regression on a decaying window, with coefficients that may vary with a match's context.

It keeps only the weighted sums of products, so a refit costs the same however long the history.
"""

import math
from typing import NamedTuple

import numpy as np

from fairline.kernels.jit import kernel, leaf, template
from fairline.kernels.vectors import dot, fill, scale, zeros
from fairline.kernels.walk import DAY, EXTRA, walk
from fairline.kernels.window import Window, changes, slide, weight_of
from fairline.support.arrays import Floats, Ints

SMALLEST_SCALE = 0.01
"""A term that has been smaller than this is penalised as if it were not, lest it grow later."""


class State(NamedTuple):
    ridges: Floats
    """For each term: its own ridge, and that of its products with the contexts, or 0 for none."""
    contexts: int
    window: Window
    sums: Floats
    """The lower triangle of the weighted products of the inputs, with the target last."""
    weight: Floats
    """The sums of the rows' weights, with and without their own."""
    factor: Floats
    inputs: Floats
    coefficients: Floats


@leaf
def _expand(state: State, row: Floats) -> None:
    """The terms, and then their products with the contexts."""
    inputs, terms = state.inputs, len(state.ridges)
    at = terms
    for term in range(terms):
        value = row[EXTRA + term]
        inputs[term] = 0.0 if math.isnan(value) else value
        for context in range(state.contexts if state.ridges[term, 1] else 0):
            inputs[at] = inputs[term] * row[EXTRA + terms + context]
            at += 1


@leaf
def _take_rows(state: State, history: Floats, window: Window, decay: float) -> None:
    inputs = state.inputs
    scale(state.sums.reshape(-1), decay)
    scale(state.weight, decay)
    for first, last, sign in changes(state.window, window):
        for row in range(first, last):
            _expand(state, history[row])
            inputs[-1] = history[row, -2]
            recency = sign * weight_of(window, history[row, DAY])
            weight = recency * history[row, -1]
            state.weight[0] += weight
            state.weight[1] += recency
            for one in range(len(inputs)):
                sums, weighted = state.sums[one], weight * inputs[one]
                for other in range(one + 1):
                    sums[other] += weighted * inputs[other]


@leaf
def _penalise(state: State) -> None:
    """Put each input's penalty on the diagonal of `factor`, in units of its term's size."""
    at = len(state.ridges)
    for term in range(len(state.ridges)):
        size = (state.sums[term, term] + SMALLEST_SCALE**2 * state.weight[0]) / state.weight[1]
        state.factor[term, term] = state.ridges[term, 0] * size
        for _ in range(state.contexts if state.ridges[term, 1] else 0):
            state.factor[at, at] = state.ridges[term, 1] * size
            at += 1


@leaf
def _solve(state: State) -> None:
    """By Cholesky's method. The target's row of the factor is the forward substitution."""
    sums, factor, coefficients = state.sums, state.factor, state.coefficients
    count = len(coefficients)
    _penalise(state)
    for row in range(count + 1):
        for column in range(min(row + 1, count)):
            left = sums[row, column] - dot(factor[row, :column], factor[column])
            if column < row:
                factor[row, column] = left / factor[column, column]
            else:
                factor[row, row] = math.sqrt(left + factor[row, row])
    for row in range(count - 1, -1, -1):
        left = factor[count, row]
        for later in range(row + 1, count):
            left -= factor[later, row] * coefficients[later]
        coefficients[row] = left / factor[row, row]


@template
def _step(state: State, today: float, history: Floats, fixtures: Floats, out: Floats) -> State:
    window, decay = slide(state.window, history, today)
    _take_rows(state, history, window, decay)
    if window.last > window.first:
        _solve(state)
    else:
        fill(state.sums.reshape(-1), 0.0)
        fill(state.weight, 0.0)
        fill(state.coefficients, 0.0)
    for row in range(len(fixtures)):
        _expand(state, fixtures[row])
        out[row, 0] = dot(state.coefficients, state.inputs)
    ridges, contexts, _, sums, weight, factor, inputs, coefficients = state
    return State(ridges, contexts, window, sums, weight, factor, inputs, coefficients)


@kernel
def run(
    decay_per_day: float,
    window_days: float,
    ridges: Floats,
    _teams: int,
    steps: Ints,
    history: Floats,
    fixtures: Floats,
    out: Floats,
) -> None:
    """The pre-match columns are the terms and the contexts; then come the target and its weight."""
    count, contexts = len(ridges), fixtures.shape[1] - EXTRA - len(ridges)
    for term in range(len(ridges)):
        count += contexts if ridges[term, 1] else 0
    window = Window(decay_per_day, window_days, -1e9, 0, 0)
    sums, factor = np.zeros((count + 1, count + 1)), np.zeros((count + 1, count + 1))
    state = State(ridges, contexts, window, sums, zeros(2), factor, zeros(count + 1), zeros(count))
    walk(_step, state, steps, history, fixtures, out)
