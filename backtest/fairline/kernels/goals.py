"""A goal model refitted at each decision from running sums, warm from the last fit."""

import math
from typing import NamedTuple

import numpy as np

from fairline.kernels.goal_likelihood import (
    BASE,
    DIXON_COLES,
    HOME_ADVANTAGE,
    NEUTRAL_GROUND,
    POISSON,
    SHAPE,
    TEAMS,
    Tally,
    curvature,
    gradient,
)
from fairline.kernels.jit import inner, kernel, leaf, template
from fairline.kernels.newton import (
    DENSE_LIMIT,
    Posterior,
    error_against_field,
    maximise,
    new_posterior,
    refresh,
)
from fairline.kernels.vectors import fill, scale, set_scaled, zeros
from fairline.kernels.walk import AT_HOME, AWAY, DAY, EXTRA, FAILED, HOME, TIER, walk
from fairline.kernels.window import (
    Roster,
    Window,
    anchor,
    changes,
    new_roster,
    reseat,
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

VECTOR = 16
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


class State(NamedTuple):
    settings: Settings
    window: Window
    roster: Roster
    tally: Tally
    posterior: Posterior


@inner
def _new_tally(settings: Settings, teams: int, capacity: int) -> Tally:
    padded = (teams // VECTOR + 1) * VECTOR
    return Tally(
        settings.variant,
        settings.style_precision,
        zeros(3 * teams * padded).reshape((3, teams, padded)),
        zeros(TEAMS + 2 * teams),
        zeros(3),
        np.empty((capacity, 3), np.uint32),
        np.empty((capacity, 2)),
        np.empty(capacity),
        np.full(2, 0),
        np.zeros((4, padded)),
    )


@leaf
def _count(tally: Tally, seat: Ints, history: Floats, old: Window, new: Window) -> None:
    """Add the matches that entered the window to the sums, and take off those that left."""
    variant, _, exposure, observed, grounds, seats, scores, weights, span, _ = tally
    defences = TEAMS + exposure.shape[1]
    for first, last, sign in changes(old, new):
        for row in range(first, last):
            home, away = seat[int(history[row, HOME])], seat[int(history[row, AWAY])]
            at_home, weight = int(history[row, AT_HOME]), sign * weight_of(new, history[row, DAY])
            x, y = weight * history[row, HOME_TARGET], weight * history[row, AWAY_TARGET]
            exposure[NEUTRAL_GROUND + at_home, home, away] += weight
            exposure[NEUTRAL_GROUND - at_home, away, home] += weight
            grounds[NEUTRAL_GROUND + at_home] += sign
            grounds[NEUTRAL_GROUND - at_home] += sign
            observed[BASE] += x + y
            observed[HOME_ADVANTAGE] += at_home * (x - y) / 2
            observed[TEAMS + home] += x
            observed[TEAMS + away] += y
            observed[defences + away] -= x
            observed[defences + home] -= y
            x, y = history[row, HOME_SCORE], history[row, AWAY_SCORE]
            if variant == POISSON or (variant == DIXON_COLES and (x * x != x or y * y != y)):
                continue
            if variant == DIXON_COLES and x + y == 2:
                observed[SHAPE] -= weight
                continue
            if sign < 0:
                span[0] += 1
                continue
            at = span[1]
            seats[at, 0], seats[at, 1], seats[at, 2] = home, away, at_home
            scores[at, 0], scores[at, 1], weights[at] = x, y, weight
            span[1] += 1


@inner
def _reseated(old: Posterior, earlier: Ints, ridge: float) -> Posterior:
    teams, old_teams = len(earlier), (len(old.theta) - TEAMS) // 2
    posterior = new_posterior(TEAMS + 2 * teams, TEAMS + 2 * teams <= DENSE_LIMIT)
    set_scaled(posterior.theta[:TEAMS], 1.0, old.theta)
    for seat in range(teams):
        if earlier[seat] >= 0:
            posterior.theta[TEAMS + seat] = old.theta[TEAMS + earlier[seat]]
            posterior.theta[TEAMS + teams + seat] = old.theta[TEAMS + old_teams + earlier[seat]]
    fill(posterior.precision, ridge + 1e-10)
    return posterior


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
    settings, counted, roster, tally, posterior = state
    window, decay = slide(counted, history, today)
    if update_roster(roster, history, counted, window, decay):
        posterior = _reseated(posterior, reseat(roster), settings.ridge)
        tally = _new_tally(settings, (len(posterior.theta) - TEAMS) // 2, len(tally.weight))
        counted = Window(window.decay_per_day, window.days, today, window.first, window.first)
    scale(tally.exposure.reshape(-1), decay)
    scale(tally.observed, decay)
    scale(tally.weight[tally.span[0] : tally.span[1]], decay)
    _count(tally, roster.seat, history, counted, window)
    state = State(settings, window, roster, tally, posterior)
    if window.last == window.first:
        return state
    _set_priors(settings, roster, posterior, window)
    if maximise(gradient, curvature, tally, posterior, tally.work[:0]) < 0:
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
    posterior = new_posterior(TEAMS, True)
    posterior.theta[SHAPE] = 0.0 if settings.variant == DIXON_COLES else USUAL_LOG_SHAPE
    tally = _new_tally(settings, 0, len(history))
    state = State(settings, window, new_roster(teams), tally, posterior)
    walk(_step, state, steps, history, fixtures, out)
