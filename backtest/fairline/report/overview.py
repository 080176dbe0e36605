"""The verdicts and the few numbers behind them, from a run's summary alone."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from fairline.data.quotes import MarketKey
from fairline.evidence.record import PORTFOLIO
from fairline.report import account
from fairline.report.formats import (
    COUNT,
    DIFFERENCE,
    MONEY,
    PROFIT,
    RETURN,
    SCORE,
    SHARE,
    Number,
)
from fairline.report.parts import (
    Column,
    KeyFigure,
    KeyFigures,
    Notice,
    Part,
    Section,
    Table,
    Text,
    Tone,
)

Summary = Mapping[str, Any]

VERDICTS: dict[str, tuple[str, Tone]] = {
    "edge": ("edge", "good"),
    "no_edge": ("no edge", "bad"),
    "inconclusive": ("inconclusive", "neutral"),
}
MOST_PAIRS_PRINTED = 3
KINDS = {"backtest": "Backtest", "forward_test": "Forward test", "bet_log": "Log of bets"}
SIMULATED = "The matches and prices are simulated. Nothing here says anything about real markets."
BLIND = "What each rule must beat: the same selection bet blindly"
INTERVALS = (
    "Small figures are 95% intervals. CLV is the return that the closing price expected of a bet. "
    "Level stakes risk one unit on every bet; own stakes are the strategy's."
)
_MEASURE = r"(?:CLV is|level stakes returned) \S+ \(\S+ to \S+\)"
_MEASURES = re.compile(rf": {_MEASURE}(?:, and {_MEASURE})?(?=\.)")


VERDICT = Column("verdict_in_words", "Verdict")
BETS = Column("bets", "Bets", COUNT)
GAP = Column("log_loss_gap", "Forecast error vs market", DIFFERENCE, "log_loss_gap_ci")
CLV = Column("clv", "CLV", RETURN, "clv_ci")
FLAT_ROI = Column("flat_roi", "ROI, level stakes", RETURN, "flat_roi_ci")
ROI = Column("roi", "ROI, own stakes", RETURN, "roi_ci")
PROFIT_MADE = Column("profit", "Profit, own stakes", PROFIT)
DRAWDOWN = Column("max_drawdown", "Worst drawdown", SHARE)
CORRELATION = Number(2, signed=True)


def accounts(summary: Summary) -> dict[str, Summary]:
    """Each strategy's summary by name, and then any portfolio's."""
    return summary["strategies"] | {key: summary[key] for key in [PORTFOLIO] if key in summary}


def subtitle(summary: Summary) -> str:
    kind = KINDS[summary["kind"]]
    data = "simulated matches" if summary["simulated"] else "matches"
    span = f", {summary['first_match']} to {summary['last_match']}" if summary["matches"] else ""
    return f"{kind} on {summary['matches']:,} {data}{span}."


def notices(summary: Summary) -> list[Notice]:
    simulated = [Notice(SIMULATED, title="Simulated data.")] if summary["simulated"] else []
    return [*simulated, *(Notice(note) for note in summary["notes"])]


def verdict(name: str, own: Summary, *, figures: bool = True) -> Notice:
    """Leave out the `figures` where CLV and ROI stand beside it."""
    reason = own["reason"] if figures else _MEASURES.sub("", own["reason"])
    words, tone = VERDICTS[own["verdict"]]
    needed = own["bets_needed"]
    more = f" It needs about {needed:,} more bets, and may need many more." if needed else ""
    left = own["final_bankroll"] / own["bankroll"]
    if left <= 0.5:
        more += f" At its own stakes it lost {SHARE(1 - left)} of the bankroll."
    return Notice(reason + more, tone, f"{name}: {words}.")


def features_that_matter(rows: Sequence[Summary]) -> str:
    names = [row["name"] for row in rows if row["matters"]]
    return f"Of {len(rows)} features, " + (
        f"these add to the price: {', '.join(names)}."
        if names
        else "none adds anything clear to the price."
    )


def subject(own: Summary, market: str) -> str:
    """A market in words, with the strategy's statistic unless that is the score."""
    return str(MarketKey(market, own["statistic"])).replace("_", " ")


