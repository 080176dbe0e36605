"""The teams, fixtures and results behind the `simulated` source."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import polars as pl

from fairline.support.arrays import Floats

MEAN_LOG_RATE = 0.12
HOME_ADVANTAGE = 0.25
SPREAD = 0.2
"""Of teams' log attack and log defence."""
DIVISION_GAP = 0.2
SEASON_DAYS = 266
XG_SHAPE = 8.0
XG_PER_SHOT = 0.11


def _round_robin(teams: int) -> tuple[np.ndarray, np.ndarray]:
    """Home and away places by round and match, by the circle method."""
    rounds, pairs = np.ogrid[: teams - 1, : teams // 2]
    one = (rounds + pairs) % (teams - 1)
    other = np.where(pairs == 0, teams - 1, (rounds - pairs) % (teams - 1))
    swap = np.where(pairs == 0, rounds, pairs) % 2 == 1
    home, away = np.where(swap, other, one), np.where(swap, one, other)
    return np.vstack([home, away]), np.vstack([away, home])


def _kickoffs(year: int, rounds: int, matches: int) -> np.ndarray:
    """Saturdays and Sundays from August, with midweek rounds if the weekends run out."""
    august = date(year, 8, 8)
    saturday = np.datetime64(august) + (5 - august.weekday()) % 7
    index = np.arange(rounds)[:, None]
    if rounds * 7 <= SEASON_DAYS:
        days = index * 7 + (np.arange(matches) % 3 == 2)
    elif rounds * 3.5 <= SEASON_DAYS:
        days = index * 7 // 2 + np.zeros(matches, int)
    else:
        days = index * SEASON_DAYS // rounds + np.zeros(matches, int)
    return (saturday + days).astype("datetime64[us]") + np.timedelta64(15, "h")


def seasons(
    seed: int, years: range, shape: tuple[int, int, int], drift: float
) -> Iterator[pl.DataFrame]:
    """Each season's matches. `shape` counts the countries, their divisions and their teams."""
    random = np.random.default_rng([seed, 0])
    _, divisions, teams = shape
    level = -DIVISION_GAP * np.arange(divisions)[:, None]
    skill = random.normal(0, SPREAD, (2, *shape)) * 0.7 + random.normal(0, SPREAD, shape) * 0.7
    skill += level
    names = np.broadcast_to(np.arange(1, shape[1] * shape[2] + 1).reshape(shape[1:]), shape).copy()
    home, away = _round_robin(teams)
    rounds = np.arange(len(home))[:, None]
    moved = teams // 6
    for year in years:
        steps = random.normal(0, drift / np.sqrt(len(home)), (2, *shape, len(home)))
        attack, defence = path = skill[..., None] + steps.cumsum(axis=-1)
        home_edge = attack[..., home, rounds] - defence[..., away, rounds] + HOME_ADVANTAGE
        away_edge = attack[..., away, rounds] - defence[..., home, rounds]
        rates = np.exp(MEAN_LOG_RATE + np.stack([home_edge, away_edge])).clip(0.1, 5)
        statistics = _play(rates, random)
        country, division = np.indices(home_edge.shape)[:2] + 1
        kickoffs = np.broadcast_to(_kickoffs(year, *home.shape), home_edge.shape)
        columns = {
            "_country": country,
            "tier": division.astype(np.int32),
            "kickoff": kickoffs,
            "home": names[..., home],
            "away": names[..., away],
            "true_home_rate": rates[0],
            "true_away_rate": rates[1],
        }
        for name, pair in statistics.items():
            columns |= {f"home_{name}": pair[0], f"away_{name}": pair[1]}
        frame = pl.DataFrame({name: values.ravel() for name, values in columns.items()})
        yield frame.with_columns(pl.col("kickoff").dt.replace_time_zone("UTC"), season=year)

        order = _standings(statistics["score"], home, away)
        names = np.take_along_axis(names, order, axis=-1)
        skill = np.take_along_axis(path[..., -1], order[None], axis=-1)
        skill = level + 0.9 * (skill - level)
        if moved:
            for array in (names, skill):
                down = array[..., :-1, -moved:].copy()
                array[..., :-1, -moved:] = array[..., 1:, :moved]
                array[..., 1:, :moved] = down
            names[:, -1, -moved:] = names.max() + 1 + np.arange(moved)
            newcomers = random.normal(-DIVISION_GAP, SPREAD / 2, (2, shape[0], moved))
            skill[:, :, -1, -moved:] = level[-1] + newcomers


def _play(rates: Floats, random: np.random.Generator) -> dict[str, np.ndarray]:
    """Goals are exactly Poisson. xG and shots are noisy readings of the rate and the goals."""
    goals = random.poisson(rates)
    xg = random.gamma(XG_SHAPE + goals, rates / (XG_SHAPE + rates))
    on_target = goals + random.poisson(xg / XG_PER_SHOT * 0.25)
    shots = on_target + random.poisson(xg / XG_PER_SHOT * 0.65)
    return {"score": goals, "xg": xg.round(2), "shots": shots, "shots_on_target": on_target}


def _standings(goals: np.ndarray, home: np.ndarray, away: np.ndarray) -> np.ndarray:
    """Each division's places, from most points to fewest."""
    lead = goals[0] - goals[1]
    points = np.zeros((*lead.shape[:2], home.max() + 1))
    for places, margin in ((home, lead), (away, -lead)):
        won = 3 * (margin > 0) + (margin == 0) + margin / 1_000
        for played, gained in zip(places, np.moveaxis(won, 2, 0), strict=True):
            points[..., played] += gained
    return np.argsort(-points, axis=-1, kind="stable")
