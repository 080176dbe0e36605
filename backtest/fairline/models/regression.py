"""A regression refitted inside the walk, and its predictors as probabilities."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple, get_args

import numpy as np

from fairline.clock.timeline import PostMatch, Timeline, all_known
from fairline.kernels import rolling_regression as rolling_regression_kernel
from fairline.kernels import standard_scores as standard_scores_kernel
from fairline.kernels import varying_ridge as varying_ridge_kernel
from fairline.markets.kinds import Market
from fairline.models.base import Decay
from fairline.predictors.elo import home_share
from fairline.pricing.distributions import Results
from fairline.pricing.forecast import Forecast, by_side
from fairline.support.arrays import Bools, Floats

Family = Literal["linear", "logistic", "poisson", "ordinal", "multinomial"]


class Fitted(NamedTuple):
    predictor: Floats
    second: Floats
    """An ordinal fit's cut, a multinomial's second predictor, or a linear fit's deviation."""
    ratings: Floats
    errors: Floats
    """With `teams`, each side's strength and its standard error, as [side, decision]."""
    coefficients: dict[str, Floats]
    """Each term's, at each decision."""


class TeamPrior(NamedTuple):
    precision: float
    tier_gap: float


class Term(NamedTuple):
    values: Floats
    ridge: float
    """How many matches' worth of evidence holds its coefficient at zero."""
    context_ridge: float | None = None
    """The same for its product with each context, if it has those."""


def regress(
    timeline: Timeline,
    decay: Decay,
    family: Family,
    terms: dict[str, Floats],
    target: PostMatch[Floats],
    *,
    ridge: float = 0.0,
    teams: TeamPrior | None = None,
) -> Fitted:
    """Refit at each decision. `terms` must be pre-match, and the first is not penalised.

    `ridge` acts on the others in units of their standard deviation at the time. With `teams`, each
    team has a strength too.
    """
    kernel = rolling_regression_kernel
    settings = kernel.Settings(
        get_args(Family).index(family),
        *decay.rate_and_window,
        float(ridge),
        teams is not None,
        *(teams or TeamPrior(0.0, 0.0)),
        timeline.with_errors and teams is not None,
    )
    repeats = np.zeros(len(terms))
    outputs = timeline.walk(
        partial(kernel.run, settings, repeats),
        kernel.OUTPUTS + len(terms),
        before=list(terms.values()),
        after=[target],
        usable=all_known(target, *terms.values()),
    )
    for name, count in zip(terms, repeats, strict=True):
        if count:
            reason = f"refits without '{name}', which is collinear with the features before it"
            timeline.notes["notice", reason] += int(count)
    outputs[:, np.isinf(outputs[kernel.PREDICTOR])] = np.nan
    ratings, errors = outputs[kernel.HOME_RATING : kernel.OUTPUTS].reshape(2, 2, -1)
    coefficients = dict(zip(terms, outputs[kernel.OUTPUTS :], strict=True))
    return Fitted(outputs[kernel.PREDICTOR], outputs[kernel.SECOND], ratings, errors, coefficients)


def ridge_regress(
    timeline: Timeline,
    decay: Decay,
    terms: Sequence[Term],
    target: PostMatch[Floats],
    weight: Floats,
    contexts: Sequence[Floats] = (),
) -> Floats:
    """The prediction of a weighted least-squares fit, which stays quick with hundreds of terms.

    The coefficient of a term with a `context_ridge` is itself linear in the `contexts`, which
    should be standardised. A missing term counts as zero, and so does a fit with no history.
    """
    kernel = varying_ridge_kernel
    ridges = np.array([(term.ridge, term.context_ridge or 0.0) for term in terms])
    return timeline.walk(
        partial(kernel.run, *decay.rate_and_window, ridges),
        1,
        before=[*(term.values for term in terms), *contexts],
        after=[target, PostMatch(weight)],
        usable=all_known(target, weight),
    )[0]


def standardised(
    timeline: Timeline, decay: Decay, columns: Sequence[Floats], usable: PostMatch[Bools]
) -> list[Floats]:
    """In standard deviations from the mean of the `usable` matches known; zero where missing."""
    kernel = partial(standard_scores_kernel.run, decay.rate_and_window[0])
    return list(timeline.walk(kernel, len(columns), before=columns, usable=usable))


def which_won(
    timeline: Timeline,
    market: Market,
    line: Floats | float,
    these: Sequence[str],
    rivals: Sequence[str],
) -> PostMatch[Floats]:
    """1 if one of these selections won, 0 if one of their rivals did, and otherwise NaN."""

    def settled(scores: Floats) -> Floats:
        won, lost = (
            sum(market.payoff(name, line, *scores)[0] for name in side) for side in (these, rivals)
        )
        return np.where((won + lost > 0) & ~np.isnan(scores[0]), won > 0, np.nan)

    return timeline.scores().map(settled)


def sigmoid(predictor: Floats) -> Floats:
    return 1 / (1 + np.exp(-predictor.clip(-40, 40)))


def intercept(timeline: Timeline) -> dict[str, Floats]:
    return {"intercept": np.ones(len(timeline))}


def home_advantage(timeline: Timeline) -> dict[str, Floats]:
    return {"home advantage": 1 - timeline.values("neutral")}


def regress_result(
    timeline: Timeline,
    decay: Decay,
    terms: dict[str, Floats],
    *,
    ridge: float = 0.0,
    teams: TeamPrior | None = None,
) -> Forecast:
    """An ordinal regression of the result or, without draws, a logistic one with ties as halves."""
    share = timeline.margins().map(home_share)
    if timeline.sport.draws:
        rank = share.map(lambda share: 2 * share)
        fit = regress(timeline, decay, "ordinal", terms, rank, ridge=ridge, teams=teams)
    else:
        fit = regress(timeline, decay, "logistic", terms, share, ridge=ridge, teams=teams)
    home, away = sigmoid(fit.predictor - fit.second), sigmoid(-fit.predictor - fit.second)
    results = Results(home, (1 - home - away) * timeline.sport.draws, away)
    details = by_side(rating=fit.ratings, error=fit.errors) if teams else {}
    return replace(Forecast.of(results, **details), coefficients=fit.coefficients)
