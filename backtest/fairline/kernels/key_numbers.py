"""How much more often each winning margin has come up than a normal curve would have it."""

import math

from fairline.kernels.jit import inner, kernel
from fairline.kernels.vectors import scale, zeros
from fairline.kernels.walk import DAY, EXTRA, walk
from fairline.support.arrays import Floats, Ints

MARGINS = 29
WEIGHT, SQUARES = MARGINS, MARGINS + 1
HALF_LIFE_DAYS = 3650.0
PRIOR_GAMES = 10.0
PRIOR_TIES = 1.0


@inner
def _step(
    state: tuple[Floats, int], _today: float, history: Floats, fixtures: Floats, out: Floats
) -> tuple[Floats, int]:
    sums, seen = state
    for row in range(seen, len(history)):
        days = history[row, DAY] - history[max(row - 1, 0), DAY]
        scale(sums, 0.5 ** (days / HALF_LIFE_DAYS))
        margin = abs(history[row, EXTRA])
        if margin + 0.5 < MARGINS:
            sums[int(margin + 0.5)] += 1
        sums[WEIGHT] += 1
        sums[SQUARES] += margin * margin
    variance = (sums[SQUARES] + 1) / (sums[WEIGHT] + 1)
    for margin in range(MARGINS):
        density = math.exp(-0.5 * margin * margin / variance) / math.sqrt(2 * math.pi * variance)
        expected = sums[WEIGHT] * density * (2 if margin else 1)
        prior = PRIOR_GAMES if margin else PRIOR_TIES
        for row in range(len(out)):
            out[row, margin] = (sums[margin] + prior) / (expected + prior)
    return sums, len(history)


@kernel
def run(_teams: int, steps: Ints, history: Floats, fixtures: Floats, out: Floats) -> None:
    walk(_step, (zeros(SQUARES + 1), 0), steps, history, fixtures, out)
