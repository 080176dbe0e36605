"""What a model forecasts: a distribution of results, of scores, or of margin and total.

Each is frozen, and has a row for each decision. NaN in a row means that there is no forecast.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fairline.errors import FairlineError
from fairline.kernels import score_grids
from fairline.markets.kinds import Fact, Market
from fairline.markets.sports import Sport
from fairline.pricing.lines import Lines
from fairline.support.arrays import Floats, Ints, Rows, run_starts

CELLS_AT_ONCE = 2**16
ROWS_AT_ONCE = 8192
MAX_GOAL_RATE = 70.0
MOST_POINTS = 2000
SUM_TOLERANCE = 0.02
"""Probabilities that add up to within this of one, as rounded ones do, are scaled to one."""


class Outcomes(NamedTuple):
    """The probabilities of some scores, for some of the decisions asked about.

    Scores that settle a fact alike may be merged: all home wins can be 1-0. Two `Outcomes` of one
    fact that have equally many scores have the same ones.
    """

    rows: Ints
    """Positions among the decisions asked about."""
    home: Floats
    away: Floats
    mass: Floats
    """[row, score]."""


class Distribution:
    def prices(self, market: Market) -> bool:
        """Whether it says anything of a market."""
        raise NotImplementedError

    def outcomes(self, fact: Fact, decisions: Ints) -> Iterator[Outcomes]:
        raise NotImplementedError

    def joint_fact(self, fact: Fact, among: Collection[Fact]) -> Fact:
        """The fact whose outcomes settle this one and all `among` the others that depend on it."""
        return "score"

    @property
    def details(self) -> dict[str, Floats]:
        """The numbers that describe it to a reader, by name."""
        return {}

    def chances(self, lines: Lines) -> Floats:
        """[row, selection, won or lost]: the expected share of a stake; NaN without a forecast."""
        selections = len(lines.market.selections)
        chances = np.full((len(lines), 2 * selections), np.nan)
        payoffs: dict[int, Floats] = {}
        for start in range(0, len(lines), ROWS_AT_ONCE):
            decision = lines.decision[start : start + ROWS_AT_ONCE]
            first_line = np.append(np.flatnonzero(run_starts(decision)), len(decision))
            which = lines.distinct[1][start:]
            for rows, home, away, mass in self.outcomes(
                lines.market.fact, decision[first_line[:-1]]
            ):
                if (cells := len(home)) not in payoffs:
                    payoffs[cells] = lines.payoffs(home, away).reshape(-1, 2 * selections, cells)
                score_grids.expect(mass, rows, first_line, which, payoffs[cells], chances[start:])
        return chances.reshape(len(lines), selections, 2)


@dataclass(frozen=True, eq=False)
class Described(Distribution, Rows):
    """A distribution that a few named numbers describe."""

    def played_as(self, sport: Sport) -> "Described":
        """In a sport that cannot end level, with overtime to settle each tie."""
        return self if sport.ties else self._without_ties()

    def _without_ties(self) -> "Described":
        raise NotImplementedError

    def _freeze(self, **fields: Floats) -> None:
        for name, values in fields.items():
            values.flags.writeable = False
            object.__setattr__(self, name, values)


def _columns(*given: ArrayLike) -> Floats:
    """[column, row], as a copy. A number stands for a whole column."""
    try:
        arrays = [np.asarray(column, dtype=np.float64) for column in given]
        rows = max((array.size for array in arrays if array.size != 1), default=1)
        table = np.empty((len(arrays), rows))
        for at, array in enumerate(arrays):
            table[at] = array
    except (TypeError, ValueError):
        raise FairlineError(
            "a forecast takes numbers: one for all, or one for each fixture."
        ) from None
    return table


def _compact(table: Floats) -> list[Floats]:
    """Its columns, of which those with a single value take no memory."""
    firsts = np.broadcast_to(table[:, :1].copy(), table.shape)
    varies = (table != firsts).any(axis=1)
    return [table[at].copy() if varies[at] else firsts[at] for at in range(len(table))]


def _in_sizes(needed: Floats, smallest: int, dimensions: int) -> Iterator[tuple[int, Ints]]:
    """Rows grouped by the power of two that holds them, so one wild forecast slows no other."""
    size, left = smallest, np.flatnonzero(~np.isnan(needed))
    while len(left):
        fits = needed[left] <= size
        rows, left, step = left[fits], left[~fits], max(CELLS_AT_ONCE // size**dimensions, 1)
        for start in range(0, len(rows), step):
            yield size, rows[start : start + step]
        size *= 2


@cache
def grid_cells(size: int) -> tuple[Floats, Floats]:
    """The home and the away score in each cell of a square grid."""
    goals = np.arange(size, dtype=np.float64)
    return np.repeat(goals, size), np.tile(goals, size)


def grid_size(rate: float | Floats) -> float | Floats:
    """How many counts hold all but a negligible part of a Poisson distribution."""
    return rate + 6 * np.sqrt(rate) + 2


@dataclass(frozen=True, eq=False, init=False)
class Results(Described):
    """The probability of each result. It prices the result, double chance and draw no bet."""

    home: Floats
    draw: Floats
    away: Floats

    def __init__(self, home: ArrayLike, draw: ArrayLike, away: ArrayLike) -> None:
        table = _columns(home, draw, away)
        total = table[0] + table[1] + table[2]
        if (table < -1e-12).any() or (np.abs(total - 1) > SUM_TOLERANCE).any():
            raise FairlineError("result probabilities must be from 0 to 1 and add up to 1.")
        np.maximum(table, 0.0, out=table)
        table /= total
        self._freeze(home=table[0], draw=table[1], away=table[2])

    def prices(self, market: Market) -> bool:
        return market.fact == "result"

    def _without_ties(self) -> "Results":
        return Results(self.home + self.draw / 2, 0.0, self.away + self.draw / 2)

    def outcomes(self, fact: Fact, decisions: Ints) -> Iterator[Outcomes]:
        home, away = np.array([1.0, 0.0, 0.0]), np.array([0.0, 0.0, 1.0])
        mass = np.column_stack([self.home[decisions], self.draw[decisions], self.away[decisions]])
        yield Outcomes(np.arange(len(decisions)), home, away, mass)


@dataclass(frozen=True, eq=False, init=False)
class Goals(Described):
    """Counts with these rates: independent Poisson, unless told otherwise. It prices everything."""

    home_rate: Floats
    away_rate: Floats
    rho: Floats
    """Dixon and Coles's adjustment, cut for each fixture to what leaves no probability negative."""
    shared: Floats
    """The rate of goals added to both sides."""
    dispersion: Floats
    """A negative binomial's."""
    gap_sd: Floats
    level_sd: Floats
    """The uncertainty in the difference and in the mean of the two log rates."""
    overtime: Floats
    """The share of level scores that one more goal settles. The rates include that goal."""
    home_by_one: Floats
    away_by_one: Floats
    """As `Sport.by_one`."""

    def __init__(
        self,
        home_rate: ArrayLike,
        away_rate: ArrayLike,
        rho: ArrayLike = 0.0,
        shared: ArrayLike = 0.0,
        dispersion: ArrayLike = 0.0,
        gap_sd: ArrayLike = 0.0,
        level_sd: ArrayLike = 0.0,
        overtime: ArrayLike = 0.0,
        home_by_one: ArrayLike = 1.0,
        away_by_one: ArrayLike = 1.0,
    ) -> None:
        shape = rho, shared, dispersion, gap_sd, level_sd, overtime, home_by_one, away_by_one
        table = _columns(home_rate, away_rate, *shape)
        np.minimum(table[score_grids.OVERTIME], 1.0, out=table[score_grids.OVERTIME])
        if (table[:2] < 0).any() or (table[3:] < 0).any():
            raise FairlineError("goal rates and their spreads must not be negative.")
        if (too_high := table[[0, 1, 3]] > MAX_GOAL_RATE).any():
            raise FairlineError(
                f"Goals is for counts with rates up to {MAX_GOAL_RATE:g}, not "
                f"{table[[0, 1, 3]][too_high][0]:g}. For high scores use Points(margin, margin_sd, "
                "total, total_sd)."
            )
        if (too_strong := np.abs(table[2]) > 1).any():
            raise FairlineError(
                f"rho must be from -1 to 1, not {table[2][too_strong][0]:g}. In football it is "
                "near -0.1."
            )
        table[0, ~np.isfinite(table.sum(axis=0))] = np.nan
        self._freeze(**dict(zip(self.__dataclass_fields__, _compact(table), strict=True)))

    def prices(self, market: Market) -> bool:
        return True

    def played_as(self, sport: Sport) -> "Goals":
        if sport.ties:
            return self
        overtime, home, away = np.outer([1.0, *sport.by_one], np.ones(len(self)))
        return replace(self, overtime=overtime, home_by_one=home, away_by_one=away)

    @property
    def details(self) -> dict[str, Floats]:
        return {"home_rate": self.home_rate, "away_rate": self.away_rate}

    def outcomes(self, fact: Fact, decisions: Ints) -> Iterator[Outcomes]:
        rate = np.maximum(self.home_rate[decisions], self.away_rate[decisions])
        parameters = np.column_stack([values[decisions] for values in self._arrays()])
        for size, rows in _in_sizes(np.asarray(grid_size(rate + self.shared[decisions])), 16, 2):
            grids = np.empty((len(rows), size, size))
            score_grids.fill_grids(parameters.take(rows, axis=0), grids)
            yield Outcomes(rows, *grid_cells(size), grids.reshape(len(rows), -1))


