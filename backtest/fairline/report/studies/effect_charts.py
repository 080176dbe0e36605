"""Figures of a study's data, and of what its model says about each feature."""

from typing import Any

import numpy as np
import polars as pl

from fairline.evidence.study_fit import Fit, SimpleFits, level_term, with_band
from fairline.report.charts import Chart, chart, intervals
from fairline.report.formats import COUNT, Number, shorten
from fairline.report.heatmap import heatmap
from fairline.report.palette import GREY, PALETTE
from fairline.report.parts import Figure
from fairline.report.studies.tables import Significant
from fairline.support.arrays import Floats, Ints

MOST_DOTS = 1200
MOST_LEVELS = 30
GRID = 80
BINS = 5
MOST_MEANS = 60
DOTS: dict[str, Any] = {"s": 14, "color": PALETTE[0], "alpha": 0.5, "linewidths": 0}


def some_rows(fit: Fit) -> tuple[Ints, str]:
    """The rows to draw as dots, and a sentence if they are not all."""
    if len(fit.y) <= MOST_DOTS:
        return np.arange(len(fit.y)), ""
    rows = np.random.default_rng(0).choice(len(fit.y), MOST_DOTS, replace=False)
    return rows, f" A random {MOST_DOTS:,} of the {len(fit.y):,} rows are drawn."


def scatter(fit: Fit, target: str, features: list[str]) -> Figure:
    rows, note = some_rows(fit)
    x, y = fit.column(features[0])[rows], fit.y[rows]
    classes = fit.classes or (["0", "1"] if np.isin(fit.y, (0, 1)).all() else [])
    if len(features) > 1 and classes:
        how_to_read = f"Each dot is a row. The less the colours mix, the more these explain.{note}"
        with chart("Outcomes", how_to_read, *features[:2]) as drawing:
            other = fit.column(features[1])[rows]
            for at, name in enumerate(classes):
                place = at if fit.classes else 1 - at
                style: dict[str, Any] = DOTS | {
                    "color": PALETTE[place % len(PALETTE)],
                    "alpha": 0.75,
                }
                dots = drawing.axes.scatter(
                    x[y == at], other[y == at], marker="oX^sD"[place % 5], **style
                )
                drawing.label(dots, f"{shorten(target, 14)}: {name}")
        return drawing.figure
    with chart(
        "Outcomes",
        f"Each dot is a row as fitted. Look for a trend, and for outliers.{note}",
        features[0],
        target,
    ) as drawing:
        drawing.axes.scatter(x, y, **DOTS)
        if classes:
            drawing.axes.set_yticks(range(len(classes)), [shorten(name, 7) for name in classes])
    return drawing.figure


def _bins(cells: pl.Series, levels: list[str] | None) -> tuple[Ints, list[str]]:
    """Each row's bin, and the bins' labels: the commonest categories, or fifths of the rows."""
    if levels or cells.n_unique() <= BINS:
        counts = cells.rename("value").value_counts().sort("count", "value", descending=True)
        kept = counts["value"].head(BINS + 1).sort()
        bins = cells.replace_strict(kept, range(len(kept)), default=len(kept)).to_numpy()
        labels = [f"{value:g}" if isinstance(value, float) else str(value) for value in kept]
        return bins, labels + ["(others)"] * (counts.height > len(kept))
    values = cells.cast(pl.Float64).to_numpy()
    edges = np.unique(np.quantile(values, np.linspace(0, 1, BINS + 1), method="lower"))
    labels = [f"to {edge:.0f}" if abs(edge) >= 100 else f"to {edge:.3g}" for edge in edges[1:]]
    return np.searchsorted(edges[1:-1], values), labels


def binned(fit: Fit, target: str) -> Figure:
    first, second = list(fit.levels)[:2]
    (column, across), (row, down) = (_bins(fit.table[f], fit.levels[f]) for f in (first, second))
    y = 1.0 * (fit.y == len(fit.classes) - 1) if fit.classes else fit.y
    cell, shape = row * len(across) + column, (len(down), len(across))
    counts, weights, sums = (
        np.bincount(cell, part, shape[0] * shape[1]).reshape(shape)[::-1]
        for part in (None, fit.weight, fit.weight * y)
    )
    means = sums / np.where(counts > 0, weights, np.nan)
    chance = fit.is_chance or bool(fit.classes)
    number = Number(0, percent=True) if chance else Significant(3)
    texts = [
        [
            f"{number(mean)}\n({COUNT(count)})" if count else ""
            for mean, count in zip(*rows, strict=True)
        ]
        for rows in zip(means, counts, strict=True)
    ]
    spread = (np.nanmax(means) - np.nanmin(means)) or 1.0
    shades = means if chance else (means - np.nanmin(means)) / spread
    what = f"share of '{fit.classes[-1]}'" if fit.classes else f"mean of '{target}'"
    how_to_read = f"The {what} in each bin, and its number of rows. Small bins are mostly noise."
    title = "Win rate by bins" if chance else "Mean by bins"
    return heatmap(title, how_to_read, (first, across), (second, down[::-1]), shades, texts)


