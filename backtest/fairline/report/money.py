"""Sections on the bets: the closing line, the money and the risk."""

from dataclasses import asdict
from typing import Any

import numpy as np

from fairline.evidence.risk import PATHS, RUIN, balances, drawdowns, simulate
from fairline.evidence.summary import Evidence
from fairline.report.charts import chart
from fairline.report.formats import COUNT, MONEY, RETURN, SHARE
from fairline.report.lineup import Lineup
from fairline.report.overview import BETS, BLIND, CLV, DRAWDOWN, FLAT_ROI, PROFIT_MADE, ROI
from fairline.report.palette import GREY, INK
from fairline.report.parts import Column, Figure, Part, Section, Table, Text
from fairline.report.skill import running_total

OVERRATES = "Profit far below the model's own line means that it overrates its edge."
FIXED_STAKES = {"flat", "to_win", "as_placed"}
"""Staking rules whose stakes do not follow the bankroll."""


def closing_line(lineup: Lineup) -> Section:
    valued = [strategy for strategy in lineup.betting if strategy.summary["clv"] is not None]
    if not valued:
        text = (
            "Closing-line value is not applicable: no bet has a later closing price to be valued "
            "against. The verdict rests on returns alone, which takes many more bets."
        )
        return Section("Closing line", [Text(text)])
    with chart(
        "Closing-line value over time",
        "The profit that the closing prices expected of one unit a bet. A line rises while the "
        "bets beat the close, which shows an edge long before profit does.",
        "Date",
        "CLV, running total (units)",
    ) as drawing:
        drawing.zero()
        lineup.lines(
            drawing, [(s, *running_total(s.returns.week, s.returns.closing)) for s in valued]
        )
    means = lineup.intervals(
        "clv",
        "Closing-line value",
        "A bet's expected return after commission, if the closing price without its margin is "
        "right. An edge needs the whole 95% interval right of zero.",
        "Mean CLV a bet",
    )
    columns = [
        BETS,
        CLV,
        Column("expected_roi", "Model expected", RETURN),
        Column("clv_coverage", "Bets with a close", SHARE),
        Column("lines_moved", "Valued on a moved line", COUNT),
        Column("books", "Closing prices from"),
    ]
    rows = [(s, {**s.summary, "books": _books(s.summary)}) for s in lineup.betting]
    return Section("Closing line", [*means, drawing.figure, lineup.table(columns, rows)])


def _books(summary: dict[str, Any]) -> str | None:
    used = sorted(summary["closing_books"].items(), key=lambda item: -item[1])
    return ", ".join(f"{book} ({count:,})" for book, count in used) or None


def level_returns(lineup: Lineup) -> list[Figure]:
    with chart(
        "Profit at level stakes",
        "Every bet risks one unit, so that the choice of bets is judged apart from their size.",
        "Date",
        "Profit (units)",
    ) as drawing:
        drawing.zero()
        series = [(s, *running_total(s.returns.week, s.returns.level)) for s in lineup.betting]
        lineup.lines(drawing, series)
    means = lineup.intervals(
        "flat_roi",
        "Return at level stakes",
        "Profit for each unit risked, after commission. Where the 95% interval crosses zero, luck "
        "alone could explain the sign.",
        "ROI",
    )
    return [*means, drawing.figure]


def money(lineup: Lineup) -> Section:
    columns = [
        BETS,
        Column("staked", "Risked", MONEY),
        Column("commission", "Commission", MONEY),
        PROFIT_MADE,
        ROI,
        FLAT_ROI,
        Column("final_bankroll", "Final bankroll", MONEY),
        DRAWDOWN,
    ]
    risk = risk_table(lineup)
    alone = [(s, s.summary["price_alone"]) for s in lineup.betting if s.summary["price_alone"]]
    parts: list[Part] = [
        lineup.table(columns, [(s, s.summary) for s in lineup.betting]),
        *bankrolls(lineup),
    ]
    if any(row["bets"] for _, row in alone):
        note = "The reference's fair price picks the bets. A model earns credit only beyond this."
        title = "The same books and filters with no model"
        parts.insert(1, lineup.table([BETS, CLV, FLAT_ROI], alone, title, note))
    if blind := [(s, s.summary["blind"]) for s in lineup.betting if s.summary["blind"]]:
        parts.insert(1, lineup.table([BETS, CLV, FLAT_ROI], blind, BLIND))
    if len(lineup.betting) > 1:
        parts += level_returns(lineup)
    parts += lineup.each(lineup.featured, lambda strategy: _expectations(lineup, strategy))
    parts.append(Section("Simulated drawdown and ruin", [risk], folded=len(risk.rows) > 8))
    return Section("Money", parts)


