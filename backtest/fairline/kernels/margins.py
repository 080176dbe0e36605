"""Fair probabilities from a book's odds."""

import math

from fairline.kernels.jit import inner, kernel
from fairline.support.arrays import Floats

MULTIPLICATIVE, ADDITIVE, POWER, ODDS_RATIO, SHIN = range(5)


@inner
def _fair(method: int, implied: float, total: float, x: float) -> tuple[float, float]:
    """One outcome's probability when the method's parameter is `x`, and its slope in `x`.

    Every method gives the implied probability, or a multiple of it, at zero and falls from there.
    For the power method `implied` is already its log.
    """
    if method == POWER:
        fair = math.exp((1 + x) * implied)
        return fair, fair * implied
    if method == SHIN:
        # The root of (1 - x) p^2 + x p = implied^2 / total, in a form that does not cancel.
        square = implied * implied / total
        root = math.sqrt(x * x + 4 * (1 - x) * square)
        fair = 2 * square / (root + x) if x > 0 else (root - x) / (2 * (1 - x))
        return fair, fair * (fair - 1) / root
    if method == ODDS_RATIO:
        fair = implied / (implied + math.exp(x) * (1 - implied))
        return fair, fair * (fair - 1)
    if method == ADDITIVE:
        return (implied - x, -1.0) if implied > x else (0.0, 0.0)
    return implied / total, 0.0


@kernel
def remove(method: int, odds: Floats, out: Floats) -> None:
    """Solve each row for the parameter at which it adds to one, by Newton within a bracket."""
    implied = odds[0].copy()
    for row in range(len(odds)):
        total = 0.0
        for i in range(len(implied)):
            total += 1 / odds[row, i]
            implied[i] = -math.log(odds[row, i]) if method == POWER else 1 / odds[row, i]
        x, fair_total = 0.0, 1.0
        low, high = -1.0 if method == POWER else -1e3, 1.0 if method == SHIN else 1e6
        for _ in range(200):
            fair_total, slope = 0.0, 0.0
            for i in range(len(implied)):
                out[row, i], change = _fair(method, implied[i], total, x)
                fair_total += out[row, i]
                slope += change
            if not abs(fair_total - 1) > 1e-13:
                break
            low, high = (x, high) if fair_total > 1 else (low, x)
            x -= (fair_total - 1) / slope
            if not low < x < high:
                x = (low + high) / 2
        for i in range(len(implied)):
            out[row, i] /= fair_total
