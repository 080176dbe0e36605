"""Which block of the belief a team is in, once a pool has too many teams for one.

What a match says of other teams is mostly about those that its two sides often meet: their
conference or division. So a team joins the block that holds most of its recent opponents.
"""

import numpy as np

from fairline.kernels.belief import (
    IDLE_DAYS,
    IS_GROUND,
    IS_TEAM,
    MOST_SLOTS,
    NOBODY,
    POOL,
    Belief,
    give_slot,
    new_belief,
    take_slot,
)
from fairline.kernels.jit import inner, kernel, leaf, template
from fairline.kernels.kalman import Record, Records
from fairline.kernels.state_space import (
    GROUND_ROLE,
    HOME_PLAYER,
    LEAGUE_ROLE,
    PLAYER_ROLE,
    ROLES,
    SIDES,
    TEAM_ROLE,
    Filter,
    Settings,
    Workspace,
    assign_roles,
    learn,
    start,
    step,
)
from fairline.kernels.state_space import run as run_whole
from fairline.kernels.walk import DAY, LEAGUE, SEASON, walk
from fairline.support.arrays import Floats, Ints

FEW_TEAMS, MOST_TEAMS = 12, 28
PLACES = 2 * MOST_TEAMS + 4
"""In a block: for its teams, their grounds and some leagues."""
FIRST_MATCHES = MOST_SLOTS // ROLES
"""Too few to crowd the belief, so what they hold is known before it matters."""
OPPONENTS = 30
"""How many are remembered. It must be over twice as many as a season has outside the conference."""


State = tuple[Filter, Workspace, Ints]
"""With the last opponents of each team."""


def run(
    settings: Settings,
    rules: Records,
    teams: int,
    steps: Ints,
    history: Floats,
    fixtures: Floats,
    out: Floats,
) -> None:
    """The filter's walk. Most pools can never be crowded, and need none of this file compiled."""
    model, work = start(settings, rules, teams)
    entities = len(model.belief.entities)
    # Key players come and go too often for blocks, so they go on taking the stalest slots.
    if entities < MOST_SLOTS or np.isfinite(history[:FIRST_MATCHES, HOME_PLAYER]).any():
        run_whole(model, work, steps, history, fixtures, out)
    else:
        _run(model, work, np.full((entities, OPPONENTS), NOBODY), steps, history, fixtures, out)


@kernel
def _run(
    model: Filter,
    work: Workspace,
    opponents: Ints,
    steps: Ints,
    history: Floats,
    fixtures: Floats,
    out: Floats,
) -> None:
    walk(_step, (model, work, opponents), steps, history, fixtures, out)


@template
def _step(state: State, today: float, history: Floats, fixtures: Floats, out: Floats) -> State:
    model, work, opponents = state
    for row in range(model.belief.entities[POOL].last_match, len(history)):
        settings, rules, belief, leagues, misses = model
        is_whole = len(belief.places_used) == 1
        if not is_whole:
            assign_roles(settings, belief.entities, work, history[row])
            _choose_blocks(belief, opponents, work.involved, history[row])
        if learn(model, work, history[row], row + 1) and is_whole:
            model = Filter(settings, rules, _in_blocks(belief, history[row, DAY]), leagues, misses)
    step((model, work), today, history, fixtures, out)
    return model, work, opponents


@leaf
def _choose_blocks(belief: Belief, opponents: Ints, involved: Ints, match: Floats) -> None:
    """Put each team with its usual opponents, and its ground and its player with it."""
    entities, today = belief.entities, match[DAY]
    league = entities[involved[LEAGUE_ROLE]]
    for side in range(SIDES):
        who, other = involved[TEAM_ROLE + side], involved[TEAM_ROLE + 1 - side]
        team = entities[who]
        if team.last_season < match[SEASON] and team.last_league != match[LEAGUE]:
            team.met = 0
        opponents[who, team.met % OPPONENTS] = other
        team.met += 1
        if team.slot == 0:
            team.block = _first_block(belief, entities[other].block, league.block, today)
        else:
            recent = opponents[who, : min(team.met, OPPONENTS)]
            _move(belief, who, _usual_block(belief, team, recent, today), today)
        # What a newcomer's first matches say of newcomers reaches its league only in one block.
        if league.slot == 0 or team.last_match == 0:
            _move(belief, involved[LEAGUE_ROLE], team.block, today)
        _move(belief, involved[PLAYER_ROLE + side], team.block, today)
    _move(belief, involved[GROUND_ROLE], entities[involved[TEAM_ROLE]].block, today)


