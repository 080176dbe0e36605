"""What fitting a study gives, and the uncertainty of what it expects."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit, logit, stdtrit

from fairline.support.arrays import Floats

TINY = 1e-300
"""Added inside a log, so that an outcome that cannot happen and did not counts for nothing."""

Link = Literal["identity", "log", "logit"]


class Estimates(NamedTuple):
    names: list[str]
    values: Floats
    root: Floats
    """Times its transpose, the covariance."""
    residual_df: int | None = None
    """Given where the noise is estimated too, so that tests use t rather than z."""


@dataclass(frozen=True, eq=False)
class Fit:
    estimates: Estimates
    statistics: dict[str, Any]
    table: pl.DataFrame
    """The rows fitted."""
    y: Floats
    """Each row's outcome or, with `classes`, the position of its class."""
    weight: Floats
    fitted: Floats
    """[outcome, row]: the mean, or each class's probability."""
    link: Link
    response: Callable[[Floats, Floats], Floats]
    """The same from any parameters and [input, row] values."""
    inputs: dict[str, float]
    """The mean of each input."""
    levels: dict[str, list[str] | None]
    """Each feature's categories, or None for a number."""
    classes: list[str] = field(default_factory=list)
    trace: Floats = field(default_factory=lambda: np.empty((0, 0)))
    """The parameters at the start and after each Newton step."""
    vif: dict[str, float] = field(default_factory=dict)
    collinear: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    factors: Callable[[Floats, Floats], dict[str, Floats]] | None = None
    """For a user's own curve, the named factors whose product is its `response`."""

    @property
    def is_chance(self) -> bool:
        """Whether the outcome is a yes or no, or a share."""
        return not self.classes and self.link != "log" and self.y.min() >= 0 and self.y.max() <= 1

    @property
    def amounts(self) -> list[str]:
        """The features in the fit that are numbers with more than two values."""
        numeric = [name for name, levels in self.levels.items() if levels is None]
        return [name for name in numeric if name in self.inputs and self.table[name].n_unique() > 2]

    def column(self, feature: str) -> Floats:
        """A numeric feature in the rows fitted."""
        return self.table[feature].cast(pl.Float64).to_numpy()


class SimpleFits(NamedTuple):
    """A chance fitted on one feature alone. A fit that does not exist is None."""

    feature: str
    straight_line: Fit | None
    s_curve: Fit | None


def level_term(feature: str, level: str) -> str:
    return f"{feature}[{level}]"


def critical_value(estimates: Estimates) -> float:
    """The standard errors on each side of a 95% interval."""
    return float(stdtrit(estimates.residual_df or math.inf, 0.975))


def with_band(fit: Fit, x: Floats) -> tuple[Floats, Floats, Floats]:
    """The response at [input, point] values, and its 95% band by the delta method on the link."""
    links: dict[str, tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]] = {
        "identity": (np.asarray, np.asarray),
        "log": (lambda rate: np.log(rate + TINY), np.exp),
        "logit": (lambda chance: logit(chance.clip(TINY, 1 - 1e-13)), expit),
    }
    to_link, from_link = links[fit.link]
    values, nudge = fit.estimates.values, 1e-3
    variance = sum(
        (to_link(fit.response(values + step, x)) - to_link(fit.response(values - step, x))) ** 2
        for step in nudge * fit.estimates.root.T
    )
    reach = critical_value(fit.estimates) * np.sqrt(variance) / (2 * nudge)
    middle = fit.response(values, x)
    return middle, from_link(to_link(middle) - reach), from_link(to_link(middle) + reach)
