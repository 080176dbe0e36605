"""What the models learnt: their parameters over time, and which features add to the price."""

import polars as pl

from fairline.evidence.record import Record
from fairline.evidence.summary import Evidence
from fairline.report.charts import chart
from fairline.report.formats import DIFFERENCE, SHARE
from fairline.report.overview import features_that_matter
from fairline.report.palette import PALETTE
from fairline.report.parts import Column, Part, Section, Table, Text

GAINS = (
    "Each feature is added alone to the fair price, with the weight that earlier weeks give it. It "
    "matters if it saves log loss, on results or on closing prices, by more than luck would among "
    "this many features."
)


def by_week(results: Record) -> pl.DataFrame | None:
    """Each strategy's parameters, for `learnt`."""
    if results.details is None:
        return None
    is_parameter = pl.col("kind").cast(pl.String).is_in(["coefficient", "feature"]) | (
        pl.col("name") == "advantage"
    )
    return (
        results.details.filter(is_parameter)
        .join(results.matches.lazy().select("match", "week"), "match")
        .group_by(pl.col("strategy").cast(pl.String), "name", "week")
        .agg(pl.mean("value"), spread=pl.std("value"))
        .sort("week", "name")
        .collect()
    )


def learnt(strategy: Evidence, weekly: pl.DataFrame | None) -> list[Section]:
    parts = _features(strategy)
    if weekly is not None:
        parts += _over_time(weekly.filter(strategy=strategy.name))
    return [Section("What the model learnt", parts, folded=True)] if parts else []


def _features(strategy: Evidence) -> list[Part]:
    if not (rows := strategy.summary.get("features")):
        return []
    columns = [
        Column("name", "Feature"),
        Column("matters", "Matters"),
        Column("share_of_move", "Share of the line move foreseen", SHARE),
        Column("gain", "Forecast error saved", DIFFERENCE, "gain_ci"),
    ]
    shown = [row | {"matters": "yes" if row["matters"] else "no"} for row in rows]
    return [
        Text(features_that_matter(rows)),
        Table(columns, shown, "What each feature adds to the price", GAINS),
    ]


def _over_time(weekly: pl.DataFrame) -> list[Part]:
    """The home advantage, or the coefficients with the most effect."""
    spreads = dict(weekly.group_by("name").agg(pl.mean("spread")).rows())
    lines = {}
    for (name,), own in weekly.partition_by("name", as_dict=True).items():
        term = name.removeprefix("coefficient of ")
        if (term != name or name == "advantage") and own["value"].n_unique() > 1:
            scale = spreads.get(term.removesuffix(", in the total")) if term != name else None
            label = "home advantage" if name == "advantage" else term
            values = own["value"].to_numpy() * (scale or 1.0)
            if term == "the price":
                # Near one, it would flatten the rest.
                label, values = "the price, minus one", values - 1
            lines[label] = own["week"].to_numpy(), values
    if not lines:
        return []
    largest = sorted(lines, key=lambda name: -abs(lines[name][1]).mean())[: len(PALETTE)]
    how_to_read = (
        "As fitted at each week's decisions, in the model's own units. A feature's coefficient is "
        "for a usual difference in that feature. One that keeps changing sign is noise."
    )
    with chart("Parameters over time", how_to_read, "", "Value") as drawing:
        for name, colour in zip(largest, PALETTE, strict=False):
            drawing.line(*lines[name], colour, name)
        drawing.zero()
    return [drawing.figure]
