"""How well fitted probabilities tell the classes apart."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from fairline.evidence.study_fit import Fit
from fairline.support.arrays import Floats


class Event(NamedTuple):
    name: str
    chance: Floats
    happened: Floats
    """1 or 0, or the share of a row's weight for which it happened."""


def events(fit: Fit, target: str) -> list[Event]:
    """Each class against the rest, or just the yes of a yes or no."""
    if not fit.classes:
        return [Event(target, fit.fitted[0], fit.y)]
    return [Event(name, fit.fitted[at], 1.0 * (fit.y == at)) for at, name in enumerate(fit.classes)]


def roc(event: Event, weight: Floats) -> tuple[Floats, Floats]:
    """False and true positive rates, at a threshold under each distinct probability."""
    # A positive float's bits sort as it does. With the row's number in place of the last few, a
    # plain sort gives the order several times sooner than argsort, and rounding breaks no tie.
    spare = len(weight).bit_length()
    keys = np.sort(event.chance.view(np.int64) >> spare << spare | np.arange(len(weight)))[::-1]
    order, ends = keys & (1 << spare) - 1, np.diff(keys >> spare, append=-1) != 0
    hits = weight * event.happened
    false, true = (np.append(0.0, part[order].cumsum()[ends]) for part in (weight - hits, hits))
    return false / false[-1], true / true[-1]


def area_under(false: Floats, true: Floats) -> float:
    return float(np.trapezoid(true, false))


def classification(fit: Fit, target: str, threshold: float) -> dict[str, Any]:
    """The confusion matrix, as [actual, predicted], its accuracy and the AUC."""
    if classes := fit.classes:
        cell = fit.y.astype(np.int64) * len(classes) + fit.fitted.argmax(axis=0)
        counts = np.bincount(cell, fit.weight, len(classes) ** 2).reshape(len(classes), -1)
    else:
        called = fit.fitted[0] > threshold
        counts = np.array([np.bincount(called, fit.weight * y, 2) for y in (1 - fit.y, fit.y)])
    areas = [area_under(*roc(event, fit.weight)) for event in events(fit, target)]
    return {
        "classes": classes or ["no", "yes"],
        "threshold": None if classes else threshold,
        "confusion": counts.tolist(),
        "accuracy": float(np.trace(counts) / counts.sum()),
        "majority_accuracy": float(counts.sum(axis=1).max() / counts.sum()),
        "auc": float(np.mean(areas)),
    }
