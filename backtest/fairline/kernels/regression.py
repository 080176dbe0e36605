"""Likelihoods of linear predictors: linear, logistic, Poisson, ordinal and multinomial.

Bradley-Terry is the logistic or ordinal one with a +1 and a -1 for the two teams of each row.

Parameters run: the coefficients (a block for each class after the first, if multinomial), the
ordinal cuts, then the teams. An ordinal fit needs an intercept, and its cuts are
`-c[0], c[0], c[1], ...`, so that with three classes a predictor of zero is an even match.
"""

import math
from typing import NamedTuple

import numpy as np

from fairline.kernels.hessian import Hessian, add_curvature
from fairline.kernels.jit import inner, kernel, leaf
from fairline.kernels.newton import TOLERANCE, Posterior, maximise, new_posterior, refresh
from fairline.kernels.vectors import add_scaled, dot, exponentiate, fill, set_scaled
from fairline.support.arrays import Floats, Ints

LINEAR, LOGISTIC, POISSON, ORDINAL, MULTINOMIAL = range(5)
BLOCK = 1024
"""Rows handled at once, so that their columns stay in the processor's cache."""


class Design(NamedTuple):
    family: int
    classes: int
    x: Floats
    """A row for each term."""
    y: Floats
    weight: Floats
    seats: Ints
    """The home and the away team's seat in each match (two rows), or no rows."""
    first: int
    last: int
    work: Floats


@inner
def new_work(classes: int) -> Floats:
    return np.zeros((classes + 3, BLOCK))


@leaf
def blocks_of(design: Design) -> int:
    return design.classes - 1 if design.family == MULTINOMIAL else 1


@leaf
def first_team(design: Design) -> int:
    """The index of the first team's parameter."""
    cuts = design.classes - 2 if design.family == ORDINAL else 0
    return blocks_of(design) * len(design.x) + cuts


@leaf
def _predict(design: Design, theta: Floats, start: int, size: int) -> None:
    """Put each block's mean in its row of `work`: for an ordinal fit, exp of the predictor."""
    family, x, seats, work = design.family, design.x, design.seats, design.work
    for block in range(blocks_of(design)):
        mean = work[3 + block, :size]
        fill(mean, 0.0)
        for term in range(len(x)):
            add_scaled(mean, theta[block * len(x) + term], x[term, start:])
        if len(seats):
            teams, home, away = theta[first_team(design) :], seats[0, start:], seats[1, start:]
            for i in range(size):
                mean[i] = mean[i] + teams[home[i]] - teams[away[i]]
        if family != LINEAR:
            exponentiate(mean)
    if family in (LOGISTIC, MULTINOMIAL):
        total = work[0, :size]
        fill(total, 1.0)
        for block in range(blocks_of(design)):
            add_scaled(total, 1.0, work[3 + block])
        for block in range(blocks_of(design)):
            for i in range(size):
                work[3 + block, i] /= total[i]


@leaf
def _project(
    design: Design, values: Floats, start: int, block: int, skip: int, out: Floats
) -> None:
    """Add the transposed design times `values` to `out`, but for the first `skip` terms."""
    x, seats = design.x, design.seats
    for term in range(skip, len(x)):
        out[block * len(x) + term] += dot(values, x[term, start:])
    if len(seats):
        teams, home, away = out[first_team(design) :], seats[0, start:], seats[1, start:]
        for i in range(len(values)):
            teams[home[i]] += values[i]
            teams[away[i]] -= values[i]


@leaf
def _cut(design: Design, theta: Floats, cut: int) -> tuple[int, float, float]:
    """A cut's parameter, the sign with which it enters, and its value."""
    index, sign = len(design.x) + max(cut - 1, 0), 1.0 if cut else -1.0
    return index, sign, sign * theta[index]


@leaf
def _cut_terms(design: Design, start: int, cut: int, value: float, out: Floats) -> float:
    """Each row's slope in one cut, in `out`, and its curvature, in `work[2]`.

    A class's probability factors into a logistic term for the cut above it, one for the cut below
    and one for the gap between them, so a cut needs no exp of its own for each row. Returns the
    weight of the class below the cut.
    """
    y, weight, odds, bend = design.y[start:], design.weight[start:], design.work[3], design.work[2]
    shift, level, below_weight = math.exp(-value), float(cut), 0.0
    for i in range(len(out)):
        under = 1 / (1 + odds[i] * shift)
        below = weight[i] * (y[i] == level)
        beside = below + weight[i] * (y[i] == level + 1)
        out[i] = below - beside * under
        bend[i] = beside * under * (1 - under)
        below_weight += below
    return below_weight


@leaf
def gradient(design: Design, theta: Floats, out: Floats) -> None:
    work = design.work
    for start in range(design.first, design.last, BLOCK):
        size = min(BLOCK, design.last - start)
        y, weight, residual = design.y[start:], design.weight[start:], work[0, :size]
        _predict(design, theta, start, size)
        if design.family == ORDINAL:
            fill(residual, 0.0)
            slopes = work[1, :size]
            for cut in range(design.classes - 1):
                index, sign, value = _cut(design, theta, cut)
                below_weight = _cut_terms(design, start, cut, value, slopes)
                total = 0.0
                for i in range(size):
                    residual[i] -= slopes[i]
                    total += slopes[i]
                out[index] += sign * total
                if cut:
                    lower, lower_sign, lower_value = _cut(design, theta, cut - 1)
                    gap = value - lower_value
                    push = below_weight / math.expm1(gap) if gap > 0 else np.nan
                    out[index] += push
                    out[lower] -= lower_sign * push
            _project(design, residual, start, 0, 0, out)
            continue
        for block in range(blocks_of(design)):
            mean, is_class, level = work[3 + block], design.family == MULTINOMIAL, block + 1.0
            for i in range(size):
                seen = (1.0 if y[i] == level else 0.0) if is_class else y[i]
                residual[i] = weight[i] * (seen - mean[i])
            _project(design, residual, start, block, 0, out)


