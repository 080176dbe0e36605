"""The section on timestamped prices: when and where the bets were struck, and how quickly."""

from typing import Any

import numpy as np

from fairline.evidence.summary import Evidence
from fairline.report.charts import chart
from fairline.report.formats import COUNT, SHARE
from fairline.report.lineup import Lineup
from fairline.report.overview import BETS, CLV, FLAT_ROI
from fairline.report.parts import Column, Figure, Part, Section, Table, Text

FEWEST_TO_DRAW = 20

_RESULTS = [BETS, CLV, Column("clv_coverage", "Bets with a close", SHARE), FLAT_ROI]


def timing(lineup: Lineup) -> list[Section]:
    parts = lineup.each(lineup.all, lambda strategy: _parts(strategy, lineup))
    return [Section("Timing", parts)] if parts else []


def _parts(strategy: Evidence, lineup: Lineup) -> list[Part]:
    if (found := strategy.summary.get("timing")) is None:
        return []
    parts: list[Part] = []
    if (median := found["median_minutes_lasted"]) is not None:
        parts.append(
            Text(
                f"Half of the prices taken were worse or gone within {_duration(median)}, and "
                f"{SHARE(found['lasted_to_kickoff'])} lasted until kick-off. A feed shows a change "
                "only when it next looks, so they may have gone sooner."
            )
        )
    if strategy in lineup.featured:
        parts += _by_hours(lineup.colour(strategy), found["by_hours_before"])
    delays = [{**row, "group": f"{row['group']:g}"} for row in found["by_delay"]]
    missed = Column("missed", "Prices missed", COUNT)
    tables = [
        Table(
            [Column("group", "Hours"), *_RESULTS],
            found["by_hours_before"],
            "By hours before kick-off",
        ),
        Table([Column("group", "Book"), *_RESULTS], found["by_book"], "By book"),
        Table(
            [Column("group", "Minutes"), BETS, missed, CLV, FLAT_ROI],
            delays,
            "By delay",
            "The whole watch run again, with each bet struck this long after its price was seen. "
            "It counts every price that passes the filters, even if it would get no stake. A "
            "delay shorter than the gap between the feed's looks costs less here than it would "
            "in life.",
        ),
        Table(
            [Column("group", "Minutes"), *_RESULTS],
            found["by_minutes_lasted"],
            "By how long the price lasted",
            "Known only afterwards, so it is no filter. If the value is in the prices that went "
            "first, it takes speed to have it.",
        ),
    ]
    return [*parts, *(table for table in tables if table.rows)]


def _duration(minutes: float) -> str:
    return (
        f"{minutes:,.0f} minute{'s' * (round(minutes) != 1)}"
        if minutes < 120
        else f"{minutes / 60:,.1f} hours"
    )


def _by_hours(colour: str, rows: list[dict[str, Any]]) -> list[Figure]:
    rows = [row for row in reversed(rows) if row["bets"] >= FEWEST_TO_DRAW and row["clv_ci"]]
    if len(rows) < 2:
        return []
    with chart(
        "Closing-line value by hours before kick-off",
        f"Bars are 95% intervals. Hours with under {FEWEST_TO_DRAW} bets are only in the table.",
        "Hours before kick-off",
        "CLV",
    ) as drawing:
        places, (low, high) = np.arange(len(rows)), np.array([row["clv_ci"] for row in rows]).T
        drawing.axes.vlines(places, low, high, color=colour)
        drawing.line(places, [row["clv"] for row in rows], colour, ls="", marker="o")
        labels = [row["group"].replace(" to ", "-").replace(" or more", "+") for row in rows]
        drawing.axes.set_xticks(places, labels)
        drawing.axes.margins(x=0.1)
        drawing.zero()
        drawing.percent()
    return [drawing.figure]
