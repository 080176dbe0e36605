"""A user's staking rule, taken through the same ledger as the built-in ones."""

from __future__ import annotations

import numpy as np

from fairline.betting.labels import describe_offers, with_match_columns
from fairline.betting.staking import Candidates, Sizes, Staking
from fairline.errors import FairlineError
from fairline.settings.plug_ins import PlugIn
from fairline.support.arrays import Floats


class PlugInStaking(Staking, PlugIn):
    """A class with `stakes(bets, bankroll)`, which returns a stake for each bet."""

    def size(self, bets: Candidates) -> Sizes:
        rule = self.instance("stakes")
        described = describe_offers(bets.matches, bets.offers, bets.chances)
        frame = with_match_columns(described, bets.matches)

        def ask(first: int, last: int, free: float) -> Floats:
            with self.blamed():
                stakes = np.asarray(rule.stakes(frame[first:last], free), dtype=np.float64)
                if stakes.shape not in ((), (last - first,)) or not (0 * stakes >= -stakes).all():
                    raise FairlineError(
                        "stakes must return a finite stake, 0 or more, for each bet."
                    )
            return stakes * bets.offers.risk_per_stake[first:last]

        return Sizes(ask=ask)