def bankrolls(lineup: Lineup) -> list[Figure]:
    paths = []
    for strategy in (one for one in lineup.betting if len(one.placed)):
        times, balance = balances(strategy.placed, strategy.bankroll)
        paths.append((strategy, times.dt.replace_time_zone(None).to_numpy(), balance))
    if not paths:
        return []
    steep = max(balance.max() / balance[0] for *_, balance in paths) > 20
    with chart(
        "Bankroll",
        "The balance after each settlement, at the stakes placed and after commission.",
        "Date",
        "Bankroll (log scale)" if steep else "Bankroll",
    ) as growth:
        if steep:
            growth.axes.set_yscale("log")
            growth.axes.minorticks_off()
            growth.axes.yaxis.set_major_formatter("{x:,.6g}")
        lineup.lines(growth, paths)
        growth.axes.axhline(paths[0][2][0], color=GREY, linewidth=0.9, zorder=1)
    with chart(
        "Drawdown",
        "How far the bankroll stood below its highest point so far. Ask whether you would have "
        "kept betting at the bottom.",
        "Date",
        "Below the peak",
    ) as falls:
        lineup.lines(falls, [(s, times, -drawdowns(balance)) for s, times, balance in paths])
        falls.percent()
    return [growth.figure, falls.figure]


def _expectations(lineup: Lineup, strategy: Evidence) -> list[Part]:
    returns = strategy.returns
    if not len(returns):
        return []
    coverage = strategy.summary["clv_coverage"]
    partly = f" It covers the {SHARE(coverage)} of bets that have one." if 0 < coverage < 1 else ""
    close = (
        f" The close is the better guide to what would happen again.{partly}" if coverage else ""
    )
    figures: list[Part] = []
    stakings = [
        ("own", returns.risked, returns.profit, ""),
        ("level", np.ones(len(returns)), returns.level, " (units)"),
    ]
    for stakes, risked, profit, unit in stakings[: 2 if np.ptp(returns.risked) else 1]:
        with chart(
            f"{strategy.name}: actual and expected profit, {stakes} stakes",
            f"{OVERRATES if strategy.config['model'] else 'The running total.'}{close}"
            if stakes == "own"
            else "The same with one unit risked on every bet, which is what the verdict weighs.",
            "Date",
            f"Profit{unit}",
        ) as drawing:
            drawing.zero()
            lines = [
                (profit, lineup.colour(strategy), "Actual", "-"),
                (returns.column("edge") * risked, GREY, "Model expected", ":"),
                (returns.closing * risked, INK, "Close expected", "--"),
            ]
            for values, colour, label, dashes in (
                one for one in lines if np.isfinite(one[0]).any()
            ):
                totals = running_total(returns.week, values)
                drawing.line(*totals, colour, label, linestyle=dashes)
        figures.append(drawing.figure)
    return figures


def _compounds(strategy: Evidence) -> bool:
    """Whether its stakes follow the bankroll: for a portfolio, whether most of its money did."""
    if "members" not in strategy.summary:
        return strategy.config["staking"].get("use") not in FIXED_STAKES
    members = zip(strategy.config["members"], strategy.summary["members"].values(), strict=True)
    fixed = sum(
        own["staked"] for config, own in members if config["staking"].get("use") in FIXED_STAKES
    )
    return fixed < strategy.summary["staked"] / 2


def risk_table(lineup: Lineup) -> Table:
    rows = []
    for strategy in (one for one in lineup.betting if len(one.placed)):
        returns, own = strategy.placed, strategy.summary
        valued = ~np.isnan(returns.closing)
        scenarios = {"as backtested": own["roi"]}
        if valued.any():
            expected = np.average(returns.closing[valued], weights=returns.risked[valued])
            scenarios["as the close expects"] = float(expected)
        else:
            scenarios["no edge"] = 0.0
        for scenario, roi in scenarios.items():
            risk = simulate(
                returns.week,
                returns.profit + (roi - own["roi"]) * returns.risked,
                returns.profit,
                strategy.bankroll,
                compounds=_compounds(strategy),
                seed=lineup.seed,
            )
            rows.append((strategy, {"scenario": scenario, "roi": roi, **asdict(risk)}))
    columns = [
        Column("scenario", "If the true ROI is"),
        Column("roi", "ROI", RETURN),
        Column("median_drawdown", "Typical drawdown", SHARE),
        Column("bad_drawdown", "1-in-20 drawdown", SHARE),
        Column("loss", "Ends in loss", SHARE),
        Column("halved", "Ever halved", SHARE),
        Column("ruin", "Ruined", SHARE),
    ]
    note = (
        f"From {PATHS:,} histories as long as this one, each drawn from its match weeks. Ruin is "
        f"falling to {RUIN:.0%} of the starting bankroll. A week worse than any seen is not drawn."
    )
    return lineup.table(columns, rows, note=note)
