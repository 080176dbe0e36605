"""A regression fitted once by the backtests' solver. Each family fills in its likelihood."""

from __future__ import annotations

from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from fairline.errors import FairlineError
from fairline.evidence.study_fit import Estimates, Fit, Link
from fairline.kernels import regression as regression_kernel
from fairline.settings.options import OneOrMore, mistake_at
from fairline.studies.base import StudyModel
from fairline.studies.inference import likelihood_statistics
from fairline.studies.terms import (
    INTERCEPT,
    THRESHOLD,
    Design,
    Term,
    categories,
    check_size,
    column_terms,
    design_of,
)
from fairline.support.arrays import Floats

MOST_STEPS = 100
STILL_MOVING = 0.01
"""In standardised units. A true optimum's last step is a millionth of a standard error."""
MOST_TERMS_NAMED = 8
MANY_ROWS, STRIDE = 200_000, 23
"""With this many rows, a shrunk fit to a few of them gives a start that saves half the steps."""


class Outcome(NamedTuple):
    y: Floats
    weight: Floats
    classes: list[str]

    @property
    def mean(self) -> float:
        return float(np.average(self.y, weights=self.weight))


class Parameters(NamedTuple):
    """The solver's parameters, and how they become the ones reported."""

    names: list[str]
    start: Floats
    penalised: Floats
    arranged: Floats
    """From the solver's parameters to those named, still for standardised columns."""
    to_units: Floats
    """From those to the columns' own units."""


