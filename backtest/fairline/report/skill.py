"""Sections on the forecasts: against the market, against each other, and their calibration."""

from typing import Any

import numpy as np
import polars as pl

from fairline.evidence.calibration import Reliability, reliability
from fairline.evidence.forecasts import SCORED_MARKETS
from fairline.evidence.summary import Evidence, paired
from fairline.report.charts import chart
from fairline.report.formats import COUNT, DIFFERENCE, P_VALUE, RETURN, SCORE, Number
from fairline.report.lineup import Lineup
from fairline.report.overview import GAP, subject
from fairline.report.palette import GREY
from fairline.report.parts import Column, Figure, Part, Section, Table, Text
from fairline.support.arrays import Floats, Ints

FEWEST_TO_CALIBRATE = 30

_SCORES = [
    Column("matches", "Matches", COUNT),
    Column("log_loss", "Error (log loss)", SCORE, beside="market_log_loss"),
    Column("brier", "Brier", SCORE, beside="market_brier"),
    Column("rps", "RPS", SCORE, beside="market_rps"),
]


def running_total(week: Ints, values: Floats) -> tuple[Any, Floats]:
    """From zero, the date on which each week ends and the sum by then of all that is not NaN."""
    known = ~np.isnan(values)
    weeks, place = np.unique(week[known], return_inverse=True)
    days = np.concatenate([weeks[:1], weeks + 7]).astype("datetime64[D]")
    return days, np.concatenate([[0], np.bincount(place, values[known]).cumsum()])


def against_market(lineup: Lineup) -> Section:
    parts: list[Part] = [
        *lineup.intervals(
            "log_loss_gap",
            "Forecasts of the result against the market's",
            "Left of zero, the model forecast better than the price it could bet at. A bar, the "
            "95% interval, that crosses zero shows no clear difference.",
            "Forecast error (log loss) vs the market",
            percent=False,
        ),
        *_skill_over_time(lineup),
    ]
    by_subject: dict[tuple[str, str], list[tuple[Evidence, Any]]] = {}
    for market in SCORED_MARKETS:
        for strategy in lineup.all:
            if (scores := strategy.summary["scores"].get(market)) is not None:
                key = market, subject(strategy.summary, market)
                by_subject.setdefault(key, []).append((strategy, scores))
    tables = [
        _scores(lineup, market, words, rows, explained=number > 0)
        for number, ((market, words), rows) in enumerate(by_subject.items())
    ]
    if tables and not lineup.is_named:
        markets = zip(by_subject, tables, strict=True)
        merged = [{**table.rows[0], "subject": words} for (_, words), table in markets]
        columns = [Column("subject", "Market"), *tables[0].columns]
        tables = [Table(columns, merged, "Scores", tables[0].note)]
    parts += tables
    return Section("Against the market", parts or [Text("No forecast could be scored.")])


def _scores(
    lineup: Lineup, market: str, words: str, rows: list[tuple[Evidence, Any]], explained: bool
) -> Table:
    def row(score: dict[str, Any]) -> dict[str, Any]:
        versus, closing = score["market"], score["closing"] or {}
        shown = {
            **score,
            "close": closing.get("log_loss_gap"),
            "ci": closing.get("log_loss_gap_ci"),
        }
        if versus:
            shown |= versus
            for name in ("log_loss", "brier", "rps"):
                shown[name] = versus[f"model_{name}"]
                shown[f"market_{name}"] = f"market {SCORE(versus[name])}"
        return shown

    columns = [
        *_SCORES[: None if market == "result" else -1],
        GAP,
        Column("p_value", "p-value", P_VALUE),
        Column("close", "Forecast error vs close", DIFFERENCE, "ci"),
        Column("blend_weight", "Weight when mixed with the price", Number(2), "blend_weight_ci"),
    ]
    note = (
        "Lower is better, so an error below zero beats the market. "
        "Model and market are scored on the same matches: those with a "
        "price, with its margin removed. The weight is the model's share in the best blend with "
        "that price, fitted in hindsight: only an interval above zero shows that it adds anything."
    )
    title = f"Scores: {words}"
    return lineup.table(columns, [(s, row(x)) for s, x in rows], title, "" if explained else note)


