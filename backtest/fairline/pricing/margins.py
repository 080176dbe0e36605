"""Fair probabilities from a book's odds."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from fairline.errors import FairlineError, suggest
from fairline.kernels import margins
from fairline.support.arrays import Floats

Margin = Literal["multiplicative", "additive", "power", "odds_ratio", "shin"]


def remove_margin(odds: ArrayLike, method: Margin = "power") -> Floats:
    """Fair probabilities from decimal odds, shaped (books, outcomes) or as one book.

    A book with a missing price gives NaN. Where the additive method would go below zero, that
    outcome gets zero and the others bear the rest of the margin.
    """
    methods = get_args(Margin)
    if method not in methods:
        raise FairlineError(f"unknown margin method '{method}'. {suggest(str(method), methods)}")
    try:
        given = np.asarray(odds, dtype=np.float64)
    except (TypeError, ValueError):
        raise FairlineError("odds must be numbers, with as many for each book.") from None
    if given.ndim not in (1, 2) or given.shape[-1] < 2:
        raise FairlineError("odds must be shaped (books, outcomes), with two or more outcomes.")
    if (impossible := (given <= 1) | np.isinf(given)).any():
        raise FairlineError(f"decimal odds must be finite and above 1, not {given[impossible][0]}.")
    books = np.require(given.reshape(-1, given.shape[-1]), requirements=["C", "W"])
    fair = np.empty_like(books)
    if len(books):
        margins.remove(methods.index(method), books, fair)
    if (missing := np.isnan(books)).any():
        fair[missing.any(axis=1)] = np.nan
    return fair.reshape(given.shape)
