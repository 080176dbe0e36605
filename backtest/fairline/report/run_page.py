"""The report of a run: an overview, a view for each strategy, and every bet."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fairline.evidence.record import Record
from fairline.evidence.summary import Evidence
from fairline.report import account, money, overview, parameters, portfolio, search, skill
from fairline.report import strategy_view as view
from fairline.report.explorer import Explorer
from fairline.report.formats import COUNT, settings_line
from fairline.report.lineup import STRATEGY, Lineup, is_thin, standing
from fairline.report.overview import BETS, CLV, FLAT_ROI, INTERVALS, PROFIT_MADE, ROI, VERDICT
from fairline.report.parts import (
    Column,
    Figure,
    Listing,
    Notice,
    Page,
    Part,
    Section,
    Table,
    Text,
    flatten,
    tidied,
)
from fairline.support.folders import slug

MOST_PROBLEMS_LISTED = 2000
MOST_NAMED = 3
PAGE_BYTES = 4_800_000
"""Past this, the older bets' reasons give way, and then the weaker strategies' figures."""
BYTES_A_CELL = 130
BYTES_OF_TABLES = 35_000
"""In one strategy's view."""
BYTES_OF_FIGURES = 600_000
"""In one strategy's view, with the overview's and the portfolio's."""


def run_page(
    results: Record,
    strategies: Sequence[Evidence],
    summary: dict[str, Any],
    together: Evidence | None = None,
) -> Page:
    manifest = results.manifest
    lineup = Lineup(strategies, manifest["seed"])
    accounts = [*sorted(strategies, key=standing), *([together] if together else [])]
    anchors = {own: f"{n}-{slug(own.name)}" for n, own in enumerate(accounts, start=1)}
    learnt = parameters.by_week(results)
    explorer = Explorer(results, accounts) if any(len(own.returns) for own in accounts) else None
    room = PAGE_BYTES - len(explorer.packed if explorer else "")
    views: list[Section] = []
    for number, own in enumerate(accounts):
        tables_to_come = BYTES_OF_TABLES * (len(accounts) - number)
        has_room = _size(views) + tables_to_come + BYTES_OF_FIGURES < room
        alone = lineup.only(own, drawn=has_room or number == 0 or own is together)
        parts = view.opening(own, alone)
        if own is together:
            parts += portfolio.members(own, lineup)
        if len(accounts) == 1:
            parts += [Text(INTERVALS, small=True), *account.sections(summary)]
        parts += view.evidence(own, alone, learnt, f"#bets/{number}")
        views.append(Section(own.name, tidied(parts), anchor=anchors[own], menu="Strategy"))
    if len(accounts) == 1:
        sections = [Section("Overview", views[0].parts)]
    else:
        sections = [_overview(lineup, anchors, summary), *views]
    # The run's notes follow its verdict. That the data is simulated is said above every view.
    lead, *rest = sections[0].parts
    sections[0] = replace(sections[0], parts=[lead, *map(Notice, summary["notes"]), *rest])
    setup = _setup(results, summary)
    if explorer:
        sections.append(Section("Bets", [explorer.part(room - _size([*sections, setup]))]))
    return Page(
        manifest["name"],
        overview.subtitle(summary),
        [*sections, setup],
        overview.notices(summary | {"notes": []}),
        f"{manifest['credit']} Past results do not promise future ones.".strip(),
        watermark="simulated data" if summary["simulated"] else "",
        one_at_a_time=True,
    )


def _overview(lineup: Lineup, anchors: dict[Evidence, str], summary: dict[str, Any]) -> Section:
    accounts = list(anchors)
    rows = [
        overview.headline(own.summary)
        | {"strategy": own.name, "link": f"#{anchor}", "book": view.books_used([own])}
        for own, anchor in anchors.items()
    ]
    columns = [replace(STRATEGY, link="link"), VERDICT]
    columns += [Column("book", "Book")] * (len({row["book"] for row in rows} - {None}) > 1)
    columns += [BETS, CLV, FLAT_ROI]
    columns += [ROI] * any(overview.stakes_differ(own.summary) for own in accounts)
    note = (
        f"Choose a strategy for all of its evidence. {INTERVALS} The verdicts allow for the luck "
        f"of trying {summary['strategies_tried']:,} strategies."
    )
    if len(lineup.charted) < len(lineup.betting):
        note += " Those with too few bets for a verdict come last, and are not in the charts."
    leader = min(accounts, key=standing)
    parts: list[Part] = [
        _lead(leader, accounts),
        *search.choice(leader),
        *view.prices_used(accounts),
        *money.side_by_side(lineup),
        Table([*columns, PROFIT_MADE], rows, note=note, colours=lineup.swatches),
        *lineup.note(),
        *account.sections(summary),
    ]
    if len(lineup.featured) > 1:
        parts.append(Section("Against each other", [skill.pairs(lineup)], folded=True))
    return Section("Overview", tidied(parts))


def _lead(leader: Evidence, accounts: Sequence[Evidence]) -> Notice:
    """The run in a sentence, and then the reason of the strategy that stands best."""
    winners = [own.name for own in accounts if own.summary["verdict"] == "edge"]
    told = overview.verdict(leader.name, leader.summary, figures=False)
    count = len(accounts)
    if not any(len(own.returns) for own in accounts):
        return Notice("Choose a strategy to see what it did.", "neutral", "No bets were placed.")
    if len(winners) == 1:
        return replace(told, title=f"Of {count} strategies, only {leader.name} has an edge.")
    if winners:
        named = f": {', '.join(winners)}" if len(winners) <= MOST_NAMED else ""
        title = f"{len(winners)} of {count} strategies have an edge{named}."
        return Notice(f"The clearest is {leader.name}. {told.text}", "good", title)
    if is_thin(leader):
        return Notice(f"{leader.name}: {told.text}", "neutral", "Too few bets for a verdict.")
    title = f"None of the {count} strategies has shown an edge."
    return Notice(f"The nearest is {leader.name}. {told.text}", told.tone, title)


def _setup(results: Record, summary: dict[str, Any]) -> Section:
    manifest = results.manifest
    parts: list[Part] = [Text("No row or price of the data was set aside.")]
    if summary["problems"]:
        columns = [Column("reason", "Why"), Column("kind", "What"), Column("count", "Count", COUNT)]
        details = [Column(name, name.capitalize()) for name in results.problems.columns]
        listing = Listing(
            "problems", details, results.problems, "problems.parquet", MOST_PROBLEMS_LISTED
        )
        title = "Set aside from the data, or assumed"
        parts = [
            Table([*columns, Column("detail", "First case")], summary["problems"], title),
            Section("Each problem, with its file and line", [listing], folded=True),
        ]
    facts = {
        key: settings_line(results.config.get(key, {}))
        for key in ("data", "features", "walk", "portfolio")
        if results.config.get(key)
    }
    facts |= {"seed": manifest["seed"], "versions": settings_line(manifest["versions"])}
    facts |= {"created": manifest["created_at"]}
    settings = Table(
        [Column("key", "Setting"), Column("value", "Value")],
        [{"key": key, "value": value} for key, value in facts.items()],
        "The run",
        "config.yaml holds every setting, and manifest.json the hash of each data file.",
    )
    return Section("Data", tidied([*parts, settings]))


def _size(sections: Sequence[Section]) -> int:
    """Roughly, the bytes that these take on a page."""
    size = 0
    for part in flatten(sections):
        if isinstance(part, Figure):
            size += len(part.svg) * 4 // 3
        elif isinstance(part, Table):
            size += BYTES_A_CELL * len(part.columns) * (len(part.rows) + 1)
    return size
