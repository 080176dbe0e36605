"""A regression refitted at each decision on a decaying window, warm from the last fit."""

import math
from typing import NamedTuple

import numpy as np

from fairline.kernels.jit import inner, kernel, leaf
from fairline.kernels.newton import (
    SCRATCH,
    Posterior,
    error_against_field,
    new_posterior,
)
from fairline.kernels.regression import (
    LINEAR,
    MULTINOMIAL,
    ORDINAL,
    Design,
    first_team,
    new_work,
    residual_variance,
    solve,
)
from fairline.kernels.vectors import dot, invert, scale, set_scaled, zeros
from fairline.kernels.walk import AWAY, DAY, EXTRA, FAILED, HOME, TIER, walk
from fairline.kernels.window import (
    FEW_MATCHES,
    MOST_WHOLE,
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

PREDICTOR, SECOND, HOME_RATING, AWAY_RATING, HOME_ERROR, AWAY_ERROR, OUTPUTS = range(7)
"""SECOND is the ordinal cut, the multinomial's second predictor, or a linear fit's deviation.
Any room after OUTPUTS gets the terms' coefficients."""

EVEN_CUT = 0.6
PINNED = 1e100


class Settings(NamedTuple):
    """The terms are the pre-match columns, of which the first is unpenalised; then comes y."""

    family: int
    decay_per_day: float
    window_days: float
    ridge: float
    """On each later term, in units of its standard deviation within the window."""
    with_teams: bool
    team_ridge: float
    tier_gap: float
    with_errors: bool


class State(NamedTuple):
    settings: Settings
    window: Window
    design: Design
    posterior: Posterior
    roster: Roster
    moments: Floats
    """Weighted sums of products of the terms, with a constant last."""
    independent: Floats
    """Room for the inverse of the terms' part of that."""
    repeats: Floats
    """For each term, the number of refits in which it only repeated earlier terms."""
    converged: bool


@inner
def start(settings: Settings, teams: int, terms: int, capacity: int, repeats: Floats) -> State:
    classes = 3 if settings.family >= ORDINAL else 2
    seats = np.zeros((2 if settings.with_teams else 0, capacity), np.uint32)
    x, y, weight = np.zeros((terms, capacity)), zeros(capacity), zeros(capacity)
    design = Design(settings.family, classes, x, y, weight, seats, 0, 0, new_work(classes))
    posterior = new_posterior(first_team(design), first_team(design))
    if settings.family == ORDINAL:
        posterior.theta[terms] = EVEN_CUT
    window = Window(settings.decay_per_day, settings.window_days, -1e9, 0, 0)
    moments = np.zeros((terms + 1, terms + 1))
    return State(
        settings,
        window,
        design,
        posterior,
        new_roster(teams),
        moments,
        np.zeros((terms, terms)),
        repeats,
        False,
    )


@leaf
def _take_rows(state: State, history: Floats, window: Window, decay: float) -> None:
    x, y, weight, moments = state.design.x, state.design.y, state.design.weight, state.moments
    terms = len(x)
    scale(weight[state.window.first : state.window.last], decay)
    scale(moments.reshape(-1), decay)
    for first, last, sign in changes(state.window, window):
        for row in range(first, last):
            if sign > 0:
                weight[row] = weight_of(window, history[row, DAY])
                y[row] = history[row, EXTRA + terms]
            moments[terms, terms] += sign * weight[row]
            for term in range(terms):
                x[term, row] = history[row, EXTRA + term]
                weighted = sign * weight[row] * x[term, row]
                moments[terms, term] += weighted
                for other in range(terms):
                    moments[term, other] += weighted * history[row, EXTRA + other]


@inner
def _seat_teams(state: State, history: Floats, window: Window, decay: float) -> Posterior:
    """Index each row's teams. When the teams change, so does the list of parameters."""
    posterior, roster, seats = state.posterior, state.roster, state.design.seats
    offset, unseated = first_team(state.design), max(state.window.last, window.first)
    if update_roster(roster, history, state.window, window, decay):
        posterior = reseated(roster, posterior, offset, 1, state.settings.team_ridge, MOST_WHOLE)
        unseated = window.first
    for row in range(unseated, window.last):
        seats[0, row] = roster.seat[int(history[row, HOME])]
        seats[1, row] = roster.seat[int(history[row, AWAY])]
    set_standing(roster, state.settings.tier_gap, posterior.centre[offset:])
    return posterior


@leaf
def _set_priors(state: State, posterior: Posterior, window: Window) -> None:
    """Scale the ridge to each term's spread, and pin a term that repeats earlier ones to zero."""
    moments, terms, family = state.moments, len(state.design.x), state.settings.family
    # A few matches understate a term's spread, and the next one could lie far outside it.
    ridge = state.settings.ridge * (1 + FEW_MATCHES * anchor(window))
    independent = state.independent
    for term in range(terms):
        set_scaled(independent[term], 1 / moments[terms, terms], moments[term])
    invert(independent, posterior.work[SCRATCH])
    for term in range(terms):
        square = moments[term, term] / moments[terms, terms]
        spread = max(square - (moments[terms, term] / moments[terms, terms]) ** 2, 0.0)
        precision = ridge * spread if term else anchor(window) * (family != LINEAR)
        if independent[term, term] == 0:
            precision = PINNED
            state.repeats[term] += spread > 1e-9 * square > 0
        for index in range(term, 2 * terms if family == MULTINOMIAL else terms, terms):
            if (precision == PINNED) != (posterior.precision[index] == PINNED):
                posterior.theta[index] = 0.0
                posterior.inverse.joint[0, 0] = np.nan
            posterior.precision[index] = precision
    if family == ORDINAL:
        posterior.centre[terms], posterior.precision[terms] = EVEN_CUT, 10 * anchor(window)


@inner
def refit(state: State, today: float, history: Floats) -> State:
    settings, old, posterior = state.settings, state.design, state.posterior
    window, decay = slide(state.window, history, today)
    _take_rows(state, history, window, decay)
    if settings.with_teams:
        posterior = _seat_teams(state, history, window, decay)
    first, last = window.first, window.last
    design = Design(
        old.family, old.classes, old.x, old.y, old.weight, old.seats, first, last, old.work
    )
    converged = last > first
    if converged:
        _set_priors(state, posterior, window)
        converged = solve(design, posterior, old.work[:0], settings.with_errors) > 0
    return State(
        settings,
        window,
        design,
        posterior,
        state.roster,
        state.moments,
        state.independent,
        state.repeats,
        converged,
    )


@leaf
def _write(state: State, fixtures: Floats, out: Floats) -> None:
    settings, design, theta = state.settings, state.design, state.posterior.theta
    if not state.converged:
        for row in range(len(out)):
            out[row, PREDICTOR] = FAILED if design.last > design.first else np.nan
        return
    terms, offset, seat = len(design.x), first_team(design), state.roster.seat
    second = math.sqrt(residual_variance(design, theta)) if settings.family == LINEAR else 0.0
    for row in range(len(out)):
        predictor = dot(fixtures[row, EXTRA:], theta)
        if settings.family == ORDINAL:
            second = theta[terms]
        elif settings.family == MULTINOMIAL:
            second = dot(fixtures[row, EXTRA:], theta[terms:])
        if settings.with_teams:
            home, away = seat[int(fixtures[row, HOME])], seat[int(fixtures[row, AWAY])]
            teams, tier = theta[offset:], fixtures[row, TIER]
            for side, team in enumerate((home, away)):
                out[row, HOME_RATING + side] = team_value(team, teams, settings.tier_gap, tier)
                if settings.with_errors and team >= 0:
                    error = error_against_field(state.posterior, offset, len(teams), team)
                    out[row, HOME_ERROR + side] = error
            predictor += out[row, HOME_RATING] - out[row, AWAY_RATING]
        out[row, PREDICTOR], out[row, SECOND] = predictor, second
        for term in range(out.shape[1] - OUTPUTS):
            out[row, OUTPUTS + term] = theta[term]


@inner
def _step(state: State, today: float, history: Floats, fixtures: Floats, out: Floats) -> State:
    refitted = refit(state, today, history)
    _write(refitted, fixtures, out)
    return refitted


@kernel
def run(
    settings: Settings,
    repeats: Floats,
    teams: int,
    steps: Ints,
    history: Floats,
    fixtures: Floats,
    out: Floats,
) -> None:
    state = start(settings, teams, fixtures.shape[1] - EXTRA, len(history), repeats)
    walk(_step, state, steps, history, fixtures, out)
