"""What the state-space model believes about each entity: the pool, a league, a ground, a team or
a player.

Every entity has two states:

- the pool, its home advantage (or scoring level) and the cost of playing two days running;
- a league, its departure from the pool's figure and the standing of its newcomers;
- a ground, its departure from the league's figure, and a spare one;
- a team or a player, a lasting class and a form that fades.

Only so many entities have a slot in the joint distribution at once, so the cost of a match has a
ceiling however many teams there are.
"""

from typing import NamedTuple

import numpy as np

from fairline.kernels.jit import leaf
from fairline.kernels.kalman import Records
from fairline.support.arrays import Floats, Ints

IS_POOL, IS_LEAGUE, IS_PLAYER, IS_TEAM, IS_GROUND = range(5)
CLASS, FORM = 0, 1
TIREDNESS = NEWCOMERS = 1

MOST_SLOTS = 192
IDLE_DAYS = 300

ENTITY = np.dtype(
    [
        ("kind", np.int64),
        ("slot", np.int64),  # 0 while it has none
        ("last_match", np.int64),  # counted from 1 through the pool's history; 0 before its first
        ("last_day", float),
        ("last_season", float),
        ("last_league", float),
        ("last_tier", float),
        ("played", float),  # in its last season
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
    """The entity in each slot."""
    slots_used: Ints
    """One number, which counts slot 0. It is an array so that it can change."""


@leaf
def give_slot(belief: Belief, who: int, today: float) -> None:
    """Give an entity a new slot or, if its occupant has gone or all are taken, the stalest one.

    An entity that loses its slot keeps its means and variances, and forgets its covariances.
    """
    entities, occupants, used = belief.entities, belief.occupants, belief.slots_used[0]
    slot = 1
    for other in range(2, used):
        if entities[occupants[other]].last_match < entities[occupants[slot]].last_match:
            slot = other
    stalest = entities[occupants[slot]]
    if used == 1 or (used < len(occupants) and today - stalest.last_day < IDLE_DAYS):
        slot = used
        belief.slots_used[0] = used + 1
    else:
        first, second = 2 * slot, 2 * slot + 1
        # Adding the covariance to both variances keeps the variance of the states' sum.
        shared = belief.covariance[first, second]
        stalest.slot = 0
        stalest.stored_first_mean = belief.mean[first]
        stalest.stored_second_mean = belief.mean[second]
        stalest.stored_first_variance = max(belief.covariance[first, first] + shared, 0.0)
        stalest.stored_second_variance = max(belief.covariance[second, second] + shared, 0.0)
    entity = entities[who]
    entity.slot, occupants[slot] = slot, who
    entity.stored_first_mean = entity.stored_first_variance = 0.0
    entity.stored_second_mean = entity.stored_second_variance = 0.0
