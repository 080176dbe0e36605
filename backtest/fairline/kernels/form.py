"""Each team's recent mean of a statistic, for and against, and the day of its last match."""

from typing import NamedTuple

import numpy as np

from fairline.kernels.jit import kernel, template
from fairline.kernels.vectors import zeros
from fairline.kernels.walk import AWAY, DAY, EXTRA, HOME, SEASON, walk
from fairline.support.arrays import Floats, Ints

FOR, AGAINST, REST, PER_SIDE = range(4)
"""Outputs: the home side's, then the away side's."""
WEIGHT, PLAYED, LAST_DAY, LAST_SEASON = range(2, 6)

LEAGUE_MEMORY = 0.999


class Settings(NamedTuple):
    window: int
    """In matches; 0 for no limit."""
    decay_per_match: float
    prior_matches: float
    """League-average matches added to every team's."""
    this_season: bool
    by_venue: bool
    """Whether a team at home and the same team away are kept apart."""


class State(NamedTuple):
    settings: Settings
    teams: Floats
    recent: Floats
    """Each team's last `window` values, for and against, as a ring."""
    league: Floats
    """The decayed sum and weight of everyone's values."""
    seen: int


@template
def _step(state: State, _today: float, history: Floats, fixtures: Floats, out: Floats) -> State:
    settings, teams, recent, league, seen = state
    window, decay = settings.window, settings.decay_per_match
    for row in range(seen, len(history)):
        league[0] = LEAGUE_MEMORY * league[0] + history[row, EXTRA] + history[row, EXTRA + 1]
        league[1] = LEAGUE_MEMORY * league[1] + 2
        for side in range(AWAY - HOME + 1):
            team = 2 * int(history[row, HOME + side]) + side * settings.by_venue
            if settings.this_season and teams[team, LAST_SEASON] != history[row, SEASON]:
                for column in range(PLAYED + 1):
                    teams[team, column] = 0.0
            played = int(teams[team, PLAYED])
            leaving = decay**window if 0 < window <= played else 0.0
            for kind in range(AGAINST + 1):
                value, slot = history[row, EXTRA + (side + kind) % 2], played % max(window, 1)
                teams[team, kind] = decay * teams[team, kind] + value
                teams[team, kind] -= leaving * recent[team, 2 * slot + kind]
                recent[team, 2 * slot + kind] = value
            teams[team, WEIGHT] = decay * teams[team, WEIGHT] + 1 - leaving
            teams[team, PLAYED] += 1
            teams[team, LAST_DAY], teams[team, LAST_SEASON] = (
                history[row, DAY],
                history[row, SEASON],
            )
    for row in range(len(fixtures) if len(history) else 0):
        for side in range(AWAY - HOME + 1):
            team = 2 * int(fixtures[row, HOME + side]) + side * settings.by_venue
            mean = league[0] / league[1]
            weight, known = teams[team, WEIGHT] + settings.prior_matches, teams[team, PLAYED] > 0
            rest = fixtures[row, DAY] - teams[team, LAST_DAY] if known else 1e9
            out[row, side * PER_SIDE + REST] = rest
            known &= not settings.this_season or teams[team, LAST_SEASON] == fixtures[row, SEASON]
            for kind in range(AGAINST + 1):
                total = teams[team, kind] + settings.prior_matches * mean
                out[row, side * PER_SIDE + kind] = total / weight if known else mean
    return State(settings, teams, recent, league, len(history))


@kernel
def run(
    settings: Settings, teams: int, steps: Ints, history: Floats, fixtures: Floats, out: Floats
) -> None:
    recent = np.zeros((2 * teams, 2 * max(settings.window, 1)))
    state = State(settings, np.zeros((2 * teams, LAST_SEASON + 1)), recent, zeros(2), 0)
    walk(_step, state, steps, history, fixtures, out)
