"""Real bets: how they differ from the plan, and from what the backtest predicted."""

from collections.abc import Mapping
from typing import Any

from fairline.report.formats import COUNT, MONEY, ODDS, PROFIT, RETURN, Number
from fairline.report.parts import Column, Notice, Part, Section, Table, Text

STRATEGY = Column("strategy", "Strategy")
COST = [Column("profit", "Made or cost", PROFIT), Column("expected", "Worth at the close", PROFIT)]
MEASURES = {"clv": "CLV", "flat_roi": "ROI, level stakes"}
LUCK = (
    "What a change made or cost is mostly luck. Its worth at the close is what it would be "
    "expected to do again."
)
RANGE = (
    "The range would hold 95% of samples of this many bets if nothing had changed since the "
    "backtest ({}), of which only the earlier matches count."
)


def sections(summary: Mapping[str, Any], *, brief: bool = False) -> list[Section]:
    """Those that a forward test has. A terminal has no room for every bet."""
    account = summary.get("account", {})
    found = [_plan(account["gap"], brief)] if account.get("gap") else []
    if account.get("backtest"):
        found.append(_backtest(account["backtest"]))
    elif summary["kind"] == "forward_test":
        told = "No backtest has earlier bets of these strategies. Give one with --backtest."
        found.append(Section("Against the backtest", [Text(told)]))
    return found


def _plan(gap: Mapping[str, Any], brief: bool) -> Section:
    if not gap["causes"]:
        return Section("Plan and account", [Text("Every settled bet was placed as predicted.")])
    totals = [row | {"gap": row["actual"] - row["planned"]} for row in gap["totals"]]
    titles = {"planned": "Profit as predicted", "actual": "Profit as placed", "gap": "Gap"}
    causes = [STRATEGY, Column("cause", "Cause"), Column("bets", "Bets", COUNT), *COST]
    parts: list[Part] = [
        Table([STRATEGY, *(Column(key, title, PROFIT) for key, title in titles.items())], totals),
        Table(causes, gap["causes"], "Where the gap comes from", LUCK),
    ]
    columns = [
        STRATEGY,
        Column("kickoff", "Date"),
        *(Column(name, name.capitalize()) for name in ("home", "away", "market", "selection")),
        Column("line", "Line", Number(2)),
        Column("cause", "Cause"),
        Column("odds", "Planned odds", ODDS),
        Column("odds_placed", "Got", ODDS),
        Column("risked", "Planned risk", MONEY),
        Column("risked_placed", "Risked", MONEY),
        *COST,
    ]
    listed, count = gap["changes"], sum(row["bets"] for row in gap["causes"])
    title = "Each change" if len(listed) == count else f"The last {len(listed):,} changes"
    each = Section(title, [Table(columns, listed)], folded=len(listed) > 20)
    return Section("Plan and account", parts if brief else [*parts, each])


def _backtest(rows: list[dict[str, Any]]) -> Section:
    columns = [
        STRATEGY,
        Column("measure", "Measure"),
        Column("bets", "Bets", COUNT),
        Column("backtested", "Backtest, and its range", RETURN, "predicted"),
        Column("actual", "Since", RETURN),
        Column("reading", "Reading"),
    ]
    worded = [row | {"measure": MEASURES[row["measure"]]} for row in rows]
    names = dict.fromkeys(row["strategy"] for row in rows)
    readings = [
        _reading(name, [row for row in worded if row["strategy"] == name]) for name in names
    ]
    table = Table(columns, worded, note=RANGE.format(rows[0]["backtest"]))
    return Section("Against the backtest", [table, *readings])


def _reading(name: str, rows: list[dict[str, Any]]) -> Notice:
    changed = "" if rows[0]["same_settings"] else " Its settings differ from the backtest's."
    if worse := " and ".join(row["measure"] for row in rows if row["reading"] == "below"):
        told = f"Worse than the backtest predicted, in {worse}: any edge has shrunk or gone."
        return Notice(told + changed, "bad", f"{name}:")
    is_better = any(row["reading"] == "above" for row in rows)
    told = (
        "Better than the backtest predicted."
        if is_better
        else "Within what the backtest predicted."
    )
    if all(row["backtested"] <= 0 for row in rows):
        told += " That was no profit."
    elif all(row["predicted"][0] <= 0 for row in rows):
        told += " With so few bets, no edge at all would be within it too."
    return Notice(told + changed, "neutral", f"{name}:")