def _skill_over_time(lineup: Lineup) -> list[Figure]:
    priced = [
        (s, s.forecasts)
        for s in (lineup.all if lineup.featured else [])
        if s.forecasts and s.summary["scores"][s.forecasts.market]["market"]
    ]
    # A model that is the market has a flat line.
    if not any((np.abs(f.excess_losses()) > 1e-9).any() for _, f in priced):
        return []
    first = min((f for _, f in priced), key=lambda f: SCORED_MARKETS.index(f.market))
    with chart(
        f"Skill over time: {first.subject}",
        "A line rises while the model forecasts better than the market and falls while it does "
        "worse. Real skill is a steady climb, not one jump.",
        "Date",
        "Lead over the market (log loss)",
    ) as drawing:
        drawing.zero()
        lineup.lines(
            drawing,
            [
                (s, *running_total(f.week, -f.excess_losses() * f.weight))
                for s, f in priced
                if f.subject == first.subject
            ],
        )
    return [drawing.figure]


def pairs(lineup: Lineup) -> Table:
    columns = [
        Column("first", "First"),
        Column("second", "Second"),
        Column("forecasts", "Shared forecasts", COUNT),
        Column("log_loss", "Forecast error difference", DIFFERENCE, "log_loss_ci"),
        Column("p_value", "p-value", P_VALUE),
        Column("clv", "CLV difference", RETURN, "clv_ci"),
        Column("flat_roi", "Level ROI difference", RETURN, "flat_roi_ci"),
    ]
    note = (
        "Each is the first minus the second: the first is better where error is negative, and "
        "where CLV or ROI is positive. These intervals are not widened for the number of pairs."
    )
    return Table(columns, paired(lineup.featured), note=note, colours=lineup.swatches)


def calibration(strategy: Evidence, lineup: Lineup) -> list[Part]:
    if not (curves := _curves(strategy)):
        return [Text("There are too few forecasts to judge calibration.")]
    rows = [{"on": on, "count": count, **vars(curve)} for on, (count, curve) in curves.items()]
    columns = [
        Column("on", "Judged on"),
        Column("count", "Forecasts", COUNT),
        Column("brier", "Brier", SCORE),
        Column("miscalibration", "Miscalibration", SCORE),
        Column("discrimination", "Discrimination", SCORE),
        Column("uncertainty", "Uncertainty", SCORE),
    ]
    note = (
        "Brier is miscalibration (lower is better) minus discrimination (higher is better) plus "
        "uncertainty (set by the matches). Here each selection is a yes-or-no forecast of its own."
    )
    drawn = curves if strategy in lineup.featured else {}
    return [
        *(_diagram(lineup, strategy, on, curve) for on, (_, curve) in drawn.items()),
        Table(columns, rows, "What the Brier score is made of", note),
    ]


def _curves(strategy: Evidence) -> dict[str, tuple[int, Reliability]]:
    events = {}
    if forecasts := strategy.forecasts:
        events[f"all matches ({forecasts.subject})"] = forecasts.events()
    settled = pl.col("won") + pl.col("lost")
    bets = strategy.returns.bets.filter(settled > 0, pl.col("probability").is_finite())
    columns = bets.select("probability", pl.col("won") / settled, settled.alias("weight"))
    probability, outcome, weight = (column.to_numpy() for column in columns)
    events["bets placed"] = probability, outcome, weight
    return {
        on: (len(arrays[0]), reliability(*arrays))
        for on, arrays in events.items()
        if len(arrays[0]) >= FEWEST_TO_CALIBRATE
    }


def _diagram(lineup: Lineup, strategy: Evidence, on: str, curve: Reliability) -> Figure:
    how_to_read = (
        "A model bets where it disagrees with the market, so it can be calibrated overall and "
        "wrong here. Below the band, its bets won less often than it said."
        if on == "bets placed"
        else "A calibrated model's curve stays in the band around the diagonal nine times in ten. "
        "The grey bars show where its forecasts lie."
    )
    title = f"Did its chances come true? On {on}"
    with chart(title, how_to_read, "Forecast probability", "Share that came true") as drawing:
        heights, edges = np.histogram(curve.forecast, 40, (0, 1), weights=curve.weight)
        drawing.axes.stairs(0.14 * heights / heights.max(), edges, fill=True, color="#d5dae0")
        drawing.line([0, 1], [0, 1], GREY, linewidth=0.9)
        steps = np.diff(curve.observed, prepend=-1, append=2) != 0
        ends = steps[:-1] | steps[1:]
        drawing.line(
            curve.forecast[ends], curve.observed[ends], lineup.colour(strategy), "Observed"
        )
        drawing.band(*curve.band(lineup.seed), GREY, "90% band if calibrated")
        drawing.axes.set(xlim=(0, 1), ylim=(0, 1.01))
        drawing.percent("xy")
    return drawing.figure
