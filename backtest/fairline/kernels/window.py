"""The decaying window of history that a refit uses, and the teams that are in it."""

import math
from typing import NamedTuple

import numpy as np

from fairline.kernels.jit import inner, leaf
from fairline.kernels.newton import Posterior, new_posterior
from fairline.kernels.vectors import scale, set_scaled, zeros
from fairline.kernels.walk import AWAY, DAY, HOME, LEAGUE, TIER
from fairline.support.arrays import Floats, Ints

FEW_MATCHES = 50
MOST_WHOLE = 300
"""No Hessian of more parameters than this is kept whole."""
MOST_GROUPS = 32


class Window(NamedTuple):
    """History rows `first:last`. A match played `today` has weight one."""

    decay_per_day: float
    days: float
    today: float
    first: int
    last: int


class Roster(NamedTuple):
    """Running sums for each team, and the seat of each team in the window (or -1)."""

    seat: Ints
    seated: Ints
    """The team in each seat."""
    group: Ints
    """Each team's last league, as one of MOST_GROUPS."""
    matches: Floats
    weight: Floats
    weighted_tier: Floats


@leaf
def slide(window: Window, history: Floats, today: float) -> tuple[Window, float]:
    """Today's window, and the factor by which older weights have decayed since the last one."""
    first = window.first
    while first < len(history) and history[first, DAY] < today - window.days:
        first += 1
    decay = math.exp(-window.decay_per_day * max(today - window.today, 0.0))
    return Window(window.decay_per_day, window.days, today, first, len(history)), decay


@leaf
def weight_of(window: Window, day: float) -> float:
    return math.exp(-window.decay_per_day * (window.today - day))


@leaf
def changes(old: Window, new: Window) -> tuple[tuple[int, int, float], tuple[int, int, float]]:
    """The row ranges that left the window and that entered it, each with its sign."""
    return (old.first, min(new.first, old.last), -1.0), (max(old.last, new.first), new.last, 1.0)


@leaf
def anchor(window: Window) -> float:
    """A prior's precision for unpenalised terms, which keeps them finite until data does."""
    return max(1 - (window.last - window.first) / FEW_MATCHES, 0.0) + 1e-10


@inner
def new_roster(teams: int) -> Roster:
    return Roster(
        np.full(teams, -1),
        np.full(teams, 0),
        np.full(teams, 0),
        zeros(teams),
        zeros(teams),
        zeros(teams),
    )


@leaf
def update_roster(roster: Roster, history: Floats, old: Window, new: Window, decay: float) -> bool:
    """Bring the sums up to date. Return whether a team has entered or left the window."""
    seat, _, group, matches, weight, weighted_tier = roster
    scale(weight, decay)
    scale(weighted_tier, decay)
    for first, last, sign in changes(old, new):
        for row in range(first, last):
            change = sign * weight_of(new, history[row, DAY])
            for column in range(HOME, AWAY + 1):
                team = int(history[row, column])
                matches[team] += sign
                if sign > 0:
                    group[team] = int(history[row, LEAGUE]) % MOST_GROUPS
                weight[team] += change
                weighted_tier[team] += change * history[row, TIER]
    changed = False
    for team in range(len(seat)):
        changed |= (matches[team] > 0) != (seat[team] >= 0)
    return changed


@inner
def reseated(
    roster: Roster, old: Posterior, first: int, each: int, ridge: float, most_whole: int
) -> Posterior:
    """Seat the teams in the window. From `first` on come `each` blocks of a parameter a team.

    With more than `most_whole` parameters, the Hessian groups the teams by league.
    """
    seat, teams, leagues = roster.seat, 0, 0
    group_of = np.full(MOST_GROUPS, -1)
    for team in range(len(seat)):
        if roster.matches[team] > 0:
            teams += 1
            if group_of[roster.group[team]] < 0:
                group_of[roster.group[team]] = leagues
                leagues += 1
    size, old_teams = first + each * teams, (len(old.theta) - first) // each
    is_small = size <= most_whole or leagues == teams
    new = new_posterior(size, size if is_small else first + each * leagues)
    set_scaled(new.theta[:first], 1.0, old.theta)
    seats = 0
    for team in range(len(seat)):
        if roster.matches[team] == 0:
            seat[team], roster.weight[team], roster.weighted_tier[team] = -1, 0.0, 0.0
            continue
        for block in range(each):
            at = first + block * teams + seats
            new.precision[at] = ridge + 1e-10
            if seat[team] >= 0:
                new.theta[at] = old.theta[first + block * old_teams + seat[team]]
            if not is_small:
                new.inverse.group[at] = first + block * leagues + group_of[roster.group[team]]
                new.inverse.partner[at] = first + (each - 1 - block) * teams + seats
        seat[team], roster.seated[seats] = seats, team
        seats += 1
    return new


@leaf
def set_standing(roster: Roster, tier_gap: float, centres: Floats) -> None:
    """Centre each seated team's prior `tier_gap` lower for each division below the top.

    The share of the window that a team missed counts as one division further down, which is where
    a promoted team was.
    """
    seat, weight, weighted_tier = roster.seat, roster.weight, roster.weighted_tier
    fullest = 1e-300
    for team in range(len(seat)):
        fullest = max(fullest, weight[team])
    for team in range(len(seat)):
        if seat[team] >= 0:
            tier = weighted_tier[team] / weight[team] if weight[team] > 1e-9 * fullest else 1.0
            centres[seat[team]] = -tier_gap * (tier - weight[team] / fullest)


@leaf
def team_value(seat: int, values: Floats, tier_gap: float, tier: float) -> float:
    """A team's parameter or, for one not in the window, the centre of its prior."""
    return values[seat] if seat >= 0 else -tier_gap * tier
