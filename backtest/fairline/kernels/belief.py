"""What the state-space model believes about each entity: the pool, a league, a ground, a team or
a player.

Every entity has two states:

- the pool, its home advantage (or scoring level) and the cost of playing two days running;
- a league, its departure from the pool's figure and the standing of its newcomers;
- a ground, its departure from the league's figure, and a spare one;
- a team or a player, a lasting class and a form that fades.

Only so many entities have a slot in one block of the joint distribution, so the cost of a match has
a ceiling however many teams there are.
"""

import math
from typing import NamedTuple

import numpy as np

from fairline.kernels.jit import inner, leaf
from fairline.kernels.kalman import Record, Records
from fairline.kernels.vectors import zeros
from fairline.support.arrays import Floats, Ints

IS_POOL, IS_LEAGUE, IS_PLAYER, IS_TEAM, IS_GROUND = range(5)
CLASS, FORM = 0, 1
TIREDNESS = NEWCOMERS = 1

POOL, NOBODY = 0, -1
"""Entities are numbered from the pool, through the leagues, players and teams, to the grounds."""

MOST_SLOTS = 192
IDLE_DAYS = 300

ENTITY = np.dtype(
    [
        ("kind", np.int64),
        ("slot", np.int64),  # 0 while it has none
        ("block", np.int64),  # where its slot is, or is to be
        ("last_match", np.int64),  # counted from 1 through the pool's history; 0 before its first
        ("last_day", float),
        ("last_season", float),
        ("last_league", float),
        ("last_tier", float),
        ("played", float),  # in its last season
        ("met", np.int64),  # opponents that a team has been remembering
        ("last_player", np.int64),  # a team's last key player
        # Its two states while it has no slot, and zero while it has one.
        ("stored_first_mean", float),
        ("stored_first_variance", float),
        ("stored_second_mean", float),
        ("stored_second_variance", float),
    ]
)


class Belief(NamedTuple):
    """Slot s holds states 2s and 2s + 1. Slot 0 stays zero, and stands in for having no slot."""

    mean: Floats
    covariance: Floats
    entities: Records
    occupants: Ints
    """[block, place]: the entity in each slot, or NOBODY."""
    places_used: Ints
    """For each block. Some of them may have been left again."""
    scratch: Floats
    """A place for every state."""


@inner
def new_belief(entities: Records, blocks: int, places: int) -> Belief:
    states, used = 2 * blocks * places, np.full(blocks, 0)
    occupants, covariance = np.full((blocks, places), NOBODY), np.zeros((states, 2 * places))
    used[0] = 1
    return Belief(zeros(states), covariance, entities, occupants, used, zeros(states))


@leaf
def give_slot(belief: Belief, who: int, today: float) -> bool:
    """Give an entity a slot in its block: a free one, or else the stalest.

    Returns whether that was taken from one that is still playing.
    """
    entities, entity = belief.entities, belief.entities[who]
    occupants, used = belief.occupants[entity.block], belief.places_used[entity.block]
    place, oldest, last_day = used, math.inf, math.inf
    for other in range(entity.block == 0, used):
        if occupants[other] == NOBODY:
            place, last_day = other, -math.inf
            break
        occupant = entities[occupants[other]]
        if occupant.last_match < oldest:
            place, oldest, last_day = other, occupant.last_match, occupant.last_day
    is_playing = today - last_day < IDLE_DAYS
    if is_playing and used < len(occupants):
        place, is_playing = used, False
        belief.places_used[entity.block] += 1
    elif occupants[place] != NOBODY:
        take_slot(belief, entities[occupants[place]])
    entity.slot, occupants[place] = entity.block * len(occupants) + place, who
    entity.stored_first_mean = entity.stored_first_variance = 0.0
    entity.stored_second_mean = entity.stored_second_variance = 0.0
    return is_playing


@leaf
def take_slot(belief: Belief, entity: Record) -> None:
    """An entity that loses its slot keeps its means and variances, and forgets its covariances."""
    first, place = 2 * entity.slot, entity.slot % belief.occupants.shape[1]
    # Adding the covariance to both variances keeps the variance of the states' sum.
    shared = belief.covariance[first, 2 * place + 1]
    entity.slot, belief.occupants[entity.block, place] = 0, NOBODY
    entity.stored_first_mean, entity.stored_second_mean = belief.mean[first], belief.mean[first + 1]
    entity.stored_first_variance = max(belief.covariance[first, 2 * place] + shared, 0.0)
    entity.stored_second_variance = max(belief.covariance[first + 1, 2 * place + 1] + shared, 0.0)
