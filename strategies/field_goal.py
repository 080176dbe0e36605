"""A field goal must be long enough and straight enough. Curves for `fairline fit`.

A curve takes each feature as an array, then its parameters by name. See
config/studies/field-goals-normal.yaml.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Array = NDArray[np.float64]

HALF_WIDTH = 3.0
"""Between the posts' centre and either post, in the units of distance."""


def long_enough(distance: Array, a: float, b: float) -> Array:
    return 1 / (1 + np.exp(a + b * distance))


def widest_miss(distance: Array) -> Array:
    """In radians. Geometry says arctan, but the published fit uses sin; they barely differ."""
    return np.sin(HALF_WIDTH / distance)


def normal_angle(distance: Array, s: float, a: float, b: float) -> dict[str, Array]:
    """The kick's angle is normal, with deviation `s`."""
    return {
        "Good angle": 2 * stats.norm.cdf(widest_miss(distance) / s) - 1,
        "Long enough": long_enough(distance, a, b),
    }


def t_angle(distance: Array, s: float, s2: float, a: float, b: float) -> dict[str, Array]:
    """The angle has a t distribution's fat tails, and spreads more on longer kicks."""
    return {
        "Good angle": 2 * stats.t.cdf(widest_miss(distance) / (s + s2 * distance), df=3) - 1,
        "Long enough": long_enough(distance, a, b),
    }
