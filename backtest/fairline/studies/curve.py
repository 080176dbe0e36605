"""A user's own curve, fitted by nonlinear weighted least squares."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

import numpy as np
import polars as pl
from pydantic import Field
from scipy.optimize import least_squares as minimise

from fairline.errors import FairlineError
from fairline.evidence.study_fit import Estimates, Fit
from fairline.settings.options import OneOrMore
from fairline.settings.plug_ins import PlugIn, literal
from fairline.studies.base import StudyModel, numbers
from fairline.studies.inference import least_squares
from fairline.support.arrays import Floats

MOST_EVALUATIONS = 2000
WEAKEST_DIRECTION = 1e-7


class Curve(StudyModel):
    """Your own function of the features, fitted by nonlinear least squares."""

    use: Literal["curve"] = "curve"
    features: OneOrMore[str] = Field(min_length=1)
    """Columns of numbers, passed to the function as arrays in this order."""
    function: PlugIn
    """`file.py:function`. It returns the curve, or a dict of named factors to multiply."""
    start: dict[str, float] = Field(min_length=1, max_length=100)
    """Each parameter, which is passed by name, and its first guess."""
    grouped: bool = False
    """Fit the mean of the rows that have the same features, weighted by their number."""

    def factors(self, values: Floats, x: Floats) -> dict[str, Floats]:
        function, fixed = self.function.target(), literal(self.function.model_extra or {})
        with self.function.blamed(), np.errstate(all="ignore"):
            made = function(*x.copy(), **dict(zip(self.start, values, strict=True)), **fixed)
            named = made if isinstance(made, Mapping) else {self.target: made}
            return {
                str(name): np.broadcast_to(np.asarray(factor, dtype=np.float64), x.shape[1:])
                for name, factor in named.items()
            }

    def response(self, values: Floats, x: Floats) -> Floats:
        return np.prod(list(self.factors(values, x).values()), axis=0)[None]

    def fit(self, table: pl.DataFrame) -> Fit:
        table, weight, notes = self.weighted_rows(table)
        y, x = numbers(table, self.target), np.array([numbers(table, f) for f in self.features])
        if self.grouped:
            x, first, group = np.unique(x, axis=1, return_index=True, return_inverse=True)
            notes.append(f"The {len(y):,} rows are fitted as the means of {len(first):,} groups.")
            sizes = np.bincount(group.ravel(), weight)
            y, weight = np.bincount(group.ravel(), weight * y) / sizes, sizes.astype(np.float64)
            table = table[first]
        values, root = self._solve(x, y, weight)
        fitted = self.response(values, x)
        estimates = Estimates(list(self.start), values, root)
        means = np.average(x, axis=1, weights=weight)
        return Fit(
            *least_squares(estimates, y - fitted[0], weight),
            table=table,
            y=y,
            weight=weight,
            fitted=fitted,
            link="identity",
            response=self.response,
            inputs=dict(zip(self.features, means.tolist(), strict=True)),
            levels=dict.fromkeys(self.features),
            notes=notes,
            factors=self.factors,
        )

    def _solve(self, x: Floats, y: Floats, weight: Floats) -> tuple[Floats, Floats]:
        """The parameters, and a square root of their covariance for unit noise."""

        def misses(values: Floats) -> Floats:
            return np.sqrt(weight) * (self.response(values, x)[0] - y)

        start = np.array(list(self.start.values()))
        if not np.isfinite(misses(start)).all():
            raise FairlineError(
                f"model.start: {self.function.label} is not finite in every row at these values. "
                "Start somewhere else."
            )
        exact = {"ftol": 1e-14, "xtol": 1e-14, "gtol": None, "max_nfev": MOST_EVALUATIONS}
        try:
            with np.errstate(all="ignore"):
                found = minimise(misses, start, "3-point", x_scale="jac", **exact)
        except FairlineError:
            raise
        except ValueError:  # a slope that is not finite
            found = None
        if found is None or not found.success:
            raise FairlineError("model.start: the fit did not converge. Start nearer the answer.")
        sizes = np.linalg.norm(found.jac, axis=0)
        sizes[sizes == 0] = 1.0
        _, strengths, directions = np.linalg.svd(found.jac / sizes, full_matrices=False)
        if not strengths[-1] > WEAKEST_DIRECTION:
            loose = zip(self.start, np.abs(directions[-1]) > 0.1, strict=True)
            raise FairlineError(
                f"model: the data cannot settle {', '.join(repr(n) for n, on in loose if on)}: "
                "other values fit as well. Remove a parameter, or change `start`."
            )
        return found.x, directions.T / strengths / sizes[:, None]
