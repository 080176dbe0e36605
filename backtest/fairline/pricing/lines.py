"""The lines that are to be priced, and those whose fair probabilities are given."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fairline.kernels.lookup import last_up_to
from fairline.markets.kinds import Market
from fairline.support.arrays import Floats, Ints, Rows, run_starts


def quarters(line: Floats) -> Ints:
    """Lines as whole numbers, by which rows can be looked up."""
    return np.rint(line * 4).astype(np.int64)


def of_selections(chances: Floats, row: Ints, selection: Ints) -> Floats:
    """`chances[row, selection]`, which NumPy is several times slower to find when asked so."""
    return chances.reshape(-1, 2).take(row * chances.shape[1] + selection, axis=0)


@dataclass(frozen=True, eq=False)
class Lines:
    """Lines of one market, each at one decision. Sorted by decision."""

    market: Market
    decision: Ints
    line: Floats

    def __getitem__(self, rows: Ints | slice) -> "Lines":
        return Lines(self.market, self.decision[rows], self.line[rows])

    def __len__(self) -> int:
        return len(self.line)

    @cached_property
    def distinct(self) -> tuple[Floats, Ints]:
        """The different lines, and which of them each row has."""
        if (self.line == self.line[:1]).all():
            return np.append(self.line[:1], 0.0)[:1], np.zeros(len(self), np.int64)
        lines = pl.Series(self.line).unique().sort().to_numpy()
        return lines, np.searchsorted(lines, self.line)

    def payoffs(self, home: Floats, away: Floats) -> Floats:
        """[distinct line, selection, won or lost, score]."""
        lines, selections = self.distinct[0][:, None], self.market.selections
        table = np.empty((len(lines), len(selections), 2, len(home)))
        for at, selection in enumerate(selections):
            table[:, at, 0], table[:, at, 1] = self.market.payoff(selection, lines, home, away)
        return table


@dataclass(frozen=True, eq=False)
class FairLines(Rows):
    """The chance of a two-way market's first selection, given no push. By decision, then line."""

    decision: Ints
    line: Floats
    probability: Floats

    @classmethod
    def none(cls) -> "FairLines":
        return cls(np.zeros(0, np.int64), np.zeros(0), np.zeros(0))

    def nearest(self, decision: Ints, line: Floats) -> tuple[Floats, Floats]:
        """Each decision's line that is nearest to `line`, and its probability; NaN without one."""
        if not len(self):
            return np.full(len(line), np.nan), np.full(len(line), np.nan)
        found = last_up_to(self.decision, quarters(self.line), decision, quarters(line))
        below, above = np.maximum(found, 0), np.minimum(found + 1, len(self) - 1)
        gap_below, gap_above = (
            np.where(self.decision[at] == decision, np.abs(self.line[at] - line), np.inf)
            for at in (below, above)
        )
        at = np.where(gap_below <= gap_above, below, above)
        is_own = self.decision[at] == decision
        return np.where(is_own, self.line[at], np.nan), np.where(
            is_own, self.probability[at], np.nan
        )

    def main(self, decisions: int) -> tuple[Floats, Floats]:
        """For every decision, the line and probability that are nearest to even."""
        even = self
        if not run_starts(self.decision).all():
            order = np.lexsort((np.abs(self.probability - 0.5), self.decision))
            even = self[order[run_starts(self.decision[order])]]
        line, probability = np.full((2, decisions), np.nan)
        line[even.decision], probability[even.decision] = even.line, even.probability
        return line, probability