class Regression(StudyModel):
    family: ClassVar[str]
    """Its name in `kernels.regression`."""
    link: ClassVar[Link]

    categorical: OneOrMore[str] = Field(default_factory=list)
    """Features that hold numbers but are categories. The lowest is the reference."""
    intercept: bool = True
    """Whether to fit a constant."""
    ridge: float = Field(0.0, ge=0)
    """The precision of a zero-mean prior on each standardised coefficient and team strength."""

    @model_validator(mode="after")
    def _has_terms(self) -> Self:
        for name in set(self.categorical) - set(self.features):
            raise mistake_at("categorical", f"'{name}' is not one of the `features`. Add it there.")
        if not (self.intercept or self.predictors):
            raise mistake_at("features", "with no intercept, there must be a feature.")
        return self

    def outcomes(self, table: pl.DataFrame) -> tuple[Floats, list[str]]:
        """The target as numbers, and the names of its classes if it has more than two."""
        raise NotImplementedError

    def response(self, values: Floats, x: Floats) -> Floats:
        """[outcome, row], from the parameters as reported."""
        raise NotImplementedError

    def log_likelihood(self, outcome: Outcome, fitted: Floats) -> float:
        raise NotImplementedError

    def null(self, outcome: Outcome) -> Floats:
        """What is fitted with no features."""
        return np.full((1, 1), outcome.mean)

    def saturated(self, outcome: Outcome) -> float:
        """The log-likelihood of a perfect fit."""
        return self.log_likelihood(outcome, outcome.y[None])

    def own_terms(self, table: pl.DataFrame) -> list[Term]:
        """Terms beside the intercept and the features."""
        return []

    def parameters(self, design: Design, outcome: Outcome) -> Parameters:
        start, same = np.zeros(len(design.x)), np.eye(len(design.x))
        return Parameters(design.names, start, design.penalised, same, design.to_units)

    def unit(self, outcome: Outcome) -> float:
        """What to divide the target by for the solver."""
        return 1.0

    def summarise(
        self, estimates: Estimates, outcome: Outcome, fitted: Floats, null: Floats, extra: int
    ) -> tuple[Estimates, dict[str, Any]]:
        """The final estimates and the statistics. `extra` parameters are not in the null model."""
        return estimates, likelihood_statistics(
            self.log_likelihood(outcome, fitted),
            self.log_likelihood(outcome, null),
            self.saturated(outcome),
            len(estimates.values),
            extra,
            float(outcome.weight.sum()),
        )

    def fit(self, table: pl.DataFrame) -> Fit:
        table, weight, notes = self.weighted_rows(table)
        y, classes = self.outcomes(table)
        if y.min() == y.max():
            raise FairlineError(
                f"model.target: '{self.target}' is the same in every row, so there is nothing to "
                "explain. Check the column and `where`."
            )
        outcome, blocks = Outcome(y, weight, classes), max(len(classes) - 1, 1)
        levels = {f: categories(table[f], f in self.categorical) for f in self.features}
        terms = [Term(INTERCEPT, pl.lit(1.0))] * self.intercept + self.own_terms(table)
        terms += [term for name, own in levels.items() for term in column_terms(name, own)]
        check_size(table.height, len(terms) * (blocks if self.family == "MULTINOMIAL" else 1))
        design = design_of(table, terms, weight, self.ridge > 0)
        parameters = self.parameters(design, outcome)
        path, root = self._solve(design, parameters, outcome)
        fitted = self.response(path[-1], design.x)
        path = path @ parameters.to_units.T
        estimates = Estimates(parameters.names, path[-1], parameters.to_units @ root)
        null = self.null(outcome) if self.intercept else self.response(0 * path[0], design.x[:, :1])
        extra = len(parameters.names) - blocks * self.intercept
        estimates, statistics = self.summarise(estimates, outcome, fitted, null, extra)
        if self.ridge:
            notes.append(
                "The ridge shrinks the estimates. Errors and intervals are the posterior's, and "
                "p-values, AIC and the test of the whole model are only a guide."
            )
        return Fit(
            estimates,
            statistics,
            table=table,
            y=y,
            weight=weight,
            fitted=fitted,
            link=self.link,
            response=self.response,
            inputs=dict(zip(design.names, design.mean.tolist(), strict=True)),
            levels=levels,
            classes=classes,
            trace=path,
            vif=design.vif,
            collinear=design.collinear,
            notes=notes,
        )

    def _solve(
        self, design: Design, parameters: Parameters, outcome: Outcome
    ) -> tuple[Floats, Floats]:
        """The solver's path and a square root of its covariance, for standardised columns."""
        family, classes = getattr(regression_kernel, self.family), max(len(outcome.classes), 2)
        solve = partial(regression_kernel.fit, family, classes)
        # The solver's tolerance suits weights and targets of about one.
        typical, unit = outcome.weight.mean(), self.unit(outcome)
        rows = design.x, outcome.y / unit, outcome.weight / typical
        precision = self.ridge / typical * parameters.penalised
        theta, trace = parameters.start.copy(), np.zeros((MOST_STEPS + 1, len(precision)))
        if len(outcome.y) >= MANY_ROWS and not outcome.classes:
            x, y, weight = (part[..., ::STRIDE].copy() for part in rows)
            solve(x, y, weight, precision / STRIDE + 1, theta, trace.copy())
        trace[0] = theta
        steps, covariance = solve(*rows, precision, theta, trace[1:])
        taken = steps if steps > 0 else len(np.trim_zeros(np.abs(trace[1:]).sum(axis=1), "b"))
        path = trace[: taken + 1] @ parameters.arranged.T
        moves = np.diff(path, axis=0)
        long = np.abs(moves).max(axis=1) > STILL_MOVING
        if steps < 0 or long[-1] or not (np.diag(covariance) > 0).all():
            raise FairlineError(self._no_estimate(parameters.names, moves[long][-3:].sum(axis=0)))
        return path * unit, parameters.arranged @ np.linalg.cholesky(covariance / typical)

    def _no_estimate(self, terms: list[str], direction: Floats) -> str:
        """Under separation, each late step goes as far again in the direction that separates."""
        sizes = np.abs(direction) * [not name.startswith((INTERCEPT, THRESHOLD)) for name in terms]
        names = [f"'{terms[at]}'" for at in np.argsort(-sizes) if sizes[at] > 0.1 * sizes.max()]
        which = ", ".join(names[:MOST_TERMS_NAMED]) + ", ..." * (len(names) > MOST_TERMS_NAMED)
        return (
            f"model: no estimate exists, because of separation: {which or 'the features'} can "
            f"predict '{self.target}' perfectly in some or all rows, so the likelihood rises "
            f"without limit. Set {'a larger' if self.ridge else 'a'} `ridge` (such as 1) for "
            "finite, shrunk estimates, or leave that out."
        )
