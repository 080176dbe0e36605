"""The likelihood of the goal models: independent Poisson counts, times a variant's correction.

log(home rate) = base + home / 2 + attack[home] - defence[away], and the reverse for the away rate.

The Poisson part, and Dixon-Coles, depend on the matches only through sums for each pair of teams
that has met, so their cost does not grow with history. The other corrections need the matches
themselves. Curvature is the Poisson part's; the solver's updates absorb the difference.
"""

import math
from typing import NamedTuple

import numpy as np

from fairline.kernels.hessian import Hessian, add_curvature
from fairline.kernels.jit import leaf
from fairline.kernels.vectors import exponentiate, fill, set_scaled
from fairline.support.arrays import Floats, Ints

POISSON, DIXON_COLES, BIVARIATE, NEGATIVE_BINOMIAL = range(4)

BASE, HOME_ADVANTAGE, SHAPE, TEAMS = range(4)
"""Parameters: from TEAMS on come all attacks, then all defences. SHAPE is rho, the log of the
shared rate, or the log of the dispersion."""

AWAY_GROUND, NEUTRAL_GROUND, HOME_GROUND = range(3)
"""Where the first team of a pair plays."""
ANY_SCORE, NIL_NIL, NIL_ONE, ONE_NIL = range(4)
ATTACK, LEAK, SCORED, CONCEDED = range(4)
"""Rows of `Tally.by_team`: exp(attack), exp(-defence), and goals less those expected."""
RATE, SLOPE = 0, 2
"""Rows of `Tally.by_pair`, two each: a team's rate on neutral ground, and the slope in its log."""
PAIRS, FIRST_MATCH, END_MATCH, COUNTED_FROM, ON_GROUND = range(5)
HOME_LEAD, ONE_ALL = -2, -1

VECTOR = 16
NO_WEIGHT = 1e-13
"""More than rounding leaves of a weight that was added and taken off again."""


Corrections = tuple[float, float, float]
"""The slope in the home or first teams' lead, that in the shape, and the latter's sum of squares,
which stands in for its curvature."""


class Tally(NamedTuple):
    variant: int
    style_precision: float
    """Extra precision on attack minus defence. A huge one leaves each team one strength."""
    seat: Ints
    seated: Ints
    """As in `Roster`."""
    pairs: Ints
    """Two teams for each pair that has met."""
    exposure: Floats
    """[ground, score, pair]: the weight of such matches."""
    observed: Floats
    """The weighted goals that each team scored, then those it conceded, HOME_LEAD and ONE_ALL."""
    places: Ints
    """Each match's pair and ground."""
    scores: Floats
    """Each match's, in the order of its pair."""
    weight: Floats
    used: Ints
    """The number of pairs, the window's rows, the first row ever in the sums, and from ON_GROUND
    on, the number of matches on each ground."""
    by_team: Floats
    by_pair: Floats
    by_count: Floats
    """For each number of goals, the part of a negative binomial's slope that no rate affects."""


@leaf
def whole_vectors(size: int) -> int:
    """A loop that ends partway through a vector takes its last numbers one at a time."""
    return (size + VECTOR - 1) // VECTOR * VECTOR


