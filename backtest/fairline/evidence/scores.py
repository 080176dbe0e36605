"""Scores of single forecasts. Lower is better for all three.

`probabilities` has a row a forecast and a column an outcome, in order (home, draw, away, or the
two sides of a two-way market). `observed` is the column that came true.
"""

import numpy as np

from fairline.support.arrays import Floats, Ints

SMALLEST_PROBABILITY = 1e-15


def log_loss(probabilities: Floats, observed: Ints) -> Floats:
    given = probabilities[np.arange(len(observed)), observed]
    return -np.log(np.maximum(given, SMALLEST_PROBABILITY))


def brier(probabilities: Floats, observed: Ints) -> Floats:
    """Squared errors summed over outcomes; with two outcomes, the usual single one."""
    errors = _errors(probabilities, observed)
    return errors[0] ** 2 if len(errors) == 2 else (errors**2).sum(axis=0)


def rps(probabilities: Floats, observed: Ints) -> Floats:
    """The ranked probability score, divided by the number of outcomes less one."""
    return (_errors(probabilities, observed)[:-1].cumsum(axis=0) ** 2).mean(axis=0)


SCORES = {"log_loss": log_loss, "brier": brier, "rps": rps}


def _errors(probabilities: Floats, observed: Ints) -> Floats:
    """A row an outcome, since NumPy sums over a few long rows much faster than over short ones."""
    outcomes = np.arange(probabilities.shape[1])[:, None]
    return np.subtract(probabilities.T, outcomes == observed, order="C")
