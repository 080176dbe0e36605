"""A regression refitted inside the walk, and its predictors as probabilities."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

import numpy as np

from fairline import kernels
from fairline.models.base import Decay
from fairline.pricing.distributions import Results
from fairline.support.arrays import Floats

if TYPE_CHECKING:
    from fairline.clock.timeline import Timeline

Family = Literal["linear", "logistic", "poisson", "ordinal", "multinomial"]


class Fitted(NamedTuple):
    predictor: Floats
    second: Floats
    """An ordinal fit's cut, a multinomial's second predictor, or a linear fit's deviation."""
    rating: Floats
    rating_error: Floats


class TeamPrior(NamedTuple):
    precision: float
    tier_gap: float


def regress(
    timeline: Timeline,
    decay: Decay,
    family: Family,
    terms: dict[str, Floats],
    target: Floats,
    *,
    ridge: float = 0.0,
    teams: TeamPrior | None = None,
) -> Fitted:
    """Refit at each decision. `terms` must be pre-match, and the first is not penalised.

    `ridge` acts on the others in units of their standard deviation at the time. With `teams`, each
    team has a strength too.
    """
    kernel = kernels.rolling_regression
    settings = kernel.Settings(
        get_args(Family).index(family),
        *decay.rate_and_window,
        float(ridge),
        teams is not None,
        *(teams or TeamPrior(0.0, 0.0)),
        timeline.with_ratings and teams is not None,
    )
    repeats = np.zeros(len(terms))
    outputs = timeline.walk(
        partial(kernel.run, settings, repeats),
        kernel.OUTPUTS,
        before=list(terms.values()),
        after=[target],
        usable=np.isfinite(sum(terms.values(), target)),
    )
    for name, count in zip(terms, repeats, strict=True):
        if count:
            reason = f"refits without '{name}', which is collinear with the features before it"
            timeline.notes["notice", reason] += int(count)
    outputs[np.isinf(outputs[:, 0])] = np.nan
    return Fitted(*outputs.T[[0, 1, 2, 4]])


def sigmoid(predictor: Floats) -> Floats:
    return 1 / (1 + np.exp(-predictor.clip(-40, 40)))


def intercept(timeline: Timeline) -> dict[str, Floats]:
    return {"intercept": np.ones(len(timeline.matches))}


def home_advantage(timeline: Timeline) -> dict[str, Floats]:
    return {"home advantage": 1 - timeline.values("neutral")}


def regress_result(
    timeline: Timeline,
    decay: Decay,
    terms: dict[str, Floats],
    *,
    ridge: float = 0.0,
    teams: TeamPrior | None = None,
) -> Results:
    """An ordinal regression of the result or, without draws, a logistic one with ties as halves."""
    rank = np.sign(np.subtract(*timeline.both_sides("score"))) + 1
    if timeline.sport.draws:
        fit = regress(timeline, decay, "ordinal", terms, rank, ridge=ridge, teams=teams)
    else:
        fit = regress(timeline, decay, "logistic", terms, rank / 2, ridge=ridge, teams=teams)
    home, away = sigmoid(fit.predictor - fit.second), sigmoid(-fit.predictor - fit.second)
    results = Results(home, (1 - home - away) * timeline.sport.draws, away)
    return results.rated(rating=fit.rating, error=fit.rating_error) if teams else results
