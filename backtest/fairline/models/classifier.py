"""Any classifier with scikit-learn's interface, on fairline's features."""

from typing import Literal

import numpy as np
from pydantic import Field

from fairline.clock.timeline import Timeline, all_known
from fairline.features.base import feature_columns
from fairline.features.elo import home_share
from fairline.kernels.jit import uncompiled
from fairline.kernels.walk import DAY, EXTRA, walk
from fairline.models.base import Model
from fairline.models.logistic import Event
from fairline.pricing.distributions import Results
from fairline.pricing.forecast import Forecast
from fairline.settings.plug_ins import PlugIn
from fairline.support.arrays import Floats, Ints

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

    def forecast(self, timeline: Timeline) -> Forecast:
        self.classifier.instance("predict_proba")
        columns = [*feature_columns(self.chosen_features(), timeline).values()]
        columns.append(timeline.values("neutral"))
        three_way = self.target == "result" and timeline.sport.draws
        if self.target == "result":
            share = timeline.margins().map(home_share)
            label = share.map(lambda s: 2 * s if three_way else np.where(s == 0.5, np.nan, s))
        else:
            label = self.happened(timeline)
        chances = timeline.every(self.refit_days).walk(
            self._run,
            3 if three_way else 2,
            before=columns,
            after=[label],
            usable=all_known(label, *columns),
        )
        if self.target != "result":
            return self.priced(timeline, chances[1])
        return Forecast.of(Results(chances[-1], chances[1] * three_way, chances[0]))

    def _run(
        self, _teams: int, steps: Ints, history: Floats, fixtures: Floats, out: Floats
    ) -> None:
        uncompiled(walk)(self._step, None, steps, history, fixtures, out)

    def _step(self, _: None, today: float, history: Floats, fixtures: Floats, out: Floats) -> None:
        recent = history[:, DAY] >= today - (self.window_days or np.inf)
        past, ahead = history[recent, EXTRA:-1], fixtures[:, EXTRA:]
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
