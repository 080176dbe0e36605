"""One forecast that serves many decisions, and several books' forecasts taken together."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from fairline.kernels.lookup import add_known, indices, number_pairs
from fairline.markets.kinds import Fact, Market
from fairline.pricing.distributions import Described, Distribution, Outcomes
from fairline.pricing.implied import Implied
from fairline.pricing.lines import Lines, of_selections
from fairline.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Repeated(Distribution):
    """A forecast whose rows each stand for a run of decisions, between which nothing changed."""

    forecast: Distribution
    row: Ints
    """For each decision. It never falls."""

    def prices(self, market: Market) -> bool:
        return self.forecast.prices(market)

    def joint_fact(self, fact: Fact, among: Collection[Fact]) -> Fact:
        return self.forecast.joint_fact(fact, among)

    def outcomes(self, fact: Fact, decisions: Ints) -> Iterator[Outcomes]:
        return self.forecast.outcomes(fact, self.row[decisions])

    def chances(self, lines: Lines) -> Floats:
        distinct, which = self.distinct_chances(lines)
        return distinct.take(which, axis=0)

    def distinct_chances(self, lines: Lines) -> tuple[Floats, Ints]:
        """The chances of each different row and line, and which of those each of `lines` has."""
        row = indices(self.row[lines.decision])
        which, firsts = np.empty((2, len(lines)), np.int64)
        firsts = firsts[: number_pairs(row, np.array(lines.line), which, firsts)]
        return self.forecast.chances(Lines(lines.market, row[firsts], lines.line[firsts])), which


@dataclass(frozen=True, eq=False)
class Consensus(Distribution):
    """The mean of what each of several books makes of a line, whether or not it quotes that one."""

    opinions: Mapping[int, Repeated]
    """Each an `Implied`, by its book's position in `Matches.books`."""

    def prices(self, market: Market) -> bool:
        return any(opinion.prices(market) for opinion in self.opinions.values())

    def chances(self, lines: Lines) -> Floats:
        nobody = np.zeros(0, np.int64)
        sums, counts, _ = self._summed(lines, nobody, nobody, nobody)
        return _mean(sums, counts[:, None, None])

    def without_own_book(self, lines: Lines, row: Ints, selection: Ints, book: Ints) -> Floats:
        """[bet, won or lost] for bets on rows of `lines`. No book judges its own price."""
        sums, counts, own = self._summed(lines, row, selection, book)
        has_own = ~np.isnan(own[:, 0])
        others = of_selections(sums, row, selection) - np.where(has_own[:, None], own, 0.0)
        return _mean(others, (counts[row] - has_own)[:, None])

    def joint_fact(self, fact: Fact, among: Collection[Fact]) -> Fact:
        return self._mean_scores.joint_fact(fact, among)

    def outcomes(self, fact: Fact, decisions: Ints) -> Iterator[Outcomes]:
        return self._mean_scores.outcomes(fact, decisions)

    def _summed(
        self, lines: Lines, row: Ints, selection: Ints, book: Ints
    ) -> tuple[Floats, Ints, Floats]:
        """The books' chances added up, how many had any, and each bet's own book's chances."""
        cells = 2 * len(lines.market.selections)
        sums, counts = np.zeros((len(lines), cells)), np.zeros(len(lines), np.int64)
        own = np.full((len(row), 2), np.nan)
        for code, opinion in self.opinions.items():
            chances, which = opinion.distinct_chances(lines)
            add_known(chances.reshape(-1, cells), which, sums, counts)
            bets = np.flatnonzero(book == code)
            own[bets] = of_selections(chances, which[row[bets]], selection[bets])
        return sums.reshape(len(lines), cells // 2, 2), counts, own

    @cached_property
    def _mean_scores(self) -> Described:
        """How the markets move together: the books' fitted scores, averaged."""
        books = [
            (o.forecast, o.row) for o in self.opinions.values() if isinstance(o.forecast, Implied)
        ]
        has_lines = any(book.lines for book, _ in books)
        fitted = [(book.scores if has_lines else book.results)[row] for book, row in books]
        means = []
        for field in fields(fitted[0]):
            values = np.array([getattr(one, field.name) for one in fitted])
            means.append(_mean(np.nansum(values, axis=0), (~np.isnan(values)).sum(axis=0)))
        return type(fitted[0])(*means)


def _mean(sums: Floats, counts: Ints) -> Floats:
    return sums / np.where(counts > 0, counts, np.nan)