@leaf
def _add_column(matrix: Hessian, index: int, values: Floats, first: int, sign: float) -> None:
    for other in range(first, len(values)):
        if values[other] != 0:
            add_curvature(matrix, index, other, sign * values[other])


@leaf
def _add_gram(
    design: Design, bend: Floats, start: int, row: int, block: int, column: Floats, out: Hessian
) -> None:
    """Add the design's Gram matrix under the weights `bend`, for one pair of blocks."""
    x, seats, weighted = design.x, design.seats, design.work[1, : len(bend)]
    for term in range(len(x)):
        values = x[term, start:]
        for i in range(len(bend)):
            weighted[i] = bend[i] * values[i]
        fill(column, 0.0)
        _project(design, weighted, start, block, term * (row == block), column)
        _add_column(out, row * len(x) + term, column, row * len(x) + term, 1.0)
    if len(seats):
        offset = first_team(design)
        for i in range(len(bend)):
            home, away = offset + int(seats[0, start + i]), offset + int(seats[1, start + i])
            add_curvature(out, home, home, bend[i])
            add_curvature(out, away, away, bend[i])
            add_curvature(out, home, away, -bend[i])


@leaf
def _add_cuts(
    design: Design, theta: Floats, start: int, bend: Floats, column: Floats, out: Hessian
) -> None:
    """Add the ordinal cuts' rows, and leave the predictor's own curvature in `bend`."""
    cut_bend = design.work[2, : len(bend)]
    fill(bend, 0.0)
    for cut in range(design.classes - 1):
        index, sign, value = _cut(design, theta, cut)
        below_weight = _cut_terms(design, start, cut, value, design.work[1, : len(bend)])
        total = 0.0
        for i in range(len(bend)):
            bend[i] += cut_bend[i]
            total += cut_bend[i]
        add_curvature(out, index, index, total)
        fill(column, 0.0)
        _project(design, cut_bend, start, 0, 0, column)
        _add_column(out, index, column, 0, -sign)
        if cut:
            lower, _, lower_value = _cut(design, theta, cut - 1)
            gap_bend = below_weight / (2 * math.sinh((value - lower_value) / 2)) ** 2
            add_curvature(out, index, index, gap_bend)
            add_curvature(out, lower, lower, gap_bend)
            add_curvature(out, index, lower, 2 * gap_bend if cut == 1 else -gap_bend)


@leaf
def curvature(design: Design, theta: Floats, column: Floats, out: Hessian) -> None:
    family, work = design.family, design.work
    for start in range(design.first, design.last, BLOCK):
        size = min(BLOCK, design.last - start)
        weight, bend = design.weight[start:], work[0, :size]
        _predict(design, theta, start, size)
        for row in range(blocks_of(design)):
            for block in range(row, blocks_of(design)):
                if family == ORDINAL:
                    _add_cuts(design, theta, start, bend, column, out)
                elif family == LINEAR:
                    set_scaled(bend, 1.0, weight)
                else:
                    same, bounded = 1.0 * (row == block), 1.0 * (family != POISSON)
                    for i in range(size):
                        other = same - bounded * work[3 + block, i]
                        bend[i] = weight[i] * work[3 + row, i] * other
                _add_gram(design, bend, start, row, block, column, out)


@leaf
def residual_variance(design: Design, theta: Floats) -> float:
    """Of a linear fit, allowing for the terms fitted."""
    squares, total, rows = 0.0, 0.0, design.last - design.first
    for start in range(design.first, design.last, BLOCK):
        size = min(BLOCK, design.last - start)
        y, weight, mean = design.y[start:], design.weight[start:], design.work[3]
        _predict(design, theta, start, size)
        for i in range(size):
            squares += weight[i] * (y[i] - mean[i]) * (y[i] - mean[i])
            total += weight[i]
    return squares / total * rows / (rows - len(theta)) if rows > len(theta) else np.nan


@inner
def solve(design: Design, posterior: Posterior, trace: Floats, exact: bool) -> int:
    """Fit. If `exact`, `posterior.inverse` is then the parameters' covariance."""
    steps = maximise(gradient, curvature, design, posterior, trace, TOLERANCE)
    if exact:
        refresh(curvature, design, posterior)
    return steps


@kernel
def fit(
    family: int,
    classes: int,
    x: Floats,
    y: Floats,
    weight: Floats,
    precision: Floats,
    theta: Floats,
    trace: Floats,
) -> tuple[int, Floats]:
    """One fit by plain Newton steps from `theta`, which it updates, under a zero-mean prior.

    Returns the number of steps (-1 if `trace` ran out) and the covariance, in which a collinear
    term has zeros. A linear fit's covariance is for unit variance.
    """
    no_seats = np.zeros((0, 0), np.uint32)
    design = Design(family, classes, x, y, weight, no_seats, 0, len(y), new_work(classes))
    posterior = new_posterior(len(theta), len(theta))
    set_scaled(posterior.theta, 1.0, theta)
    set_scaled(posterior.precision, 1.0, precision)
    steps = solve(design, posterior, trace, True)
    set_scaled(theta, 1.0, posterior.theta)
    return steps, posterior.inverse.joint
