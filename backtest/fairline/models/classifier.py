"""Any classifier with scikit-learn's interface, on fairline's features."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field, field_validator

from fairline import kernels
from fairline.arrays import Floats, Ints
from fairline.distributions import Distribution, Results
from fairline.features.base import feature_columns
from fairline.models.base import Model
from fairline.models.logistic import Event
from fairline.plug_ins import PlugIn

if TYPE_CHECKING:
    from fairline.walk import Timeline

FEWEST_MATCHES = 50


class Fit(NamedTuple):
    day: float
    """It learnt from the results known when this day began."""
    classifier: Any = None
    centre: Floats | float = 0.0
    spread: Floats | float = 1.0
    matches: int = 0


class Classifier(Event, Model):
    """A scikit-learn classifier, or one like it such as LightGBM's, on standardised features."""

    use: Literal["sklearn"] = "sklearn"
    classifier: PlugIn = PlugIn.model_construct(use="sklearn.linear_model:LogisticRegression")
    """`package.module:Class`, or a block with that under `use` and the class's own parameters."""
    refit_days: int = Field(28, ge=1)
    """Refit this often, on dates fixed by the calendar so that the test period cannot move them."""
    window_days: float | None = Field(3650.0, gt=0)
    """Older matches are left out; null for no limit."""
    seed: int = Field(0, ge=0, lt=2**32)
    """For every `random_state` that the classifier leaves unset."""

    @field_validator("classifier", mode="before")
    @classmethod
    def _as_block(cls, given: Any) -> Any:
        block = given if isinstance(given, dict | PlugIn) else {"use": given}
        if isinstance(block, dict) and isinstance(use := block.get("use"), str) and ":" not in use:
            if "." not in use:
                raise ValueError("give an import path, such as sklearn.naive_bayes:GaussianNB.")
            return block | {"use": ":".join(use.rsplit(".", 1))}
        return block

    def forecast(self, timeline: Timeline) -> Distribution:
        from fairline.schedule import ONE_DAY, schedule_of

        self.classifier.instance("predict_proba")
        columns = [*feature_columns(self.chosen_features(), timeline).values()]
        columns.append(timeline.values("neutral"))
        three_way = self.target == "result" and timeline.sport.draws
        if self.target == "result":
            label = np.sign(np.subtract(*timeline.both_sides("score"))) + 1
            label = label if three_way else np.where(label == 1, np.nan, label / 2)
        else:
            label = self.happened(timeline)
        chances = timeline.walk(
            self._run,
            3 if three_way else 2,
            before=columns,
            after=[label, schedule_of(timeline.matches).known_at / ONE_DAY],
            usable=np.isfinite(sum(columns, label)),
        )
        if self.target != "result":
            return self.priced(timeline, chances[:, 1])
        return Results(chances[:, -1], chances[:, 1] * three_way, chances[:, 0])

    def _run(
        self, _teams: int, steps: Ints, history: Floats, fixtures: Floats, out: Floats
    ) -> None:
        walk = kernels.jit.uncompiled(kernels.walk.walk)
        walk(self._step, Fit(-np.inf), steps, history, fixtures, out)

    def _step(self, fit: Fit, today: float, history: Floats, fixtures: Floats, out: Floats) -> Fit:
        day, classes = today - today % self.refit_days, out.shape[1]
        if day != fit.day:
            fit = self._fit(day, history, classes)
        features = fixtures[:, kernels.walk.EXTRA :]
        complete = np.isfinite(features).all(axis=1)
        if fit.matches and complete.any():
            with self.classifier.blamed():
                given = fit.classifier.predict_proba((features[complete] - fit.centre) / fit.spread)
                # One imagined match of each class, since a tree's certainty would stake everything.
                out[complete] = (given * fit.matches + 1) / (fit.matches + classes)
        return fit

    def _fit(self, day: float, history: Floats, classes: int) -> Fit:
        recent = history[:, kernels.walk.DAY] >= day - (self.window_days or np.inf)
        rows = history[recent & (history[:, -1] <= day), kernels.walk.EXTRA : -1]
        features, labels = rows[:, :-1], rows[:, -1].astype(np.int64)
        if len(rows) < FEWEST_MATCHES or len(set(labels)) < classes:
            return Fit(day)
        centre, spread = features.mean(axis=0), features.std(axis=0)
        spread[spread == 0] = 1.0
        classifier = self.classifier.instance("predict_proba")
        with self.classifier.blamed():
            settings = classifier.get_params() if hasattr(classifier, "get_params") else {}
            for name, value in settings.items():
                if name.endswith("random_state") and value is None:
                    classifier.set_params(**{name: self.seed})
            classifier.fit((features - centre) / spread, labels)
        return Fit(day, classifier, centre, spread, len(rows))
