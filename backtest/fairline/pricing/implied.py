"""A distribution that agrees with given fair probabilities, such as a book's."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from fairline import kernels
from fairline.data.matches import Sport
from fairline.markets.kinds import MARKETS, Fact
from fairline.pricing.distributions import (
    Distribution,
    Goals,
    Lines,
    Outcomes,
    Points,
    Results,
    grid_cells,
    line_keys,
)
from fairline.support.arrays import Floats, Ints

GRID_SIZE = 16
SPREADS = {"basketball": (12.0, 18.0)}
USUAL_SPREADS = (13.3, 13.5)
"""The deviation of margins and of totals about their lines, as in American football."""


class Pins(NamedTuple):
    """The chance of a two-way market's first selection, given no push. Sorted by match and line."""

    match: Ints
    line: Floats
    probability: Floats

    def nearest(self, match: Ints, line: Floats) -> tuple[Floats, Floats]:
        """The line and probability of each match's pin nearest to `line`; NaN without one."""
        if not len(self.match):
            return np.full(len(match), np.nan), np.full(len(match), np.nan)
        keys, sought = line_keys(self.match, self.line), line_keys(match, line)
        above = np.minimum(np.searchsorted(keys, sought), len(keys) - 1)
        below = np.maximum(above - 1, 0)
        at = np.where(np.abs(keys[below] - sought) <= np.abs(keys[above] - sought), below, above)
        found = np.where(self.match[at] == match, 0.0, np.nan)
        return self.line[at] + found, self.probability[at] + found

    def main(self, matches: int) -> tuple[Floats, Floats]:
        """For every match, the line and probability of its most even pin."""
        line, probability = np.full((2, matches), np.nan)
        order = np.lexsort((np.abs(self.probability - 0.5), self.match))
        best = order[np.diff(self.match[order], prepend=-1) != 0]
        line[self.match[best]], probability[self.match[best]] = (
            self.line[best],
            self.probability[best],
        )
        return line, probability


class Implied(Distribution):
    """Exact on the results and lines that it is given.

    Scores fitted to all of a match's prices fill in the rest: the chance of a push, the value of a
    line that has moved, and how the markets move together. It prices a market only for matches
    with a price in that market (or, for the result's relatives, in the result).
    """

    def __init__(self, sport: Sport, results: Floats, pins: Mapping[Any, Pins]) -> None:
        self.sport, self.values, self.pins = sport, results, pins
        facts = {MARKETS[market].fact for market in pins}
        facts |= set() if np.isnan(results[:, 0]).all() else {"result"}
        facts |= {"score"} if sport.scoring == "goals" and facts >= {"result", "total"} else set()
        self.facts = frozenset(facts)
        self._scores: Distribution | None = None

    def scores(self) -> Distribution:
        """The goals or points that fit each match's prices best."""
        if self._scores is None:
            fit = {"goals": self._fit_goals, "points": self._fit_points, "wins": self._results}
            self._scores = fit[self.sport.scoring]()
        return self._scores

    def part(self, fact: Fact) -> Fact:
        return self.scores().part(fact) if self.pins else "score"

    def outcomes(self, fact: Fact, matches: Ints) -> Iterator[Outcomes]:
        return (self.scores() if self.pins else self._results()).outcomes(fact, matches)

    def chances(self, lines: Lines) -> Floats:
        fact = MARKETS[lines.market].fact
        chances = np.full((len(lines.match), len(MARKETS[lines.market].leads), 2), np.nan)
        if fact == "result":
            chances = self._results().chances(lines)
        elif fact == "score" and "total" in self.pins and "result" in self.facts:
            total = self.pins["total"].nearest(lines.match, lines.line * 0)[1]
            rows = np.flatnonzero(~np.isnan(total + self.values[lines.match, 0]))
            chances[rows] = self.scores().chances(lines[rows])
        if lines.market in self.pins:
            self._pin(lines, chances)
        return chances

    def _pin(self, lines: Lines, chances: Floats) -> None:
        """Shift the fitted odds of each line by as much as makes the nearest pinned line exact."""
        line, probability = self.pins[lines.market].nearest(lines.match, lines.line)
        in_play = np.ones(len(line))
        never_pushes = (line % 1 == 0.5) | (MARKETS[lines.market].fact == "score")
        rows = np.flatnonzero(~np.isnan(line) & ~((line == lines.line) & never_pushes))
        if len(rows):
            win, lose = self.scores().chances(lines[rows])[:, 0].T
            in_play[rows] = win + lose
            moved = line[rows] != lines.line[rows]
            rows = rows[moved]
            pinned = Lines(lines.market, lines.match[rows], line[rows], lines.draws)
            pinned_win, pinned_lose = self.scores().chances(pinned)[:, 0].T
            ahead = probability[rows] * win[moved] * pinned_lose
            probability[rows] = ahead / (ahead + (1 - probability[rows]) * lose[moved] * pinned_win)
        rows = np.flatnonzero(~np.isnan(line))
        chances[rows, 0, 0] = chances[rows, 1, 1] = (in_play * probability)[rows]
        chances[rows, 0, 1] = chances[rows, 1, 0] = (in_play * (1 - probability))[rows]

    def _results(self) -> Distribution:
        return Results.from_values(self.values, Results.facts)

    def _main(self, market: str) -> tuple[Floats, Floats]:
        no_pins = Pins(np.zeros(0, np.int64), np.zeros(0), np.zeros(0))
        return self.pins.get(market, no_pins).main(len(self.values))

    def _fit_goals(self) -> Distribution:
        level: Floats = np.zeros(len(self.values))
        prices = [("result", 0, level, self.values[:, 0]), ("result", 2, level, self.values[:, 2])]
        for market in sorted(self.pins):
            prices.append((market, 0, *self._main(market)))
        targets = np.column_stack([probability for *_, probability in prices])
        rows = np.flatnonzero(~np.isnan(targets).all(axis=1))
        tables: list[Floats] = []
        indices = []
        for market, selection, line, _ in prices:
            lines = Lines(market, rows, np.nan_to_num(line[rows]), self.sport.draws)
            indices.append(lines.distinct[1] + sum(map(len, tables)))
            tables.append(lines.payoffs(*grid_cells(GRID_SIZE))[:, selection])
        fitted, rates = np.empty((len(rows), 3)), np.full((len(self.values), 3), np.nan)
        kernels.score_grids.imply_rates(
            targets[rows], np.column_stack(indices), np.concatenate(tables), fitted
        )
        rates[rows] = fitted
        return Goals(*rates.T)

    def _fit_points(self) -> Distribution:
        from scipy.special import ndtri

        margin_sd, total_sd = SPREADS.get(self.sport.name, USUAL_SPREADS)
        (handicap, covers), (total, over) = self._main("handicap"), self._main("total")
        margin = margin_sd * ndtri(covers) - handicap
        wins = self.values[:, 0] + self.values[:, 1] / 2
        margin = np.where(np.isnan(margin), margin_sd * ndtri(wins.clip(1e-6, 1 - 1e-6)), margin)
        return Points(margin, margin_sd, total + total_sd * ndtri(over), total_sd)
