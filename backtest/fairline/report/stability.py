"""The section on whether a result holds across seasons and markets, and on worse terms."""

from typing import Any

import numpy as np
import polars as pl

from fairline.evidence.returns import bands
from fairline.evidence.summary import Evidence
from fairline.evidence.verdict import FEWEST_BETS
from fairline.report.charts import Chart, chart
from fairline.report.formats import RETURN
from fairline.report.lineup import Lineup
from fairline.report.overview import BETS, CLV, FLAT_ROI, PROFIT_MADE
from fairline.report.palette import INK
from fairline.report.parts import Column, Figure, Part, Section, Table, Text

ODDS_BANDS = (1.5, 2, 3, 5, 10)
EDGE_BANDS = (0.02, 0.05, 0.1, 0.2)
COMMISSIONS = (0, 0.02, 0.05)
SHORTER_WINS = (0.01, 0.02, 0.05)
THRESHOLDS = 12


def stability(strategy: Evidence, lineup: Lineup) -> Section:
    groups = {name: strategy.returns.by(group) for name, group in _groups().items()}
    warning = (
        "Some slice of any record looks good by luck. Use these to doubt a result, not to choose "
        "a filter: a filter chosen here has not been tested."
    )
    parts: list[Part] = [Text(warning)]
    if strategy in lineup.featured:
        parts += _seasons(lineup.colour(strategy), groups["Season"])
        parts += _thresholds(strategy, lineup.colour(strategy))
    columns = [BETS, Column("expected_roi", "Model expected", RETURN), CLV, FLAT_ROI, PROFIT_MADE]
    parts += [
        Section(f"By {name.lower()}", [Table([Column("group", name), *columns], rows)], True)
        for name, rows in groups.items()
        if len(rows) > 1
    ]
    return Section("Does it hold up?", [*parts, _other_terms(strategy)])


def _groups() -> dict[str, pl.Expr]:
    words = pl.col("market", "side", "selection").cast(pl.String).str.replace_all("_", " ")
    return {
        "Season": pl.col("season"),
        "League": pl.col("league").cast(pl.String),
        "Market": pl.col("market").cast(pl.String).str.replace_all("_", " "),
        "Selection": pl.concat_str(words, separator=", "),
        "Odds": bands(pl.col("odds"), ODDS_BANDS, "g"),
        "Edge": bands(pl.col("edge"), EDGE_BANDS, ".0%"),
    }


def _other_terms(strategy: Evidence) -> Section:
    terms = {f"{rate:.0%} commission": {"commission": rate} for rate in COMMISSIONS}
    terms |= {f"Wins {share:.0%} smaller": {"shorter": share} for share in SHORTER_WINS}
    # Repricing nets commission a little differently from the ledger, so only its change is used.
    before = strategy.returns.repriced()
    changes = {name: strategy.returns.repriced(**new) - before for name, new in terms.items()}
    rows = [
        {"terms": name, "flat_roi": strategy.summary["flat_roi"] + change}
        for name, change in changes.items()
        if abs(change) > 1e-12
    ]
    note = "The same bets, settled again. A win 2% smaller is odds of 2.96 in place of 3.00."
    table = Table([Column("terms", "Terms"), FLAT_ROI], rows, note=note)
    unchanged = Text("No bet won, so other terms change nothing.")
    return Section("With other commission or worse odds", [table if rows else unchanged], True)


def _seasons(colour: str, rows: list[dict[str, Any]]) -> list[Figure]:
    rows = [row for row in rows if row["bets"] >= FEWEST_BETS / 5]
    if len(rows) < 2:
        return []
    with chart(
        "Season by season",
        "Bars are 95% intervals. A real edge shows in most seasons, and above all in the latest. "
        f"Seasons with under {FEWEST_BETS // 5} bets are only in the table.",
        "Season (starting year)",
        "ROI and CLV",
    ) as drawing:
        seasons = np.array([row["group"] for row in rows])
        for key, label, shade, shift, marker in (
            ("flat_roi", "ROI, level stakes", colour, -0.1, "o"),
            ("clv", "CLV", INK, 0.1, "D"),
        ):
            values, low, high = _series(rows, key)
            if not np.isnan(values).all():
                drawing.axes.vlines(seasons + shift, low, high, color=shade)
                drawing.line(seasons + shift, values, shade, label, ls="", marker=marker, ms=4.5)
        drawing.axes.locator_params(axis="x", integer=True, nbins=8)
        _finish(drawing)
    return [drawing.figure]


def _thresholds(strategy: Evidence, colour: str) -> list[Figure]:
    returns = strategy.returns
    edge = returns.column("edge")
    if len(edge) < 2 * FEWEST_BETS or np.isnan(edge).any():
        return []
    highest = np.sort(edge)[-max(FEWEST_BETS, len(edge) // 20)]
    if highest - edge.min() < 1e-6:
        return []
    limits = np.linspace(edge.min(), highest, THRESHOLDS)
    rows = [returns.summary(edge >= limit) for limit in limits]
    with chart(
        "With a higher minimum edge",
        "The result of keeping only the bets with at least this edge, with 95% bands. If the "
        "model's edges are real, the lines rise.",
        "Minimum edge",
        "ROI and CLV",
    ) as drawing:
        for key, label, shade, dashes in (
            ("flat_roi", "ROI, level stakes", colour, "-"),
            ("clv", "CLV", INK, "--"),
        ):
            values, low, high = _series(rows, key)
            if not np.isnan(values).all():
                drawing.band(limits, low, high, shade)
                drawing.line(limits, values, shade, label, linestyle=dashes)
        drawing.percent("x")
        _finish(drawing)
    return [drawing.figure]


def _series(rows: list[dict[str, Any]], key: str) -> Any:
    """Values, lows and highs, with NaN for what is missing."""
    return np.array([[r[key], *(r[f"{key}_ci"] or (None, None))] for r in rows], dtype=float).T


def _finish(drawing: Chart) -> None:
    drawing.zero()
    drawing.percent()
