"""A Kalman filter for one number a match: the gap between the sides, or their scoring level."""

import math
from typing import NamedTuple

import numpy as np

from fairline.kernels.drift import (
    COLUMNS,
    DIVISION,
    FACTOR,
    KIND,
    LAST_DAY,
    MOST_SEATS,
    NOISE,
    PLAYED,
    SEAT,
    SHIFT,
    SOURCE,
    TEAM,
    Belief,
    advance,
    plan,
)
from fairline.kernels.jit import inner, kernel
from fairline.kernels.vectors import add_scaled, dot, fill
from fairline.kernels.walk import AT_HOME, AWAY, DAY, EXTRA, HOME, LEAGUE, walk
from fairline.support.arrays import Floats, Ints

# Pre-match: each side's key player, or NaN. Post-match: the market's figure, then the score and
# the chances, each as a weighted value and its weight.
HOME_PLAYER, AWAY_PLAYER, MARKET, SCORE, SCORE_WEIGHT, CHANCES, CHANCES_WEIGHT, CHANCES_SLOPE = (
    range(EXTRA, EXTRA + 8)
)
MEAN, VARIANCE, UNIT, HOME_RATING, AWAY_RATING, HOME_VARIANCE, AWAY_VARIANCE, OUTPUTS = range(8)
"""Variances are counted in UNIT: for points, the variance of one game; otherwise 1."""
IDENTITY, SHARE, RATE = range(3)
HOME_TEAM, AWAY_TEAM, PARTIES = 2, 3, 6
"""A match's parties are the pool, the league, the two teams and their key players."""
LAST_PLAYER, SQUARES, GAMES, BIAS, BIAS_COUNT, REGIME = range(6)

BIAS_MEMORY = 150
UNIT_MEMORY = 0.999
FEWEST_GAMES = 5


class Settings(NamedTuple):
    link: int
    is_gap: bool
    with_errors: bool
    leagues: int
    players: int


class State(NamedTuple):
    settings: Settings
    rules: np.recarray
    """`Dynamics` for a league whose last match had only a score, chances too, or a price."""
    belief: Belief
    memory: Floats
    """A team's last key player; the pool's squared misses; a league's bias in its chances."""
    cast: Ints
    loading: Floats
    moves: Floats
    work: Floats
    seen: int


@inner
def _set_cast(state: State, match: Floats) -> None:
    """A match's parties (-1 for no player), and the loading of each of their states."""
    settings, cast, loading, parties = state.settings, state.cast, state.loading, state.belief[2]
    cast[1] = 1 + int(match[LEAGUE])
    loading[0] = loading[2] = match[AT_HOME] if settings.is_gap else 1.0
    loading[1] = 0.0
    for side in range(AWAY - HOME + 1):
        sign = -1.0 if side and settings.is_gap else 1.0
        team = 1 + settings.leagues + settings.players + int(match[HOME + side])
        player = 1 + settings.leagues + match[HOME_PLAYER + side]
        player = state.memory[team, LAST_PLAYER] if math.isnan(player) else player
        cast[HOME_TEAM + side], cast[HOME_TEAM + 2 + side] = team, int(player) if player else -1
        at = 2 * (HOME_TEAM + side)
        loading[at] = loading[at + 1] = loading[at + 4] = loading[at + 5] = sign
        loading[1] += sign * (match[DAY] - parties[team, LAST_DAY] == 1)


@inner
def _surprise(link: int, value: float, weight: float, predictor: float) -> tuple[float, float]:
    """An observation's log-likelihood: its slope and its information, at the prediction."""
    if link == SHARE:  # given the total, the home side's part of it is binomial
        lead = math.tanh(predictor / 2)
        return (value - weight * lead) / 2, weight * (1 - lead * lead) / 4
    if link == RATE:  # the floor keeps a far-off start from overshooting
        expected = weight * math.exp(predictor)
        return value - expected, max(expected, value / 4)
    return weight * (value - predictor), weight


@inner
def _unit(state: State) -> float:
    pool = state.memory[0]
    return (pool[SQUARES] + 1) / pool[GAMES] if state.settings.link == IDENTITY else 1.0


