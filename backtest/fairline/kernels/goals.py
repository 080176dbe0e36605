"""A goal model refitted at each decision from running sums, warm from the last fit."""

import math
from typing import NamedTuple

import numpy as np

from fairline.kernels.goal_likelihood import (
    ANY_SCORE,
    BASE,
    COUNTED_FROM,
    DIXON_COLES,
    END_MATCH,
    FIRST_MATCH,
    HOME_ADVANTAGE,
    HOME_LEAD,
    NEGATIVE_BINOMIAL,
    NEUTRAL_GROUND,
    NIL_NIL,
    ON_GROUND,
    ONE_ALL,
    ONE_NIL,
    PAIRS,
    SHAPE,
    TEAMS,
    Tally,
    curvature,
    gradient,
    whole_vectors,
)
from fairline.kernels.jit import kernel, leaf, template
from fairline.kernels.newton import (
    TOLERANCE,
    Posterior,
    error_against_field,
    maximise,
    new_posterior,
    refresh,
)
from fairline.kernels.vectors import scale, set_scaled, zeros
from fairline.kernels.walk import AT_HOME, AWAY, DAY, EXTRA, FAILED, HOME, TIER, walk
from fairline.kernels.window import (
    Roster,
    Window,
    anchor,
    changes,
    new_roster,
    reseated,
    set_standing,
    slide,
    team_value,
    update_roster,
    weight_of,
)
from fairline.support.arrays import Floats, Ints

# Post-match columns: what the rates are fitted to (goals, or xG), then the score itself.
HOME_TARGET, AWAY_TARGET, HOME_SCORE, AWAY_SCORE = range(EXTRA, EXTRA + 4)
HOME_RATE, AWAY_RATE, FITTED_SHAPE, FITTED_ADVANTAGE = range(4)
HOME_ATTACK, AWAY_ATTACK, HOME_DEFENCE, AWAY_DEFENCE, HOME_ERROR, AWAY_ERROR, OUTPUTS = range(4, 11)

NEW_TEAM = 4
USUAL_LOG_RATE = 0.3
USUAL_LOG_SHAPE = -3.5


class Settings(NamedTuple):
    variant: int
    decay_per_day: float
    window_days: float
    ridge: float
    style_precision: float
    tier_gap: float
    with_errors: bool
    most_whole: int


class State(NamedTuple):
    settings: Settings
    window: Window
    roster: Roster
    tally: Tally
    posterior: Posterior
    last_pair: Ints
    """By a hash of two teams, their pair. A clash only lists a pair twice."""


@leaf
def _pair(tally: Tally, last_pair: Ints, one: int, other: int) -> int:
    key = (one * len(tally.seat) + other) % len(last_pair)
    pair, pairs = last_pair[key], tally.pairs
    if pair >= tally.used[PAIRS] or pairs[2 * pair] != one or pairs[2 * pair + 1] != other:
        pair = last_pair[key] = tally.used[PAIRS]
        pairs[2 * pair], pairs[2 * pair + 1] = one, other
        tally.used[PAIRS] += 1
    return pair


@leaf
def _count(tally: Tally, last_pair: Ints, history: Floats, row: int, sign: float) -> None:
    """Add a match to the sums, or take it off."""
    match, observed, teams = history[row], tally.observed, len(tally.seat)
    turned = int(match[AWAY] < match[HOME])
    one, other = int(match[HOME + turned]), int(match[AWAY - turned])
    side, weight = int(match[AT_HOME]) * (1 - 2 * turned), sign * tally.weight[row]
    if sign > 0:
        tally.places[row, 0] = _pair(tally, last_pair, one, other)
    pair, ground = tally.places[row, 0], NEUTRAL_GROUND + side
    x, y = weight * match[HOME_TARGET + turned], weight * match[AWAY_TARGET - turned]
    observed[one] += x
    observed[other] += y
    observed[teams + other] += x
    observed[teams + one] += y
    observed[HOME_LEAD] += side * (x - y)
    x, y = match[HOME_SCORE + turned], match[AWAY_SCORE - turned]
    tally.places[row, 1], tally.scores[row, 0], tally.scores[row, 1] = ground, x, y
    tally.used[ON_GROUND + ground] += int(sign)
    tally.exposure[ground, ANY_SCORE, pair] += weight
    if tally.variant == DIXON_COLES and x * x == x and y * y == y:
        if x + y == 2:
            observed[ONE_ALL] += weight
        else:
            tally.exposure[ground, NIL_NIL + int(2 * x + y), pair] += weight


@leaf
def _bring_up_to_date(state: State, history: Floats, window: Window, decay: float) -> None:
    tally, counted, used = state.tally, state.window, state.tally.used
    # Pairs stay listed after their last match has left, so now and then the sums start afresh.
    afresh = (window.first - used[COUNTED_FROM]) * 3 > window.last - window.first
    scale(tally.weight[counted.first : counted.last], decay)
    scale(tally.observed, 0.0 if afresh else decay)
    for ground in range(3):
        for score in range(tally.exposure.shape[1]):
            scale(tally.exposure[ground, score, : used[PAIRS]], 0.0 if afresh else decay)
    for row in range(max(counted.last, window.first), window.last):
        tally.weight[row] = weight_of(window, history[row, DAY])
    if afresh:
        used[PAIRS] = used[ON_GROUND] = used[ON_GROUND + 1] = used[ON_GROUND + 2] = 0
        used[COUNTED_FROM] = window.first
        counted = Window(
            window.decay_per_day, window.days, window.today, window.first, window.first
        )
    for first, last, sign in changes(counted, window):
        for row in range(first, last):
            _count(tally, state.last_pair, history, row, sign)
    used[FIRST_MATCH], used[END_MATCH] = window.first, window.last


