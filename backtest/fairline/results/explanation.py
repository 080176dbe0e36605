"""One match of a run, from the numbers behind its forecast to its bets and its result."""

import re
from dataclasses import dataclass
from datetime import date

import polars as pl
from rich.console import Console

from fairline.data.matches import SIDES
from fairline.data.reading.cells import folded
from fairline.errors import FairlineError, suggest
from fairline.evidence.record import Record
from fairline.report import reasons, terminal


@dataclass(frozen=True, eq=False)
class Explanation:
    record: Record
    """The run, cut down to this match."""
    other_dates: list[date]
    """Of the same teams' other matches in the run."""

    def show(self, console: Console | None = None) -> None:
        terminal.show(reasons.of_one_match(self.record, self.other_dates), console)


def explain(run: Record, match: str, day: str | None, strategy: str | None) -> Explanation:
    """The last such match, or the one on `day`."""
    strategies = run.config["strategies"]
    if strategy is not None and strategy not in strategies:
        raise FairlineError(
            f"the run has no strategy '{strategy}'. {suggest(strategy, strategies)}"
        )
    meetings = _meetings(run.matches, match)
    days = meetings["kickoff"].dt.date()
    if day is not None:
        try:
            apart = (days - date.fromisoformat(str(day))).dt.total_days().abs()
        except ValueError:
            raise FairlineError(f"'{day}' is not a date. Write it as 2024-03-09.") from None
        # A late start is on the next day in UTC.
        meetings = meetings.filter((apart <= 1) & (apart == apart.min()))
        if meetings.is_empty():
            raise FairlineError(
                f"{match} was not played on {day}, but on {', '.join(map(str, days))}."
            )
    chosen = meetings.sort("kickoff").tail(1)
    own = pl.col("match") == chosen["match"][0]
    if strategy is not None:
        own &= pl.col("strategy").cast(pl.String) == strategy
        strategies = {strategy: strategies[strategy]}
    record = Record(
        {"strategies": strategies},
        run.manifest,
        chosen,
        run.prices.lazy().filter(own).collect(),
        run.chosen.filter(own),
        run.skipped,
        run.problems,
        trials=run.trials,
        details=None if run.details is None else run.details.filter(own),
    )
    return Explanation(record, sorted(set(days) - set(chosen["kickoff"].dt.date())))


def _meetings(matches: pl.DataFrame, match: str) -> pl.DataFrame:
    at = re.split(r"\s+(?:@|at)\s+", match.strip())[::-1]
    names = at if len(at) == 2 else re.split(r"(?i)\s+(?:vs?\.?|-)\s+", match.strip())
    if len(names) != 2:
        raise FairlineError(f"'{match}' is not a match. Write it as \"Wolves v Brentford\".")
    teams = pl.concat([matches[side].cast(pl.String) for side in SIDES]).unique().to_frame("team")
    found = []
    for name in names:
        plain, sought = folded(pl.col("team")), folded(pl.lit(name))
        fitting = teams.filter(plain == sought)
        fitting = (
            fitting if fitting.height else teams.filter(plain.str.contains(sought, literal=True))
        )
        if fitting.height != 1:
            hint = suggest(name, fitting["team"] if fitting.height else teams["team"])
            raise FairlineError(f"no one team in the run is called '{name}'. {hint}")
        found.append(fitting.item())
    meetings = matches.filter(home=found[0], away=found[1])
    if meetings.is_empty():
        other_way = matches.filter(home=found[1], away=found[0]).height
        hint = "Put the home side first." if other_way else "Only test matches have forecasts."
        raise FairlineError(f"the run has no match {found[0]} v {found[1]}. {hint}")
    return meetings