@inner
def _learn(state: State, row: int, match: Floats) -> None:
    settings, _, belief, memory, cast, loading, moves, column, _ = state
    mean, covariance, parties, seated = belief
    league, priced = memory[cast[1]], not math.isnan(match[MARKET])
    league[REGIME] = 2 if priced else int(match[CHANCES_WEIGHT] > 0)
    rules = state.rules[int(league[REGIME])]
    for who in cast:
        if who >= 0:
            plan(rules, belief, who, cast[1], match, moves[:2])
            advance(belief, who, row, match, moves[:2])
    column = column[: 2 * seated[0]]
    fill(column, 0.0)
    predicted = variance = 0.0
    for at in range(len(loading)):
        if cast[at // 2] >= 0:
            index = 2 * int(parties[cast[at // 2], SEAT]) + at % 2
            add_scaled(column, loading[at], covariance[index])
            predicted += loading[at] * mean[index]
    for at in range(len(loading)):
        if cast[at // 2] >= 0:
            variance += loading[at] * column[2 * int(parties[cast[at // 2], SEAT]) + at % 2]

    pool = memory[0]
    pool[SQUARES] = UNIT_MEMORY * pool[SQUARES] + (match[SCORE] - predicted) ** 2 / (1 + variance)
    pool[GAMES] = UNIT_MEMORY * pool[GAMES] + 1
    expected, slope = match[MARKET] if priced else predicted, match[CHANCES_SLOPE]
    score, information = _surprise(settings.link, match[SCORE], match[SCORE_WEIGHT], expected)
    chances, more = _surprise(
        settings.link, match[CHANCES], match[CHANCES_WEIGHT], slope * expected + league[BIAS]
    )
    if more > 0 and (priced or information > 0):
        league[BIAS_COUNT] = min(league[BIAS_COUNT] + 1, BIAS_MEMORY)
        league[BIAS] += min(max(chances / more, -2.0), 2.0) / (league[BIAS_COUNT] + 2)
    pull, information = score + slope * chances, information + slope * slope * more
    if priced:
        # An odd price (a rested side, a dead rubber) counts for less, as under Student's t.
        miss, noise = expected - predicted, rules.market_sd**2
        usual = rules.market_tail**2 * (variance + noise) * _unit(state)
        information = 1 / (noise * (1 + miss * miss / usual))
        pull = miss * information
    damping = 1 / (1 + variance * information)
    add_scaled(mean[: len(column)], pull * damping, column)
    for i in range(len(column)):
        factor = column[i] * information * damping
        for j in range(len(column)):
            covariance[i, j] -= factor * column[j]

    for side in range(AWAY - HOME + 1):
        team, player = cast[HOME_TEAM + side], cast[HOME_TEAM + 2 + side]
        memory[team, LAST_PLAYER] = max(player, 0)
        if priced:
            # The price knew all but the match itself, which moves the next price as it would Elo.
            news = rules.score_gain * score + rules.chances_gain * slope * chances
            news *= loading[2 * (HOME_TEAM + side)] * (1 + rules.early / parties[team, PLAYED])
            mean[2 * int(parties[team, SEAT])] += news * (1 - rules.form_share)
            mean[2 * int(parties[team, SEAT]) + 1] += news * rules.form_share


@inner
def _moments(belief: Belief, moves: Floats, loading: Floats) -> tuple[float, float]:
    """The mean and variance of a weighted sum of states, after their planned moves."""
    mean = variance = 0.0
    for i in range(len(moves)):
        source, factor = int(moves[i, SOURCE]), loading[i] * moves[i, FACTOR]
        mean += factor * belief.mean[source] + loading[i] * moves[i, SHIFT]
        variance += loading[i] ** 2 * moves[i, NOISE]
        for j in range(len(moves)):
            shared = belief.covariance[source, int(moves[j, SOURCE])]
            variance += factor * shared * loading[j] * moves[j, FACTOR]
    return mean, max(variance, 0.0)


@inner
def _rate(state: State, side: int, out: Floats) -> None:
    """One side against the mean of the seated ones: only such differences are known."""
    mean, covariance, parties, seated = state.belief
    contrast, teams = state.work[: 2 * seated[0]], 0
    for seat in range(seated[0]):
        is_team = seat > 0 and parties[seated[seat], KIND] == TEAM
        contrast[2 * seat] = contrast[2 * seat + 1] = is_team
        teams += is_team
    for i in range(len(contrast)):
        contrast[i] /= -teams
    rating = variance = 0.0
    for at in range(2 * (HOME_TEAM + side), 2 * (AWAY_TEAM + side)):
        contrast[int(state.moves[at, SOURCE])] += state.moves[at, FACTOR]
        rating, variance = rating + state.moves[at, SHIFT], variance + state.moves[at, NOISE]
    out[HOME_RATING + side] = rating + dot(contrast, mean)
    if state.settings.with_errors:
        for i in range(len(contrast)):
            variance += contrast[i] * dot(contrast, covariance[i])
        out[HOME_VARIANCE + side] = max(variance, 0.0)


@inner
def _step(state: State, _today: float, history: Floats, fixtures: Floats, out: Floats) -> State:
    settings, rules, belief, memory, cast, loading, moves, work, seen = state
    for row in range(seen, len(history)):
        _set_cast(state, history[row])
        _learn(state, row, history[row])
    fewest = FEWEST_GAMES if settings.link == IDENTITY else 1
    for row in range(len(fixtures) if len(history) >= fewest else 0):
        _set_cast(state, fixtures[row])
        regime = rules[int(memory[cast[1], REGIME])]
        fill(moves.reshape(-1), 0.0)
        for at in range(len(cast)):
            if cast[at] >= 0:
                own = moves[2 * at : 2 * at + 2]
                plan(regime, belief, cast[at], cast[1], fixtures[row], own)
        out[row, MEAN], out[row, VARIANCE] = _moments(belief, moves, loading)
        out[row, MEAN] *= regime.stretch
        out[row, UNIT] = _unit(state)
        for side in range(AWAY - HOME + 1):
            _rate(state, side, out[row])
    return State(settings, rules, belief, memory, cast, loading, moves, work, len(history))


@kernel
def run(
    settings: Settings,
    rules: np.recarray,
    teams: int,
    steps: Ints,
    history: Floats,
    fixtures: Floats,
    out: Floats,
) -> None:
    first_player = 1 + settings.leagues
    first_team = first_player + settings.players
    parties = np.zeros((first_team + teams, COLUMNS))
    for who in range(1, len(parties)):
        parties[who, KIND] = TEAM if who >= first_team else DIVISION + (who >= first_player)
    seated = np.full(min(len(parties) + 1, MOST_SEATS), 0)
    seated[0], size = 1, 2 * len(seated)
    belief = Belief(np.zeros(size), np.zeros((size, size)), parties, seated)
    memory, cast = np.zeros((len(parties), REGIME + 1)), np.full(PARTIES, 0)
    loading, moves = np.zeros(2 * PARTIES), np.zeros((2 * PARTIES, NOISE + 1))
    state = State(settings, rules, belief, memory, cast, loading, moves, np.zeros(size), 0)
    walk(_step, state, steps, history, fixtures, out)