@inner
def _in_blocks(whole: Belief, today: float) -> Belief:
    """A crowded belief in small blocks, at first by league. The pool has block 0 to itself."""
    entities = whole.entities
    belief = new_belief(entities, 2 + len(entities) // FEW_TEAMS, PLACES)
    for who in whole.occupants[0, 1:]:
        entity, block = entities[who], 0
        if entity.kind == IS_GROUND:
            take_slot(whole, entity)
            continue
        if who != POOL:
            league = entities[1 + int(entity.last_league)]
            block = _first_block(belief, league.block, league.block, today)
        _carry(whole, belief, who, block, today)
    return belief


@leaf
def _carry(old: Belief, new: Belief, who: int, block: int, today: float) -> None:
    """Give an entity a slot in another block. It forgets its covariances with all others."""
    entity = old.entities[who]
    source, column = 2 * entity.slot, 2 * entity.slot % old.covariance.shape[1]
    take_slot(old, entity)
    entity.block = block
    give_slot(new, who, today)
    first, used = block * 2 * PLACES, 2 * new.places_used[block]
    for one in range(2):
        state = 2 * entity.slot + one
        new.mean[state] = old.mean[source + one]
        for other in range(used):
            new.covariance[state, other] = new.covariance[first + other, state - first] = 0.0
    for one in range(2):
        for other in range(2):
            shared = old.covariance[source + one, column + other]
            new.covariance[2 * entity.slot + one, 2 * entity.slot + other - first] = shared


@leaf
def _teams_in(belief: Belief, block: int, today: float) -> int:
    """Those that are still playing."""
    teams = 0
    for who in belief.occupants[block, : belief.places_used[block]]:
        if who != NOBODY:
            entity = belief.entities[who]
            teams += entity.kind == IS_TEAM and today - entity.last_day < IDLE_DAYS
    return teams


@leaf
def _has_room(belief: Belief, block: int, today: float) -> bool:
    return block > 0 and _teams_in(belief, block, today) < MOST_TEAMS


@leaf
def _first_block(belief: Belief, wanted: int, second_best: int, today: float) -> int:
    """Either of these, or else the first that is still small."""
    for block in (wanted, second_best):
        if _has_room(belief, block, today):
            return block
    block = 1
    while _teams_in(belief, block, today) >= FEW_TEAMS:
        block += 1
    return block


@leaf
def _usual_block(belief: Belief, team: Record, opponents: Ints, today: float) -> int:
    """The block with most of these opponents, if it has room and clearly more than its own."""
    best, votes = team.block, belief.scratch[: len(belief.places_used)]
    votes[best] = 0
    for opponent in opponents:
        votes[belief.entities[opponent].block] = 0
    for opponent in opponents:
        votes[belief.entities[opponent].block] += 1
    most = max(votes[best] + 1, len(opponents) // 5)
    for opponent in opponents:
        block = belief.entities[opponent].block
        if votes[block] > most and _has_room(belief, block, today):
            best, most = block, votes[block]
    return best


@leaf
def _move(belief: Belief, who: int, block: int, today: float) -> None:
    """One without a slot gets it when its states are next predicted."""
    if who == NOBODY:
        return
    entity = belief.entities[who]
    if entity.slot > 0 and entity.block != block:
        _carry(belief, belief, who, block, today)
    entity.block = block
