"""Any classifier with scikit-learn's interface, on fairline's features."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from fairline import kernels
from fairline.features.base import feature_columns
from fairline.models.base import Model
from fairline.models.logistic import Event
from fairline.pricing.distributions import Distribution, Results
from fairline.settings.plug_ins import PlugIn
from fairline.support.arrays import Floats, Ints

if TYPE_CHECKING:
    from fairline.clock.timeline import Timeline

FEWEST_MATCHES = 50


class Classifier(Event, Model):
    """A scikit-learn classifier, or one like it such as LightGBM's, on standardised features."""

    use: Literal["sklearn"] = "sklearn"
    classifier: PlugIn = PlugIn.model_construct(use="sklearn.linear_model:LogisticRegression")
    """`package.module:Class`, or a block with that under `use` and the class's own parameters."""
    refit_days: int = Field(28, ge=0, le=3650)
    """Once 300 matches are known, refit this often; 0 for every decision."""
    window_days: float | None = Field(3650.0, gt=0)
    """Older matches are left out; null for no limit."""
    seed: int = Field(0, ge=0, lt=2**32)
    """For every `random_state` that the classifier leaves unset."""

    def forecast(self, timeline: Timeline) -> Distribution:
        self.classifier.instance("predict_proba")
        columns = [*feature_columns(self.chosen_features(), timeline).values()]
        columns.append(timeline.values("neutral"))
        three_way = self.target == "result" and timeline.sport.draws
        if self.target == "result":
            label = np.sign(np.subtract(*timeline.both_sides("score"))) + 1
            label = label if three_way else np.where(label == 1, np.nan, label / 2)
        else:
            label = self.happened(timeline)
        chances = timeline.every(self.refit_days).walk(
            self._run,
            3 if three_way else 2,
            before=columns,
            after=[label],
            usable=np.isfinite(sum(columns, label)),
        )
        if self.target != "result":
            return self.priced(timeline, chances[:, 1])
        return Results(chances[:, -1], chances[:, 1] * three_way, chances[:, 0])

    def _run(
        self, _teams: int, steps: Ints, history: Floats, fixtures: Floats, out: Floats
    ) -> None:
        kernels.jit.uncompiled(kernels.walk.walk)(self._step, None, steps, history, fixtures, out)

    def _step(self, _: None, today: float, history: Floats, fixtures: Floats, out: Floats) -> None:
        recent = history[:, kernels.walk.DAY] >= today - (self.window_days or np.inf)
        past, ahead = history[recent, kernels.walk.EXTRA : -1], fixtures[:, kernels.walk.EXTRA :]
        labels, classes = history[recent, -1].astype(np.int64), out.shape[1]
        complete = np.isfinite(ahead).all(axis=1)
        if len(past) < FEWEST_MATCHES or len(set(labels)) < classes or not complete.any():
            return
        centre, spread = past.mean(axis=0), past.std(axis=0)
        spread[spread == 0] = 1.0
        classifier = self.classifier.instance("predict_proba")
        with self.classifier.blamed():
            settings = classifier.get_params() if hasattr(classifier, "get_params") else {}
            for name, value in settings.items():
                if name.endswith("random_state") and value is None:
                    classifier.set_params(**{name: self.seed})
            classifier.fit((past - centre) / spread, labels)
            given = classifier.predict_proba((ahead[complete] - centre) / spread)
            # One imagined match of each class, since a tree's certainty would stake everything.
            out[complete] = (given * len(past) + 1) / (len(past) + classes)
