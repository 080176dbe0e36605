"""How a Kalman filter's states move between matches, and which of them hold a seat in it.

Every party to a match has two states. A team or a player has a lasting `class` and a `form` that
fades. The pool has its home advantage (or scoring level) and the cost of playing two days running.
A league has its own departure from the pool's figure, and the standing of its newcomers.
"""

import math
from typing import NamedTuple

from fairline.kernels.dynamics import Dynamics
from fairline.kernels.jit import inner
from fairline.kernels.vectors import fill, set_scaled
from fairline.kernels.walk import DAY, LEAGUE, SEASON, TIER
from fairline.support.arrays import Floats, Ints

POOL, DIVISION, PLAYER, TEAM = range(4)
SEAT, KIND, LAST_ROW, LAST_DAY, LAST_SEASON, LAST_LEAGUE, LAST_TIER, PLAYED = range(8)
KEPT_MEAN, KEPT_VARIANCE, COLUMNS = 8, 10, 12
SOURCE, FACTOR, SHIFT, NOISE = range(4)
"""A state moves to `factor * states[source] + shift`, and gains the variance `noise`."""

MOST_SEATS = 192
IDLE_DAYS = 300
YEAR = 365.25


class Belief(NamedTuple):
    """Seat s holds states 2s and 2s + 1. Seat 0 stays zero: it is the source of unseated states."""

    mean: Floats
    covariance: Floats
    parties: Floats
    seated: Ints
    """The number of seats in use, and then the party in each."""


@inner
def _league_mean(belief: Belief, match: Floats) -> tuple[float, bool]:
    """The mean class in a match's league (NaN if it is empty), and whether it ran last season."""
    total, count, established = 0.0, 0.0, False
    for seat in range(1, belief.seated[0]):
        party = belief.parties[belief.seated[seat]]
        member = party[KIND] == TEAM and party[LAST_LEAGUE] == match[LEAGUE]
        if member and party[LAST_SEASON] >= match[SEASON] - 1:
            total, count = total + belief.mean[2 * seat], count + 1
            established |= party[LAST_SEASON] < match[SEASON]
    return total / count, established


@inner
def _fade(move: Floats, factor: float, shift: float, noise: float) -> None:
    move[FACTOR] *= factor
    move[SHIFT] = factor * move[SHIFT] + shift
    move[NOISE] = factor * factor * move[NOISE] + noise


@inner
def _plan_team(
    rules: Dynamics, belief: Belief, party: Floats, division: int, match: Floats, moves: Floats
) -> None:
    """A team's first match of a season."""
    lasting, form = moves[0], moves[1]
    centre, established = _league_mean(belief, match)
    if math.isnan(centre):
        centre = -rules.tier_gap * (match[TIER] - 1)
    if party[LAST_ROW] and party[LAST_SEASON] >= match[SEASON] - 1:
        moved = party[LAST_LEAGUE] != match[LEAGUE]
        carry = rules.moved_carry if moved else rules.class_carry
        jump = rules.moved_jump if moved else rules.class_jump
        _fade(lasting, carry, (1 - carry) * centre, jump * jump)
        shift = rules.promoted_form * (match[TIER] < party[LAST_TIER])
        shift += rules.relegated_form * (match[TIER] > party[LAST_TIER])
        _fade(form, rules.form_carry, shift, rules.form_sd**2 * (1 - rules.form_carry**2))
        return
    _fade(form, 0.0, 0.0, rules.form_sd**2)
    if established:
        entry = rules.newcomer_mean if match[TIER] == 1 else rules.lower_newcomer_mean
        _fade(lasting, 0.0, centre + entry, rules.newcomer_sd**2)
        lasting[SOURCE], lasting[FACTOR] = 2 * belief.parties[division, SEAT] + 1, 1.0
    else:
        _fade(lasting, 0.0, centre, rules.founder_sd**2)