def tally(summary: Summary) -> str:
    counts = Counter(own["verdict"] for own in accounts(summary).values())
    return "; ".join(f"{words}: {counts[key]}" for key, (words, _) in VERDICTS.items())


def headline(own: Summary) -> dict[str, Any]:
    """A strategy's summary as a table row."""
    return {**own, "verdict_in_words": VERDICTS[own["verdict"]][0]}


def stakes_differ(own: Summary) -> bool:
    """Whether the ROI at its own stakes is another number than at level ones."""
    return RETURN(own["roi"]) != RETURN(own["flat_roi"])


def key_figures(own: Summary, fallen: float | None = None) -> KeyFigures:
    """`fallen` is the money lost in the worst drawdown."""
    estimates = [CLV, FLAT_ROI, *[ROI] * stakes_differ(own)]
    figures = [
        KeyFigure(column.title, RETURN(own[column.key]), RETURN.interval(own[column.interval]))
        for column in estimates
        if own[column.key] is not None
    ]
    if own["bets"]:
        risked = f"{own['bets']:,} bets, {MONEY(own['staked'])} risked"
        start = f"from a bankroll of {MONEY(own['bankroll'])}"
        figures.append(KeyFigure(PROFIT_MADE.title, PROFIT(own["profit"]), f"{risked}, {start}"))
    if own["max_drawdown_to"]:
        amount = "" if fallen is None else f"{MONEY(fallen)} lost, "
        span = f"{amount}{own['max_drawdown_from']} to {own['max_drawdown_to']}"
        figures.append(KeyFigure("Worst drawdown, own stakes", SHARE(own["max_drawdown"]), span))
    return KeyFigures(figures)


def members(portfolio: Summary, colours: Mapping[str, str], *, intervals: bool) -> Table:
    """What each strategy adds to a portfolio."""
    columns = [
        Column("strategy", "Strategy"),
        Column("weight", "Weight", Number(2)),
        BETS,
        Column("staked", "Risked", MONEY),
        PROFIT_MADE,
        Column("profit_added", "Profit added", PROFIT),
        Column("max_drawdown_without", "Drawdown without it", SHARE),
        Column("unique_bets", "Bets only it chose", COUNT),
        Column("unique_clv", "Their CLV", RETURN, "unique_clv_ci" * intervals),
        Column(
            "unique_flat_roi", "Their ROI, level stakes", RETURN, "unique_flat_roi_ci" * intervals
        ),
    ]
    note = (
        "Profit added is the portfolio's profit minus that of the same portfolio without the "
        "strategy. It is partly luck: dropping a strategy on this evidence is one more try."
    )
    rows = [{"strategy": name, **own} for name, own in portfolio["members"].items()]
    return Table(columns, rows, "What each strategy adds", note, colours)


def overlaps(portfolio: Summary) -> list[Text]:
    """The bets that a portfolio's members had in common, and against each other."""
    lines, opposite = [], portfolio["opposite"]
    if portfolio["repeats"]:
        lines.append(
            f"Bets that another strategy already had: {portfolio['repeats']:,}. Each side of a "
            "match gets the largest stake wanted, not the sum, and counts once as evidence."
        )
    if opposite["bets"]:
        lines.append(
            f"Matches on which strategies took opposite sides: {opposite['matches']:,}. Both sides "
            f"were placed, and paid the book's margin: {MONEY(opposite['staked'])} risked, for a "
            f"profit of {PROFIT(opposite['profit'])}."
        )
    return [Text(line) for line in lines]


def _portfolio(summary: Summary) -> list[Part]:
    if (own := summary.get(PORTFOLIO)) is None:
        return []
    parts: list[Part] = [key_figures(own)]
    if len(own["members"]) > 1:
        known = [row for row in own["correlations"] if row["correlation"] is not None]
        closest = sorted(known, key=lambda row: -row["correlation"])[:MOST_PAIRS_PRINTED]
        pairs = [f"{r['first']} and {r['second']} {CORRELATION(r['correlation'])}" for r in closest]
        parts.append(members(own, {}, intervals=False))
        parts += [Text(f"Highest correlations of weekly profit: {'; '.join(pairs)}.")] * bool(pairs)
        parts += overlaps(own)
    return [Section("Portfolio", parts)]


