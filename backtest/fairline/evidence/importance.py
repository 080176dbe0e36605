"""How much each feature adds to the price, out of sample."""

from typing import Any

import numpy as np

from fairline.evidence.forecasts import Forecasts
from fairline.evidence.inference import weekly_mean
from fairline.evidence.record import Record
from fairline.support.arrays import Floats, Ints

PRIOR_MATCHES = 200
"""A feature's weight starts at zero, as firmly as if this many matches had shown that."""


def feature_gains(results: Record, strategy: str, forecasts: Forecasts) -> list[dict[str, Any]]:
    """For each feature: the log loss that it saves, added alone to the price with the weight that
    earlier weeks give it. That is measured against the results, and against the closing prices."""
    if results.details is None or not _has_features(results.config["strategies"][strategy]):
        return []
    details = results.own("details", strategy).filter(kind="feature").collect()
    early, close = (_first_against_last(forecasts.prices[name]) for name in ("market", "closing"))
    if details.is_empty() or np.isnan(early).all():
        return []
    last = forecasts.model.shape[1] - 1
    won = np.where(np.isin(forecasts.observed, [0, last]), forecasts.observed == 0, np.nan)
    week = np.unique(forecasts.week, return_inverse=True)[1]
    features, rows = details.partition_by("name", as_dict=True), []
    for (name,), own in features.items():
        values = forecasts.rows.join(own, "match", "left", maintain_order="left")[
            "value"
        ].to_numpy()
        lean = _beyond_the_price(values, early)
        on_results, on_close = (
            weekly_mean(forecasts.week, _saved(lean, early, target, week))
            for target in (won, close)
        )
        moved = _loss(early, close) - _loss(close, close)
        share = on_close.value and on_close.value / max(float(np.nanmean(moved)), 1e-12)
        matters = any(gain.above_zero(2 * len(features)) for gain in (on_results, on_close))
        rows.append(
            {"name": name, **on_results.named("gain"), "share_of_move": share, "matters": matters}
        )
    return sorted(
        rows, key=lambda row: (-(row["share_of_move"] or 0), -(row["gain"] or 0), row["name"])
    )


def _has_features(config: dict[str, Any]) -> bool:
    return "model" in config.get("grid", {}) or bool(
        {"features", "margin"} & {*(config["model"] or ())}
    )


def _first_against_last(chances: Floats) -> Floats:
    """Home against away, or over against under."""
    return chances[:, 0] / (chances[:, 0] + chances[:, -1])


def _beyond_the_price(values: Floats, chance: Floats) -> Floats:
    """The part of a feature that the price does not already say, with a deviation of one."""
    known, lean = np.isfinite(values + chance), np.zeros(len(values))
    if known.sum() > 2:
        terms = np.column_stack([np.ones(known.sum()), np.log(chance / (1 - chance))[known]])
        rest = values[known] - terms @ np.linalg.lstsq(terms, values[known])[0]
        lean[known] = rest / rest.std() if rest.std() > 1e-6 * (values[known].std() + 1e-9) else 0
    return lean


def _saved(lean: Floats, chance: Floats, target: Floats, week: Ints) -> Floats:
    """Each forecast's log loss under the price, less that with the feature added."""
    slope = np.bincount(week, np.nan_to_num(lean * (target - chance)))
    curvature = np.bincount(
        week, np.nan_to_num(lean**2 * chance * (1 - chance)) * ~np.isnan(target)
    )
    # The week before may not be over when this one's bets are decided.
    earlier_slope, earlier_curvature = (
        np.append([0, 0], np.cumsum(own))[week] for own in (slope, curvature)
    )
    odds = (
        chance
        / (1 - chance)
        * np.exp(lean * earlier_slope / (earlier_curvature + PRIOR_MATCHES / 4))
    )
    return (_loss(chance, target) - _loss(odds / (1 + odds), target)).round(12)


def _loss(chance: Floats, target: Floats) -> Floats:
    return -(target * np.log(chance) + (1 - target) * np.log1p(-chance))
