"""Constantinou and Fenton's pi-ratings: one at home and one away for each team."""

import math
from typing import NamedTuple

import numpy as np

from fairline.kernels.jit import inner, kernel
from fairline.kernels.walk import AT_HOME, AWAY, EXTRA, HOME, TIER, walk
from fairline.support.arrays import Floats, Ints

GAP, HOME_RATING, AWAY_RATING, OUTPUTS = range(4)
AT_OWN_GROUND, ON_THE_ROAD, PLAYED = range(3)
TIER_STEP = 0.8


class State(NamedTuple):
    rate: float
    crossover: float
    teams: Floats
    seen: int


@inner
def _margin(rating: float) -> float:
    """The expected lead over an average team."""
    return math.copysign(10 ** (abs(rating) / 3) - 1, rating)


@inner
def _rating(teams: Floats, match: Floats, side: int, own_ground: float) -> float:
    team = teams[int(match[HOME + side])]
    if not team[PLAYED]:
        return -TIER_STEP * (match[TIER] - 1)
    return own_ground * team[AT_OWN_GROUND] + (1 - own_ground) * team[ON_THE_ROAD]


@inner
def _gap(teams: Floats, match: Floats) -> float:
    own = (1 + match[AT_HOME]) / 2
    return _margin(_rating(teams, match, 0, own)) - _margin(_rating(teams, match, 1, 1 - own))


@inner
def _step(state: State, _today: float, history: Floats, fixtures: Floats, out: Floats) -> State:
    rate, crossover, teams, seen = state
    for row in range(seen, len(history)):
        match = history[row]
        miss = match[EXTRA] - _gap(teams, match)
        change = rate * math.copysign(3 * math.log10(1 + abs(miss)), miss)
        for side in range(AWAY - HOME + 1):
            team, sign = teams[int(match[HOME + side])], 1 - 2 * side
            own = (1 + sign * match[AT_HOME]) / 2
            for ground, share in ((AT_OWN_GROUND, own), (ON_THE_ROAD, 1 - own)):
                before = team[ground] if team[PLAYED] else _rating(teams, match, side, own)
                team[ground] = before + sign * change * (share + crossover * (1 - share))
            team[PLAYED] += 1
    for row in range(len(fixtures)):
        out[row, GAP] = _gap(teams, fixtures[row])
        out[row, HOME_RATING] = _rating(teams, fixtures[row], 0, 0.5)
        out[row, AWAY_RATING] = _rating(teams, fixtures[row], 1, 0.5)
    return State(rate, crossover, teams, len(history))


@kernel
def run(
    rate: float,
    crossover: float,
    teams: int,
    steps: Ints,
    history: Floats,
    fixtures: Floats,
    out: Floats,
) -> None:
    state = State(rate, crossover, np.zeros((teams, PLAYED + 1)), 0)
    walk(_step, state, steps, history, fixtures, out)
