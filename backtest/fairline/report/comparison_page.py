"""A comparison of runs, as a page, an index and terminal tables."""

from collections.abc import Sequence
from typing import Any

from fairline.evidence.summary import Evidence
from fairline.report import money, overview, skill
from fairline.report.formats import COUNT, DIFFERENCE, RETURN, SCORE, shorten
from fairline.report.lineup import STRATEGY, Lineup, standing
from fairline.report.overview import BETS, CLV, FLAT_ROI, GAP, INTERVALS, VERDICT, Summary
from fairline.report.parts import Column, Notice, Page, Part, Section, Table, Text

MOST_DIFFERENCES_PRINTED = 20

_LOG_LOSS = Column("log_loss", "Log loss", SCORE)


def page(summary: Summary, strategies: Sequence[Evidence], runs: list[dict[str, Any]]) -> Page:
    sections = []
    if strategies:
        lineup = Lineup(strategies, seed=0)
        columns = [VERDICT, _LOG_LOSS, GAP, CLV, FLAT_ROI, BETS]
        rows = [(s, overview.headline(s.summary)) for s in sorted(strategies, key=standing)]
        table = lineup.table(columns, rows, note=INTERVALS)
        sections.append(Section("Leaderboard", [_basis(summary), table, *lineup.note()]))
        if len(strategies) > 1:
            sections.append(Section("Paired differences", [skill.pairs(lineup)]))
        sections.append(skill.against_market(lineup))
        if lineup.betting:
            sections += [
                money.closing_line(lineup),
                Section("Returns", money.level_returns(lineup)),
            ]
    differences, count = _differences(summary), len(summary["differences"])
    if count > MOST_DIFFERENCES_PRINTED:
        differences = Section(f"{count} settings and files", [differences], folded=True)
    sections += [Section("Runs", [_runs(runs)]), Section("What differs", [differences])]
    return Page(
        "Comparison",
        f"{len(runs)} runs, with {summary['matches']:,} matches in common.",
        sections,
        _notices(summary),
        " ".join(dict.fromkeys(run["credit"] for run in runs)),
        watermark="simulated data" if summary["simulated"] else "",
    )


def index(summary: Summary, runs: list[dict[str, Any]]) -> Page:
    rows = [
        {**run, **overview.headline(own), "strategy": name}
        for run in runs
        for name, own in overview.accounts(run).items()
    ]
    columns = [Column("run", "Run", link="link"), STRATEGY, VERDICT, GAP, CLV, FLAT_ROI, BETS]
    note = "Each on its own run's matches, so rows of different runs may not be comparable."
    link = {"page": "The runs side by side, on their common matches", "link": "report.html"}
    sections = [
        Section("Runs", [_runs(runs), Table([Column("page", "Comparison", link="link")], [link])]),
        Section("Strategies", [Table(columns, rows, note=note)]),
    ]
    return Page("Runs", f"{len(runs)} saved runs.", sections, _notices(summary))


def for_terminal(summary: Summary, strategies: Sequence[Evidence]) -> list[Part]:
    parts: list[Part] = [*_notices(summary)]
    if strategies:
        ranked = sorted(strategies, key=standing)
        rows = [{**overview.headline(s.summary), "strategy": s.name} for s in ranked]
        rates = [Column("clv", "CLV", RETURN), Column("flat_roi", "Flat ROI", RETURN)]
        table = Table([STRATEGY, _LOG_LOSS, BETS, *rates, VERDICT], rows, "Leaderboard")
        parts += [_basis(summary), table]
    if 0 < len(summary["pairs"]) <= MOST_DIFFERENCES_PRINTED:
        gap = Column("log_loss", "Log loss, first less second", DIFFERENCE, "log_loss_ci")
        columns = [Column("first", "First"), Column("second", "Second"), gap]
        parts.append(Table(columns, summary["pairs"], "Paired differences, with 95% intervals"))
    if (count := len(summary["differences"])) > MOST_DIFFERENCES_PRINTED:
        return [*parts, Text(f"{count} settings and files differ; the report lists them.")]
    brief = {
        key: {run: value and shorten(value, 60) for run, value in values.items()}
        for key, values in summary["differences"].items()
    }
    return [*parts, Section("What differs", [_differences({"differences": brief})])]


def _basis(summary: Summary) -> Text:
    return Text(
        f"On the {summary['matches']:,} matches that every strategy forecast. Verdicts are worked "
        f"out again on these, allowing for all {summary['strategies_tried']:,} strategies tried."
    )


def _notices(summary: Summary) -> list[Notice]:
    notices = []
    if summary["simulated"]:
        notices.append(Notice("Some or all of these runs use simulated data.", title="Simulated."))
    if not summary["matches"]:
        notices.append(Notice("No match is in every run, so there is no leaderboard."))
    notices = notices
    if runs := ", ".join(summary["portfolios_left_out"]):
        notices.append(Notice(f"Portfolios count as tries, but are not compared. See {runs}."))
    return notices


def _differences(summary: Summary) -> Part:
    differences = summary["differences"]
    if not differences:
        return Text("The configs, data files and library versions are the same.")
    labels = next(iter(differences.values()))
    columns = [Column("key", "Setting or file"), *(Column(f"in {run}", run) for run in labels)]
    rows = [
        {"key": key} | {f"in {run}": value for run, value in values.items()}
        for key, values in differences.items()
    ]
    return Table(columns, rows, note="A file is shown by the start of its hash.")


def _runs(runs: list[dict[str, Any]]) -> Table:
    columns = [
        Column("run", "Run", link="link"),
        Column("created", "Created"),
        Column("about", "Tested"),
        Column("strategies_tried", "Strategies tried", COUNT),
        Column("verdicts", "Verdicts"),
    ]
    rows = [
        {**run, "about": overview.subtitle(run), "verdicts": overview.tally(run)} for run in runs
    ]
    return Table(columns, rows)
