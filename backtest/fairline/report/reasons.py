"""Why the forecasts were what they were: for one match, and over time."""

from datetime import date
from typing import Any

import polars as pl

from fairline.data.matches import SIDES
from fairline.evidence.record import Record
from fairline.markets.kinds import SCORE
from fairline.report.formats import MONEY, ODDS, PROFIT, RETURN, SHARE, Number, plain, settings_line
from fairline.report.parts import Column, Notice, Part, Section, Table, Text

VALUE = Number(3)
SELECTION = [
    Column("market", "Market"),
    Column("selection", "Selection"),
    Column("line", "Line", Number(2)),
]
PRICES = [
    *SELECTION,
    Column("probability", "Model's chance", SHARE),
    Column("fair_odds", "Fair odds", ODDS),
    Column("market_probability", "Market's chance", SHARE),
    Column("closing_probability", "At the close", SHARE),
]
BETS = [
    *SELECTION,
    Column("side", "Side"),
    Column("book", "Book"),
    Column("odds", "Odds", ODDS),
    Column("edge", "Edge", RETURN),
    Column("stake", "Stake", MONEY),
    Column("clv", "CLV", RETURN),
    Column("outcome", "Outcome"),
    Column("profit", "Profit", PROFIT),
]


def of_one_match(record: Record, other_dates: list[date]) -> list[Part]:
    """`record` holds that match alone."""
    match = record.matches.row(0, named=True)
    title = f"{match['home']} v {match['away']}."
    parts: list[Part] = [
        Notice(f"{match['league']}, {plain(match['kickoff'])} UTC.", "neutral", title)
    ]
    for name, config in record.config["strategies"].items():
        parts.append(Section(name, _of_one_strategy(record, name, config, match)))
    counted = dict.fromkeys(
        [SCORE, *(own["statistic"] for own in record.config["strategies"].values())]
    )
    ends = [
        f"{name.replace('_', ' ').capitalize()}: "
        f"{match[f'home_{name}']:g}-{match[f'away_{name}']:g}."
        for name in counted
        if match[f"home_{name}"] is not None
    ]
    parts.append(Section("Result", [Text(" ".join(ends) or "Void: stakes were returned.")]))
    if other_dates:
        parts.append(
            Text(
                f"For another of their matches, give its date: {', '.join(map(str, other_dates))}."
            )
        )
    return parts


def _of_one_strategy(
    record: Record, name: str, config: dict[str, Any], match: dict[str, Any]
) -> list[Part]:
    prices, bets = record.own("prices", name), record.own("bets", name)
    decided = [*bets["decided_at"], *prices["decided_at"], match["decided_at"]][0]
    parts: list[Part] = [Text(f"Decided {plain(decided)} UTC.")]
    if rule := config.get("rule"):
        parts.append(Text(f"Rule: {settings_line({k: v or None for k, v in rule.items()})}"))
    if record.trials is not None and config["grid"]:
        trials = record.own("trials", name)
        for point in trials.filter(pl.col("chosen_in").list.contains(match["season"])).to_dicts():
            chosen = settings_line({key: point[key] for key in config["grid"]})
            parts.append(Text(f"For this season its grid chose {chosen}"))
    if record.details is not None:
        parts += _values(
            dict(record.own("details", name).select("name", "value").collect().rows()), match
        )
    if "bettor" in record.config["strategies"][name]:
        return [*parts, _filled(BETS, bets, "Bets") if bets.height else Text("No bet.")]
    if prices.height:
        parts.append(_filled(PRICES, prices, "Forecast"))
    elif not rule:
        parts.append(Text("No forecast: the model lacked history or an input."))
    why_not = (
        "the rule did not hold, or had no price" if rule else "no price on offer passed its filters"
    )
    parts.append(_filled(BETS, bets, "Bets") if bets.height else Text(f"No bet: {why_not}."))
    return parts


def _values(values: dict[str, float], match: dict[str, Any]) -> list[Part]:
    """Those of the two teams side by side, and then the rest."""
    stems = [
        name[5:] for name in values if name.startswith("home_") and f"away_{name[5:]}" in values
    ]
    pairs = [
        {"name": stem} | {side: values.pop(f"{side}_{stem}") for side in SIDES} for stem in stems
    ]
    rest = [
        {"name": name, "value": value, "coefficient": values.get(f"coefficient of {name}")}
        for name, value in values.items()
        if name.removeprefix("coefficient of ") not in values.keys() - {name}
    ]
    name = Column("name", "Known before the bet")
    tables: list[Part] = []
    if pairs:
        tables.append(Table([name, *(Column(side, match[side], VALUE) for side in SIDES)], pairs))
    if rest:
        columns = [
            name,
            Column("value", "Value", VALUE),
            Column("coefficient", "Coefficient", Number(4)),
        ]
        tables.append(_filled(columns, pl.DataFrame(rest, infer_schema_length=None), ""))
    return tables


def _filled(columns: list[Column], frame: pl.DataFrame, title: str) -> Table:
    return Table(
        [column for column in columns if frame[column.key].count()], frame.to_dicts(), title
    )
