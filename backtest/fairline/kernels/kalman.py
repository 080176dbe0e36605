"""The two steps of a Kalman filter, for a normal belief about some states.

The states come in equal blocks, which are independent of each other. `covariance` has a row for
each state, and a column for each state of its block. A block's last states may be spare.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairline.kernels.jit import leaf
from fairline.kernels.vectors import add_scaled, set_scaled
from fairline.support.arrays import Floats

Record = Any
"""A row of a structured array. In compiled code, its fields are attributes."""
Records = NDArray[Any]

MOVE = np.dtype([("source", np.int64), ("factor", float), ("shift", float), ("noise", float)])
"""A state becomes `factor * states[source] + shift`, and gains the variance `noise`."""


class Surprise(NamedTuple):
    """The slope and the curvature of an observation's log-likelihood, at what was expected."""

    gradient: float
    information: float


@leaf
def predict(mean: Floats, covariance: Floats, state: int, used: int, move: Record) -> None:
    """Carry one state forward in time. Its block has `used` states."""
    width = covariance.shape[1]
    first, source = state - state % width, move.source
    variance = move.factor * move.factor * covariance[source, source % width] + move.noise
    mean[state] = move.factor * mean[source] + move.shift
    if move.factor != 1 or source != state:
        factor = move.factor if first <= source < first + width else 0.0
        set_scaled(covariance[state, :used], factor, covariance[source])
        for other in range(used):
            covariance[first + other, state - first] = covariance[state, other]
    covariance[state, state - first] = variance


@leaf
def update(
    mean: Floats, covariance: Floats, cross_covariance: Floats, variance: float, surprise: Surprise
) -> None:
    """Teach one block an observation of a weighted sum of the states.

    That sum has this `variance`, and this `cross_covariance` with each state.
    """
    damping = 1 / (1 + variance * surprise.information)
    add_scaled(mean, surprise.gradient * damping, cross_covariance)
    for i in range(len(mean)):
        gain = cross_covariance[i] * surprise.information * damping
        for j in range(len(mean)):
            covariance[i, j] -= gain * cross_covariance[j]


@leaf
def moments_after(
    mean: Floats, covariance: Floats, moves: Records, loading: Floats
) -> tuple[float, float]:
    """The mean and variance that a weighted sum of states would have after these moves."""
    total, variance, width = 0.0, 0.0, covariance.shape[1]
    for i in range(len(moves)):
        move = moves[i]
        weight = loading[i] * move.factor
        total += weight * mean[move.source] + loading[i] * move.shift
        variance += loading[i] ** 2 * move.noise
        first = move.source - move.source % width
        for j in range(len(moves) if weight else 0):
            if first <= moves[j].source < first + width:
                shared = covariance[move.source, moves[j].source - first]
                variance += weight * shared * loading[j] * moves[j].factor
    return total, max(variance, 0.0)
