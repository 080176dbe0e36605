"""What a model forecasts: a distribution of results, of scores, or of margin and total."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from fairline import kernels
from fairline.errors import FairlineError
from fairline.markets.kinds import MARKETS, Fact, payoff
from fairline.support.arrays import Floats, Ints

CELLS_AT_ONCE = 2**16
ROWS_AT_ONCE = 8192
MAX_GOAL_RATE = 70.0


@dataclass(frozen=True)
class Lines:
    """The lines of one market that are to be priced, sorted by match."""

    market: str
    match: Ints
    line: Floats
    draws: bool

    def __getitem__(self, rows: Ints | slice) -> "Lines":
        return Lines(self.market, self.match[rows], self.line[rows], self.draws)

    @cached_property
    def distinct(self) -> tuple[Floats, Ints]:
        """The different lines, and which of them each row has."""
        if (self.line == self.line[:1]).all():
            return np.append(self.line[:1], 0.0)[:1], np.zeros(len(self.line), np.int64)
        return np.unique(self.line, return_inverse=True)

    def payoffs(self, home: Floats, away: Floats) -> Floats:
        """[distinct line, selection, won or lost, score]."""
        lines = self.distinct[0][:, None]
        table = np.empty((len(lines), len(MARKETS[self.market].leads), 2, len(home)))
        for selection in range(table.shape[1]):
            shares = payoff(self.market, selection, lines, home, away, draws=self.draws)
            table[:, selection, 0], table[:, selection, 1] = shares
        return table


def line_keys(match: Ints, line: Floats) -> Floats:
    """One number for each match and line, which sorts by match and then by line."""
    return match * 2.0**14 + line


class Outcomes(NamedTuple):
    """Probabilities for some of the rows asked for, over scores that stand for all that matters.

    For one fact, the number of scores decides which they are.
    """

    rows: Ints
    """Positions among the rows asked for."""
    home: Floats
    away: Floats
    mass: Floats


class Distribution:
    """One row of `values` for each match; a row that starts with NaN is no forecast."""

    facts: frozenset[Fact]
    """What it says something about, and so which markets it prices."""
    values: Floats
    ratings: dict[str, Floats] = {}  # noqa: RUF012
    """From a rating model: the home side's `rating` at each decision, and perhaps its `error`."""

    @classmethod
    def from_values(cls, values: Floats, facts: frozenset[Fact]) -> Self:
        made = cls.__new__(cls)
        made.values, made.facts = values, facts
        return made

    def rated(self, **ratings: Floats) -> Self:
        self.ratings = ratings
        return self

    def part(self, fact: Fact) -> Fact:
        """The widest fact that is modelled jointly with this one. Parts are independent."""
        return "score"

    def outcomes(self, fact: Fact, matches: Ints) -> Iterator[Outcomes]:
        raise NotImplementedError

    def chances(self, lines: Lines) -> Floats:
        """[row, selection, won or lost]: the expected share of a stake; NaN without a forecast."""
        market = MARKETS[lines.market]
        chances = np.full((len(lines.match), 2 * len(market.leads)), np.nan)
        for start in range(0, len(chances), ROWS_AT_ONCE):
            some = lines if len(chances) <= ROWS_AT_ONCE else lines[start : start + ROWS_AT_ONCE]
            new_match = np.diff(some.match, prepend=-1) != 0
            first_line = np.append(np.flatnonzero(new_match), len(new_match))
            payoffs: Floats = np.empty((0, 0, 0))
            for rows, home, away, mass in self.outcomes(market.fact, some.match[new_match]):
                if payoffs.shape[2] != len(home):
                    payoffs = some.payoffs(home, away).reshape(-1, chances.shape[1], len(home))
                kernels.score_grids.expect(
                    mass, rows, first_line, some.distinct[1], payoffs, chances[start:]
                )
        return chances.reshape(len(chances), len(market.leads), 2)


def _table(*columns: ArrayLike) -> Floats:
    """Columns side by side; a number stands for a whole column."""
    arrays = [np.asarray(column, dtype=np.float64) for column in columns]
    table = np.empty((max(array.size for array in arrays), len(arrays)))
    for at, array in enumerate(arrays):
        table[:, at] = array
    return table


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
    goals = np.arange(size, dtype=np.float64)
    return np.repeat(goals, size), np.tile(goals, size)


class Results(Distribution):
    """The probability of each result. It prices the result, double chance and draw no bet."""

    facts = frozenset({"result"})

    def __init__(self, home: ArrayLike, draw: ArrayLike, away: ArrayLike) -> None:
        self.values = values = _table(home, draw, away)
        total = values[:, 0] + values[:, 1] + values[:, 2]
        if (values < -1e-12).any() or (np.abs(total - 1) > 0.02).any():
            raise FairlineError("result probabilities must be from 0 to 1 and add up to 1.")
        np.maximum(values, 0.0, out=values)
        values /= total[:, None]

    def outcomes(self, fact: Fact, matches: Ints) -> Iterator[Outcomes]:
        home, away = np.array([1.0, 0.0, 0.0]), np.array([0.0, 0.0, 1.0])
        yield Outcomes(np.arange(len(matches)), home, away, self.values.take(matches, axis=0))


