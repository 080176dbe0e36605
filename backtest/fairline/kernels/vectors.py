"""Small loops that the kernels share. They compile ten times sooner than array expressions."""

import numpy as np

from fairline.kernels.jit import inner, leaf
from fairline.support.arrays import Floats

COLLINEAR = 1e-11
"""A column with less than this share of its square left unexplained repeats earlier ones."""


@inner
def zeros(size: int) -> Floats:
    return np.zeros(size)


@leaf
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@leaf
def add_scaled(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@leaf
def set_scaled(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] = factor * source[i]


@leaf
def scale(target: Floats, factor: float) -> None:
    for i in range(len(target)):
        target[i] *= factor


@leaf
def fill(target: Floats, value: float) -> None:
    for i in range(len(target)):
        target[i] = value


@leaf
def exponentiate(values: Floats) -> None:
    """exp in place, to 1e-13 within +-40. Unlike the library's, it vectorises.

    Scaling and squaring: a Taylor series gives exp(x / 64), which is squared six times.
    """
    for i in range(len(values)):
        x = min(max(values[i], -40.0), 40.0) * (1 / 64)
        y = 1 / 3628800 + x * (1 / 39916800 + x * (1 / 479001600 + x * (1 / 6227020800)))
        y = 1 / 720 + x * (1 / 5040 + x * (1 / 40320 + x * (1 / 362880 + x * y)))
        y = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * y)))))
        y = (y * y) * (y * y)
        y = (y * y) * (y * y)
        values[i] = (y * y) * (y * y)


@leaf
def invert(matrix: Floats, diagonal: Floats) -> None:
    """Invert a positive semi-definite matrix in place, by Gauss-Jordan sweeps.

    A column that repeats earlier ones is left out: its row and column become zero. `diagonal` is
    room to work in.
    """
    size = len(matrix)
    for k in range(size):
        diagonal[k] = matrix[k, k]
    for k in range(size):
        pivot, pivot_row = matrix[k, k], matrix[k]
        matrix[k, k] = 1.0
        scale(pivot_row, 1 / pivot if pivot > COLLINEAR * diagonal[k] and pivot > 0 else 0.0)
        for i in range(size):
            if i != k:
                factor = matrix[i, k]
                matrix[i, k] = 0.0
                add_scaled(matrix[i], -factor, pivot_row)
