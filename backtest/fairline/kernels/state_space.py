"""A Kalman filter for one number a match: the gap between the sides, or their scoring level.

That number is a weighted sum of the states of up to seven entities: the pool, the league, the
ground, the two teams and their key players. `_learn` predicts those states up to a match, and
updates them on it.
"""

import math
from typing import NamedTuple

import numpy as np

from fairline.kernels.belief import (
    CLASS,
    ENTITY,
    FORM,
    IS_GROUND,
    IS_LEAGUE,
    IS_PLAYER,
    IS_TEAM,
    MOST_SLOTS,
    TIREDNESS,
    Belief,
    give_slot,
)
from fairline.kernels.drift import plan_moves
from fairline.kernels.dynamics import Dynamics
from fairline.kernels.jit import inner, kernel, leaf
from fairline.kernels.kalman import MOVE, Record, Records, Surprise, moments_after, predict, update
from fairline.kernels.vectors import add_scaled, dot, fill
from fairline.kernels.walk import AT_HOME, DAY, EXTRA, HOME, LEAGUE, SEASON, TIER, walk
from fairline.support.arrays import Floats, Ints

# Pre-match: each side's key player, or NaN. Post-match: the market's figure, then the score and
# the chances, each as a weighted value and its weight.
HOME_PLAYER, AWAY_PLAYER, MARKET, SCORE, SCORE_WEIGHT, CHANCES, CHANCES_WEIGHT, CHANCES_SLOPE = (
    range(EXTRA, EXTRA + 8)
)
MEAN, VARIANCE, UNIT, ADVANTAGE = range(4)
HOME_RATING, AWAY_RATING, HOME_VARIANCE, AWAY_VARIANCE, OUTPUTS = range(4, 9)
"""Variances are counted in UNIT: for points, the variance of one game; otherwise 1."""
IDENTITY, SHARE, RATE = range(3)
ON_SCORES, ON_CHANCES, ON_PRICES = range(3)
"""A league's regime: whether its last match had only a score, chances too, or a price."""

# The roles in a match. Each side has one as a team and one as a player, the home side's first.
POOL_ROLE, LEAGUE_ROLE, GROUND_ROLE, TEAM_ROLE, PLAYER_ROLE, ROLES = 0, 1, 2, 3, 5, 7
SIDES = 2
POOL, NOBODY = 0, -1
"""Entities are numbered from the pool, through the leagues, players and teams, to the grounds."""

BIAS_MEMORY = 150
UNIT_MEMORY = 0.999
FEWEST_GAMES = 5

LEAGUE_HABITS = np.dtype([("regime", np.int64), ("chances_bias", float), ("bias_games", float)])
MISSES = np.dtype([("squares", float), ("games", float)])


class Settings(NamedTuple):
    link: int
    is_gap: bool
    with_errors: bool
    leagues: int
    players: int
    has_grounds: bool


class Filter(NamedTuple):
    settings: Settings
    rules: Records
    """`Dynamics` for each regime."""
    belief: Belief
    leagues: Records
    """Each one's regime, and how far its chances run above what its strengths imply."""
    misses: Records
    """One record: fading sums, from which the variance of a game is estimated."""


class Workspace(NamedTuple):
    """The match in hand. `loading` and `moves` have a place for each role's two states."""

    involved: Ints
    """The entity in each role, or NOBODY."""
    loading: Floats
    """Each state's weight in the match's number."""
    moves: Records
    scratch: Floats
    """A place for every state in the belief."""


