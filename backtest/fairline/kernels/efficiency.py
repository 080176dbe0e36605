"""Brian Burke's efficiency model: season-to-date rates, a logistic fit and a schedule adjustment.

Two walks use it. `run_gaps` records each match's gaps in the rates as of its own decision, and
`run` learns from those, so no training row holds the match that it is trained to predict.
"""

import math
from typing import NamedTuple

import numpy as np

from fairline.kernels.jit import inner, kernel
from fairline.kernels.rolling_regression import Settings as Regression
from fairline.kernels.rolling_regression import State, refit, start
from fairline.kernels.vectors import zeros
from fairline.kernels.walk import AT_HOME, AWAY, EXTRA, FAILED, HOME, SEASON, walk
from fairline.support.arrays import Floats, Ints

WHOLE, OFFENCE, DEFENCE, UNITS = range(4)
OPPOSING = WHOLE, DEFENCE, OFFENCE
LOGIT, FIRST_GWP, OUTPUTS = 0, 1, 1 + 2 * UNITS
"""After the logit, each unit's generic win probability: the home side's, then the away side's."""
"""The match's log odds, then the home side's generic win probability for each unit."""

PER_RATE = 4
"""History ends with a match's weight and then, for each rate, what the home side made and tried
and what the away side did."""


class Settings(NamedTuple):
    units: Ints
    dummy_games: Floats
    dummies_fade: bool
    carry_over: float
    rounds: int


class Season(NamedTuple):
    rates: Floats
    """[team, rate]."""
    games: Floats
    """The weight of each team's real games."""
    sample: Floats
    """The same with its dummy games, which count as played against an average team."""
    meetings: Floats
    """This season's games: the home team, the away team and the weight."""


