"""A comparison of runs, as a page, an index and terminal tables."""

from collections.abc import Sequence
from math import comb
from typing import Any

from fairline.evidence.summary import Evidence
from fairline.report import money, overview, skill
from fairline.report.formats import COUNT, DIFFERENCE, RETURN, SCORE
from fairline.report.lineup import STRATEGY, Lineup, standing
from fairline.report.overview import BETS, CLV, FLAT_ROI, GAP, INTERVALS, VERDICT, Summary
from fairline.report.parts import Column, Notice, Page, Part, Section, Table, Text

MOST_PRINTED = 20
MOST_NAMED = 3
MOST_PAIRS_FIRST = 6

_LOG_LOSS = Column("log_loss", "Forecast error (log loss)", SCORE)
_MEASURES = {"log_loss": "forecasts", "clv": "CLV", "flat_roi": "ROI"}
_SAME = "The settings, data files and library versions are the same."


def page(summary: Summary, strategies: Sequence[Evidence], runs: list[dict[str, Any]]) -> Page:
    sections = [Section("What differs", _differences(summary["differences"]))]
    if strategies:
        lineup = Lineup(strategies, seed=0)
        columns = [VERDICT, BETS, CLV, FLAT_ROI, _LOG_LOSS, GAP]
        rows = [(s, overview.headline(s.summary)) for s in sorted(strategies, key=standing)]
        table = lineup.table(columns, rows, note=INTERVALS)
        sections.insert(0, Section("Leaderboard", [_basis(summary), table, *lineup.note()]))
        if summary["pairs"]:
            # A long list of pairs would push the leaderboard off the first screens.
            place = int(len(summary["pairs"]) > MOST_PAIRS_FIRST)
            sections.insert(place, Section("Pair by pair", _pairs(summary)))
        sections.append(skill.against_market(lineup))
        if lineup.betting:
            sections += [
                money.closing_line(lineup),
                Section("Returns", money.level_returns(lineup)),
            ]
    sections.append(Section("Runs", [_runs(runs)]))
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
        rates = [Column("clv", "CLV", RETURN), Column("flat_roi", "ROI, level stakes", RETURN)]
        table = Table([STRATEGY, _LOG_LOSS, BETS, *rates, VERDICT], rows, "Leaderboard")
        parts += [_basis(summary), table]
    if summary["pairs"]:
        pairs = _clear_first(summary["pairs"])
        lines = [f"{pair['first']} v {pair['second']}: {_finding(pair)}" for pair in pairs]
        parts.append(Section("Pair by pair", [_tally(summary), *_first_few(lines)]))
    return [*parts, Section("What differs", _difference_lines(summary["differences"]))]


def _first_few(lines: list[str]) -> list[Part]:
    more = len(lines) - MOST_PRINTED
    rest = [f"The report has {more:,} more."] * (more > 0)
    return [*map(Text, lines[:MOST_PRINTED] + rest)]