@kernel
def run(
    settings: Settings,
    rules: Records,
    teams: int,
    steps: Ints,
    history: Floats,
    fixtures: Floats,
    out: Floats,
) -> None:
    """Walk through one pool's matches, and write OUTPUTS numbers in `out` for each fixture."""
    first_player = 1 + settings.leagues
    first_team = first_player + settings.players
    entities = np.zeros(first_team + teams * (1 + settings.has_grounds), ENTITY)
    for who in range(1, len(entities)):
        entities[who].last_player = NOBODY
        if who < first_player:
            entities[who].kind = IS_LEAGUE
        elif who >= first_team + teams:
            entities[who].kind = IS_GROUND
        else:
            entities[who].kind = IS_PLAYER if who < first_team else IS_TEAM
    slots = min(len(entities) + 1, MOST_SLOTS)
    mean, covariance = np.zeros(2 * slots), np.zeros((2 * slots, 2 * slots))
    belief = Belief(mean, covariance, entities, np.full(slots, POOL), np.full(1, 1))
    leagues, misses = np.zeros(settings.leagues, LEAGUE_HABITS), np.zeros(1, MISSES)
    model = Filter(settings, rules, belief, leagues, misses)
    loading, moves = np.zeros(2 * ROLES), np.zeros(2 * ROLES, MOVE)
    work = Workspace(np.full(ROLES, NOBODY), loading, moves, np.zeros(2 * slots))
    walk(_step, (model, work), steps, history, fixtures, out)


@inner
def _step(
    state: tuple[Filter, Workspace], _today: float, history: Floats, fixtures: Floats, out: Floats
) -> tuple[Filter, Workspace]:
    model, work = state
    # The pool is in every match, so its last is the last that was learnt.
    for row in range(model.belief.entities[POOL].last_match, len(history)):
        _learn(model, work, history[row], row + 1)
    if len(history) >= (FEWEST_GAMES if model.settings.link == IDENTITY else 1):
        for row in range(len(fixtures)):
            _forecast(model, work, fixtures[row], out[row])
    return state


@leaf
def _learn(model: Filter, work: Workspace, match: Floats, number: int) -> None:
    """Learn from a played match, the `number`th of the pool's history."""
    belief, league = model.belief, model.leagues[int(match[LEAGUE])]
    is_priced = not math.isnan(match[MARKET])
    if is_priced:
        league.regime = ON_PRICES
    else:
        league.regime = ON_CHANCES if match[CHANCES_WEIGHT] > 0 else ON_SCORES
    rules = model.rules[league.regime]

    _assign_roles(model.settings, belief.entities, work, match)
    _predict_states(rules, belief, work, match, number)
    states = 2 * belief.slots_used[0]
    cross_covariance = work.scratch[:states]
    predicted, variance = _predict_match(belief, work, cross_covariance)

    misses = model.misses[0]
    misses.squares = UNIT_MEMORY * misses.squares + (match[SCORE] - predicted) ** 2 / (1 + variance)
    misses.games = UNIT_MEMORY * misses.games + 1

    expected = match[MARKET] if is_priced else predicted
    score, chances = _judge_play(model.settings.link, league, match, expected)
    if is_priced:
        unit = _unit(model.settings.link, misses)
        surprise = _judge_price(rules, match[MARKET] - predicted, variance, unit)
    else:
        surprise = Surprise(
            score.gradient + chances.gradient, score.information + chances.information
        )
    update(belief.mean[:states], belief.covariance, cross_covariance, variance, surprise)
    if is_priced:
        # The price knew all but the match itself, which moves the next price as it would Elo.
        news = rules.score_gain * score.gradient + rules.chances_gain * chances.gradient
        _move_teams(rules, belief, work, news)


@leaf
def _forecast(model: Filter, work: Workspace, match: Floats, out: Floats) -> None:
    """Forecast a fixture from where its states would move to, and leave the belief as it is."""
    belief, moves = model.belief, work.moves
    rules = model.rules[model.leagues[int(match[LEAGUE])].regime]
    _assign_roles(model.settings, belief.entities, work, match)
    league = belief.entities[work.involved[LEAGUE_ROLE]]
    for role in range(ROLES):
        who, first, second = work.involved[role], moves[2 * role], moves[2 * role + 1]
        if who == NOBODY:
            first.factor = first.shift = first.noise = 0.0
            second.factor = second.shift = second.noise = 0.0
        else:
            plan_moves(rules, belief, belief.entities[who], league, match, first, second)
    mean, out[VARIANCE] = moments_after(belief.mean, belief.covariance, moves, work.loading)
    out[MEAN] = mean * rules.stretch
    out[UNIT] = _unit(model.settings.link, model.misses[0])
    out[ADVANTAGE] = 0.0
    for role in range(TEAM_ROLE):
        move = moves[2 * role]
        out[ADVANTAGE] += work.loading[2 * role] * (
            move.factor * belief.mean[move.source] + move.shift
        )
    for side in range(SIDES):
        _rate_team(belief, work, side, model.settings.with_errors, out)


