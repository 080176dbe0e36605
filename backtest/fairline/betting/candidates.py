"""Offers, with what a forecast makes of them. This is all that a staking rule is handed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fairline.betting.card import Card
from fairline.betting.conditions import Subjects, Vocabulary
from fairline.betting.offers import Offers
from fairline.markets.kinds import Market
from fairline.pricing.distributions import Distribution
from fairline.pricing.lines import Lines, of_selections
from fairline.pricing.shared import Consensus
from fairline.support.arrays import Bools, Floats, Ints, run_starts, sort_order


class Picks(NamedTuple):
    """The candidates that are chosen. To oppose a selection may take several, side by side."""

    rows: Ints
    share: Floats | None = None
    """If so: each one's part of its pick's stake."""
    opposes: Ints | None = None
    """And the selection that it opposes."""

    def among(self, kept: Bools) -> "Picks":
        at = np.flatnonzero(kept)
        return Picks(*(None if own is None else own.take(at) for own in self))  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Candidates:
    card: Card
    offers: Offers
    chances: Floats
    """The expected [winning, losing] share of each bet."""
    edge: Floats
    distribution: Callable[[], Distribution]
    """Gives the forecast at the offers' decisions, for rules that weigh bets together."""
    known: Vocabulary

    @classmethod
    def of(
        cls,
        card: Card,
        known: Vocabulary,
        offers: Offers,
        chances: Floats,
        distribution: Callable[[], Distribution],
    ) -> "Candidates":
        return cls(card, offers, chances, offers.expected_return(chances), distribution, known)

    @cached_property
    def subjects(self) -> Subjects:
        return Subjects(self.card, self.known, self.offers, self.chances, self.edge)

    def __getitem__(self, rows: Ints) -> "Candidates":
        chances = self.chances.take(rows, axis=0)
        return replace(self, offers=self.offers[rows], chances=chances, edge=self.edge[rows])

    def __len__(self) -> int:
        return len(self.edge)

    def placing_order(self) -> Ints:
        """By time, and then best edge first."""
        return sort_order(self.offers.struck_at, self.worst_last, self.offers.match)

    @property
    def worst_last(self) -> Floats:
        """A key to sort by. Edges are rounded so that solver noise cannot reorder bets."""
        return -self.edge.round(7)


def chances_of(card: Card, offers: Offers, distribution: Distribution) -> Floats:
    """The expected [winning, losing] share of each offer."""
    if run_starts(offers.market).sum() == 1 and (np.diff(offers.decision) >= 0).all():
        return _chances_in_order(card.markets[offers.market[0]], offers, distribution)
    chances = np.empty((len(offers), 2))
    for code, rows in offers.by_market():
        rows = rows[np.argsort(offers.decision[rows], kind="stable")]
        chances[rows] = _chances_in_order(card.markets[code], offers[rows], distribution)
    return chances


def _chances_in_order(market: Market, offers: Offers, distribution: Distribution) -> Floats:
    """For offers in one market, sorted by decision."""
    is_new = run_starts(offers.decision, offers.line)
    lines, row = Lines(market, offers.decision[is_new], offers.line[is_new]), np.cumsum(is_new) - 1
    if isinstance(distribution, Consensus):
        backed = distribution.without_own_book(lines, row, offers.selection, offers.book)
    else:
        backed = of_selections(distribution.chances(lines), row, offers.selection)
    return offers.as_bet(backed)