@dataclass(frozen=True, eq=False, init=False)
class Scores(Described):
    """Your own probabilities of each score. It prices everything."""

    grids: Floats
    """[fixture, home goals, away goals]."""

    def __init__(self, grids: ArrayLike) -> None:
        given = np.asarray(grids, dtype=np.float64)
        if given.ndim != 3 or given.shape[1] != given.shape[2] or (given < 0).any():
            raise FairlineError("scores must be a square grid of probabilities for each fixture.")
        total = given.sum(axis=(1, 2), keepdims=True)
        if (wrong := np.abs(total - 1) > SUM_TOLERANCE).any():
            raise FairlineError(
                f"a fixture's score probabilities add up to {total[wrong][0]:.3g}, not 1. If high "
                "scores are cut off, use a larger grid."
            )
        self._freeze(grids=given / total)

    def prices(self, market: Market) -> bool:
        return True

    def _without_ties(self) -> "Scores":
        grids, level = np.pad(self.grids, [(0, 0), (0, 1), (0, 1)]), np.arange(self.grids.shape[1])
        grids[:, level + 1, level] += grids[:, level, level] / 2
        grids[:, level, level + 1] += grids[:, level, level] / 2
        grids[:, level, level] = 0.0
        return Scores(grids)

    def outcomes(self, fact: Fact, decisions: Ints) -> Iterator[Outcomes]:
        size = self.grids.shape[1]
        mass = self.grids.take(decisions, axis=0).reshape(len(decisions), size * size)
        yield Outcomes(np.arange(len(decisions)), *grid_cells(size), mass)


