"""A Kalman filter for one number a match: the gap between the sides, or their scoring level.

That number is a weighted sum of the states of up to seven entities: the pool, the league, the
ground, the two teams and their key players. `learn` predicts those states up to a match, and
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
    IS_POOL,
    IS_TEAM,
    MOST_SLOTS,
    NOBODY,
    POOL,
    TIREDNESS,
    Belief,
    give_slot,
    new_belief,
)
from fairline.kernels.drift import plan_moves
from fairline.kernels.dynamics import Dynamics
from fairline.kernels.jit import kernel, leaf, template
from fairline.kernels.kalman import MOVE, Record, Records, Surprise, moments_after, predict, update
from fairline.kernels.vectors import add_scaled, dot, fill, scale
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


def start(settings: Settings, rules: Records, teams: int) -> tuple[Filter, Workspace]:
    counts = 1, settings.leagues, settings.players, teams, teams * settings.has_grounds
    entities = np.zeros(sum(counts), ENTITY)
    entities["kind"] = np.repeat([IS_POOL, IS_LEAGUE, IS_PLAYER, IS_TEAM, IS_GROUND], counts)
    entities["last_player"] = NOBODY
    belief = new_belief(entities, 1, min(len(entities) + 1, MOST_SLOTS))
    leagues, misses = np.zeros(settings.leagues, LEAGUE_HABITS), np.zeros(1, MISSES)
    work = Workspace(np.full(ROLES, NOBODY), np.zeros(2 * ROLES), np.zeros(2 * ROLES, MOVE))
    return Filter(settings, rules, belief, leagues, misses), work


@kernel
def run(
    model: Filter, work: Workspace, steps: Ints, history: Floats, fixtures: Floats, out: Floats
) -> None:
    """Walk through one pool's matches, and write OUTPUTS numbers in `out` for each fixture."""
    walk(step, (model, work), steps, history, fixtures, out)


@template
def step(
    state: tuple[Filter, Workspace], _today: float, history: Floats, fixtures: Floats, out: Floats
) -> tuple[Filter, Workspace]:
    model, work = state
    # The pool is in every match, so its last is the last that was learnt.
    for row in range(model.belief.entities[POOL].last_match, len(history)):
        learn(model, work, history[row], row + 1)
    if len(history) >= (FEWEST_GAMES if model.settings.link == IDENTITY else 1):
        field = _field_mean(model.belief)
        for row in range(len(fixtures)):
            _forecast(model, work, field, fixtures[row], out[row])
    return state


@leaf
def learn(model: Filter, work: Workspace, match: Floats, number: int) -> bool:
    """Learn from the `number`th match of the pool's history. Return whether slots ran short."""
    belief, league = model.belief, model.leagues[int(match[LEAGUE])]
    is_priced = not math.isnan(match[MARKET])
    if is_priced:
        league.regime = ON_PRICES
    else:
        league.regime = ON_CHANCES if match[CHANCES_WEIGHT] > 0 else ON_SCORES
    rules = model.rules[league.regime]

    assign_roles(model.settings, belief.entities, work, match)
    is_crowded = _predict_states(rules, belief, work, match, number)
    predicted, variance = _predict_match(belief, work)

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
    for role in range(ROLES):
        first, end = _states_of_block(belief, work.involved, role)
        mean, covariance = belief.mean[first:end], belief.covariance[first:end]
        update(mean, covariance, belief.scratch[first:end], variance, surprise)
    if is_priced:
        # The price knew all but the match itself, which moves the next price as it would Elo.
        news = rules.score_gain * score.gradient + rules.chances_gain * chances.gradient
        _move_teams(rules, belief, work, news)
    return is_crowded


@leaf
def _forecast(model: Filter, work: Workspace, field: float, match: Floats, out: Floats) -> None:
    """Forecast a fixture from where its states would move to, and leave the belief as it is."""
    belief, moves = model.belief, work.moves
    rules = model.rules[model.leagues[int(match[LEAGUE])].regime]
    assign_roles(model.settings, belief.entities, work, match)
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
        own = moves[2 * role]
        out[ADVANTAGE] += work.loading[2 * role] * (
            own.factor * belief.mean[own.source] + own.shift
        )
    for side in range(SIDES):
        of_team = moves[2 * (TEAM_ROLE + side) : 2 * (TEAM_ROLE + side + 1)]
        out[HOME_RATING + side] = -field
        for at in range(2):
            out[HOME_RATING + side] += (
                of_team[at].factor * belief.mean[of_team[at].source] + of_team[at].shift
            )
        if model.settings.with_errors:
            out[HOME_VARIANCE + side] = _variance_against_field(belief, of_team)


