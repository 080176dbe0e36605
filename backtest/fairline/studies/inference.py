"""Tests, intervals and measures of fit."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fairline.errors import FairlineError
from fairline.studies.base import Estimates, Fit
from fairline.support.arrays import Floats

TINY = 1e-300
"""Added inside a log, so that an outcome that cannot happen and did not counts for nothing."""


def likelihood_statistics(
    fitted: float, null: float, saturated: float, parameters: int, extra: int, rows: float
) -> dict[str, Any]:
    """From three log-likelihoods. `extra` of the parameters are not in the null model."""
    from scipy.special import chdtrc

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
    from scipy.special import fdtrc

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


def critical_value(estimates: Estimates) -> float:
    """The standard errors on each side of a 95% interval."""
    from scipy.special import stdtrit

    return float(stdtrit(estimates.residual_df or math.inf, 0.975))


def coefficients(fit: Fit) -> list[dict[str, Any]]:
    """A row for each parameter. `ratio` is an odds ratio, or a Poisson fit's rate ratio."""
    from scipy.special import stdtr

    names, values, root, df = fit.estimates
    errors = np.linalg.norm(root, axis=1)
    bounds = values[:, None] + np.outer(errors, [-1, 1]) * critical_value(fit.estimates)
    with np.errstate(all="ignore"):
        columns = {"estimate": values, "std_error": errors, "statistic": values / errors}
        columns["p_value"] = 2 * stdtr(df or math.inf, -np.abs(values / errors))
        columns["interval"] = bounds
        if fit.link != "identity":
            columns |= {"ratio": np.exp(values), "ratio_interval": np.exp(bounds)}
    return [
        {"term": name}
        | {k: v[at].tolist() if np.isfinite(v[at]).all() else None for k, v in columns.items()}
        for at, name in enumerate(names)
    ]


def with_band(fit: Fit, x: Floats) -> tuple[Floats, Floats, Floats]:
    """The response at [input, point] values, and its 95% band by the delta method on the link."""
    from scipy.special import expit, logit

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
