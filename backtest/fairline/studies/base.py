"""What a study's model is, the list of them, and what fitting one gives."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from fairline.data.problems import refuse_first
from fairline.errors import FairlineError
from fairline.settings.options import OneOrMore, Options, Registry, mistake_at
from fairline.studies.terms import level_term
from fairline.support.arrays import Floats

STUDY_MODELS = Registry(
    "study model",
    {
        "linear": "fairline.studies.families:Linear",
        "logistic": "fairline.studies.families:Logistic",
        "poisson": "fairline.studies.families:Poisson",
        "ordinal": "fairline.studies.classes:Ordinal",
        "multinomial": "fairline.studies.classes:Multinomial",
        "bradley_terry": "fairline.studies.bradley_terry:BradleyTerry",
        "curve": "fairline.studies.curve:Curve",
    },
)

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


class StudyModel(Options):
    use: str
    """The kind of model."""
    target: str
    """The column to explain."""
    features: OneOrMore[str] = Field(default_factory=list)
    """The columns that explain it. Text is a category, and true and false are 1 and 0."""
    weights: str | None = None
    """A column of weights: counts of the row or, in least squares, its precision."""

    @model_validator(mode="after")
    def _target_is_no_feature(self) -> Self:
        if self.target in self.features:
            raise mistake_at("features", f"'{self.target}' is the target. Remove it from here.")
        if len(set(self.features)) < len(self.features):
            repeated = max(self.features, key=self.features.count)
            raise mistake_at("features", f"'{repeated}' is listed twice. Remove one.")
        return self

    @property
    def predictors(self) -> list[str]:
        return self.features

    @property
    def columns(self) -> list[str]:
        return [self.target, *self.predictors, *([self.weights] if self.weights else [])]

    def fit(self, table: pl.DataFrame) -> Fit:
        raise NotImplementedError

    def references(self, fit: Fit) -> list[str]:
        """What has no parameter, because the others are measured against it."""
        return [level_term(name, levels[0]) for name, levels in fit.levels.items() if levels]

    def weighted_rows(self, table: pl.DataFrame) -> tuple[pl.DataFrame, Floats, list[str]]:
        """The rows with any weight, their weights, and a note of the others."""
        if self.weights is None:
            return table, np.ones(table.height), []
        weight = numbers(table, self.weights)
        refuse_first(table.filter(weight < 0), self.weights, "is a negative weight. Correct it.")
        if not weight.any():
            raise FairlineError(f"model.weights: '{self.weights}' is zero in every row.")
        zeros = int((weight == 0).sum())
        notes = [f"Left out {zeros:,} rows of zero weight."] * bool(zeros)
        return table.filter(weight > 0), weight[weight > 0], notes


AnyStudyModel = Annotated[StudyModel, STUDY_MODELS.field()]


def numbers(table: pl.DataFrame, column: str) -> Floats:
    values = table[column].cast(pl.Float64, strict=False)
    if values.has_nulls():
        refuse_first(table.filter(values.is_null()), column, "is not a number. Correct it.")
    return values.to_numpy(writable=True)
