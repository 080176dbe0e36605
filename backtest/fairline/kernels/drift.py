"""How an entity's two states move between its matches."""

import math

from fairline.kernels.belief import (
    CLASS,
    IS_GROUND,
    IS_LEAGUE,
    IS_PLAYER,
    IS_POOL,
    IS_TEAM,
    NEWCOMERS,
    NOBODY,
    Belief,
)
from fairline.kernels.dynamics import Dynamics
from fairline.kernels.jit import leaf
from fairline.kernels.kalman import Record
from fairline.kernels.walk import DAY, LEAGUE, SEASON, TIER
from fairline.support.arrays import Floats

YEAR = 365.25
GROUND_DAYS = 20 * YEAR


@leaf
def plan_moves(
    rules: Dynamics,
    belief: Belief,
    entity: Record,
    league: Record,
    match: Floats,
    first: Record,
    second: Record,
) -> None:
    """Write in `first` and `second` how the states move from the entity's last match to this one.

    The belief is not changed, so a forecast can look ahead without committing the filter.
    """
    first.source, second.source = 2 * entity.slot, 2 * entity.slot + 1
    first.factor = second.factor = 1.0
    first.shift, second.shift = entity.stored_first_mean, entity.stored_second_mean
    first.noise, second.noise = entity.stored_first_variance, entity.stored_second_variance
    is_new = entity.last_match == 0
    days = 0.0 if is_new else max(match[DAY] - entity.last_day, 0.0)
    if entity.kind == IS_POOL:
        first.noise += rules.pool_drift**2 * days / YEAR
        if is_new:
            first.shift, first.noise = rules.pool_mean, rules.pool_sd**2
            second.noise = rules.tiredness_sd**2
    elif entity.kind == IS_LEAGUE:
        first.noise += rules.league_drift**2 * days / YEAR
        if is_new:
            first.noise, second.noise = rules.league_sd**2, rules.entry_sd**2
    elif entity.kind == IS_GROUND:
        carry = math.exp(-days / GROUND_DAYS) * (not is_new)
        _then(first, carry, 0.0, rules.ground_sd**2 * (1 - carry * carry))
    elif entity.kind == IS_PLAYER:
        first.noise += rules.player_drift**2 * days / YEAR
        _then(second, rules.debut_carry, 0.0, 0.0)
        if is_new:
            first.noise = rules.player_sd**2
            second.shift, second.noise = rules.debut_mean, rules.debut_sd**2
    else:
        carry = math.exp(-days / rules.form_days)
        _then(second, carry, 0.0, rules.form_sd**2 * (1 - carry * carry))
        if is_new or entity.last_season < match[SEASON]:
            _start_season(rules, belief, entity, league, match, first, second)
        else:
            first.noise += rules.class_drift**2 * days / YEAR


@leaf
def _start_season(
    rules: Dynamics,
    belief: Belief,
    team: Record,
    league: Record,
    match: Floats,
    lasting: Record,
    form: Record,
) -> None:
    """A returning team is pulled towards its league's mean class. Any other starts afresh."""
    centre, league_ran_before = _mean_class(belief, match)
    if math.isnan(centre):
        centre = -rules.tier_gap * (match[TIER] - 1)
    if team.last_match > 0 and team.last_season >= match[SEASON] - 1:
        changed_league = team.last_league != match[LEAGUE]
        carry = rules.moved_carry if changed_league else rules.class_carry
        jump = rules.moved_jump if changed_league else rules.class_jump
        _then(lasting, carry, (1 - carry) * centre, jump * jump)
        boost = 0.0
        if match[TIER] < team.last_tier:
            boost = rules.promoted_form
        elif match[TIER] > team.last_tier:
            boost = rules.relegated_form
        _then(form, rules.form_carry, boost, rules.form_sd**2 * (1 - rules.form_carry**2))
        return
    form.factor, form.shift, form.noise = 0.0, 0.0, rules.form_sd**2
    if league_ran_before:
        entry = rules.newcomer_mean if match[TIER] == 1 else rules.lower_newcomer_mean
        lasting.source = 2 * league.slot + NEWCOMERS
        lasting.factor, lasting.shift, lasting.noise = 1.0, centre + entry, rules.newcomer_sd**2
    else:
        lasting.factor, lasting.shift, lasting.noise = 0.0, centre, rules.founder_sd**2


@leaf
def _mean_class(belief: Belief, match: Floats) -> tuple[float, bool]:
    """The mean class in a match's league (NaN if it is empty), and whether it ran last season."""
    total, count, ran_before = 0.0, 0.0, False
    for block in range(len(belief.places_used)):
        for place in range(belief.places_used[block]):
            who = belief.occupants[block, place]
            if who == NOBODY:
                continue
            entity = belief.entities[who]
            is_member = entity.kind == IS_TEAM and entity.last_league == match[LEAGUE]
            if is_member and entity.last_season >= match[SEASON] - 1:
                total += belief.mean[2 * entity.slot + CLASS]
                count += 1
                ran_before |= entity.last_season < match[SEASON]
    return total / count, ran_before


@leaf
def _then(move: Record, factor: float, shift: float, noise: float) -> None:
    """Follow a move with another."""
    move.factor *= factor
    move.shift = factor * move.shift + shift
    move.noise = factor * factor * move.noise + noise