def _along(fit: Fit, feature: str) -> tuple[Floats, Floats]:
    """The feature's range, and the inputs there with all the others at their means."""
    values = fit.column(feature)
    grid = np.linspace(values.min(), values.max(), GRID)
    return grid, _inputs(fit, {feature: grid}, GRID)


def _inputs(fit: Fit, varied: dict[str, Floats], points: int) -> Floats:
    return np.array([varied.get(name, np.full(points, mean)) for name, mean in fit.inputs.items()])


def effect(fit: Fit, target: str, feature: str) -> Figure:
    title, chance = f"The effect of {feature}", fit.link == "logit"
    axis = f"Probability of {target}" if chance else f"Expected {target}"
    held = ", with the other terms at their means" * (len(fit.inputs) > 2)
    if feature in fit.amounts:
        grid, x = _along(fit, feature)
        how_to_read = f"What the model expects as this changes{held}. Bands are 95%."
        with chart(title, how_to_read, feature, axis) as drawing:
            for at, (middle, low, high) in enumerate(zip(*with_band(fit, x), strict=True)):
                colour = PALETTE[at % len(PALETTE)]
                drawing.line(grid, middle, colour, fit.classes[at] if fit.classes else "")
                drawing.band(grid, low, high, colour)
            if chance:
                drawing.percent()
        return drawing.figure
    if levels := (fit.levels[feature] or [])[:MOST_LEVELS]:
        labels, own = levels, np.array(levels)
        varied = {level_term(feature, one): 1.0 * (own == one) for one in fit.levels[feature] or ()}
    else:
        values = fit.table[feature].unique().sort()
        labels, varied = list(map(str, values)), {feature: values.cast(pl.Float64).to_numpy()}
    middle, low, high = (part[-1] for part in with_band(fit, _inputs(fit, varied, len(labels))))
    rows = [(one, middle[at], (low[at], high[at]), PALETTE[0]) for at, one in enumerate(labels)]
    how_to_read = f"What the model expects for each value{held}. Bars are 95%."
    if len(fit.levels[feature] or ()) > MOST_LEVELS:
        how_to_read += f" Only the first {MOST_LEVELS} are drawn."
    axis += f": {fit.classes[-1]}" if fit.classes else ""
    return intervals(title, how_to_read, axis, rows, percent=chance, reference=None)


def _means(drawing: Chart, fit: Fit, feature: str) -> None:
    """The outcome's mean at each value, or in each of some equal ranges."""
    values = fit.column(feature)
    distinct, place = np.unique(values, return_inverse=True)
    if len(values) > MOST_MEANS and len(distinct) > min(MOST_MEANS, len(values) / 10):
        ranges = min(int(len(values) ** 0.5), MOST_MEANS // 2)
        place = np.searchsorted(np.linspace(distinct[0], distinct[-1], ranges + 1)[1:-1], values)
    sizes, x, y = (np.bincount(place, fit.weight * part) for part in (1.0, values, fit.y))
    x, y, sizes = (part[sizes > 0] for part in (x, y, sizes))
    style: dict[str, Any] = DOTS | {"s": 5 + 30 * sizes / sizes.max(), "color": GREY, "alpha": 0.8}
    drawing.label(drawing.axes.scatter(x / sizes, y / sizes, **style), "Observed")


def line_and_curve(fit: Fit, target: str, simple: SimpleFits) -> Figure:
    """Simple fits on one feature, with the user's own curve if that is the study."""
    how_to_read = (
        "The line and the S-curve use this feature alone. They agree in the middle, but only a "
        "line can leave 0% to 100%. Larger dots stand for more rows."
    )
    feature = simple.feature
    grid, inputs = _along(fit, feature)
    with chart("Straight line and S-curve", how_to_read, feature, target) as drawing:
        _means(drawing, fit, feature)
        for one, label, colour, dashes in (
            (simple.straight_line, "Straight line", PALETTE[1], "--"),
            (simple.s_curve, "S-curve", PALETTE[0], "-"),
        ):
            if one is not None:
                line = one.response(one.estimates.values, np.array([np.ones(GRID), grid]))
                drawing.line(grid, line[0], colour, label, linestyle=dashes)
        if fit.factors is not None:
            own = fit.response(fit.estimates.values, inputs)[0]
            drawing.line(grid, own, PALETTE[2], "Your curve")
        for edge in (0, 1):
            drawing.axes.axhline(edge, color=GREY, linewidth=0.9)
        drawing.percent()
    return drawing.figure


def factors(fit: Fit) -> list[Figure]:
    """The parts of a user's curve along its first feature, if it has several."""
    if fit.factors is None:
        return []
    feature = next(iter(fit.inputs))
    grid, x = _along(fit, feature)
    if len(parts := fit.factors(fit.estimates.values, x)) < 2:
        return []
    how_to_read = "The curve is the product of these."
    with chart("The curve's factors", how_to_read, feature, "Factor") as drawing:
        for at, (name, values) in enumerate(parts.items()):
            drawing.line(grid, values, PALETTE[at % len(PALETTE)], name)
    return [drawing.figure]
