"""A grid point's bets, summed by period without holding the interpreter's lock."""

import math

from fairline.kernels.jit import kernel
from fairline.support.arrays import Floats, Ints

BET_SUMS = ("bets", "flat_profit", "clv_bets", "clv_sum", "staked", "profit")


@kernel
def add_bets(
    period: Ints,
    match: Ints,
    flat: Floats,
    clv: Floats,
    risked: Floats,
    profit: Floats,
    out: Floats,
) -> None:
    """Add each bet with a `flat` profit to the `BET_SUMS` in the row of its match's `period`."""
    for bet in range(len(match)):
        if not math.isnan(flat[bet]):
            row, has_close = period[match[bet]], not math.isnan(clv[bet])
            out[row, 0] += 1
            out[row, 1] += flat[bet]
            out[row, 2] += has_close
            out[row, 3] += clv[bet] if has_close else 0.0
            out[row, 4] += risked[bet]
            out[row, 5] += profit[bet]