@leaf
def _set_rates(theta: Floats, seated: Ints, pairs: Ints, work: Floats, by_pair: Floats) -> None:
    teams, factors = (len(theta) - TEAMS) // 2, work[SCORED:].reshape(-1)
    for seat in range(teams):
        factors[seat] = theta[BASE] + theta[TEAMS + seat]
        factors[teams + seat] = -theta[TEAMS + teams + seat]
    exponentiate(factors[: whole_vectors(2 * teams)])
    attack, leak = work[ATTACK], work[LEAK]
    for seat in range(teams):
        attack[seated[seat]], leak[seated[seat]] = factors[seat], factors[teams + seat]
    for pair in range(len(pairs) // 2):
        one, other = pairs[2 * pair], pairs[2 * pair + 1]
        rate, other_rate = attack[one] * leak[other], attack[other] * leak[one]
        by_pair[RATE, pair], by_pair[RATE + 1, pair] = rate, other_rate


@leaf
def _take_expected(work: Floats, weight: Floats, lift: float, drop: float) -> float:
    """Take one ground's expected goals from each SLOPE. Return the first teams' lead in them."""
    lead = 0.0
    for pair in range(len(weight)):
        goals = weight[pair] * work[RATE, pair] * lift
        other_goals = weight[pair] * work[RATE + 1, pair] * drop
        work[SLOPE, pair] -= goals
        work[SLOPE + 1, pair] -= other_goals
        lead += goals - other_goals
    return lead


@leaf
def _add_low_scores(
    work: Floats, weight: Floats, pairs: int, lift: float, drop: float, rho: float
) -> Corrections:
    """Dixon and Coles's correction on one ground: tau = 1 + rho * lean, for 0-0, 0-1 and 1-0."""
    lead = by_shape = squares = 0.0
    for pair in range(pairs):
        rate, other_rate = work[RATE, pair] * lift, work[RATE + 1, pair] * drop
        level, lost, won = weight[NIL_NIL, pair], weight[NIL_ONE, pair], weight[ONE_NIL, pair]
        by_level = -rate * other_rate if level > NO_WEIGHT else 0.0
        by_lost = rate if lost > NO_WEIGHT else 0.0
        by_won = other_rate if won > NO_WEIGHT else 0.0
        tau_level, tau_lost, tau_won = 1 + rho * by_level, 1 + rho * by_lost, 1 + rho * by_won
        # One division serves all three.
        is_valid = (tau_level > 0) & (tau_lost > 0) & (tau_won > 0)
        share = 1 / (tau_level * tau_lost * tau_won if is_valid else np.nan)
        by_level *= share * tau_lost * tau_won
        by_lost *= share * tau_level * tau_won
        by_won *= share * tau_level * tau_lost
        level, lost, won = level * by_level, lost * by_lost, won * by_won
        work[SLOPE, pair] += rho * (level + lost)
        work[SLOPE + 1, pair] += rho * (level + won)
        lead += lost - won
        by_shape += level + lost + won
        squares += level * by_level + lost * by_lost + won * by_won
    return rho * lead, by_shape, squares


@leaf
def _overdispersed(
    goals: float, rate: float, dispersion: float, by_count: Floats
) -> tuple[float, float]:
    """A negative binomial's slopes: in its log rate, less Poisson's; in its log dispersion."""
    excess = rate * dispersion
    shortfall = (rate - goals) / (1 + excess)
    of_goals = by_count[max(int(goals), 0)]
    return shortfall * excess, math.log1p(excess) / dispersion - shortfall - of_goals


@leaf
def _count_slopes(
    variant: int,
    shape: float,
    by_count: Floats,
    x: float,
    y: float,
    home_rate: float,
    away_rate: float,
) -> tuple[float, float, float]:
    """A correction's slopes in the two log rates and in the log of `shape`."""
    if variant == NEGATIVE_BINOMIAL:
        by_home, home_shape = _overdispersed(x, home_rate, shape, by_count)
        by_away, away_shape = _overdispersed(y, away_rate, shape, by_count)
        return by_home, by_away, home_shape + away_shape
    term, total, shared_goals = 1.0, 1.0, 0.0
    for shared in range(1, int(min(x, y)) + 1):
        term *= (x - shared + 1) * (y - shared + 1) / shared * shape / (home_rate * away_rate)
        total += term
        shared_goals += shared * term
    return -shared_goals / total, -shared_goals / total, shared_goals / total - shape


@leaf
def _set_slopes(tally: Tally, theta: Floats) -> Corrections:
    """Fill in `by_pair`, with all but the observed goals."""
    variant, work, rho, lift = tally.variant, tally.by_pair, theta[SHAPE], _lifts(theta)
    _set_rates(theta, tally.seated, tally.pairs[: 2 * tally.used[PAIRS]], tally.by_team, work)
    pairs = whole_vectors(tally.used[PAIRS])
    fill(work[SLOPE, :pairs], 0.0)
    fill(work[SLOPE + 1, :pairs], 0.0)
    lead = by_shape = squares = 0.0
    for ground in range(3):
        side, exposure = ground - NEUTRAL_GROUND, tally.exposure[ground]
        own, other = lift[ground], lift[HOME_GROUND - ground]
        if tally.used[ON_GROUND + ground]:
            lead -= side * _take_expected(work, exposure[ANY_SCORE, :pairs], own, other)
            if variant == DIXON_COLES:
                low = _add_low_scores(work, exposure, pairs, own, other, rho)
                lead, by_shape, squares = lead + side * low[0], by_shape + low[1], squares + low[2]
    if variant == DIXON_COLES:
        # tau is 1 - rho at 1-1, whoever plays.
        one_all = tally.observed[ONE_ALL] / (1 - rho) if rho < 1 else np.nan
        by_shape, squares = by_shape - one_all, squares + one_all / (1 - rho)
    elif variant != POISSON:
        shape, places = math.exp(theta[SHAPE]), tally.places
        by_count = tally.by_count
        for goals in range(1, len(by_count)):
            by_count[goals] = by_count[goals - 1] + 1 / (1 + (goals - 1) * shape)
        for row in range(tally.used[FIRST_MATCH], tally.used[END_MATCH]):
            pair, ground, weight = places[row, 0], places[row, 1], tally.weight[row]
            rate = work[RATE, pair] * lift[ground]
            other_rate = work[RATE + 1, pair] * lift[HOME_GROUND - ground]
            x, y = tally.scores[row, 0], tally.scores[row, 1]
            by_one, by_other, slope = _count_slopes(
                variant, shape, by_count, x, y, rate, other_rate
            )
            work[SLOPE, pair] += weight * by_one
            work[SLOPE + 1, pair] += weight * by_other
            lead += (ground - NEUTRAL_GROUND) * weight * (by_one - by_other)
            by_shape += weight * slope
            squares += weight * slope * slope
    return lead, by_shape, squares


@leaf
def _lifts(theta: Floats) -> tuple[float, float, float]:
    """What multiplies a team's rate on each ground."""
    lift = math.exp(theta[HOME_ADVANTAGE] / 2)
    return 1 / lift, 1.0, lift


@leaf
def gradient(tally: Tally, theta: Floats, out: Floats) -> None:
    lead, by_shape, _ = _set_slopes(tally, theta)
    everyone, pairs = len(tally.seat), tally.pairs
    scored, conceded = tally.by_team[SCORED, :everyone], tally.by_team[CONCEDED, :everyone]
    set_scaled(scored, 1.0, tally.observed)
    set_scaled(conceded, 1.0, tally.observed[everyone:])
    for pair in range(tally.used[PAIRS]):
        one, other = pairs[2 * pair], pairs[2 * pair + 1]
        by_one, by_other = tally.by_pair[SLOPE, pair], tally.by_pair[SLOPE + 1, pair]
        scored[one] += by_one
        conceded[other] += by_one
        scored[other] += by_other
        conceded[one] += by_other
    teams, by_base = (len(theta) - TEAMS) // 2, 0.0
    for seat in range(teams):
        team, attack, defence = tally.seated[seat], TEAMS + seat, TEAMS + teams + seat
        style = tally.style_precision * (theta[attack] - theta[defence])
        out[attack] += scored[team] - style
        out[defence] += style - conceded[team]
        by_base += scored[team]
    out[BASE] += by_base
    out[HOME_ADVANTAGE] += (tally.observed[HOME_LEAD] + lead) / 2
    out[SHAPE] += by_shape


@leaf
def curvature(tally: Tally, theta: Floats, leads: Floats, out: Hessian) -> None:
    add_curvature(out, SHAPE, SHAPE, _set_slopes(tally, theta)[2])
    teams, (drop, _, lift), at_grounds = (len(theta) - TEAMS) // 2, _lifts(theta), 0.0
    exposure, scored, conceded = tally.exposure, tally.by_team[SCORED], tally.by_team[CONCEDED]
    fill(scored, 0.0)
    fill(conceded, 0.0)
    fill(leads, 0.0)
    for turn in range(2):
        for pair in range(tally.used[PAIRS]):
            seat, other = (
                tally.seat[tally.pairs[2 * pair + turn]],
                tally.seat[tally.pairs[2 * pair + 1 - turn]],
            )
            if min(seat, other) < 0:
                continue
            rate = tally.by_pair[RATE + turn, pair]
            home = rate * exposure[HOME_GROUND - 2 * turn, ANY_SCORE, pair] * lift
            away = rate * exposure[AWAY_GROUND + 2 * turn, ANY_SCORE, pair] * drop
            goals = home + away + rate * exposure[NEUTRAL_GROUND, ANY_SCORE, pair]
            add_curvature(out, TEAMS + seat, TEAMS + teams + other, -goals)
            scored[seat] += goals
            conceded[other] += goals
            leads[TEAMS + seat] += home - away
            leads[TEAMS + teams + other] -= home - away
            at_grounds += home + away
    add_curvature(out, HOME_ADVANTAGE, HOME_ADVANTAGE, at_grounds / 4)
    for at in range(TEAMS, TEAMS + 2 * teams):
        is_attack = at < TEAMS + teams
        goals = scored[at - TEAMS] if is_attack else conceded[at - TEAMS - teams]
        add_curvature(out, at, at, goals + tally.style_precision)
        add_curvature(out, BASE, at, goals if is_attack else -goals)
        add_curvature(out, HOME_ADVANTAGE, at, leads[at] / 2)
        if is_attack:
            add_curvature(out, at, at + teams, -tally.style_precision)
            add_curvature(out, BASE, BASE, goals)
            add_curvature(out, BASE, HOME_ADVANTAGE, leads[at] / 2)