@leaf
def _set_priors(settings: Settings, roster: Roster, posterior: Posterior, window: Window) -> None:
    centre, precision, teams = (
        posterior.centre,
        posterior.precision,
        (len(posterior.theta) - TEAMS) // 2,
    )
    centre[BASE] = USUAL_LOG_RATE
    precision[BASE], precision[HOME_ADVANTAGE] = anchor(window), 10 * anchor(window)
    if settings.variant == DIXON_COLES:
        precision[SHAPE] = 100 * anchor(window)
    else:
        # Football shows almost no shared rate or overdispersion; unchecked, their logs run away.
        centre[SHAPE], precision[SHAPE] = USUAL_LOG_SHAPE, 1.0
    set_standing(roster, settings.tier_gap, centre[TEAMS:])
    set_scaled(centre[TEAMS + teams :], 1.0, centre[TEAMS:])


@leaf
def _tolerance(settings: Settings, roster: Roster) -> float:
    """Two new teams that have met only each other can move together, with only the prior against.

    Part of the Hessian does not show that, and so understates what is left to gain.
    """
    for team in range(len(roster.seat) if settings.ridge < 1 else 0):
        if 0 < roster.matches[team] < NEW_TEAM:
            return TOLERANCE / 1000
    return TOLERANCE


@leaf
def _write(
    settings: Settings, posterior: Posterior, seat: Ints, fixtures: Floats, out: Floats
) -> None:
    theta, gap = posterior.theta, settings.tier_gap
    teams = (len(theta) - TEAMS) // 2
    attack, defence = theta[TEAMS:], theta[TEAMS + teams :]
    for row in range(len(out)):
        home, away = seat[int(fixtures[row, HOME])], seat[int(fixtures[row, AWAY])]
        tier, lift = fixtures[row, TIER], fixtures[row, AT_HOME] * theta[HOME_ADVANTAGE] / 2
        for side, team in enumerate((home, away)):
            out[row, HOME_ATTACK + side] = team_value(team, attack, gap, tier)
            out[row, HOME_DEFENCE + side] = team_value(team, defence, gap, tier)
            if settings.with_errors and team >= 0:
                out[row, HOME_ERROR + side] = error_against_field(posterior, TEAMS, teams, team)
        home_lead = out[row, HOME_ATTACK] - out[row, AWAY_DEFENCE]
        away_lead = out[row, AWAY_ATTACK] - out[row, HOME_DEFENCE]
        out[row, HOME_RATE] = math.exp(theta[BASE] + lift + home_lead)
        out[row, AWAY_RATE] = math.exp(theta[BASE] - lift + away_lead)
        out[row, FITTED_SHAPE], out[row, FITTED_ADVANTAGE] = theta[SHAPE], 2 * lift


@template
def _step(state: State, today: float, history: Floats, fixtures: Floats, out: Floats) -> State:
    settings, counted, roster, tally, posterior, last_pair = state
    window, decay = slide(counted, history, today)
    if update_roster(roster, history, counted, window, decay):
        posterior = reseated(roster, posterior, TEAMS, 2, settings.ridge, settings.most_whole)
    _bring_up_to_date(state, history, window, decay)
    state = State(settings, window, roster, tally, posterior, last_pair)
    if window.last == window.first:
        return state
    _set_priors(settings, roster, posterior, window)
    tolerance = _tolerance(settings, roster)
    if maximise(gradient, curvature, tally, posterior, tally.by_team[:0], tolerance) < 0:
        for row in range(len(out)):
            out[row, HOME_RATE] = FAILED
        return state
    if settings.with_errors:
        refresh(curvature, tally, posterior)
    _write(settings, posterior, roster.seat, fixtures, out)
    return state


@kernel
def run(
    settings: Settings, teams: int, steps: Ints, history: Floats, fixtures: Floats, out: Floats
) -> None:
    window = Window(settings.decay_per_day, settings.window_days, -1e9, 0, 0)
    posterior = new_posterior(TEAMS, TEAMS)
    posterior.theta[SHAPE] = 0.0 if settings.variant == DIXON_COLES else USUAL_LOG_SHAPE
    roster, rows = new_roster(teams), len(history)
    last_pair = np.full(min(teams * teams, 4 * rows + 1), 0)
    room = whole_vectors(teams * teams // 2 if len(last_pair) == teams * teams else rows)
    scores = ONE_NIL + 1 if settings.variant == DIXON_COLES else 1
    most_goals = 0.0
    for row in range(rows if settings.variant == NEGATIVE_BINOMIAL else 0):
        most_goals = max(most_goals, max(history[row, HOME_SCORE], history[row, AWAY_SCORE]))
    tally = Tally(
        settings.variant,
        settings.style_precision,
        roster.seat,
        roster.seated,
        np.zeros(2 * room, np.uint32),
        zeros(3 * scores * room).reshape((3, scores, room)),
        zeros(2 * teams + 2),
        np.zeros((rows, 2), np.uint32),
        np.zeros((rows, 2)),
        zeros(rows),
        np.full(ON_GROUND + 3, 0),
        np.zeros((4, whole_vectors(teams))),
        np.zeros((4, room)),
        zeros(int(most_goals) + 1),
    )
    state = State(settings, window, roster, tally, posterior, last_pair)
    walk(_step, state, steps, history, fixtures, out)
