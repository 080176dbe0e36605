"""Prices and stakes for unplayed matches."""

import polars as pl

from fairline.markets.kinds import SCORE
from fairline.report.formats import COUNT, MONEY, ODDS, RETURN, SHARE, Number
from fairline.report.overview import Summary, data_problems
from fairline.report.parts import Column, Listing, Notice, Page, Part, Section, Table, Text

MOST_IN_TERMINAL = 200

MATCH = [Column("kickoff", "Kick-off (UTC)"), Column("home", "Home"), Column("away", "Away")]
SELECTION = [
    Column("strategy", "Strategy"),
    *MATCH,
    Column("subject", "Market"),
    Column("selection", "Selection"),
    Column("line", "Line", Number(2)),
]
BETS = [
    *SELECTION,
    Column("side", "Side"),
    Column("book", "Book"),
    Column("odds", "Odds", ODDS),
    Column("edge", "Edge", RETURN),
    Column("stake", "Stake", MONEY),
]
PRICES = [
    *SELECTION,
    Column("probability", "Probability", SHARE),
    Column("market_probability", "Market's", SHARE),
    Column("fair_odds", "Fair odds", ODDS),
    Column("min_odds", "Lowest to take", ODDS),
]
CAUTION = (
    "No bet has been placed. An edge here is only the model's opinion: trust it no more than the "
    "verdict of the same strategy's backtest."
)
HOW_TO_RECORD = (
    "bets.csv is the slip. Edit its odds, stake and book to what you got, and delete the rows that "
    "you did not place: `fairline settle` goes by it."
)
HOW_TO_READ = (
    "Fair odds break even before commission. The lowest price to take adds the strategy's "
    "commission, slippage and minimum edge. Probabilities leave pushes aside."
)


def _subtitle(summary: Summary) -> str:
    made = summary["created_at"][:16].replace("T", " ")
    return f"Prediction for {summary['matches']:,} unplayed matches, made {made} UTC."


def _notices(summary: Summary) -> list[Notice]:
    money = "Each strategy stakes from a whole bankroll."
    if "portfolio" in summary:
        money = "The stakes are the portfolio's, from one bankroll."
    if held := summary["open"]:
        money += (
            f" They allow for {held['bets']:,} open bets, with {MONEY(held['risked'])} at risk."
        )
    else:
        money += " No open bet is allowed for: see --open."
    told = [f"{CAUTION} {money}", HOW_TO_RECORD]
    return [*map(Notice, summary["notes"]), *(Notice(one, "neutral") for one in told)]


def _totals(summary: Summary) -> Table:
    rows = [{"strategy": name, **own} for name, own in summary["strategies"].items()]
    rows += [{"strategy": "portfolio", **summary["portfolio"]}] if "portfolio" in summary else []
    money = [Column("risked", "At risk", MONEY), Column("bankroll", "Bankroll", MONEY)]
    return Table([SELECTION[0], Column("bets", "Bets", COUNT), *money], rows)


def _left_out(summary: Summary) -> list[Section]:
    columns = [SELECTION[0], Column("reason", "Reason"), Column("count", "Count", COUNT)]
    skipped = [Table(columns, summary["skipped"])] if summary["skipped"] else []
    parts: list[Part] = [*skipped, *data_problems(summary)]
    return [Section("Left out, and notices", parts)] if parts else []


def _with_subject(frame: pl.DataFrame) -> pl.DataFrame:
    """The market, after its statistic unless that is the score."""
    statistic = pl.when(pl.col("statistic") != SCORE).then("statistic")
    return frame.with_columns(
        subject=pl.concat_str(statistic, "market", separator=" ", ignore_nulls=True)
    )


def page(summary: Summary, forecasts: pl.DataFrame, bets: pl.DataFrame) -> Page:
    forecasts, bets = _with_subject(forecasts), _with_subject(bets)
    listed = (
        Listing("bets", BETS, bets, "bets.csv")
        if bets.height
        else Text("No price has an edge, and no match meets a rule.")
    )
    prices: list[Part] = [Text(HOW_TO_READ), Listing("prices", PRICES, forecasts, "forecasts.csv")]
    return Page(
        summary["name"],
        _subtitle(summary),
        [
            Section("Bets", [_totals(summary), listed]),
            *([Section("Fair prices", prices)] if forecasts.height else []),
            *_left_out(summary),
        ],
        _notices(summary),
        summary["credit"],
    )


def _by_match(title: str, columns: list[Column], frame: pl.DataFrame, file: str) -> list[Part]:
    """A table a match, since one that also names the match is too wide for a terminal."""
    keys = [column.key for column in MATCH]
    own = [column for column in columns if column not in MATCH]
    shown = _with_subject(frame).sort(keys, maintain_order=True).head(MOST_IN_TERMINAL)
    parts: list[Part] = []
    for match in shown.partition_by(keys):
        rows = match.to_dicts()
        kickoff, home, away = (column.cell(rows[0]).text for column in MATCH)
        parts.append(Table(own, rows, f"{home} v {away}, {kickoff} UTC"))
    if shown.height < frame.height:
        parts.append(Text(f"The first {shown.height} of {frame.height:,}; {file} has them all."))
    return [Section(title, parts)] if parts else []


def for_terminal(summary: Summary, forecasts: pl.DataFrame, bets: pl.DataFrame) -> list[Part]:
    return [
        Text(_subtitle(summary)),
        *_by_match("Fair prices", PRICES, forecasts, "forecasts.csv"),
        *_by_match("Bets", BETS, bets, "bets.csv"),
        Section("Stakes", [_totals(summary)]),
        *_left_out(summary),
        *_notices(summary),
    ]
