"""Elo ratings, updated from each match as its result becomes known."""

import math
from typing import NamedTuple

import numpy as np

from fairline.kernels.jit import inner, kernel, leaf, template
from fairline.kernels.vectors import fill, zeros
from fairline.kernels.walk import AT_HOME, AWAY, EXTRA, HOME, LEAGUE, SEASON, TIER, walk
from fairline.support.arrays import Floats, Ints

# Pre-match: the set of ratings to use (a surface), and any rating set for a season's start.
# Post-match: the home side's share of the result, and its winning margin.
GROUP, HOME_START, AWAY_START, OUTCOME, MARGIN = range(EXTRA, EXTRA + 5)
GAP, HOME_RATING, AWAY_RATING, OUTPUTS = range(4)
NO_MARGIN, POWER_MARGIN, FIVETHIRTYEIGHT_MARGIN = range(3)
RATING, LAST_SEASON, LAST_LEAGUE, PLAYED = range(4)

WEAKEST_SHARE = 0.15
TIER_STEP = 100.0


class Settings(NamedTuple):
    k: float
    k_decay: float
    home_advantage: float
    scale: float
    margin: int
    margin_power: float
    revert: float
    mean: float
    initial: float
    newcomers_are_weak: bool


@inner
def _weakest(teams: Floats, league: float, season: float) -> float:
    """The mean rating of a league's weakest teams, or NaN in its first season."""
    ratings, count, established = zeros(len(teams)), 0, False
    for team in range(len(teams)):
        if teams[team, LAST_LEAGUE] == league and teams[team, LAST_SEASON] >= season - 1:
            ratings[count] = teams[team, RATING]
            established |= teams[team, LAST_SEASON] < season
            count += 1
    total, taken = 0.0, max(1, round(WEAKEST_SHARE * count))
    for _ in range(taken):
        lowest = 0
        for other in range(count):
            if ratings[other] < ratings[lowest]:
                lowest = other
        total += ratings[lowest]
        ratings[lowest] = np.inf
    return total / taken if established else np.nan


@inner
def _season_start(settings: Settings, teams: Floats, team: int, match: Floats, side: int) -> float:
    """A team's rating before its first match of a season."""
    if not math.isnan(match[HOME_START + side]):
        return match[HOME_START + side]
    if settings.newcomers_are_weak and teams[team, LAST_SEASON] < match[SEASON] - 1:
        weakest = _weakest(teams, match[LEAGUE], match[SEASON])
        if not math.isnan(weakest):
            return weakest
    if teams[team, PLAYED] == 0:
        return settings.initial - TIER_STEP * (match[TIER] - 1)
    return teams[team, RATING] + settings.revert * (settings.mean - teams[team, RATING])


@leaf
def _multiplier(settings: Settings, margin: float, gap: float) -> float:
    if settings.margin == POWER_MARGIN:
        return (1 + abs(margin)) ** settings.margin_power
    # Favourites win by more, so their margins count for less; otherwise ratings would spread.
    divisor = 2.2 + 0.001 * (gap if margin > 0 else -gap) if margin != 0 else 1.0
    return math.log(max(abs(margin), 1.0) + 1) * 2.2 / divisor


@template
def _step(
    state: tuple[Settings, Floats, int, int],
    _today: float,
    history: Floats,
    fixtures: Floats,
    out: Floats,
) -> tuple[Settings, Floats, int, int]:
    settings, teams, per_group, seen = state
    for rows, first, learning in ((history, seen, True), (fixtures, 0, False)):
        for row in range(first, len(rows)):
            offset, season = per_group * int(rows[row, GROUP]), rows[row, SEASON]
            home, away = offset + int(rows[row, HOME]), offset + int(rows[row, AWAY])
            home_rating, away_rating = teams[home, RATING], teams[away, RATING]
            if teams[home, LAST_SEASON] < season:
                home_rating = _season_start(settings, teams, home, rows[row], 0)
            if teams[away, LAST_SEASON] < season:
                away_rating = _season_start(settings, teams, away, rows[row], 1)
            gap = home_rating - away_rating + settings.home_advantage * rows[row, AT_HOME]
            if not learning:
                out[row, GAP] = gap
                out[row, HOME_RATING], out[row, AWAY_RATING] = home_rating, away_rating
                continue
            expected = 1 / (1 + math.exp(-gap * math.log(10.0) / settings.scale))
            change = settings.k * (rows[row, OUTCOME] - expected)
            if settings.margin != NO_MARGIN:
                change *= _multiplier(settings, rows[row, MARGIN], gap)
            for team, rating, sign in ((home, home_rating, 1.0), (away, away_rating, -1.0)):
                if settings.k_decay:
                    sign /= (teams[team, PLAYED] + 5) ** settings.k_decay
                teams[team, RATING] = rating + sign * change
                teams[team, LAST_SEASON] = max(season, teams[team, LAST_SEASON])
                teams[team, LAST_LEAGUE] = rows[row, LEAGUE]
                teams[team, PLAYED] += 1
    return settings, teams, per_group, len(history)


@kernel
def run(
    settings: Settings,
    groups: int,
    teams: int,
    steps: Ints,
    history: Floats,
    fixtures: Floats,
    out: Floats,
) -> None:
    table: Floats = np.zeros((groups * teams, 4))
    for team in range(len(table)):
        fill(table[team, :PLAYED], -np.inf)
    walk(_step, (settings, table, teams, 0), steps, history, fixtures, out)
