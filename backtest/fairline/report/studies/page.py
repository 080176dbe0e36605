"""A study as a page."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np

from fairline.evidence.calibration import reliability
from fairline.evidence.classification import Event, area_under, events, roc
from fairline.evidence.standings import Standings
from fairline.evidence.study_fit import Fit, SimpleFits
from fairline.report.charts import chart
from fairline.report.formats import COUNT, SHARE, shorten
from fairline.report.heatmap import heatmap
from fairline.report.palette import GREY, PALETTE, colours
from fairline.report.parts import Figure, Page, Part, Section, Text
from fairline.report.ratings import standings_charts, standings_tables
from fairline.report.studies import effect_charts, tables
from fairline.report.studies.tables import Summary

MOST_EFFECTS = 8


class Teams(NamedTuple):
    """What a Bradley-Terry study says of its teams."""

    standings: Standings
    venue: str
    """Where, and in what conditions, the head-to-head matches are played."""


def page(
    summary: Summary, fit: Fit, simple: SimpleFits | None, teams: Teams | None, credit: str
) -> Page:
    estimates: list[Part] = [tables.coefficients(summary), *tables.notes(summary)]
    if summary["trace"]:
        estimates.append(
            Section("How the fit was reached (Newton-Raphson steps)", [tables.trace(summary)], True)
        )
    sections: dict[str, Sequence[Part]] = {
        "Estimates": estimates,
        "Teams": _teams(teams) if teams else [],
        "Effects": _effects(fit, summary["target"], simple),
        "Fit": [tables.measures(summary), *_fit(summary, fit)],
        "Data": _data(fit, summary["target"]),
    }
    return Page(
        summary["name"],
        tables.subtitle(summary),
        [Section(title, parts) for title, parts in sections.items() if parts],
        tables.notices(summary),
        credit,
        watermark="not a backtest" + ", simulated data" * summary["simulated"],
    )


def _teams(teams: Teams) -> list[Part]:
    note = "Standard errors here are against the average team, not the reference."
    return [
        *standings_tables.unlinked(teams.standings),
        *standings_tables.tables(teams.standings, note),
        *standings_charts.figures(teams.standings, teams.venue),
    ]


def _effects(fit: Fit, target: str, simple: SimpleFits | None) -> list[Part]:
    features = [name for name, levels in fit.levels.items() if levels or name in fit.inputs]
    parts: list[Part] = [effect_charts.line_and_curve(fit, target, simple)] if simple else []
    parts += effect_charts.factors(fit)
    parts += [effect_charts.effect(fit, target, name) for name in features[:MOST_EFFECTS]]
    if len(features) > MOST_EFFECTS:
        parts.append(Text(f"The first {MOST_EFFECTS} of {len(features)} features are drawn.", True))
    return parts


def _data(fit: Fit, target: str) -> list[Part]:
    parts: list[Part] = []
    if amounts := fit.amounts:
        parts.append(effect_charts.scatter(fit, target, amounts))
    if len(fit.levels) > 1:
        parts.append(effect_charts.binned(fit, target))
    return parts


def _fit(summary: Summary, fit: Fit) -> list[Figure]:
    if fit.link != "logit":
        return _misses(fit, summary["target"])
    own = events(fit, summary["target"])
    return [_calibration(own, fit), _histogram(own, fit), _confusion(summary), _roc(own, fit)]


def _misses(fit: Fit, target: str) -> list[Figure]:
    rows, note = effect_charts.some_rows(fit)
    fitted, y = fit.fitted[0, rows], fit.y[rows]
    how_to_read = f"A perfect fit puts every dot on the line.{note}"
    with chart("Observed against fitted", how_to_read, f"Fitted {target}", target) as first:
        first.axes.scatter(fitted, y, **effect_charts.DOTS)
        first.line([fitted.min(), fitted.max()], [fitted.min(), fitted.max()], GREY, linewidth=0.9)
    variance = (fitted if fit.link == "log" else 1.0) * fit.weight.mean() / fit.weight[rows]
    how_to_read = f"Look for a bend or a funnel: the errors assume an even cloud about zero.{note}"
    with chart(
        "Residuals", how_to_read, f"Fitted {target}", "Miss, scaled (Pearson residual)"
    ) as second:
        second.axes.scatter(fitted, (y - fitted) / np.sqrt(variance), **effect_charts.DOTS)
        second.zero()
    return [first.figure, second.figure]


def _calibration(own: list[Event], fit: Fit) -> Figure:
    how_to_read = (
        "How often each fitted probability came true. A calibrated model stays near the diagonal"
        f"{'' if fit.classes else ', and in the band nine times in ten'}. On past rows, most do."
    )
    with chart("Calibration", how_to_read, "Fitted probability", "Share that came true") as drawing:
        drawing.line([0, 1], [0, 1], GREY, linewidth=0.9)
        for event, colour in zip(own, cycle(PALETTE)):
            curve = reliability(event.chance.round(3), event.happened, fit.weight)
            drawing.line(curve.forecast, curve.observed, colour, event.name)
            if not fit.classes:
                drawing.band(*curve.band(seed=0), GREY, "90% band if calibrated")
        drawing.percent("xy")
    return drawing.figure


def _histogram(own: list[Event], fit: Fit) -> Figure:
    chance, yes = own[0].chance, own[0].happened
    parts = {event.name: (event.chance, fit.weight) for event in own}
    how_to_read = "Where each class's fitted probabilities lie."
    if not fit.classes:
        parts = {
            "It happened": (chance, fit.weight * yes),
            "It did not": (chance, fit.weight * (1 - yes)),
        }
        how_to_read = "The less the two overlap, the better the model tells the outcomes apart."
    with chart("Fitted probabilities", how_to_read, "Fitted probability", "Rows") as drawing:
        for name, colour in colours(parts).items():
            counts, edges = np.histogram(parts[name][0], 20, (0, 1), weights=parts[name][1])
            drawing.axes.stairs(counts, edges, fill=True, color=colour, alpha=0.18)
            drawing.label(drawing.axes.stairs(counts, edges, color=colour, linewidth=1.4), name)
        drawing.percent("x")
    return drawing.figure


def _confusion(summary: Summary) -> Figure:
    counts, classes = np.array(summary["confusion"]), summary["classes"]
    rule = "The call is the likeliest class"
    if summary["threshold"]:
        rule = f"A probability above {summary['threshold']:g} is called a yes"
    how_to_read = (
        f"{rule}. It is right for {SHARE(summary['accuracy'])} of rows; always calling the "
        f"commonest outcome is right for {SHARE(summary['majority_accuracy'])}."
    )
    texts = [[COUNT(count) for count in row] for row in counts]
    axes = ("Called", classes), (f"Actual {summary['target']}", classes)
    return heatmap("Confusion matrix", how_to_read, *axes, counts / counts.max(), texts)


def _roc(own: list[Event], fit: Fit) -> Figure:
    how_to_read = (
        "Each point is one threshold. The area underneath (AUC) is the chance that a yes is rated "
        "above a no: 0.5, the diagonal, is guessing."
    )
    with chart("ROC curve", how_to_read, "Noes wrongly called", "Yeses caught") as drawing:
        drawing.line([0, 1], [0, 1], GREY, linewidth=0.9)
        for event, colour in zip(own, cycle(PALETTE)):
            rates = roc(event, fit.weight)
            drawing.line(*rates, colour, f"{shorten(event.name, 14)}: AUC {area_under(*rates):.4f}")
        drawing.percent("xy")
    return drawing.figure
