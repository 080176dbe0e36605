"""The likelihood of the goal models: independent Poisson counts, times a variant's correction.

log(home rate) = base + home / 2 + attack[home] - defence[away], and the reverse for the away rate.

The Poisson part depends on the matches only through sums for each pair of teams, so its cost does
not grow with history. A correction needs the matches themselves: for Dixon-Coles, only those
with under two goals. Curvature is the Poisson part's; the solver's updates absorb the difference.
"""

import math
from typing import NamedTuple

import numpy as np

from fairline.kernels.jit import leaf
from fairline.kernels.newton import add_curvature
from fairline.kernels.vectors import add_scaled, exponentiate, fill
from fairline.support.arrays import Floats, Ints

POISSON, DIXON_COLES, BIVARIATE, NEGATIVE_BINOMIAL = range(4)

BASE, HOME_ADVANTAGE, SHAPE, TEAMS = range(4)
"""Parameters: from TEAMS on come all attacks, then all defences. SHAPE is rho, the log of the
shared rate, or the log of the dispersion."""

AWAY_GROUND, NEUTRAL_GROUND, HOME_GROUND = range(3)


class Tally(NamedTuple):
    variant: int
    style_precision: float
    """Extra precision on attack minus defence. A huge one leaves each team one strength."""
    exposure: Floats
    """[ground, attacker, defender]: the weight of such matches, padded to whole vectors."""
    observed: Floats
    """The weighted goals that bear on each parameter."""
    grounds: Floats
    """The number of matches on each kind of ground."""
    seats: Ints
    """For each corrected match: the home seat, the away seat, and whether it is at home."""
    scores: Floats
    """For each corrected match: the home score and the away score."""
    weight: Floats
    span: Ints
    """The corrected matches that are in the window."""
    work: Floats


@leaf
def _set_factors(tally: Tally, theta: Floats) -> int:
    """Put exp(attack) and exp(-defence) in the first rows of `work`. Return the number of teams."""
    teams, work = (len(theta) - TEAMS) // 2, tally.work
    for seat in range(teams):
        work[0, seat] = theta[BASE] + theta[TEAMS + seat]
        work[1, seat] = -theta[TEAMS + teams + seat]
    exponentiate(work[0, :teams])
    exponentiate(work[1, :teams])
    return teams


@leaf
def _overdispersed(goals: float, rate: float, size: float) -> tuple[float, float]:
    """A negative binomial's slopes: in its log rate, less Poisson's; in its log dispersion."""
    by_size = (rate - goals) / (size + rate) - math.log1p(rate / size)
    for below in range(int(goals)):
        by_size += 1 / (size + below)
    return (rate - goals) * rate / (size + rate), -size * by_size


@leaf
def _count_slopes(
    variant: int, shape: float, x: float, y: float, home_rate: float, away_rate: float
) -> tuple[float, float, float]:
    """A correction's slopes in the two log rates and in the log of `shape`."""
    if variant == NEGATIVE_BINOMIAL:
        by_home, home_shape = _overdispersed(x, home_rate, 1 / shape)
        by_away, away_shape = _overdispersed(y, away_rate, 1 / shape)
        return by_home, by_away, home_shape + away_shape
    term, total, shared_goals = 1.0, 1.0, 0.0
    for shared in range(1, int(min(x, y)) + 1):
        term *= (x - shared + 1) * (y - shared + 1) / shared * shape / (home_rate * away_rate)
        total += term
        shared_goals += shared * term
    return -shared_goals / total, -shared_goals / total, shared_goals / total - shape