@dataclass(frozen=True, eq=False, init=False)
class Points(Described):
    """A normal margin (home less away) and total, independent and on whole points."""

    margin: Floats
    margin_sd: Floats
    total: Floats
    total_sd: Floats
    key_numbers: Floats
    """[fixture, k]: what multiplies the chance of a margin of k either way."""

    def __init__(
        self,
        margin: ArrayLike,
        margin_sd: ArrayLike,
        total: ArrayLike | None = None,
        total_sd: ArrayLike = np.nan,
        key_numbers: Floats | None = None,
    ) -> None:
        table = _columns(margin, margin_sd, np.nan if total is None else total, total_sd)
        if (table[1::2] < 0).any() or (np.abs(table) > MOST_POINTS).any():
            raise FairlineError(
                f"points must be within {MOST_POINTS:,}, and deviations not negative."
            )
        weights = np.empty((table.shape[1], 0)) if key_numbers is None else np.array(key_numbers)
        self._freeze(**dict(zip(self.__dataclass_fields__, [*table, weights], strict=True)))

    def prices(self, market: Market) -> bool:
        if market.fact in ("result", "margin"):
            return True
        return market.fact != "score" and not np.isnan(self.total).all()

    def _without_ties(self) -> "Points":
        no_tie = np.column_stack([np.zeros(len(self)), self.key_numbers[:, 1:]])
        return replace(self, key_numbers=no_tie)

    def joint_fact(self, fact: Fact, among: Collection[Fact]) -> Fact:
        if {"home_score", "away_score"} & set(among):
            return "score"
        return "total" if fact == "total" else "margin"

    @property
    def details(self) -> dict[str, Floats]:
        return {"margin": self.margin, "total": self.total}

    def outcomes(self, fact: Fact, decisions: Ints) -> Iterator[Outcomes]:
        if fact == "score":
            yield from self._both_scores(decisions)
            return
        margin, total = self.margin[decisions], self.total[decisions]
        mean, sd = total, self.total_sd[decisions]
        weights: Floats = np.empty((len(decisions), 0))
        if is_margin := fact in ("result", "margin"):
            mean, sd, weights = margin, self.margin_sd[decisions], self.key_numbers[decisions]
        elif fact != "total":
            mean = (total + margin if fact == "home_score" else total - margin) / 2
            sd = np.hypot(sd, self.margin_sd[decisions]) / 2
        sd = np.maximum(sd, 0.5)
        for size, rows in _in_sizes(np.abs(mean) + 6 * sd, 32, 1):
            lowest = -size if is_margin else 0
            points = np.arange(lowest, size + 1, dtype=np.float64)
            mass = np.empty((len(rows), len(points)))
            score_grids.fill_normal(mean[rows], sd[rows], lowest, weights[rows], mass)
            none = np.zeros_like(points)
            sides = (none, points) if fact == "away_score" else (points, none)
            yield Outcomes(rows, *sides, mass)

    def _both_scores(self, decisions: Ints) -> Iterator[Outcomes]:
        """A grid of scores, for Kelly: a side's total moves with both margin and total."""
        own = self[decisions]
        margin_sd, total_sd = np.maximum([own.margin_sd, own.total_sd], 0.5)
        needed = (own.total + np.abs(own.margin)) / 2 + 2 * np.hypot(margin_sd, total_sd)
        for size, rows in _in_sizes(needed, 32, 2):
            home, away = grid_cells(size)
            by_margin = (home - away - own.margin[rows, None]) / margin_sd[rows, None]
            by_total = (home + away - own.total[rows, None]) / total_sd[rows, None]
            mass = np.exp(-0.5 * (by_margin**2 + by_total**2))
            if own.key_numbers.shape[1]:
                mass[:, home == away] *= own.key_numbers[rows, :1]
            yield Outcomes(rows, home, away, mass / mass.sum(axis=1, keepdims=True))
