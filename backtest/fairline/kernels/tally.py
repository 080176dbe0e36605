"""A grid point's bets, summed by period without holding the interpreter's lock."""

import math

from fairline.kernels.jit import kernel
from fairline.support.arrays import Floats, Ints

BET_SUMS = ("bets", "flat_profit", "clv_bets", "clv_sum", "staked", "profit")


@kernel
def add_bets(
    period: Ints, match: Ints, risked: Floats, profit: Floats, clv: Floats, out: Floats
) -> None:
    """Add each bet that was placed to the `BET_SUMS` in the row of its match's `period`."""
    for bet in range(len(match)):
        if risked[bet] > 0:
            row, has_close = period[match[bet]], not math.isnan(clv[bet])
            out[row, 0] += 1
            out[row, 1] += profit[bet] / risked[bet]
            out[row, 2] += has_close
            out[row, 3] += clv[bet] if has_close else 0.0
            out[row, 4] += risked[bet]
            out[row, 5] += profit[bet]