@inner
def season_so_far(settings: Settings, teams: int, history: Floats, season: float) -> Season:
    """A dummy game is the average game of this season and the last."""
    count = len(settings.units)
    weight_at, first = history.shape[1] - 1 - PER_RATE * count, len(history)
    while first > 0 and history[first - 1, SEASON] >= season - 1:
        first -= 1
    sums, league = np.zeros((teams, 2 * count)), zeros(2 * count)
    games, meetings = zeros(teams), np.zeros((len(history) - first, 3))
    for row in range(first, len(history)):
        match, meeting = history[row], meetings[row - first]
        current = match[SEASON] >= season
        weight = match[weight_at] * (1.0 if current else settings.carry_over)
        meeting[0], meeting[1], meeting[2] = match[HOME], match[AWAY], weight * current
        for side in range(AWAY - HOME + 1):
            team = int(match[HOME + side])
            games[team] += weight
            for at in range(2 * count):
                value = match[weight_at + 1 + PER_RATE * (at // 2) + 2 * side + at % 2]
                sums[team, at] += weight * value
                league[at] += value / (2 * len(meetings))
    rates, sample = np.zeros((teams, count)), zeros(teams)
    for team in range(teams):
        for rate in range(count):
            dummies = max(settings.dummy_games[rate] - settings.dummies_fade * games[team], 1e-9)
            made = sums[team, 2 * rate] + dummies * league[2 * rate]
            tried = sums[team, 2 * rate + 1] + dummies * league[2 * rate + 1]
            rates[team, rate] = made / tried if tried > 0 else 0.0
            sample[team] += (games[team] + dummies) / count
    return Season(rates, games, sample, meetings)


@inner
def win_probability(logit: float) -> float:
    return 1 / (1 + math.exp(-min(max(logit, -30.0), 30.0)))


@inner
def raw_logits(units: Ints, coefficients: Floats, season: Season) -> Floats:
    """[unit, team]: the log odds against an average team on neutral ground."""
    teams, games = len(season.games), 0.0
    logits, average = np.zeros((UNITS, teams)), zeros(len(units))
    for team in range(teams):
        games += season.games[team]
        for rate in range(len(units)):
            average[rate] += season.games[team] * season.rates[team, rate]
    for team in range(teams if games > 0 else 0):
        for rate in range(len(units)):
            share = coefficients[rate] * (season.rates[team, rate] - average[rate] / games)
            logits[WHOLE, team] += share
            if units[rate] != WHOLE:
                logits[units[rate], team] += share
    return logits


@inner
def adjusted_logits(raw: Floats, season: Season, rounds: int) -> Floats:
    """Add the logit of the opponents' mean win probability. Offences face defences.

    Each round starts again from the raw logit: adding to the adjusted one never converges.
    """
    logits, faced = raw.copy(), np.zeros(raw.shape)
    for _ in range(rounds):
        for unit in range(UNITS):
            opposing = logits[OPPOSING[unit]]
            for row in range(len(season.meetings)):
                home, away = int(season.meetings[row, 0]), int(season.meetings[row, 1])
                weight = season.meetings[row, 2]
                if weight > 0:
                    faced[unit, home] += weight * (win_probability(opposing[away]) - 0.5)
                    faced[unit, away] += weight * (win_probability(opposing[home]) - 0.5)
        for unit in range(UNITS):
            for team in range(raw.shape[1]):
                mean = 0.5 + faced[unit, team] / season.sample[team]
                logits[unit, team] = raw[unit, team] + math.log(mean / (1 - mean))
                faced[unit, team] = 0.0
    return logits


@inner
def _same_season(fixtures: Floats, first: int) -> int:
    """The end of the run of fixtures that share a season."""
    last = first
    while last < len(fixtures) and fixtures[last, SEASON] == fixtures[first, SEASON]:
        last += 1
    return last


@inner
def _gaps_step(
    state: tuple[Settings, int], _today: float, history: Floats, fixtures: Floats, out: Floats
) -> tuple[Settings, int]:
    settings, teams = state
    last = 0
    while last < len(fixtures):
        first, last = last, _same_season(fixtures, last)
        rates = season_so_far(settings, teams, history, fixtures[first, SEASON]).rates
        for row in range(first, last):
            home, away = int(fixtures[row, HOME]), int(fixtures[row, AWAY])
            for rate in range(rates.shape[1]):
                out[row, rate] = rates[home, rate] - rates[away, rate]
    return state


@kernel
def run_gaps(
    settings: Settings, teams: int, steps: Ints, history: Floats, fixtures: Floats, out: Floats
) -> None:
    walk(_gaps_step, (settings, teams), steps, history, fixtures, out)


@inner
def _step(
    state: tuple[Settings, int, State], today: float, history: Floats, fixtures: Floats, out: Floats
) -> tuple[Settings, int, State]:
    settings, teams, fit = state[0], state[1], refit(state[2], today, history)
    theta, last = fit.posterior.theta, 0
    while fit.converged and last < len(fixtures):
        first, last = last, _same_season(fixtures, last)
        season = season_so_far(settings, teams, history, fixtures[first, SEASON])
        raw = raw_logits(settings.units, theta[1:], season)
        logits = adjusted_logits(raw, season, settings.rounds)
        for row in range(first, last):
            home, away = int(fixtures[row, HOME]), int(fixtures[row, AWAY])
            gap = logits[WHOLE, home] - logits[WHOLE, away]
            out[row, LOGIT] = theta[0] * fixtures[row, AT_HOME] + gap
            for unit in range(UNITS):
                out[row, FIRST_GWP + 2 * unit] = win_probability(logits[unit, home])
                out[row, FIRST_GWP + 2 * unit + 1] = win_probability(logits[unit, away])
    for row in range(last, len(out) if len(history) else 0):
        out[row, LOGIT] = FAILED
    return settings, teams, fit


@kernel
def run(
    settings: Settings,
    regression: Regression,
    repeats: Floats,
    teams: int,
    steps: Ints,
    history: Floats,
    fixtures: Floats,
    out: Floats,
) -> None:
    """The pre-match columns are home advantage and the gaps; the first after them, the result."""
    fit = start(regression, teams, fixtures.shape[1] - EXTRA, len(history), repeats)
    walk(_step, (settings, teams, fit), steps, history, fixtures, out)
