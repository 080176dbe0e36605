"""Regressions of one number: linear, logistic and Poisson."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
import polars as pl
from scipy.special import expit, gammaln

from fairline.data.problems import refuse_first
from fairline.data.reading.cells import FALSE, TRUE
from fairline.errors import FairlineError, suggest
from fairline.evidence.study_fit import TINY, Estimates
from fairline.studies.base import numbers
from fairline.studies.inference import least_squares, variance_explained
from fairline.studies.regression import Outcome, Parameters, Regression
from fairline.studies.terms import Design, levels_of
from fairline.support.arrays import Floats


class Linear(Regression):
    """Least squares, for an amount."""

    family, link = "LINEAR", "identity"
    use: Literal["linear"] = "linear"

    def outcomes(self, table: pl.DataFrame) -> tuple[Floats, list[str]]:
        return numbers(table, self.target), []

    def response(self, values: Floats, x: Floats) -> Floats:
        return (values @ x)[None]

    def unit(self, outcome: Outcome) -> float:
        return float(np.abs(outcome.y).max())

    def summarise(
        self, estimates: Estimates, outcome: Outcome, fitted: Floats, null: Floats, extra: int
    ) -> tuple[Estimates, dict[str, Any]]:
        y, weight = outcome.y, outcome.weight
        estimates, statistics = least_squares(estimates, y - fitted[0], weight)
        return estimates, statistics | variance_explained(statistics, y - null[0], weight, extra)


class Logistic(Regression):
    """Logistic regression, for a yes or no, or for a share of the trials in `weights`."""

    family, link = "LOGISTIC", "logit"
    use: Literal["logistic"] = "logistic"
    event: str | None = None
    """The target's value that counts as a yes, such as W. Needless for 1 and 0, or yes and no."""

    def outcomes(self, table: pl.DataFrame) -> tuple[Floats, list[str]]:
        cells = table[self.target]
        if self.event is not None:
            if self.event not in (levels := levels_of(cells)):
                hint = suggest(self.event, levels)
                raise FairlineError(f"model.event: '{self.target}' is never '{self.event}'. {hint}")
            return 1.0 * (cells.cast(pl.String) == self.event).to_numpy(), []
        if cells.dtype == pl.String:
            words = cells.str.to_lowercase()
            y = words.replace_strict(dict.fromkeys(TRUE, 1) | dict.fromkeys(FALSE, 0), default=-1)
            values = y.cast(pl.Float64).to_numpy(writable=True)
        else:
            values = numbers(table, self.target)
        refuse_first(
            table.filter((values < 0) | (values > 1)),
            self.target,
            "is not yes or no, or from 0 to 1. Set `event` to the value that counts as a yes.",
        )
        return values, []

    def response(self, values: Floats, x: Floats) -> Floats:
        return expit(values @ x)[None]

    def log_likelihood(self, outcome: Outcome, fitted: Floats) -> float:
        y, chance = outcome.y, fitted[0]
        yes, no = np.log(chance + TINY), np.log(1 - chance + TINY)
        return float(np.einsum("i,i", y * yes + (1 - y) * no, outcome.weight))

    def saturated(self, outcome: Outcome) -> float:
        shares = (outcome.y > 0) & (outcome.y < 1)
        return super().saturated(Outcome(outcome.y[shares], outcome.weight[shares], []))


class Poisson(Regression):
    """Poisson regression with a log link, for a count."""

    family, link = "POISSON", "log"
    use: Literal["poisson"] = "poisson"

    def outcomes(self, table: pl.DataFrame) -> tuple[Floats, list[str]]:
        y = numbers(table, self.target)
        refuse_first(table.filter(y < 0), self.target, "is negative, so not a count. Use `linear`.")
        return y, []

    def parameters(self, design: Design, outcome: Outcome) -> Parameters:
        parameters = super().parameters(design, outcome)
        parameters.start[0] = np.log(outcome.mean) * self.intercept
        return parameters

    def response(self, values: Floats, x: Floats) -> Floats:
        return np.exp(values @ x)[None]

    def log_likelihood(self, outcome: Outcome, fitted: Floats) -> float:
        y, rate = outcome.y, fitted[0]
        return float((y * np.log(rate + TINY) - rate - gammaln(y + 1)) @ outcome.weight)