class Goals(Distribution):
    """Counts with these rates: independent Poisson, unless told otherwise. It prices everything.

    `rho` is Dixon and Coles's adjustment, `shared` the rate of goals added to both sides, and
    `dispersion` a negative binomial's. `gap_sd` and `level_sd` are the uncertainty in the
    difference and in the mean of the two log rates.
    """

    facts = frozenset({"result", "margin", "total", "score"})

    def __init__(
        self,
        home_rate: ArrayLike,
        away_rate: ArrayLike,
        rho: ArrayLike = 0.0,
        shared: ArrayLike = 0.0,
        dispersion: ArrayLike = 0.0,
        gap_sd: ArrayLike = 0.0,
        level_sd: ArrayLike = 0.0,
    ) -> None:
        self.values = values = _table(
            home_rate, away_rate, rho, shared, dispersion, gap_sd, level_sd
        )
        if (values[:, :2] < 0).any() or (values[:, 3:] < 0).any():
            raise FairlineError("goal rates and their spreads must not be negative.")
        values[~(values[:, :2] <= MAX_GOAL_RATE).all(axis=1) | np.isnan(values[:, 2]), 0] = np.nan

    def outcomes(self, fact: Fact, matches: Ints) -> Iterator[Outcomes]:
        values = self.values.take(matches, axis=0)
        rate = np.maximum(values[:, 0], values[:, 1]) + values[:, 3]
        for size, rows in _in_sizes(rate + 6 * np.sqrt(rate) + 2, 16, 2):
            grids = np.empty((len(rows), size, size))
            kernels.score_grids.fill_grids(values.take(rows, axis=0), grids)
            yield Outcomes(rows, *grid_cells(size), grids.reshape(len(rows), -1))


class Scores(Distribution):
    """Your own probabilities of each score, as [match, home goals, away goals]."""

    facts = Goals.facts

    def __init__(self, grids: ArrayLike) -> None:
        given = np.asarray(grids, dtype=np.float64)
        if given.ndim != 3 or given.shape[1] != given.shape[2] or (given < 0).any():
            raise FairlineError("scores must be a square grid of probabilities for each fixture.")
        self.values = (given / given.sum(axis=(1, 2), keepdims=True)).reshape(len(given), -1)

    def outcomes(self, fact: Fact, matches: Ints) -> Iterator[Outcomes]:
        cells = grid_cells(round(self.values.shape[1] ** 0.5))
        yield Outcomes(np.arange(len(matches)), *cells, self.values.take(matches, axis=0))


class Points(Distribution):
    """A normal margin (home less away) and total, independent and on whole points.

    Column k of `key_numbers` multiplies the chance of a margin of k either way.
    """

    def __init__(
        self,
        margin: ArrayLike,
        margin_sd: ArrayLike,
        total: ArrayLike | None = None,
        total_sd: ArrayLike = np.nan,
        key_numbers: Floats | None = None,
    ) -> None:
        self.facts = frozenset({"result", "margin"} if total is None else Goals.facts - {"score"})
        self.values = _table(margin, margin_sd, np.nan if total is None else total, total_sd)
        if (self.values[:, [1, 3]] < 0).any() or (np.abs(self.values) > 1000).any():
            raise FairlineError("points must be within 1,000, and deviations not negative.")
        if key_numbers is not None:
            self.values = np.hstack([self.values, key_numbers])

    def part(self, fact: Fact) -> Fact:
        return "total" if fact == "total" else "margin"

    def outcomes(self, fact: Fact, matches: Ints) -> Iterator[Outcomes]:
        values = self.values.take(matches, axis=0)
        mean, sd = values.T[2:4] if fact == "total" else values.T[:2]
        sd = np.maximum(sd, 0.5)
        for size, rows in _in_sizes(np.abs(mean) + 6 * sd, 32, 1):
            points = np.arange(0 if fact == "total" else -size, size + 1, dtype=np.float64)
            mass = np.exp(-0.5 * ((points - mean[rows, None]) / sd[rows, None]) ** 2)
            if fact != "total":
                keys = values[rows, 4 : 5 + size]
                mass[:, size : size + keys.shape[1]] *= keys
                mass[:, size - 1 :: -1][:, : keys[:, 1:].shape[1]] *= keys[:, 1:]
            mass /= mass.sum(axis=1, keepdims=True)
            yield Outcomes(rows, points, np.zeros_like(points), mass)