@leaf
def assign_roles(settings: Settings, entities: Records, work: Workspace, match: Floats) -> None:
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
) -> bool:
    """Bring everyone in a match up to its day, and record that they were in it."""
    league, is_crowded = belief.entities[work.involved[LEAGUE_ROLE]], False
    for role in range(ROLES):
        who = work.involved[role]
        if who == NOBODY:
            continue
        entity, first, second = belief.entities[who], work.moves[2 * role], work.moves[2 * role + 1]
        plan_moves(rules, belief, entity, league, match, first, second)
        if entity.slot == 0:
            is_crowded |= give_slot(belief, who, match[DAY])
        used = 2 * belief.places_used[entity.block]
        predict(belief.mean, belief.covariance, 2 * entity.slot, used, first)
        predict(belief.mean, belief.covariance, 2 * entity.slot + 1, used, second)
        entity.played = entity.played + 1 if entity.last_season >= match[SEASON] else 1.0
        entity.last_match, entity.last_day = number, match[DAY]
        entity.last_league, entity.last_tier = match[LEAGUE], match[TIER]
        entity.last_season = max(entity.last_season, match[SEASON])
    for side in range(SIDES):
        team = belief.entities[work.involved[TEAM_ROLE + side]]
        team.last_player = work.involved[PLAYER_ROLE + side]
    return is_crowded


@leaf
def _states_of_block(belief: Belief, involved: Ints, role: int) -> tuple[int, int]:
    """The range of states in a role's block. It is empty if an earlier role is in that block."""
    if involved[role] == NOBODY:
        return 0, 0
    block = belief.entities[involved[role]].block
    for earlier in range(role):
        if involved[earlier] != NOBODY and belief.entities[involved[earlier]].block == block:
            return 0, 0
    first = block * belief.covariance.shape[1]
    return first, first + 2 * belief.places_used[block]


@leaf
def _predict_match(belief: Belief, work: Workspace) -> tuple[float, float]:
    """The mean and variance of the match's number.

    Its covariance with each state of the blocks involved is written in `belief.scratch`.
    """
    cross_covariance, mean, variance = belief.scratch, 0.0, 0.0
    for role in range(ROLES):
        first, end = _states_of_block(belief, work.involved, role)
        fill(cross_covariance[first:end], 0.0)
    for at in range(len(work.loading)):
        who = work.involved[at // 2]
        if who != NOBODY:
            entity = belief.entities[who]
            state, first = 2 * entity.slot + at % 2, entity.block * belief.covariance.shape[1]
            own = cross_covariance[first : first + 2 * belief.places_used[entity.block]]
            add_scaled(own, work.loading[at], belief.covariance[state])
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
def _field_mean(belief: Belief) -> float:
    """The mean rating of the teams with a slot: only differences from such a mean are known."""
    total, teams = 0.0, 0
    for block in range(len(belief.places_used)):
        for place in range(belief.places_used[block]):
            who = belief.occupants[block, place]
            if who != NOBODY and belief.entities[who].kind == IS_TEAM:
                state = 2 * belief.entities[who].slot
                total += belief.mean[state + CLASS] + belief.mean[state + FORM]
                teams += 1
    return total / teams


@leaf
def _variance_against_field(belief: Belief, moves: Records) -> float:
    """Of a team whose two states make these moves, less the mean of the teams with a slot."""
    contrast, teams, variance, width = belief.scratch, 0, 0.0, belief.covariance.shape[1]
    fill(contrast, 0.0)
    for who in range(len(belief.entities)):
        entity = belief.entities[who]
        if entity.kind == IS_TEAM and entity.slot > 0:
            contrast[2 * entity.slot + CLASS] = contrast[2 * entity.slot + FORM] = 1.0
            teams += 1
    scale(contrast, -1 / teams)
    for at in range(2):
        contrast[moves[at].source] += moves[at].factor
        variance += moves[at].noise
    for state in range(len(contrast)):
        if contrast[state]:
            of_block = contrast[state - state % width :]
            variance += contrast[state] * dot(belief.covariance[state], of_block)
    return max(variance, 0.0)
