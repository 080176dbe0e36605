"""An example staking rule: level stakes that halve while the bankroll is well below its peak.

In a config: `staking: {use: ../strategies/cautious.py:Cautious, stake: 2, min_edge: 0.03}`
"""

import polars as pl


class Cautious:
    def __init__(self, stake: float = 2.0, fall: float = 0.1) -> None:
        self.stake = stake
        self.fall = fall
        self.peak = 0.0

    def stakes(self, bets: pl.DataFrame, bankroll: float) -> list[float]:
        """A stake for each of one decision's bets, given the free cash. Zero is no bet."""
        self.peak = max(self.peak, bankroll)
        stake = self.stake / 2 if bankroll < (1 - self.fall) * self.peak else self.stake
        return [stake] * len(bets)
