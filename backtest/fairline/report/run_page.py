"""The report of a run: the verdict, then the evidence from the least noisy to the most."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from fairline.evidence.record import Record
from fairline.evidence.summary import Evidence
from fairline.markets.kinds import SCORE
from fairline.report import (
    account,
    money,
    overview,
    parameters,
    portfolio,
    search,
    skill,
    stability,
    timing,
)
from fairline.report.formats import COUNT, MONEY, ODDS, PROFIT, RETURN, Number, settings_line
from fairline.report.lineup import STRATEGY, Lineup, standing
from fairline.report.overview import (
    BETS,
    CLV,
    DRAWDOWN,
    FLAT_ROI,
    GAP,
    INTERVALS,
    PROFIT_MADE,
    ROI,
    VERDICT,
)
from fairline.report.parts import Column, Listing, Page, Part, Section, Table, Text

MOST_VERDICTS_SHOWN = 6
MOST_PROBLEMS_LISTED = 2000


def run_page(
    results: Record,
    strategies: Sequence[Evidence],
    summary: dict[str, Any],
    together: Evidence | None = None,
) -> Page:
    manifest = results.manifest
    lineup = Lineup(strategies, manifest["seed"])
    combined = [together] if together else []
    sections = [_verdicts(lineup, combined, summary), *account.sections(summary)]
    if together:
        sections.append(portfolio.section(together, lineup, _portfolio_bets(together.placed.bets)))
    if any(strategy.config["model"] for strategy in strategies):
        sections.append(skill.against_market(lineup))
        if len(strategies) > 1:
            pairs = Section("Against each other", [skill.pairs(lineup)], folded=len(strategies) > 4)
            sections[-1] = Section(sections[-1].title, [*sections[-1].parts, pairs])
        sections += [skill.calibration(lineup), *parameters.learnt(results, lineup)]
    if lineup.betting:
        sections += [money.closing_line(lineup), money.money(lineup), stability.stability(lineup)]
    sections += [
        *timing.timing(lineup),
        *search.search(lineup),
        _left_out(results, lineup, combined, summary),
    ]
    if results.bets.height:
        sections.append(Section("Bets", [_bets(results.bets)]))
    sections.append(_setup(results, lineup))
    return Page(
        manifest["name"],
        overview.subtitle(summary),
        sections,
        overview.notices(summary),
        f"{manifest['credit']} Past results do not promise future ones.".strip(),
        watermark="simulated data" if summary["simulated"] else "",
    )


def _verdicts(lineup: Lineup, combined: list[Evidence], summary: dict[str, Any]) -> Section:
    ranked = sorted(lineup.all, key=standing)
    reasons = [overview.verdict(strategy.name, strategy.summary) for strategy in ranked]
    if len(ranked) == 1:
        keys = overview.key_figures(ranked[0].summary)
        return Section("Verdict", [*reasons, keys, Text(INTERVALS, small=True)])
    tally = (
        f"{overview.tally(summary).capitalize()}. The verdicts allow for the luck of trying "
        f"{summary['strategies_tried']:,} strategies{', the portfolio among them' * len(combined)}."
    )
    columns = [VERDICT, GAP, CLV, FLAT_ROI, ROI, BETS, PROFIT_MADE, DRAWDOWN]
    table = lineup.table(
        columns, [(s, overview.headline(s.summary)) for s in [*ranked, *combined]], note=INTERVALS
    )
    why: Sequence[Part] = reasons
    if len(reasons) > MOST_VERDICTS_SHOWN:
        why = [Section("The reason for each verdict", reasons, folded=True)]
    return Section("Verdict", [Text(tally), table, *why, *lineup.note()])


def _left_out(
    results: Record, lineup: Lineup, combined: list[Evidence], summary: dict[str, Any]
) -> Section:
    columns = [Column("kind", "What"), Column("reason", "Why"), Column("count", "Count", COUNT)]
    parts: list[Part] = []
    if skipped := [(s, row) for s in [*lineup.all, *combined] for row in s.summary["skipped"]]:
        table = lineup.table(columns, skipped)
        parts.append(Section("Skipped by each strategy", [table], folded=len(skipped) > 20))
    if summary["problems"]:
        details = [Column(name, name.capitalize()) for name in results.problems.columns]
        listing = Listing(
            "problems", details, results.problems, "problems.parquet", MOST_PROBLEMS_LISTED
        )
        counts = Table([*columns, Column("detail", "First case")], summary["problems"])
        parts.append(Section("Set aside from the data, or assumed", [counts]))
        parts.append(Section("Each problem, with its file and line", [listing], folded=True))
    return Section("Left out", parts or [Text("No row, price, match, fit or bet was left out.")])


def _bets(bets: pl.DataFrame) -> Listing:
    words = ["league", "home", "away", "statistic", "market", "side", "selection"]
    columns = [
        STRATEGY,
        Column("kickoff", "Kick-off (UTC)"),
        *(Column(name, name.capitalize()) for name in words),
        Column("line", "Line", Number(2)),
        Column("book", "Book"),
        Column("struck_at", "Struck (UTC)"),
        Column("odds", "Odds", ODDS),
        Column("stake", "Stake", MONEY),
        Column("edge", "Edge", RETURN),
        Column("clv", "CLV", RETURN),
        Column("outcome", "Outcome"),
        Column("profit", "Profit", PROFIT),
    ]
    needless = {
        "strategy": bets["strategy"].n_unique() == 1,
        "statistic": (bets["statistic"] == SCORE).all(),
        "struck_at": bets["lasted_minutes"].is_null().all(),
        "side": (bets["side"] == "back").all(),
        "line": bets["line"].is_null().all(),
        "edge": bets["edge"].is_null().all(),
    }
    columns = [column for column in columns if not needless.get(column.key)]
    return Listing("bets", columns, bets, "bets.parquet", order=["kickoff", "match"])


def _portfolio_bets(bets: pl.DataFrame) -> Listing:
    remarks = pl.concat_str(
        pl.when(pl.col("opposite")).then(pl.lit("opposite")),
        "cut by " + pl.col("cut_by").cast(pl.String),
        separator=", ",
        ignore_nulls=True,
    )
    listing = _bets(bets.with_columns(remarks=remarks))
    columns = [*listing.columns, Column("remarks", "Remarks")]
    return replace(listing, name="portfolio bets", columns=columns, whole="portfolio_bets.parquet")


def _setup(results: Record, lineup: Lineup) -> Section:
    manifest, blocks = results.manifest, ["model", "staking", "betting", "decide"]
    if any(s.config["statistic"] != SCORE for s in lineup.all):
        blocks.append("statistic")
    if any(s.config["rule"] for s in lineup.all):
        blocks.insert(1, "rule")
    rows = [(s, {block: _setting(s.config[block]) for block in blocks}) for s in lineup.all]
    facts = {
        key: settings_line(results.config.get(key, {}))
        for key in ("data", "features", "walk", "portfolio")
        if results.config.get(key)
    }
    facts |= {"seed": manifest["seed"], "versions": settings_line(manifest["versions"])}
    facts |= {"created": manifest["created_at"]}
    tables = [
        lineup.table([Column(block, block.capitalize()) for block in blocks], rows),
        Table(
            [Column("key", "Run"), Column("value", "Setting")],
            [{"key": key, "value": value} for key, value in facts.items()],
            note="config.yaml holds every setting, and manifest.json the hash of each data file.",
        ),
    ]
    return Section("Setup", [Section("Models, staking and data", tables, folded=True)])


def _setting(block: Any) -> str | None:
    return block if isinstance(block, str | None) else settings_line(block)