@leaf
def _assign_roles(settings: Settings, entities: Records, work: Workspace, match: Floats) -> None:
    """Note who is in a match, and the loading of each of their states."""
    involved, loading = work.involved, work.loading
    first_player = 1 + settings.leagues
    first_team = first_player + settings.players
    involved[POOL_ROLE], involved[LEAGUE_ROLE] = POOL, 1 + int(match[LEAGUE])
    loading[2 * POOL_ROLE] = loading[2 * LEAGUE_ROLE] = match[AT_HOME] if settings.is_gap else 1.0
    involved[GROUND_ROLE], loading[2 * GROUND_ROLE] = NOBODY, match[AT_HOME]
    if settings.has_grounds:
        involved[GROUND_ROLE] = (first_team + len(entities)) // 2 + int(match[HOME])
    tiredness = 0.0
    for side in range(SIDES):
        team = first_team + int(match[HOME + side])
        named = match[HOME_PLAYER + side]
        involved[TEAM_ROLE + side] = team
        involved[PLAYER_ROLE + side] = (
            entities[team].last_player if math.isnan(named) else first_player + int(named)
        )
        sign = -1.0 if side > 0 and settings.is_gap else 1.0
        of_team, of_player = 2 * (TEAM_ROLE + side), 2 * (PLAYER_ROLE + side)
        loading[of_team + CLASS] = loading[of_team + FORM] = sign
        loading[of_player + CLASS] = loading[of_player + FORM] = sign
        if match[DAY] - entities[team].last_day == 1:
            tiredness += sign
    loading[2 * POOL_ROLE + TIREDNESS] = tiredness


@leaf
def _predict_states(
    rules: Dynamics, belief: Belief, work: Workspace, match: Floats, number: int
) -> None:
    """Bring everyone in a match up to its day, and record that they were in it."""
    league = belief.entities[work.involved[LEAGUE_ROLE]]
    for role in range(ROLES):
        who = work.involved[role]
        if who == NOBODY:
            continue
        entity, first, second = belief.entities[who], work.moves[2 * role], work.moves[2 * role + 1]
        plan_moves(rules, belief, entity, league, match, first, second)
        if entity.slot == 0:
            give_slot(belief, who, match[DAY])
        mean = belief.mean[: 2 * belief.slots_used[0]]
        predict(mean, belief.covariance, 2 * entity.slot, first)
        predict(mean, belief.covariance, 2 * entity.slot + 1, second)
        entity.played = entity.played + 1 if entity.last_season >= match[SEASON] else 1.0
        entity.last_match, entity.last_day = number, match[DAY]
        entity.last_league, entity.last_tier = match[LEAGUE], match[TIER]
        entity.last_season = max(entity.last_season, match[SEASON])
    for side in range(SIDES):
        team = belief.entities[work.involved[TEAM_ROLE + side]]
        team.last_player = work.involved[PLAYER_ROLE + side]