@inner
def plan(
    rules: Dynamics, belief: Belief, who: int, division: int, match: Floats, moves: Floats
) -> None:
    """Write how a party's two states move from its last match to this one. Nothing is changed."""
    party, first, second = belief.parties[who], moves[0], moves[1]
    for state in range(len(moves)):
        moves[state, SOURCE], moves[state, FACTOR] = 2 * party[SEAT] + state, 1.0
        moves[state, SHIFT] = party[KEPT_MEAN + state]
        moves[state, NOISE] = party[KEPT_VARIANCE + state]
    new = party[LAST_ROW] == 0
    days = 0.0 if new else max(match[DAY] - party[LAST_DAY], 0.0)
    if party[KIND] == POOL:
        first[SHIFT] += new * rules.pool_mean
        first[NOISE] += new * rules.pool_sd**2 + rules.pool_drift**2 * days / YEAR
        second[NOISE] += new * rules.tiredness_sd**2
    elif party[KIND] == DIVISION:
        first[NOISE] += new * rules.league_sd**2 + rules.league_drift**2 * days / YEAR
        second[NOISE] += new * rules.entry_sd**2
    elif party[KIND] == PLAYER:
        first[NOISE] += new * rules.player_sd**2 + rules.player_drift**2 * days / YEAR
        second[SHIFT] += new * rules.debut_mean
        _fade(second, 1.0 if new else rules.debut_carry, 0.0, new * rules.debut_sd**2)
    else:
        carry = math.exp(-days / rules.form_days)
        _fade(second, carry, 0.0, rules.form_sd**2 * (1 - carry * carry))
        if new or party[LAST_SEASON] < match[SEASON]:
            _plan_team(rules, belief, party, division, match, moves)
        else:
            first[NOISE] += rules.class_drift**2 * days / YEAR


@inner
def _free_seat(belief: Belief, today: float) -> int:
    """An unused seat or, if its party has gone or all are taken, the one unused for longest.

    A party that loses its seat keeps its means and variances and forgets its covariances, so the
    cost of a match has a ceiling however many teams there are.
    """
    mean, covariance, parties, seated = belief
    seat = 1
    for other in range(2, seated[0]):
        if parties[seated[other], LAST_ROW] < parties[seated[seat], LAST_ROW]:
            seat = other
    party = parties[seated[seat]]
    if seated[0] == 1 or (seated[0] < len(seated) and today - party[LAST_DAY] < IDLE_DAYS):
        seated[0] += 1
        return seated[0] - 1
    party[SEAT], shared = 0.0, covariance[2 * seat, 2 * seat + 1]
    for state in range(2):
        at = 2 * seat + state
        party[KEPT_MEAN + state] = mean[at]
        party[KEPT_VARIANCE + state] = max(covariance[at, at] + shared, 0.0)
    return seat


@inner
def advance(belief: Belief, who: int, row: int, match: Floats, moves: Floats) -> None:
    """Seat a party, and move its states as planned."""
    mean, covariance, parties, seated = belief
    party = parties[who]
    if not party[SEAT]:
        party[SEAT] = _free_seat(belief, match[DAY])
        seated[int(party[SEAT])] = who
        fill(party[KEPT_MEAN:], 0.0)
    size = 2 * seated[0]
    for state in range(len(moves)):
        at, source = 2 * int(party[SEAT]) + state, int(moves[state, SOURCE])
        factor = moves[state, FACTOR]
        variance = factor * factor * covariance[source, source] + moves[state, NOISE]
        mean[at] = factor * mean[source] + moves[state, SHIFT]
        if factor != 1 or source != at:
            set_scaled(covariance[at, :size], factor, covariance[source])
            for other in range(size):
                covariance[other, at] = covariance[at, other]
        covariance[at, at] = variance
    party[PLAYED] = party[PLAYED] + 1 if party[LAST_SEASON] >= match[SEASON] else 1
    party[LAST_ROW], party[LAST_DAY], party[LAST_LEAGUE] = row + 1, match[DAY], match[LEAGUE]
    party[LAST_SEASON], party[LAST_TIER] = max(party[LAST_SEASON], match[SEASON]), match[TIER]
