"""Sections on the bets: the closing line, the money and the risk."""

from dataclasses import asdict
from typing import Any

import numpy as np

from fairline.evidence.risk import PATHS, RUIN, balances, drawdowns, simulate
from fairline.evidence.summary import Evidence
from fairline.report.charts import Chart, chart
from fairline.report.formats import COUNT, MONEY, RETURN, SHARE
from fairline.report.lineup import Lineup
from fairline.report.overview import BETS, BLIND, CLV, FLAT_ROI
from fairline.report.palette import GREY, INK
from fairline.report.parts import Column, Figure, Part, Section, Table, Text
from fairline.report.skill import running_total

OVERVIEW_HEIGHT = 1.75
"""Inches. Two such charts fit on a phone's first screen, or one row and a table on a laptop's."""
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
    means = lineup.intervals(
        "clv",
        "Closing-line value",
        "A bet's expected return after commission, if the closing price without its margin is "
        "right. An edge needs the whole 95% interval right of zero.",
        "Average CLV",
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
    return Section("Closing line", [*means, *clv_curves(lineup), lineup.table(columns, rows)])


def _books(summary: dict[str, Any]) -> str | None:
    used = sorted(summary["closing_books"].items(), key=lambda item: -item[1])
    return ", ".join(f"{book} ({count:,})" for book, count in used) or None


def level_returns(lineup: Lineup) -> list[Figure]:
    means = lineup.intervals(
        "flat_roi",
        "ROI at level stakes",
        "Profit for each unit risked, after commission. Where the 95% interval crosses zero, luck "
        "alone could explain the sign.",
        "ROI",
    )
    return [*means, *profit_curves(lineup)]


def side_by_side(lineup: Lineup) -> list[Figure]:
    return [*profit_curves(lineup), *clv_curves(lineup)]


def profit_curves(lineup: Lineup) -> list[Figure]:
    series = [(s, *running_total(s.returns.week, s.returns.level)) for s in lineup.charted]
    how_to_read = "One unit risked on every bet, after commission."
    return _curves(lineup, "Profit at level stakes", how_to_read, series)


def clv_curves(lineup: Lineup) -> list[Figure]:
    valued = [s for s in lineup.charted if s.summary["clv"] is not None]
    series = [(s, *running_total(s.returns.week, s.returns.closing)) for s in valued]
    how_to_read = "Rises while the bets beat the close. It shows an edge long before profit does."
    return _curves(lineup, "Closing-line value over time", how_to_read, series)


def _curves(lineup: Lineup, title: str, how_to_read: str, series: list[Any]) -> list[Figure]:
    if not series:
        return []
    with chart(title, how_to_read, "", "Units", height=OVERVIEW_HEIGHT) as drawing:
        drawing.zero()
        lineup.lines(drawing, series)
    return [drawing.figure]


def over_time(strategy: Evidence, lineup: Lineup) -> list[Figure]:
    """Profit and CLV at level stakes, and the bankroll if its own stakes tell another story."""
    returns = strategy.returns
    if not len(returns):
        return []
    coverage = strategy.summary["clv_coverage"]
    how_to_read = "One unit risked on every bet."
    if coverage:
        how_to_read += " The CLV line is the better guide to what would happen again."
    if 0 < coverage < 1:
        how_to_read += f" It covers the {SHARE(coverage)} of bets that have a close."
    # At flat stakes the bankroll would be the same curve again.
    is_flat = np.ptp(returns.risked) < 1e-9
    title = f"Profit{' and CLV' * bool(coverage)} at level stakes"
    with chart(title, how_to_read, "", "Units", height=OVERVIEW_HEIGHT) as drawing:
        drawing.zero()
        drawing.line(*running_total(returns.week, returns.level), lineup.colour(strategy), "Profit")
        if coverage:
            drawing.line(*running_total(returns.week, returns.closing), INK, "CLV", linestyle="--")
        if is_flat:
            _shade_worst_fall(drawing, strategy)
    return [drawing.figure, *([] if is_flat else _bankroll(strategy, lineup.colour(strategy)))]


def _shade_worst_fall(drawing: Chart, strategy: Evidence) -> None:
    if peak := strategy.summary["max_drawdown_from"]:
        span: Any = np.array([peak, strategy.summary["max_drawdown_to"]], "datetime64[D]")
        shade = drawing.axes.axvspan(span[0], span[1], color=GREY, alpha=0.15, linewidth=0)
        drawing.label(shade, "Worst drawdown")


def _bankroll(strategy: Evidence, colour: str) -> list[Figure]:
    if not len(strategy.placed):
        return []
    settled, balance = balances(strategy.placed, strategy.bankroll)
    times = settled.dt.replace_time_zone(None).to_numpy()
    steep = balance.max() / balance[0] > 20
    with chart(
        "Bankroll at its own stakes",
        "Ask whether you would have kept betting at the bottom of the worst drawdown.",
        "",
        "Bankroll (log scale)" if steep else "Bankroll",
        height=OVERVIEW_HEIGHT,
    ) as drawing:
        if steep:
            drawing.axes.set_yscale("log")
            drawing.axes.minorticks_off()
            drawing.axes.yaxis.set_major_formatter("{x:,.6g}")
        drawing.line(times, balance, colour, "Bankroll")
        drawing.axes.axhline(balance[0], color=GREY, linewidth=0.9, zorder=1)
        _shade_worst_fall(drawing, strategy)
    return [drawing.figure]


def worst_fall_amount(strategy: Evidence) -> float:
    """Lost in the deepest drawdown. A shallower one from a higher peak may have cost more."""
    _, balance = balances(strategy.placed, strategy.bankroll)
    bottom = int(drawdowns(balance).argmax())
    return float(balance[: bottom + 1].max() - balance[bottom])


def value_and_risk(strategy: Evidence, lineup: Lineup) -> Section:
    own, facts = strategy.summary, []
    if own["expected_roi"] is not None and strategy.config.get("model"):
        facts.append(
            f"The model expected an ROI of {RETURN(own['expected_roi'])} at level stakes. If CLV "
            "is far below that, it overrates its edge."
        )
    if len(own["closing_books"]) > 1:
        facts.append(f"Closing prices came from {_books(own)}.")
    if own["lines_moved"]:
        facts.append(f"Bets whose line had moved by the close: {own['lines_moved']:,}.")
    if own["commission"]:
        facts.append(f"It paid {MONEY(own['commission'])} in commission.")
    parts: list[Part] = [Text(" ".join(facts))] if facts else []
    if (alone := own.get("price_alone")) and alone["bets"]:
        note = "The reference's fair price picks the bets. A model earns credit only beyond this."
        title = "The same books and filters with no model"
        parts.append(Table([BETS, CLV, FLAT_ROI], [alone], title, note))
    if blind := own.get("blind"):
        parts.append(Table([BETS, CLV, FLAT_ROI], [blind], BLIND))
    return Section("Value and risk", [*parts, risk_table(lineup)])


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
        scenarios = {"as it turned out": own["roi"]}
        if valued.any():
            expected = np.average(returns.closing[valued], weights=returns.risked[valued])
            scenarios["the CLV, weighted by stake"] = float(expected)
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
        Column("roi", "ROI, own stakes", RETURN),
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
    return lineup.table(columns, rows, "How bad it could get, at its own stakes", note)