@leaf
def _predict_match(
    belief: Belief, work: Workspace, cross_covariance: Floats
) -> tuple[float, float]:
    """The mean and variance of the match's number. Its covariance with each state is written."""
    fill(cross_covariance, 0.0)
    mean = variance = 0.0
    for at in range(len(work.loading)):
        who = work.involved[at // 2]
        if who != NOBODY:
            state = 2 * belief.entities[who].slot + at % 2
            add_scaled(cross_covariance, work.loading[at], belief.covariance[state])
            mean += work.loading[at] * belief.mean[state]
    for at in range(len(work.loading)):
        who = work.involved[at // 2]
        if who != NOBODY:
            state = 2 * belief.entities[who].slot + at % 2
            variance += work.loading[at] * cross_covariance[state]
    return mean, variance


@leaf
def _judge_play(
    link: int, league: Record, match: Floats, expected: float
) -> tuple[Surprise, Surprise]:
    """What the score and the chances say of the match's number. The league's bias learns too."""
    slope = match[CHANCES_SLOPE]
    score = _surprise(link, match[SCORE], match[SCORE_WEIGHT], expected)
    chances = _surprise(
        link, match[CHANCES], match[CHANCES_WEIGHT], slope * expected + league.chances_bias
    )
    # With neither a price nor a score, a bias could not be told from the teams' strengths.
    if chances.information > 0 and (league.regime == ON_PRICES or score.information > 0):
        miss = min(max(chances.gradient / chances.information, -2.0), 2.0)
        league.bias_games = min(league.bias_games + 1, BIAS_MEMORY)
        league.chances_bias += miss / (league.bias_games + 2)
    return score, Surprise(slope * chances.gradient, slope * slope * chances.information)


@leaf
def _surprise(link: int, value: float, weight: float, predictor: float) -> Surprise:
    if link == SHARE:  # given the total, the home side's part of it is binomial
        lead = math.tanh(predictor / 2)
        return Surprise((value - weight * lead) / 2, weight * (1 - lead * lead) / 4)
    if link == RATE:  # the floor keeps a far-off start from overshooting
        expected = weight * math.exp(predictor)
        return Surprise(value - expected, max(expected, value / 4))
    return Surprise(weight * (value - predictor), weight)


@leaf
def _judge_price(rules: Dynamics, miss: float, variance: float, unit: float) -> Surprise:
    """An odd price (a rested side, a dead rubber) counts for less, as under Student's t."""
    noise = rules.market_sd**2
    usual_square = rules.market_tail**2 * (variance + noise) * unit
    information = 1 / (noise * (1 + miss * miss / usual_square))
    return Surprise(miss * information, information)


@leaf
def _move_teams(rules: Dynamics, belief: Belief, work: Workspace, news: float) -> None:
    """Share a move in the match's number between each team's class and form."""
    for role in range(TEAM_ROLE, TEAM_ROLE + SIDES):
        team = belief.entities[work.involved[role]]
        step = news * work.loading[2 * role] * (1 + rules.early / team.played)
        belief.mean[2 * team.slot + CLASS] += step * (1 - rules.form_share)
        belief.mean[2 * team.slot + FORM] += step * rules.form_share


@leaf
def _unit(link: int, misses: Record) -> float:
    return (misses.squares + 1) / misses.games if link == IDENTITY else 1.0


@leaf
def _rate_team(belief: Belief, work: Workspace, side: int, with_errors: bool, out: Floats) -> None:
    """One side against the mean of the teams with a slot: only such differences are known."""
    slots, teams = belief.slots_used[0], 0
    contrast = work.scratch[: 2 * slots]
    for slot in range(slots):
        is_team = belief.entities[belief.occupants[slot]].kind == IS_TEAM
        contrast[2 * slot + CLASS] = contrast[2 * slot + FORM] = is_team
        teams += is_team
    for state in range(len(contrast)):
        contrast[state] /= -teams
    rating = variance = 0.0
    of_team = 2 * (TEAM_ROLE + side)
    for at in range(of_team, of_team + 2):
        move = work.moves[at]
        contrast[move.source] += move.factor
        rating += move.shift
        variance += move.noise
    out[HOME_RATING + side] = rating + dot(contrast, belief.mean)
    if with_errors:
        for state in range(len(contrast)):
            variance += contrast[state] * dot(contrast, belief.covariance[state])
        out[HOME_VARIANCE + side] = max(variance, 0.0)
