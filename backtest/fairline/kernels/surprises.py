"""How far post-match values have lately run above what was expected, by team and by league.

A value's surprise is what is left after its league's running line on the expectation, so any
statistic can be set against any price without a constant to convert them.
"""

import math
from typing import NamedTuple

import numpy as np

from fairline.kernels.jit import kernel, leaf, template
from fairline.kernels.vectors import scale, zeros
from fairline.kernels.walk import AWAY, DAY, EXTRA, HOME, LEAGUE, SEASON, walk
from fairline.support.arrays import Floats, Ints

HALF_LIFE_DAYS = (10.0, 60.0, 365.0)
PRIOR_MATCHES = (1.0, 3.0, 10.0)
"""For each half-life, matches with no surprise that are added to a team's."""
LEAGUE_HALF_LIFE_DAYS = (20.0, 200.0)
LEAGUE_PRIOR_MATCHES = (30.0, 30.0)
SPANS, LEAGUE_SPANS = len(HALF_LIFE_DAYS), len(LEAGUE_HALF_LIFE_DAYS)

PLAYED, RECENTLY_PLAYED, LONGEST_SEASON, OUTPUTS = range(4)
"""The sides' mean numbers of matches, this season and decayed, and the most that any of the
league's teams has had in a season. Then each value has `PER_VALUE` outputs: the two sides'
surprises together for each half-life, and the league's mean for each."""
PER_VALUE = SPANS + LEAGUE_SPANS

WEIGHT, SUM, EXPECTED, EXPECTED_SQUARED, PRODUCT, MOMENTS = range(6)
LAST_DAY, LAST_SEASON, IN_SEASON, RECENT, FACTS = range(5)
RECENT_HALF_LIFE_DAYS = 30.0


class State(NamedTuple):
    away_signs: Floats
    """For each value: -1 if the home side's gain is the away side's loss, and otherwise 1."""
    teams: Floats
    """[team, span, value, weight or sum]."""
    facts: Floats
    leagues: Floats
    """[league, span, value, moment]."""
    league_days: Floats
    longest_seasons: Floats
    seen: int


@leaf
def _left(days: float, half_life: float) -> float:
    return math.exp(-math.log(2.0) * max(days, 0.0) / half_life)


@leaf
def _surprise(moments: Floats, value: float, expected: float) -> float:
    weight = moments[WEIGHT]
    if weight < 1e-3:
        return 0.0
    mean, centre = moments[SUM] / weight, moments[EXPECTED] / weight
    spread = moments[EXPECTED_SQUARED] - weight * centre * centre
    slope = (moments[PRODUCT] - weight * centre * mean) / (spread + 1.0)
    return value - mean - slope * (expected - centre)


@leaf
def _learn(state: State, match: Floats) -> None:
    day, league, expected = match[DAY], int(match[LEAGUE]), match[EXTRA]
    for span in range(LEAGUE_SPANS):
        left = _left(day - state.league_days[league], LEAGUE_HALF_LIFE_DAYS[span])
        scale(state.leagues[league, span].reshape(-1), left)
    state.league_days[league] = day
    for side in (HOME, AWAY):
        team = int(match[side])
        facts = state.facts[team]
        days = day - facts[LAST_DAY]
        for span in range(SPANS):
            scale(state.teams[team, span].reshape(-1), _left(days, HALF_LIFE_DAYS[span]))
        facts[IN_SEASON] = facts[IN_SEASON] * (facts[LAST_SEASON] == match[SEASON]) + 1
        facts[RECENT] = facts[RECENT] * _left(days, RECENT_HALF_LIFE_DAYS) + 1
        facts[LAST_DAY], facts[LAST_SEASON] = day, match[SEASON]
        state.longest_seasons[league] = max(state.longest_seasons[league], facts[IN_SEASON])
    for at in range(len(state.away_signs)):
        value = match[EXTRA + 1 + at]
        if math.isnan(value) or math.isnan(expected):
            continue
        surprise = _surprise(state.leagues[league, LEAGUE_SPANS - 1, at], value, expected)
        for side, sign in ((HOME, 1.0), (AWAY, state.away_signs[at])):
            for span in range(SPANS):
                state.teams[int(match[side]), span, at, WEIGHT] += 1
                state.teams[int(match[side]), span, at, SUM] += sign * surprise
        for span in range(LEAGUE_SPANS):
            moments = state.leagues[league, span, at]
            moments[WEIGHT] += 1
            moments[SUM] += value
            moments[EXPECTED] += expected
            moments[EXPECTED_SQUARED] += expected * expected
            moments[PRODUCT] += expected * value


@leaf
def _write(state: State, today: float, fixture: Floats, out: Floats) -> None:
    for at in range(len(out)):
        out[at] = 0.0
    for side in (HOME, AWAY):
        team = int(fixture[side])
        facts = state.facts[team]
        days = today - facts[LAST_DAY]
        out[PLAYED] += facts[IN_SEASON] * (facts[LAST_SEASON] == fixture[SEASON]) / 2
        out[RECENTLY_PLAYED] += facts[RECENT] * _left(days, RECENT_HALF_LIFE_DAYS) / 2
        for span in range(SPANS):
            left, sums = _left(days, HALF_LIFE_DAYS[span]), state.teams[team, span]
            for at in range(len(sums)):
                mean = left * sums[at, SUM] / (left * sums[at, WEIGHT] + PRIOR_MATCHES[span])
                sign = 1.0 if side == HOME else state.away_signs[at]
                out[OUTPUTS + at * PER_VALUE + span] += sign * mean
    league = int(fixture[LEAGUE])
    out[LONGEST_SEASON] = state.longest_seasons[league]
    for span in range(LEAGUE_SPANS):
        left = _left(today - state.league_days[league], LEAGUE_HALF_LIFE_DAYS[span])
        sums = state.leagues[league, span]
        for at in range(len(sums)):
            mean = left * sums[at, SUM] / (left * sums[at, WEIGHT] + LEAGUE_PRIOR_MATCHES[span])
            out[OUTPUTS + at * PER_VALUE + SPANS + span] = mean


@template
def _step(state: State, today: float, history: Floats, fixtures: Floats, out: Floats) -> State:
    for row in range(state.seen, len(history)):
        _learn(state, history[row])
    for row in range(len(fixtures)):
        _write(state, today, fixtures[row], out[row])
    away_signs, teams, facts, leagues, league_days, longest_seasons, _ = state
    return State(away_signs, teams, facts, leagues, league_days, longest_seasons, len(history))


@kernel
def run(
    away_signs: Floats,
    leagues: int,
    teams: int,
    steps: Ints,
    history: Floats,
    fixtures: Floats,
    out: Floats,
) -> None:
    """The one pre-match column is the expectation; then come the values."""
    state = State(
        away_signs,
        np.zeros((teams, SPANS, len(away_signs), SUM + 1)),
        np.zeros((teams, FACTS)),
        np.zeros((leagues, LEAGUE_SPANS, len(away_signs), MOMENTS)),
        zeros(leagues),
        zeros(leagues),
        0,
    )
    walk(_step, state, steps, history, fixtures, out)