def _some(names: Sequence[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + f" and {more:,} more" * (more > 0)


def _clear_first(pairs: list[Summary]) -> list[Summary]:
    return sorted(pairs, key=lambda pair: not pair["better"])


def _finding(pair: Summary) -> str:
    leads: dict[str, list[str]] = {}
    for measure, name in pair["better"].items():
        leads.setdefault(name, []).append(_MEASURES[measure])
    reasons = [f"{name} has the better {' and '.join(own)}" for name, own in leads.items()]
    return f"{pair['verdict']} ({'; '.join(reasons)})" if reasons else str(pair["verdict"])


def _tally(summary: Summary) -> Text:
    pairs, possible = summary["pairs"], comb(len(summary["strategies"]), 2)
    clear = sum(bool(pair["better"]) for pair in pairs)
    if possible == 1:
        return Text("The two differ by more than luck." if clear else "Luck could explain the gap.")
    among = " among the leaders" * (len(pairs) < possible)
    return Text(
        f"Of {len(pairs)} pairs{among}, {clear} differ{'s' * (clear == 1)} by more than luck, "
        f"even with {possible:,} pairs to choose from."
    )


def _pairs(summary: Summary) -> list[Part]:
    rows = [
        {**pair, "pair": f"{pair['first']} v {pair['second']}", "finding": _finding(pair)}
        for pair in _clear_first(summary["pairs"])
    ]
    gaps = [
        Column("clv", "CLV gap", RETURN, "clv_ci"),
        Column("flat_roi", "ROI gap, level stakes", RETURN, "flat_roi_ci"),
        Column("log_loss", "Forecast error gap", DIFFERENCE, "log_loss_ci"),
    ]
    gaps = [gap for gap in gaps if any(row[gap.key] is not None for row in rows)]
    note = (
        "A gap is the first minus the second; a lower forecast error is better. Small figures are "
        "95% intervals for one gap alone. Among many, some miss zero by luck, so 'differs' asks "
        "for more, and for enough bets. 'No clear difference' does not mean that two are as good."
    )
    pair = Column("pair", "Pair")
    sizes = Section("The size of each gap", [Table([pair, *gaps], rows, note=note)], len(rows) > 1)
    return [_tally(summary), Table([pair, Column("finding", "Finding")], rows), sizes]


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
    notices += _unlike_books(summary)
    if runs := ", ".join(summary["portfolios_left_out"]):
        notices.append(Notice(f"Portfolios are counted as tried, but not compared. See {runs}."))
    return notices


def _unlike_books(summary: Summary) -> list[Notice]:
    closes = {name: own["closing_books"] for name, own in summary["strategies"].items()}
    kinds = [
        ("The books differ.", "A gap may come from the prices, not the picks.", summary["books"]),
        ("The closing books differ.", "Some CLV is measured against other prices.", closes),
    ]
    notices = []
    for title, meaning, books in kinds:
        users: dict[tuple[str, ...], list[str]] = {}
        for name, own in books.items():
            if own:
                users.setdefault(tuple(own), []).append(name)
        if len(users) > 1:
            who = "; ".join(f"{_some(names)} at {', '.join(own)}" for own, names in users.items())
            notices.append(Notice(f"{meaning} {who}.", title=title))
    return notices


def _settings_and_files(differences: Summary) -> tuple[Summary, Summary]:
    files = {key: row for key, row in differences.items() if key.startswith("file.")}
    settings = {key: row for key, row in differences.items() if key not in files}
    return (
        {key.replace("strategies.*.", "every strategy's "): row for key, row in settings.items()},
        {key.removeprefix("file."): row for key, row in files.items()},
    )


def _differences(differences: Summary) -> list[Part]:
    def table(title: str, values: Summary, note: str) -> Table:
        labels = next(iter(values.values()))
        columns = [Column("key", title), *(Column(f"in {run}", run) for run in labels)]
        rows = [
            {"key": key} | {f"in {run}": value for run, value in row.items()}
            for key, row in values.items()
        ]
        return Table(columns, rows, note=note)

    settings, files = _settings_and_files(differences)
    parts: list[Part] = []
    if settings:
        parts.append(table("Setting", settings, "A dash means that the run does not have it."))
    if files:
        note = "Each code is a fingerprint of the file's contents. A dash is a file not read."
        parts.append(
            Section(f"Files that differ: {len(files)}", [table("File", files, note)], True)
        )
    return parts or [Text(_SAME)]


def _difference_lines(differences: Summary) -> list[Part]:
    """Lines, not a table: a value cut to fit a column may lose just the part that differs."""
    settings, files = _settings_and_files(differences)
    lines = [
        f"{key}: " + " | ".join(f"{run} has {value or 'none'}" for run, value in row.items())
        for key, row in settings.items()
    ]
    parts = _first_few(lines)
    if files:
        parts.append(Text(f"Files that changed, or that not every run read: {_some(list(files))}."))
    return parts or [Text(_SAME)]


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
