"""A distribution that agrees with given fair probabilities, such as a book's."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from fairline.data.scales import Scales
from fairline.kernels import score_grids
from fairline.markets.kinds import MARKETS, Fact, Market
from fairline.markets.sports import Sport
from fairline.pricing.distributions import (
    MAX_GOAL_RATE,
    Described,
    Distribution,
    Goals,
    Outcomes,
    Points,
    Results,
    grid_cells,
    grid_size,
)
from fairline.pricing.lines import FairLines, Lines
from fairline.support.arrays import Bools, Floats, Ints
from fairline.support.threads import in_threads

SMALLEST_GRID = 16
ROWS_A_THREAD = 4_000


def markets_behind(market: str, sport: Sport) -> list[str]:
    """The markets whose prices can change what `Implied` makes of this one."""
    stands_alone = ["result", "handicap", "total"] if sport.scoring == "points" else ["result"]
    return [market] if market in stands_alone else list(MARKETS)


@dataclass(frozen=True, eq=False)
class Implied(Distribution):
    """Exact on the results and lines that it is given.

    Scores fitted to all of a decision's prices fill in the rest: the chance of a push, the value of
    another line, and how the markets move together. Totals and handicaps are valued only where it
    has a price in that market. The result's relatives follow from the result, and the other markets
    from the total together with who is likelier to win.
    """

    sport: Sport
    results: Results
    lines: Mapping[str, FairLines]
    """By two-way market."""
    scales: Scales | None = None
    """For points, at each decision. By default the sport's, with no key numbers."""

    def __len__(self) -> int:
        return len(self.results)

    def prices(self, market: Market) -> bool:
        if market.fact == "result" and not np.isnan(self.results.home).all():
            return True
        return market.name in self.lines or bool(self._follows_from_others(market).any())

    @cached_property
    def scores(self) -> Described:
        """The goals or points that fit each decision's prices best."""
        if self.sport.scoring == "wins":
            return self.results
        return self._fit_goals() if self.sport.scoring == "goals" else self._fit_points()

    def main_line(self, market: str) -> tuple[Floats, Floats]:
        """For every decision, a market's line that is nearest to even, and its probability."""
        return self.lines.get(market, FairLines.none()).main(len(self))

    def joint_fact(self, fact: Fact, among: Collection[Fact]) -> Fact:
        return self.scores.joint_fact(fact, among) if self.lines else "score"

    def outcomes(self, fact: Fact, decisions: Ints) -> Iterator[Outcomes]:
        return (self.scores if self.lines else self.results).outcomes(fact, decisions)

    def chances(self, lines: Lines) -> Floats:
        market = lines.market
        if market.fact == "result":
            chances = self.results.chances(lines)
        else:
            chances = np.full((len(lines), len(market.selections), 2), np.nan)
            if len(rows := np.flatnonzero(self._follows_from_others(market)[lines.decision])):
                chances[rows] = self.scores.chances(lines[rows])
        if market.name in self.lines:
            self._agree_with_given(lines, chances)
        return chances

    def _follows_from_others(self, market: Market) -> Bools:
        """For each decision, whether a market is valued without a price of its own."""
        scoring = self.sport.scoring
        can_be = scoring == "goals" or (scoring == "points" and market.fact != "score")
        if not can_be or market.name in ("total", "handicap") or market.fact == "result":
            return np.zeros(len(self), bool)
        has_total, has_handicap = (
            ~np.isnan(self.main_line(name)[0]) for name in ("total", "handicap")
        )
        has_gap = ~np.isnan(self.results.home) | has_handicap
        return has_gap if (scoring, market.fact) == ("points", "margin") else has_gap & has_total

    def _agree_with_given(self, lines: Lines, chances: Floats) -> None:
        """Shift the fitted odds of each line by as much as makes the nearest given line exact."""
        given, probability = self.lines[lines.market.name].nearest(lines.decision, lines.line)
        never_pushes = (given % 1 == 0.5) | (lines.market.fact == "score")
        rows = np.flatnonzero(~np.isnan(given) & ~((given == lines.line) & never_pushes))
        at_stake = np.ones(len(lines))
        if len(rows):
            both = np.column_stack([lines.line[rows], given[rows]]).ravel()
            fitted = self.scores.chances(Lines(lines.market, lines.decision[rows].repeat(2), both))
            (win, lose), (given_win, given_lose) = fitted[::2, 0].T, fitted[1::2, 0].T
            at_stake[rows] = win + lose
            ahead = probability[rows] * win * given_lose
            with np.errstate(invalid="ignore"):
                shifted = ahead / (ahead + (1 - probability[rows]) * lose * given_win)
            probability[rows] = np.where(
                given[rows] == lines.line[rows], probability[rows], shifted
            )
        rows = np.flatnonzero(~np.isnan(given))
        chances[rows, 0, 0] = chances[rows, 1, 1] = (at_stake * probability)[rows]
        chances[rows, 0, 1] = chances[rows, 1, 0] = (at_stake * (1 - probability))[rows]

    def _fit_goals(self) -> Described:
        result = MARKETS["result"].as_offered(self.sport)
        level: Floats = np.zeros(len(self))
        prices = [(result, 0, level, self.results.home), (result, -1, level, self.results.away)]
        prices += [(MARKETS[name], 0, *self.main_line(name)) for name in sorted(self.lines)]
        targets = np.column_stack([probability for *_, probability in prices])
        rows = np.flatnonzero(~np.isnan(targets).all(axis=1))
        cells = grid_cells(max(SMALLEST_GRID, math.ceil(grid_size(1.5 * self.sport.usual_rate))))
        tables: list[Floats] = []
        which = []
        for market, selection, line, _ in prices:
            lines = Lines(market, rows, np.nan_to_num(line[rows]))
            which.append(lines.distinct[1] + sum(map(len, tables)))
            tables.append(lines.payoffs(*cells)[:, selection])
        fitted, rates = np.empty((len(rows), 3)), np.full((len(self), 3), np.nan)
        usual = math.log(self.sport.usual_rate), self.sport.dispersion, float(not self.sport.ties)
        known, kinds, payoffs = targets[rows], np.column_stack(which), np.concatenate(tables)

        def fit(start: int) -> None:
            own = slice(start, start + ROWS_A_THREAD)
            score_grids.imply_rates(
                known[own], kinds[own], payoffs, *usual, self.sport.by_one, fitted[own]
            )

        list(in_threads(fit, range(0, len(rows), ROWS_A_THREAD)))
        rates[rows] = fitted
        home_rate, away_rate = np.minimum(rates.T[:2], MAX_GOAL_RATE)
        rho, dispersion = rates[:, 2].clip(-1, 1), self.sport.dispersion
        return Goals(home_rate, away_rate, rho, dispersion=dispersion).played_as(self.sport)

    def _fit_points(self) -> Described:
        scales, each = self.scales, np.ones(len(self))
        if scales is None:
            no_keys = np.empty((len(self), 0))
            scales = Scales(self.sport.margin_sd * each, self.sport.total_sd * each, no_keys)
        margin_sd, total_sd = scales.margin_sd, scales.total_sd

        def centre(market: str, sd: Floats, line_sign: int = 1) -> Floats:
            line, probability = self.main_line(market)
            return line_sign * line + sd * ndtri(probability)

        side_sd = np.hypot(margin_sd, total_sd) / 2
        home, away = centre("home_total", side_sd), centre("away_total", side_sd)
        wins = (self.results.home + self.results.draw / 2).clip(1e-6, 1 - 1e-6)
        margin = _first_known(
            centre("handicap", margin_sd, -1), margin_sd * ndtri(wins), home - away
        )
        total = _first_known(
            centre("total", total_sd), home + away, 2 * home - margin, 2 * away + margin
        )
        return Points(margin, margin_sd, total, total_sd, scales.key_numbers).played_as(self.sport)


def _first_known(values: Floats, *fallbacks: Floats) -> Floats:
    for fallback in fallbacks:
        values = np.where(np.isnan(values), fallback, values)
    return values
