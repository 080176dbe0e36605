"""The one solver: Newton's method for a penalised likelihood, reusing its inverse Hessian.

A refit moves the optimum a little, so the inverse from an earlier fit is nearly right. L-BFGS
corrections (Nocedal and Wright, algorithm 7.4) make up the rest, and the inverse is rebuilt only
when steps stop shrinking quickly. Most problems with teams keep only part of it, so a step costs
one pass over their matches however many teams there are.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from fairline.kernels.hessian import (
    Hessian,
    clear,
    invert_with_prior,
    is_whole,
    multiply,
    new_hessian,
)
from fairline.kernels.jit import inner, leaf
from fairline.kernels.vectors import add_scaled, dot, set_scaled, zeros
from fairline.support.arrays import Floats

Problem = TypeVar("Problem")

TOLERANCE = 1e-11
"""On the Newton decrement, twice the log-likelihood still to gain, which no unit affects."""
MEMORY = 5
MAX_STEPS = 400
SLOPE, STEP, SCRATCH, TRIAL, TRIAL_SLOPE, MOVES = range(6)
CHANGES = MOVES + MEMORY
"""Rows of `Posterior.work`. MOVES and CHANGES each start the last steps' and their slopes'."""


class Posterior(NamedTuple):
    """Parameters, their independent normal prior, and what the solver keeps between fits."""

    theta: Floats
    centre: Floats
    precision: Floats
    inverse: Hessian
    work: Floats


@inner
def new_posterior(size: int, groups: int) -> Posterior:
    work = np.zeros((CHANGES + MEMORY, size))
    return Posterior(zeros(size), zeros(size), zeros(size), new_hessian(size, groups), work)


@leaf
def error_against_field(posterior: Posterior, first: int, teams: int, seat: int) -> float:
    """The standard error of a team's rating less the mean of all, just after `refresh`.

    The rating is the sum of its parameters in each block of `teams`, from `first` on.
    """
    contrast, product = posterior.work[TRIAL], posterior.work[SCRATCH]
    for i in range(len(contrast)):
        contrast[i] = ((i - first) % teams == seat) - 1 / teams if i >= first else 0.0
    multiply(posterior.inverse, contrast, product)
    return math.sqrt(dot(contrast, product))


@leaf
def refresh(
    curvature: Callable[[Problem, Floats, Floats, Hessian], None],
    problem: Problem,
    posterior: Posterior,
) -> None:
    """Make `posterior.inverse` afresh at `posterior.theta`."""
    clear(posterior.inverse)
    curvature(problem, posterior.theta, posterior.work[SCRATCH], posterior.inverse)
    invert_with_prior(posterior.inverse, posterior.precision)


@leaf
def _direction(inverse: Hessian, work: Floats, shares: Floats, pairs: int) -> float:
    """Turn the slope in `work[SLOPE]` into a step in `work[STEP]`; return the Newton decrement."""
    slope, step, rest = work[SLOPE], work[STEP], work[SCRATCH]
    oldest = max(0, pairs - MEMORY)
    set_scaled(rest, 1.0, slope)
    for pair in range(pairs - 1, oldest - 1, -1):
        at = pair % MEMORY
        shares[MEMORY + at] = shares[at] * dot(work[MOVES + at], rest)
        add_scaled(rest, -shares[MEMORY + at], work[CHANGES + at])
    multiply(inverse, rest, step)
    for pair in range(oldest, pairs):
        at = pair % MEMORY
        overshoot = shares[at] * dot(work[CHANGES + at], step)
        add_scaled(step, shares[MEMORY + at] - overshoot, work[MOVES + at])
    return dot(slope, step)


@leaf
def _remember(work: Floats, shares: Floats, pairs: int, length: float) -> int:
    """Keep the step just taken and the change in slope that it made."""
    at = pairs % MEMORY
    bend = length * (dot(work[SLOPE], work[STEP]) - dot(work[TRIAL_SLOPE], work[STEP]))
    if bend <= 0:
        return 0
    for i in range(work.shape[1]):
        work[MOVES + at, i] = length * work[STEP, i]
        work[CHANGES + at, i] = work[SLOPE, i] - work[TRIAL_SLOPE, i]
    shares[at] = 1 / bend
    return pairs + 1


@inner
def maximise(
    gradient: Callable[[Problem, Floats, Floats], None],
    curvature: Callable[[Problem, Floats, Floats, Hessian], None],
    problem: Problem,
    posterior: Posterior,
    trace: Floats,
    tolerance: float,
) -> int:
    """Move `posterior.theta` to the optimum. Return the number of steps, or -1 if there is none.

    `gradient` adds the log-likelihood's slope to its last argument (NaN outside its domain), and
    `curvature`, given a spare row, the negative Hessian. With rows in `trace`, every step is a
    plain Newton step and is recorded there. A warm start that fails is tried again from the prior.
    """
    theta, centre, precision, inverse, work = posterior
    slope, step, trial, trial_slope = work[SLOPE], work[STEP], work[TRIAL], work[TRIAL_SLOPE]
    shares = zeros(2 * MEMORY)
    patience = 1 if len(trace) else (8 + len(theta) // 20 if is_whole(inverse) else 16)
    limit = len(trace) if len(trace) else MAX_STEPS
    steps, pairs, age, halvings, decrement, length = 0, 0, 0, 0, 0.0, 0.0
    restarted, converged = len(trace) > 0, False
    while not converged:
        for i in range(len(theta)):
            trial[i] = theta[i] + length * step[i] if length > 0 else theta[i]
            trial_slope[i] = precision[i] * (centre[i] - trial[i])
        gradient(problem, trial, trial_slope)
        # Along a concave line the slope alone shows an overshoot, which saves a log for each match.
        if length > 0 and not dot(trial_slope, step) > -(0.7 if steps < 20 else 0.2) * decrement:
            length *= 0.5
            halvings += 1
            if halvings < 60:
                continue
            steps = limit
        elif length > 0:
            pairs = _remember(work, shares, pairs, length)
            set_scaled(theta, 1.0, trial)
            if len(trace):
                set_scaled(trace[steps], 1.0, theta)
            steps += 1
            age += 1
        set_scaled(slope, 1.0, trial_slope)
        if math.isnan(inverse.joint[0, 0]) or age >= patience or halvings > 1:
            refresh(curvature, problem, posterior)
            pairs, age = 0, 0
        decrement = _direction(inverse, work, shares, pairs)
        length, halvings = 1.0, 0
        if steps >= limit or math.isnan(decrement):
            inverse.joint[0, 0] = np.nan
            if restarted:
                return -1
            set_scaled(theta, 1.0, centre)
            restarted, steps, length = True, 0, 0.0
        else:
            converged = decrement < tolerance
    add_scaled(theta, 1.0, step)
    if len(trace):
        set_scaled(trace[steps], 1.0, theta)
    # The fewer the parameters, the less a new inverse costs beside the steps that it saves.
    if age > (min(3 + len(theta) // 11, patience - 2) if is_whole(inverse) else 8):
        inverse.joint[0, 0] = np.nan
    return steps + 1
