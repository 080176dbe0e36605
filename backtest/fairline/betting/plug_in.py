"""A user's staking rule, taken through the same ledger as the built-in ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairline.betting.candidates import Candidates
from fairline.betting.card import Card
from fairline.betting.offers import Offers
from fairline.betting.staking import Sizes, Staking
from fairline.errors import FairlineError
from fairline.settings.plug_ins import PlugIn
from fairline.support.arrays import Bools, Floats, Ints


class PlugInStaking(Staking, PlugIn):
    """A class with `stakes(bets, bankroll)`, which returns a stake for each bet."""

    def size(self, bets: Candidates) -> Sizes:
        """Nothing yet: the ledger asks the rule as it goes."""
        return Sizes()

    def without_filters(self) -> PlugIn:
        """The class and its own arguments, which are all that its state can depend on."""
        return self.model_copy(update=dict.fromkeys(Staking.model_fields))


@dataclass(frozen=True)
class _Running:
    settings: PlugIn
    rule: Any
    sizes: Bools
    """Which bets take its stakes."""
    last_bet: int


class OwnRules:
    """The users' rules of one account, each made once.

    Where a grid moves from one rule to another, the later one is shown every earlier decision too,
    and its stakes there are ignored. So it takes over knowing the account's history.
    """

    def __init__(
        self,
        card: Card,
        offers: Offers,
        chances: Floats,
        rules: Iterable[tuple[PlugInStaking, Ints]],
    ) -> None:
        described = offers.described(card, chances)
        pre_match = card.fixtures.drop(described.columns, strict=False)[offers.match]
        self.bets, self.risk_per_stake = described.hstack(pre_match), offers.risk_per_stake
        sized: dict[PlugIn, Bools] = {}
        for settings, rows in rules:
            sized.setdefault(settings.without_filters(), np.zeros(len(offers), bool))[rows] = True
        self.running = [
            _Running(
                settings,
                settings.instance("stakes"),
                sizes,
                int(np.flatnonzero(sizes).max(initial=-1)),
            )
            for settings, sizes in sized.items()
        ]

    def size(self, first: int, last: int, free: float, risked: Floats) -> None:
        """Write the money to risk on those of one decision's bets that a user's rule sizes."""
        for own in self.running:
            if first > own.last_bet:
                continue
            with own.settings.blamed():
                stakes = np.asarray(own.rule.stakes(self.bets[first:last], free), dtype=np.float64)
                is_sound = (np.isfinite(stakes) & (stakes >= 0)).all()
                if stakes.shape not in ((), (last - first,)) or not is_sound:
                    raise FairlineError(
                        "stakes must return a finite stake, 0 or more, for each bet."
                    )
            amounts = stakes * self.risk_per_stake[first:last]
            np.copyto(risked[first:last], amounts, where=own.sizes[first:last])
