"""A study's settings, and its result."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Self

import polars as pl
from pydantic import Field, model_validator

from fairline.engine.config import ConfigSource, read_config
from fairline.errors import FairlineError
from fairline.evidence.classification import classification
from fairline.evidence.study_fit import Fit, SimpleFits
from fairline.predictors.base import Features
from fairline.predictors.named import NamedFeatures
from fairline.report.parts import Page, Part
from fairline.report.studies import tables
from fairline.results.base import Result
from fairline.results.provenance import provenance
from fairline.settings.options import Options, mistake_at
from fairline.studies.base import AnyStudyModel
from fairline.studies.bradley_terry import BradleyTerry
from fairline.studies.families import Linear, Logistic
from fairline.studies.inference import coefficients
from fairline.studies.sample import AnyTable, Sample, StudyData, read_sample


class Study(Options):
    """One in-sample regression, with inference and plots."""

    name: str = "study"
    """Its title. By default, the file's name."""
    data: StudyData
    """Any table, or a source of matches."""
    lagged: Features = Field(default_factory=list)
    """With a source of matches, a backtest's features to add as columns, such as `xg net gap`."""
    features: NamedFeatures = Field(default_factory=dict)
    """With a source of matches, named features as in a backtest. The team facts are there too."""
    model: AnyStudyModel
    """What is fitted."""
    threshold: float = Field(0.5, gt=0, lt=1)
    """In the confusion matrix, a probability above this is a yes."""

    @model_validator(mode="after")
    def _lags_need_matches(self) -> Self:
        if (self.lagged or self.features) and isinstance(self.data, AnyTable):
            raise mistake_at(
                "lagged" if self.lagged else "features",
                "this needs a source of matches, such as football_data.",
            )
        return self


def fit(config: ConfigSource | Study) -> FittedStudy:
    """Run the study in a YAML file or a dict. Nothing is written until `save`."""
    study = read_config(config, Study)
    sample = read_sample(study.data, study.model.columns, study.lagged, study.features)
    return FittedStudy(study, sample, study.model.fit(sample.table))


class FittedStudy(Result):
    def __init__(self, study: Study, sample: Sample, fit: Fit) -> None:
        super().__init__("study", study.name, study.as_dict(), provenance(study, sample.files))
        self.study, self.sample, self.fit = study, sample, fit

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        fit, model = self.fit, self.study.model
        summary = {
            "name": self.study.name,
            "model": model.use,
            "target": model.target,
            "rows": len(fit.y),
            "in_sample": True,
            "simulated": self.sample.simulated,
            "not_pre_match": [p for p in model.predictors if p not in self.sample.pre_match],
            "coefficients": coefficients(fit),
            "references": model.references(fit),
            **fit.statistics,
            "vif": fit.vif,
            "collinear": fit.collinear,
            "trace": fit.trace.tolist(),
            "notes": self.sample.notes + fit.notes,
        }
        if fit.link == "logit":
            summary |= classification(fit, model.target, self.study.threshold)
        return summary

    @property
    def coefficients(self) -> pl.DataFrame:
        return pl.DataFrame(self.summary["coefficients"], infer_schema_length=None)

    @property
    def fitted(self) -> pl.DataFrame:
        """The model's columns in the rows fitted, with each row's mean or class probabilities."""
        fit, model = self.fit, self.study.model
        table = fit.table.select(list(dict.fromkeys(model.columns)))
        if not fit.classes:
            table = table.with_columns(pl.Series(model.target, fit.y))
        names = [f"fitted {name}" for name in fit.classes or [model.target]]
        return table.with_columns(map(pl.Series, names, fit.fitted))

    def _tables(self) -> dict[str, pl.DataFrame]:
        return {"fitted.parquet": self.fitted}

    def _parts(self) -> list[Part]:
        return tables.for_terminal(self.summary)

    def _page(self) -> Page:
        from fairline.report.studies.page import Teams, page

        fit, model = self.fit, self.study.model
        teams = None
        if isinstance(model, BradleyTerry):
            teams = Teams(model.standings(fit), model.venue)
        return page(self.summary, fit, _simple_fits(fit), teams, self.sample.credit)


def _simple_fits(fit: Fit) -> SimpleFits | None:
    """For a chance, a straight line and an S-curve on the first feature that is an amount."""
    if not (fit.is_chance and (amounts := fit.amounts)):
        return None
    table = fit.table.select(x=amounts[0]).with_columns(y=fit.y, weight=fit.weight)

    def fitted_as(kind: type[Linear | Logistic]) -> Fit | None:
        try:
            return kind(target="y", features=["x"], weights="weight").fit(table)
        except FairlineError:  # separation: there is no S-curve
            return None

    return SimpleFits(amounts[0], fitted_as(Linear), fitted_as(Logistic))