def for_terminal(summary: Summary) -> list[Part]:
    strategies = summary["strategies"]
    name = Column("strategy", "Strategy")
    scores = [
        {"strategy": strategy, "market": subject(own, market), "matches": score["matches"]}
        | {key: score[key] for key in ("log_loss", "brier", "rps")}
        | {"gap": (score["market"] or {}).get("log_loss_gap")}
        for strategy, own in strategies.items()
        for market, score in list(own["scores"].items())[:1]
    ]
    score_columns = [
        Column("market", "Market"),
        Column("matches", "Matches", COUNT),
        Column("log_loss", "Error (log loss)", SCORE),
        Column("gap", "vs market", DIFFERENCE),
        Column("brier", "Brier", SCORE),
        Column("rps", "RPS", SCORE),
    ]
    money = [{"strategy": strategy, **headline(own)} for strategy, own in accounts(summary).items()]
    money_columns = [
        BETS,
        PROFIT_MADE,
        Column("roi", "ROI, own stakes", RETURN),
        Column("flat_roi", "ROI, level stakes", RETURN),
        Column("clv", "CLV", RETURN),
        VERDICT,
    ]
    return [
        Notice(subtitle(summary), "neutral", f"{summary['name']}."),
        *notices(summary),
        *([Table([name, *score_columns], scores, "Forecasts (lower is better)")] if scores else []),
        Table([name, *money_columns], money, "Bets"),
        Section(
            "Verdicts, with 95% intervals", [verdict(*item) for item in accounts(summary).items()]
        ),
        *_portfolio(summary),
        *account.sections(summary, brief=True),
        *_rules_and_features(summary),
        *_delays(summary),
        *_left_out(summary),
    ]


def _rules_and_features(summary: Summary) -> list[Part]:
    strategies = summary["strategies"].items()
    blind = [{"strategy": name, **own["blind"]} for name, own in strategies if own.get("blind")]
    columns = [
        Column("strategy", "Strategy"),
        BETS,
        Column("flat_roi", "ROI, level stakes", RETURN),
        Column("clv", "CLV", RETURN),
    ]
    notes = [
        Notice(features_that_matter(own["features"]), "neutral", f"{name}:")
        for name, own in strategies
        if "features" in own
    ]
    parts: list[Part] = [Table(columns, blind, BLIND)] if blind else []
    return [*parts, *([Section("Features", notes)] if notes else [])]


def _delays(summary: Summary) -> list[Part]:
    """How quick each strategy that watches prices must be. The report has more."""
    rows = [
        {**row, "strategy": name, "group": f"{row['group']:g}"}
        for name, own in summary["strategies"].items()
        for row in own.get("timing", {}).get("by_delay", [])
        if row["group"] in (0, 5, 60)
    ]
    columns = [Column("strategy", "Strategy"), Column("group", "Minutes"), BETS]
    columns += [
        Column("missed", "Missed", COUNT),
        Column("clv", "CLV", RETURN),
        Column("flat_roi", "ROI, level stakes", RETURN),
    ]
    return [Table(columns, rows, "Had each bet been struck this many minutes late")] if rows else []


def data_problems(summary: Summary) -> list[Text]:
    """A line for each reason that reading the data gave, with its first case."""
    lines = []
    for row in summary["problems"]:
        count = f" ({row['count']:,}). The first" if row["count"] > 1 else ""
        parts = [f"Data, {row['kind']}", row["reason"] + count, row["detail"]]
        lines.append(Text(": ".join(filter(None, parts))))
    return lines


def _left_out(summary: Summary) -> list[Part]:
    """One line a reason, however many strategies share it."""
    shared: dict[tuple[str, str], list[str]] = {}
    for name, own in accounts(summary).items():
        for row in own["skipped"]:
            shared.setdefault((row["kind"], row["reason"]), []).append(f"{name} {row['count']:,}")
    lines = data_problems(summary)
    lines += [
        Text(f"{kind.capitalize()}: {reason} ({', '.join(counts)})")
        for (kind, reason), counts in shared.items()
    ]
    return [Section("Left out, and notices", lines)] if lines else []
