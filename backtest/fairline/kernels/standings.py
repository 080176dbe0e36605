"""League tables, streaks and last matches, as they stand at each decision."""

from typing import NamedTuple

import numpy as np

from fairline.kernels.jit import kernel, leaf, template
from fairline.kernels.walk import AT_HOME, DAY, EXTRA, HOME, walk
from fairline.support.arrays import Floats, Ints

# An entry is one team in one league's season. The entries of a table are numbered in a run.
HOME_ENTRY, AWAY_ENTRY, FIRST_ENTRY, END_ENTRY, PAIR, HOME_SCORE = range(EXTRA, EXTRA + 6)

# Outputs: these for the home side, the same for the away side, and then the last meeting's margin.
PLAYED, POINTS, STREAK, POSITION, VENUE_FORM = range(5)
REST_DAYS, LAST_SCORED, LAST_CONCEDED, LAST_AT_HOME, PER_SIDE = range(5, 10)
OUTPUTS = 2 * PER_SIDE + 1

# An entry's columns, after PLAYED, POINTS and STREAK. The last two each have a home and an away
# one.
DIFFERENCE, SCORED, PLAYED_AT, POINTS_AT, ENTRY_COLUMNS = 3, 4, 5, 7, 9


class State(NamedTuple):
    win_points: float
    draw_points: float
    entries: Floats
    last: Floats
    """Each team's last match, in the columns of the outputs, with its day under REST_DAYS."""
    meetings: Floats
    """Each pair's last margin, for the team with the lower number."""
    seen: int


@leaf
def _learn(state: State, match: Floats) -> None:
    for side in range(HOME_ENTRY, FIRST_ENTRY):
        at = side - HOME_ENTRY
        entry, last = state.entries[int(match[side])], state.last[int(match[HOME + at])]
        scored, conceded = match[HOME_SCORE + at], match[HOME_SCORE + 1 - at]
        lead = np.sign(scored - conceded)
        points = state.win_points * (lead > 0) + state.draw_points * (lead == 0)
        entry[PLAYED] += 1
        entry[POINTS] += points
        entry[STREAK] = entry[STREAK] + lead if entry[STREAK] * lead > 0 else lead
        entry[DIFFERENCE] += scored - conceded
        entry[SCORED] += scored
        entry[PLAYED_AT + at] += match[AT_HOME]
        entry[POINTS_AT + at] += match[AT_HOME] * points
        last[REST_DAYS], last[LAST_AT_HOME] = match[DAY], match[AT_HOME] * (1 - at)
        last[LAST_SCORED], last[LAST_CONCEDED] = scored, conceded
    margin = match[HOME_SCORE] - match[HOME_SCORE + 1]
    state.meetings[int(match[PAIR])] = margin * np.sign(match[HOME + 1] - match[HOME])


@leaf
def _position(entries: Floats, own: Floats, first: int, end: int) -> float:
    """By points, goal difference and goals scored, among the teams that have played."""
    ahead = 0
    for other in range(first, end):
        gap = entries[other, POINTS] - own[POINTS]
        gap = gap if gap else entries[other, DIFFERENCE] - own[DIFFERENCE]
        gap = gap if gap else entries[other, SCORED] - own[SCORED]
        ahead += entries[other, PLAYED] > 0 and gap > 0
    return ahead + 1.0 if own[PLAYED] else np.nan


@leaf
def _write(state: State, match: Floats, out: Floats) -> None:
    first, end = int(match[FIRST_ENTRY]), int(match[END_ENTRY])
    for side in range(HOME_ENTRY, FIRST_ENTRY):
        at = side - HOME_ENTRY
        entry, last = state.entries[int(match[side])], state.last[int(match[HOME + at])]
        start = at * PER_SIDE
        for column in range(PER_SIDE):
            out[start + column] = entry[column] if column <= STREAK else last[column]
        out[start + POSITION] = _position(state.entries, entry, first, end)
        out[start + VENUE_FORM] = entry[POINTS_AT + at] / entry[PLAYED_AT + at]
        out[start + REST_DAYS] = match[DAY] - last[REST_DAYS]
    out[OUTPUTS - 1] = state.meetings[int(match[PAIR])] * np.sign(match[HOME + 1] - match[HOME])


@template
def _step(state: State, _today: float, history: Floats, fixtures: Floats, out: Floats) -> State:
    for row in range(state.seen, len(history)):
        _learn(state, history[row])
    for row in range(len(fixtures)):
        _write(state, fixtures[row], out[row])
    win_points, draw_points, entries, last, meetings, _ = state
    return State(win_points, draw_points, entries, last, meetings, len(history))


@kernel
def run(
    points: Floats,
    entries: Floats,
    meetings: Floats,
    teams: int,
    steps: Ints,
    history: Floats,
    fixtures: Floats,
    out: Floats,
) -> None:
    """`points` are for a win and a draw. `entries` start as zeros, and `meetings` as NaN."""
    last = np.full((teams, PER_SIDE), np.nan)
    state = State(points[0], points[1], entries, last, meetings, 0)
    walk(_step, state, steps, history, fixtures, out)
