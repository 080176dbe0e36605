"""A study's columns as a design matrix, with its collinearity measured."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from fairline.errors import FairlineError
from fairline.evidence.study_fit import level_term
from fairline.support.arrays import Floats

INTERCEPT, THRESHOLD = "intercept", "threshold "
MOST_PARAMETERS = 600
MOST_CELLS = 300_000_000
ROWS_AT_ONCE = 512
"""Few enough that BLAS uses one thread: on busy cores, its threads cost more than they save."""
COLLINEAR = 1e-9
"""A term with less than this share of its variance left unexplained repeats earlier ones."""


class Term(NamedTuple):
    name: str
    values: pl.Expr
    is_team: bool = False


def levels_of(cells: pl.Series) -> list[str]:
    return cells.unique().sort().cast(pl.String).to_list()


def categories(cells: pl.Series, declared: bool) -> list[str] | None:
    """A categorical column's levels, the reference first; None for a column of numbers."""
    if cells.dtype != pl.String and not declared:
        return None
    if not declared and (numeric := cells.cast(pl.Float64, strict=False)).count() > len(cells) / 2:
        raise FairlineError(
            f"model.features: '{cells.name}' mixes numbers with text such as "
            f"'{cells.filter(numeric.is_null())[0]:.40}'. Correct it, or list it as `categorical`."
        )
    levels = levels_of(cells)
    if not 1 < len(levels) <= MOST_PARAMETERS:
        raise FairlineError(
            f"model.features: '{cells.name}' has {len(levels):,} different values, and a category "
            f"needs from 2 to {MOST_PARAMETERS}. Leave it out, or group its values."
        )
    return levels


def column_terms(feature: str, levels: list[str] | None) -> list[Term]:
    column = pl.col(feature)
    if levels is None:
        return [Term(feature, column)]
    return [Term(level_term(feature, one), column.cast(pl.String) == one) for one in levels[1:]]


def check_size(rows: int, parameters: int) -> None:
    if parameters > MOST_PARAMETERS or rows * parameters > MOST_CELLS:
        raise FairlineError(
            f"model: {rows:,} rows by {parameters:,} parameters is over the limit of "
            f"{MOST_PARAMETERS} parameters and {MOST_CELLS:,} cells. Use fewer; to rank many "
            "teams, use `fairline ratings`."
        )


@dataclass(frozen=True, eq=False)
class Design:
    names: list[str]
    """The terms kept."""
    x: Floats
    """A row for each term, standardised: the solver then never sees a column's units."""
    mean: Floats
    to_units: Floats
    """The matrix that turns coefficients of `x` into coefficients of the columns as given."""
    penalised: Floats
    """1 where a ridge applies."""
    vif: dict[str, float]
    collinear: dict[str, list[str]]
    """Each term left out, and the terms that it is a combination of."""


def design_of(table: pl.DataFrame, terms: list[Term], weight: Floats, ridge: bool) -> Design:
    """With a `ridge`, the prior tells teams apart, so they are kept even if collinear."""
    names = [term.name for term in terms]
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise FairlineError(f"model: two terms are called '{repeated}'. Rename the column.")
    has_intercept, share = names[0] == INTERCEPT, weight / weight.sum()
    x, (mean, centre) = np.empty((len(terms), table.height)), np.zeros((2, len(terms)))
    for at, term in enumerate(terms):
        values = table.select(term.values.cast(pl.Float64)).to_series().to_numpy()
        constant = values[0] == values[-1] and values.min() == values.max()
        mean[at] = values[0] if constant else np.einsum("i,i", values, share)
        centre[at] = mean[at] * (has_intercept and at > 0)
        np.subtract(values, centre[at], out=x[at])
    gram = _gram(x, share)
    scale = np.where(
        [term.is_team for term in terms] | (np.diag(gram) == 0), 1, np.diag(gram) ** 0.5
    )
    if not np.isfinite(scale).all():
        name = names[np.isfinite(scale).argmin()]
        raise FairlineError(f"model: column '{name}' holds numbers too large to fit. Scale it.")
    x *= 1 / scale[:, None]
    gram /= np.outer(scale, scale)
    collinear = _collinear(gram, [at for at, t in enumerate(terms) if not (ridge and t.is_team)])
    kept = [at for at in range(len(terms)) if at not in collinear]
    if not kept:
        raise FairlineError("model: every term is zero in every row. Use other columns.")
    to_units = np.diag(1 / scale)
    to_units[0] -= centre / scale
    independent = [at for at in kept if not (ridge and terms[at].is_team)]
    own = gram[np.ix_(independent, independent)]
    inflation = zip(independent, np.diag(np.linalg.inv(own)) * np.diag(own), strict=True)
    return Design(
        [names[at] for at in kept],
        x[kept] if collinear else x,
        mean[kept],
        to_units[np.ix_(kept, kept)],
        np.array([float(names[at] != INTERCEPT) for at in kept]),
        {names[at]: float(vif) for at, vif in inflation if names[at] != INTERCEPT},
        {names[at]: [names[other] for other in others] for at, others in collinear.items()},
    )


def _gram(x: Floats, share: Floats) -> Floats:
    gram, root = np.zeros((len(x), len(x))), np.sqrt(share)
    with np.errstate(over="ignore", invalid="ignore"):
        for start in range(0, len(share), ROWS_AT_ONCE):
            block = x[:, start : start + ROWS_AT_ONCE] * root[start : start + ROWS_AT_ONCE]
            gram += block @ block.T
    return gram


def _collinear(gram: Floats, candidates: Iterable[int]) -> dict[int, list[int]]:
    """Each term that earlier ones explain, and which of them do."""
    left, kept, found = gram.copy(), list[int](), {}
    for at in candidates:
        if left[at, at] > COLLINEAR * gram[at, at]:
            left -= np.outer(left[at], left[at] / left[at, at])
            kept.append(at)
        else:
            parts = np.linalg.solve(gram[np.ix_(kept, kept)], gram[kept, at])
            found[at] = [other for other, part in zip(kept, parts, strict=True) if abs(part) > 1e-6]
    return found
