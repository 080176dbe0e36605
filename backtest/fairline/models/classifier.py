"""Any classifier or regressor with scikit-learn's interface, on fairline's features."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from fairline.clock.timeline import PostMatch, Timeline, all_known
from fairline.errors import FairlineError, suggest
from fairline.kernels.jit import uncompiled
from fairline.kernels.walk import DAY, EXTRA, walk
from fairline.models.base import Model
from fairline.models.logistic import Event
from fairline.models.regression import sigmoid
from fairline.predictors.base import feature_columns
from fairline.predictors.elo import home_share
from fairline.pricing.distributions import Results
from fairline.pricing.forecast import Forecast
from fairline.settings.plug_ins import PlugIn, own_randomness
from fairline.support.arrays import Floats, Ints

FEWEST_MATCHES = 50
LEAST_CHANCE = 0.005
LIBRARIES = {"LGBM": "lightgbm", "XGB": "xgboost", "CatBoost": "catboost"}

Fit = Callable[[Any, Floats, Floats, Floats, Floats], Floats]
"""From an estimator, past features, the rest of those rows, and the same two for the fixtures."""


def _with_its_module(given: Any) -> Any:
    """A class's bare name, such as LGBMRegressor, as `module:Class`."""
    block = given if isinstance(given, Mapping) else {"use": given}
    if not isinstance(name := block.get("use"), str) or not name.isidentifier():
        return given
    if module := next((own for start, own in LIBRARIES.items() if name.startswith(start)), None):
        return {**block, "use": f"{module}:{name}"}
    try:
        from sklearn.utils import all_estimators
    except ImportError:
        raise ValueError("this needs scikit-learn. Install the `sklearn` extra.") from None
    classes = dict(all_estimators(["classifier", "regressor"]))
    if name not in classes:
        raise ValueError(f"scikit-learn has no '{name}'. {suggest(name, classes)}")
    return {**block, "use": f"{classes[name].__module__.partition('._')[0]}:{name}"}


Estimator = Annotated[PlugIn, BeforeValidator(_with_its_module)]


class Classifier(Event, Model):
    """A classifier or regressor from scikit-learn, LightGBM or XGBoost, on scaled features."""

    use: Literal["sklearn"] = "sklearn"
    classifier: Estimator = PlugIn.model_construct(use="sklearn.linear_model:LogisticRegression")
    """A class's name or `module:Class`; or a block with that under `use`, and its parameters."""
    regressor: Estimator | None = None
    """Or the same for a regressor, which suits `target: close`."""
    refit_days: int = Field(28, ge=0, le=3650)
    """Once 300 matches are known, refit this often; 0 for every decision."""
    window_days: float | None = Field(3650.0, gt=0)
    """Older matches are left out; null for no limit."""
    seed: int = Field(0, ge=0, lt=2**32)
    """For every `random_state` that the estimator leaves unset."""

    @model_validator(mode="after")
    def _has_one_estimator(self) -> Self:
        if self.regressor and self.classifier.use != Classifier().classifier.use:
            raise ValueError("give a `classifier` or a `regressor`, not both.")
        return self

    def forecast(self, timeline: Timeline) -> Forecast:
        classifies = hasattr(self._estimator.instance("fit"), "predict_proba")
        features = feature_columns(self.chosen_features(), timeline)
        columns = [*features.values(), timeline.values("neutral")]
        timeline = timeline.every(self.refit_days)
        if classifies and not self.reads_prices:
            return replace(self._classified(timeline, columns), features=features)
        fit = (
            _by_weighted_classes if classifies else partial(_by_regression, self.target == "close")
        )

        def learn(start: Floats, chance: PostMatch[Floats]) -> Floats:
            kernel, usable = partial(self._run, fit, len(columns)), all_known(chance, start)
            before = [*columns, start]
            return timeline.walk(kernel, 1, before=before, after=[chance], usable=usable)[0]

        return replace(self.by_questions(timeline, learn), features=features)

    @property
    def _estimator(self) -> PlugIn:
        return self.regressor or self.classifier

    def _classified(self, timeline: Timeline, columns: list[Floats]) -> Forecast:
        three_way = self.target == "result" and timeline.sport.draws
        if self.target == "result":
            share = timeline.margins().map(home_share)
            label = share.map(lambda s: 2 * s if three_way else np.where(s == 0.5, np.nan, s))
        else:
            label = self.happened(timeline)
        classes = 3 if three_way else 2
        chances = timeline.walk(
            partial(self._run, partial(_by_classes, classes), len(columns)),
            classes,
            before=columns,
            after=[label],
            usable=all_known(label, *columns),
        )
        chances[:, ~np.isfinite(sum(columns))] = np.nan
        if self.target != "result":
            return self.priced(timeline, chances[1])
        return Forecast.of(Results(chances[-1], chances[1] * three_way, chances[0]))

    def _run(
        self,
        fit: Fit,
        count: int,
        _teams: int,
        steps: Ints,
        history: Floats,
        fixtures: Floats,
        out: Floats,
    ) -> None:
        # A library's estimator draws only from its `random_state`, so it need not wait its turn.
        is_library = str(self._estimator.use).startswith(("sklearn.", *LIBRARIES.values()))
        with nullcontext() if is_library else own_randomness(self._estimator):
            uncompiled(walk)(partial(self._step, fit, count), None, steps, history, fixtures, out)

    def _step(
        self,
        fit: Fit,
        count: int,
        _: None,
        today: float,
        history: Floats,
        fixtures: Floats,
        out: Floats,
    ) -> None:
        """The first `count` extra columns are features. One that is missing takes its mean."""
        recent = history[history[:, DAY] >= today - (self.window_days or np.inf)]
        if len(recent) < FEWEST_MATCHES:
            return
        end = EXTRA + count
        given = [np.ma.masked_invalid(rows[:, EXTRA:end]) for rows in (recent, fixtures)]
        centre, spread = given[0].mean(axis=0), given[0].std(axis=0)
        spread[spread == 0] = 1.0
        past, ahead = (np.ma.filled((rows - centre) / spread, 0.0) for rows in given)
        estimator = self._estimator.instance("fit")
        with self._estimator.blamed():
            settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
            for name, value in settings.items():
                if name.endswith("random_state") and value is None:
                    estimator.set_params(**{name: self.seed})
            if type(estimator).__name__.startswith("LGBM") and "verbose" not in settings:
                estimator.set_params(verbose=-1)
            out[:] = fit(estimator, past, recent[:, end:].T, ahead, fixtures[:, end:].T)


