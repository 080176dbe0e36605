"""What a study's model is, and the list of them."""

from __future__ import annotations

from typing import Annotated, Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from fairline.data.problems import refuse_first
from fairline.errors import FairlineError
from fairline.evidence.study_fit import Fit, level_term
from fairline.settings.options import OneOrMore, Options, Registry, mistake_at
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
