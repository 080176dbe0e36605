"""CORP reliability curves and score decomposition (Dimitriadis, Gneiting and Jordan, 2021)."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from fairline.support.arrays import Floats

BAND_STEPS = 200
BAND_DRAWS = 200


@dataclass(frozen=True, eq=False)
class Reliability:
    """The Brier score is `miscalibration - discrimination + uncertainty`."""

    forecast: Floats
    """The distinct forecasts, rising."""
    observed: Floats
    """How often each came true, under the one assumption that a higher forecast is no rarer."""
    weight: Floats
    brier: float
    miscalibration: float
    discrimination: float
    uncertainty: float

    def band(self, seed: int) -> tuple[Floats, Floats, Floats]:
        """Forecasts, and the range where a calibrated curve lies 90% of the time at each."""
        step = np.rint(self.forecast * BAND_STEPS).astype(np.int64)
        sizes, sums = np.bincount(step, self.weight), np.bincount(step, self.weight * self.forecast)
        forecast = (sums[sizes > 0] / sizes[sizes > 0]).clip(0, 1)
        counts = np.ceil(sizes[sizes > 0]).astype(np.int64)
        hits = np.random.default_rng(seed).binomial(counts, forecast, (BAND_DRAWS, len(counts)))
        # Lifting each draw above the last lets one pass fit them all.
        lift = 2.0 * np.arange(BAND_DRAWS)[:, None]
        shares = (hits / counts + lift).ravel()
        curves = isotonic_regression(shares, weights=np.tile(counts, BAND_DRAWS)).x
        low, high = np.quantile(curves.reshape(hits.shape) - lift, [0.05, 0.95], axis=0)
        return forecast, low, high


def reliability(forecast: Floats, outcome: Floats, weight: Floats) -> Reliability:
    """From probabilities of yes-or-no events, and ones and zeros for what happened."""
    distinct, place = np.unique(forecast, return_inverse=True)
    sizes = np.bincount(place, weight).astype(np.float64)
    observed = isotonic_regression(np.bincount(place, weight * outcome) / sizes, weights=sizes).x
    base_rate = np.average(outcome, weights=weight)
    brier, recalibrated, uncertainty = (
        float(np.average((guess - outcome) ** 2, weights=weight))
        for guess in (forecast, observed[place], base_rate)
    )
    parts = brier - recalibrated, uncertainty - recalibrated, uncertainty
    return Reliability(distinct, observed, sizes, brier, *parts)