def _by_classes(
    classes: int, classifier: Any, past: Floats, known: Floats, ahead: Floats, _: Floats
) -> Floats:
    labels = known[0].astype(np.int64)
    if len(set(labels)) < classes:
        return np.full(1, np.nan)
    classifier.fit(past, labels)
    given = classifier.predict_proba(ahead)
    # One imagined match of each class, since a tree's certainty would stake everything.
    return (given * len(past) + 1) / (len(past) + classes)


def _by_weighted_classes(
    classifier: Any, past: Floats, known: Floats, ahead: Floats, starts: Floats
) -> Floats:
    """Each match is both classes, weighted against the offset's odds. So the classifier's
    log odds are what must be added to the offset."""
    expected, chance = sigmoid(known[0]), known[1]
    weights = np.concatenate([chance * (1 - expected), (1 - chance) * expected])
    rows, labels = np.vstack([past, past]), np.repeat([1, 0], len(past))
    if len(set(labels[used := weights > 0])) < 2:
        return np.full(1, np.nan)
    if "sample_weight" not in inspect.signature(classifier.fit).parameters:
        raise FairlineError(
            "an offset or `target: close` needs one whose `fit` takes `sample_weight`."
        )
    classifier.fit(rows[used], labels[used], sample_weight=2 * weights[used])
    return (starts[0] + _log_odds(classifier.predict_proba(ahead)[:, 1]))[:, None]


def _by_regression(
    of_close: bool, regressor: Any, past: Floats, known: Floats, ahead: Floats, starts: Floats
) -> Floats:
    """A close is learnt as a move in log odds, and an outcome as a miss in probability."""
    start, chance = known
    if of_close:
        regressor.fit(past, _log_odds(chance) - start)
        return (starts[0] + np.ravel(regressor.predict(ahead)))[:, None]
    regressor.fit(past, chance - sigmoid(start))
    return _log_odds(sigmoid(starts[0]) + np.ravel(regressor.predict(ahead)))[:, None]


def _log_odds(chance: Floats) -> Floats:
    bounded = chance.clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
    return np.log(bounded / (1 - bounded))
