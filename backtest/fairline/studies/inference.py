"""Tests, intervals and measures of fit."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtr

from fairline.errors import FairlineError
from fairline.evidence.study_fit import TINY, Estimates, Fit, critical_value
from fairline.support.arrays import Floats


def likelihood_statistics(
    fitted: float, null: float, saturated: float, parameters: int, extra: int, rows: float
) -> dict[str, Any]:
    """From three log-likelihoods. `extra` of the parameters are not in the null model."""
    ratio = max(2 * (fitted - null), 0.0)
    return {
        "log_likelihood": fitted,
        "null_log_likelihood": null,
        "deviance": 2 * (saturated - fitted),
        "null_deviance": 2 * (saturated - null),
        "aic": 2 * parameters - 2 * fitted,
        "model_df": extra,
        "lr_statistic": ratio,
        "lr_p_value": float(chdtrc(extra, ratio)) if extra else None,
        "mcfadden_r2": 1 - fitted / null,
        "cox_snell_r2": -math.expm1(-ratio / rows),
    }


def least_squares(
    estimates: Estimates, residuals: Floats, weight: Floats
) -> tuple[Estimates, dict[str, Any]]:
    """Estimates for unit noise, scaled to the noise seen; and the statistics of normal errors."""
    rows, parameters = len(residuals), len(estimates.values)
    if rows <= parameters:
        raise FairlineError(
            f"model: {rows} rows cannot give {parameters} estimates and their errors. Use more "
            "rows or fewer terms."
        )
    squares = float(residuals**2 @ weight)
    error = math.sqrt(squares / (rows - parameters))
    log_likelihood = _normal_log_likelihood(squares, weight)
    return estimates._replace(root=estimates.root * error, residual_df=rows - parameters), {
        "log_likelihood": log_likelihood,
        "aic": 2 * (parameters + 1) - 2 * log_likelihood,
        "deviance": squares,
        "residual_std_error": error,
        "residual_df": rows - parameters,
    }


def variance_explained(
    fit: dict[str, Any], null_residuals: Floats, weight: Floats, extra: int
) -> dict[str, Any]:
    """R² and the F test, for a fit with these `least_squares` statistics."""
    total, squares, df = float(null_residuals**2 @ weight), fit["deviance"], fit["residual_df"]
    f = max(total - squares, 0) / extra / (squares / df) if extra and squares else None
    return {
        "null_log_likelihood": _normal_log_likelihood(total, weight),
        "null_deviance": total,
        "model_df": extra,
        "r2": 1 - squares / total,
        "adjusted_r2": 1 - squares / df / (total / (df + extra)),
        "f_statistic": f,
        "f_p_value": None if f is None else float(fdtrc(extra, df, f)),
    }


def _normal_log_likelihood(squares: float, weight: Floats) -> float:
    variance = squares / len(weight) + TINY
    return float(np.log(weight).sum() - len(weight) * (math.log(2 * math.pi * variance) + 1)) / 2


def coefficients(fit: Fit) -> list[dict[str, Any]]:
    """A row for each parameter.

    `ratio` is an odds ratio, or a Poisson fit's rate ratio, for one more unit of the term.
    `step_ratio` is the same for a rise of `step`, which is of a size that the data holds.
    """
    names, values, root, df = fit.estimates
    errors = np.linalg.norm(root, axis=1)
    bounds = values[:, None] + np.outer(errors, [-1, 1]) * critical_value(fit.estimates)
    with np.errstate(all="ignore"):
        columns = {"estimate": values, "std_error": errors, "statistic": values / errors}
        columns["p_value"] = 2 * stdtr(df or math.inf, -np.abs(values / errors))
        columns["interval"] = bounds
        if fit.link != "identity":
            columns |= {"ratio": np.exp(values), "ratio_interval": np.exp(bounds)}
            steps = _steps(fit)
            columns |= {"step": steps, "step_ratio": np.exp(values * steps)}
            columns["step_ratio_interval"] = np.exp(bounds * steps[:, None])
    return [
        {"term": name}
        | {k: v[at].tolist() if np.isfinite(v[at]).all() else None for k, v in columns.items()}
        for at, name in enumerate(names)
    ]


def _steps(fit: Fit) -> Floats:
    """For an amount, the largest power of ten within two standard deviations. Else 1."""
    steps: dict[str, float] = {}
    for feature in (name for name, levels in fit.levels.items() if levels is None):
        values = fit.column(feature)
        if feature not in fit.inputs or not (spread := values.std()):
            continue
        step = 10.0 ** math.floor(math.log10(2 * spread))
        step = max(step, 1.0) if (values == values.round()).all() else step
        steps |= dict.fromkeys([feature, *(f"{feature} ({one})" for one in fit.classes)], step)
    return np.array([steps.get(name, 1.0) for name in fit.estimates.names])
