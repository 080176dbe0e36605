"""The negative Hessian of a fit, and then its inverse, in room and time linear in the teams.

Parameters are put in groups, such as one league's attacks. The curvature is kept whole for moves of
entire groups, and otherwise only for each parameter and its partner. Where teams meet many others,
little else is left. With a group for each parameter, nothing is left out.
"""

from typing import NamedTuple

import numpy as np

from fairline.kernels.jit import inner, leaf
from fairline.kernels.vectors import add_scaled, dot, fill, invert, zeros
from fairline.support.arrays import Floats, Ints


class Hessian(NamedTuple):
    group: Ints
    partner: Ints
    """The parameter that is most closely tied to each, or itself."""
    joint: Floats
    """[group, group]. NaN first means stale."""
    own: Floats
    shared: Floats
    """The cell of each parameter and itself, and of it and its partner."""
    spare: Floats
    """Room the size of `joint`, and two more rows."""


@inner
def new_hessian(size: int, groups: int) -> Hessian:
    """With fewer groups than parameters, the caller fills in `group`."""
    group, partner = np.zeros(size, np.uint32), np.zeros(size, np.uint32)
    for i in range(size):
        group[i] = partner[i] = i
    joint, spare = np.zeros((groups, groups)), np.zeros((groups + 2, groups))
    joint[0, 0] = np.nan
    return Hessian(group, partner, joint, zeros(size), zeros(size), spare)


@leaf
def is_whole(hessian: Hessian) -> bool:
    return len(hessian.joint) == len(hessian.group)


@leaf
def add_curvature(hessian: Hessian, row: int, column: int, value: float) -> None:
    """Add to a symmetric pair of cells."""
    one, other = hessian.group[row], hessian.group[column]
    hessian.joint[one, other] += value
    if row == column:
        hessian.own[row] += value
        return
    hessian.joint[other, one] += value
    if hessian.partner[row] == column:
        hessian.shared[row] += value
        hessian.shared[column] += value


@leaf
def clear(hessian: Hessian) -> None:
    for group in range(len(hessian.joint)):
        fill(hessian.joint[group], 0.0)
        fill(hessian.spare[group], 0.0)
    fill(hessian.own, 0.0)
    fill(hessian.shared, 0.0)


@leaf
def invert_with_prior(hessian: Hessian, precision: Floats) -> None:
    group, partner, joint, own, shared, spare = hessian
    groups = len(joint)
    for i in range(len(group)):
        joint[group[i], group[i]] += precision[i]
        own[i] += precision[i]
    invert(joint, spare[groups])
    if is_whole(hessian):
        return
    # The partners' inverse moves whole groups too. That much comes off the groups' own.
    for i in range(len(group)):
        spare[group[i], group[i]] += own[i]
        spare[group[i], group[partner[i]]] += shared[i]
    invert(spare[:groups], spare[groups])
    for row in range(groups):
        add_scaled(joint[row], -1.0, spare[row])
    for i in range(len(group)):
        other = partner[i]
        if i <= other:
            determinant = own[i] * own[other] - shared[i] * shared[i]
            factor = 1 / determinant if determinant > 0 else 0.0
            own[i], own[other] = factor * own[other], factor * own[i]
            shared[i] = shared[other] = -factor * shared[i]


@leaf
def multiply(inverse: Hessian, vector: Floats, out: Floats) -> None:
    group, partner, joint, own, shared, spare = inverse
    sums, moves = (vector, out) if is_whole(inverse) else (spare[-2], spare[-1])
    if not is_whole(inverse):
        fill(sums, 0.0)
        for i in range(len(out)):
            sums[group[i]] += vector[i]
    for row in range(len(joint)):
        moves[row] = dot(sums, joint[row])
    if not is_whole(inverse):
        for i in range(len(out)):
            out[i] = moves[group[i]] + own[i] * vector[i] + shared[i] * vector[partner[i]]