@leaf
def _add_corrections(tally: Tally, theta: Floats) -> tuple[float, float, float, float]:
    """Subtract the corrections' slopes from the expected goals in `work[2]` and `work[3]`.

    Returns their sums for the home rate, for the home advantage, for the shape, and the sum of
    squares for the shape, which stands in for its curvature.
    """
    variant, seats, scores, weight = tally.variant, tally.seats, tally.scores, tally.weight
    work, rho, shape = tally.work, theta[SHAPE], math.exp(theta[SHAPE])
    lift = math.exp(theta[HOME_ADVANTAGE] / 2)
    by_base = by_advantage = by_shape = squares = 0.0
    if variant == DIXON_COLES:
        # tau is 1 - rho at 1-1, whoever plays. `observed` already holds that slope at rho = 0.
        one_all = tally.observed[SHAPE] / (1 - rho) if rho < 1 else np.nan
        by_shape, squares = rho * one_all, -one_all / (1 - rho)
    for row in range(np.uint64(tally.span[0]), np.uint64(tally.span[1])):
        home, away, at_home = seats[row, 0], seats[row, 1], seats[row, 2]
        x, y = scores[row, 0], scores[row, 1]
        home_rate = work[0, home] * work[1, away] * (lift if at_home else 1.0)
        away_rate = work[0, away] * work[1, home] * (1 / lift if at_home else 1.0)
        if variant == DIXON_COLES:
            # tau = 1 + rho * lean for 0-0, 0-1 and 1-0, written without branches.
            lean = (home_rate * (1 - x) - x) * (y - away_rate * (1 - y))
            slope = lean / (1 + rho * lean) if 1 + rho * lean > 0 else np.nan
            by_home, by_away = rho * slope * (1 - x), rho * slope * (1 - y)
        else:
            by_home, by_away, slope = _count_slopes(variant, shape, x, y, home_rate, away_rate)
        by_home, by_away = weight[row] * by_home, weight[row] * by_away
        work[2, home] -= by_home
        work[3, away] -= by_home
        work[2, away] -= by_away
        work[3, home] -= by_away
        by_base += by_home + by_away
        by_advantage += at_home * (by_home - by_away) / 2
        by_shape += weight[row] * slope
        squares += weight[row] * slope * slope
    return by_base, by_advantage, by_shape, squares


@leaf
def gradient(tally: Tally, theta: Floats, out: Floats) -> None:
    exposure, work, teams = tally.exposure, tally.work, _set_factors(tally, theta)
    attack, leak, scored, conceded = work[0], work[1], work[2], work[3]
    fill(scored, 0.0)
    fill(conceded, 0.0)
    for ground in range(3):
        if tally.grounds[ground] == 0:
            continue
        side = (ground - NEUTRAL_GROUND) / 2
        lift, expected = math.exp(side * theta[HOME_ADVANTAGE]), 0.0
        for seat in range(teams):
            rate, total = lift * attack[seat], 0.0
            for other in range(len(leak)):
                goals = rate * exposure[ground, seat, other] * leak[other]
                conceded[other] += goals
                total += goals
            scored[seat] += total
            expected += total
        out[BASE] -= expected
        out[HOME_ADVANTAGE] -= side * expected
    by_base, by_advantage, by_shape, _ = _add_corrections(tally, theta)
    out[BASE] += by_base
    out[HOME_ADVANTAGE] += by_advantage
    out[SHAPE] += by_shape
    add_scaled(out, 1.0, tally.observed)
    for seat in range(teams):
        style = tally.style_precision * (theta[TEAMS + seat] - theta[TEAMS + teams + seat])
        out[TEAMS + seat] -= scored[seat] + style
        out[TEAMS + teams + seat] += conceded[seat] + style


@leaf
def curvature(tally: Tally, theta: Floats, _spare: Floats, out: Floats) -> None:
    exposure, work, teams = tally.exposure, tally.work, _set_factors(tally, theta)
    add_curvature(out, SHAPE, SHAPE, _add_corrections(tally, theta)[3])
    for ground in range(3):
        if tally.grounds[ground] == 0:
            continue
        side = (ground - NEUTRAL_GROUND) / 2
        lift = math.exp(side * theta[HOME_ADVANTAGE])
        fill(work[3], 0.0)
        for seat in range(teams):
            work[2, seat] = 0.0
            for other in range(teams):
                goals = lift * work[0, seat] * exposure[ground, seat, other] * work[1, other]
                work[2, seat] += goals
                work[3, other] += goals
                add_curvature(out, TEAMS + seat, TEAMS + teams + other, -goals)
        for seat in range(teams):
            attack, defence, scored = TEAMS + seat, TEAMS + teams + seat, work[2, seat]
            add_curvature(out, attack, attack, scored)
            add_curvature(out, defence, defence, work[3, seat])
            for common in range(2):
                factor = side if common == HOME_ADVANTAGE else 1.0
                add_curvature(out, common, attack, factor * scored)
                add_curvature(out, common, defence, -factor * work[3, seat])
                for second in range(common, 2):
                    other_factor = side if second == HOME_ADVANTAGE else 1.0
                    add_curvature(out, common, second, factor * other_factor * scored)
    for seat in range(teams):
        add_curvature(out, TEAMS + seat, TEAMS + seat, tally.style_precision)
        add_curvature(out, TEAMS + teams + seat, TEAMS + teams + seat, tally.style_precision)
        add_curvature(out, TEAMS + seat, TEAMS + teams + seat, -tally.style_precision)
