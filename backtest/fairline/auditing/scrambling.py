"""Two searches for look-ahead: scramble the future, and doubt what looks too good."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from fairline.auditing.plausibility import implausible_columns, implausible_forecasts
from fairline.data.matches import Matches
from fairline.data.quotes import ODDS
from fairline.data.sources.base import CORE
from fairline.engine.config import ConfigSource, Experiment, read_config
from fairline.engine.period import unsealed_matches
from fairline.engine.workers import Workers
from fairline.errors import FairlineError
from fairline.evidence.record import Record
from fairline.experiment import quietly, record, search_all
from fairline.report import terminal
from fairline.report.parts import Notice
from fairline.search.choosing import Progress

if TYPE_CHECKING:
    from rich.console import Console

TOLERANCE = 1e-9
SELECTION = ["strategy", "match", "market", "line", "selection"]


@dataclass(frozen=True)
class Audit:
    decisions: list[datetime]
    """The times at which the future was scrambled."""
    forecasts: int
    """How many were compared, over all those times."""
    leaks: list[str]

    @property
    def passed(self) -> bool:
        return not self.leaks

    def show(self, console: Console | None = None) -> None:
        days = ", ".join(f"{time:%Y-%m-%d}" for time in self.decisions)
        done = f"Scrambled all that was unknown on {days}; compared {self.forecasts:,} forecasts."
        clean = "No earlier forecast or stake moved, and nothing predicts implausibly well."
        found = [Notice(leak, "bad", "Leak:") for leak in self.leaks]
        verdict = found or [Notice(clean, "good", "Passed.")]
        terminal.show([Notice(done, "neutral"), *verdict], console)


def audit(
    config: ConfigSource | Experiment,
    *,
    samples: int = 5,
    jobs: int | None = None,
    progress: Progress = quietly,
) -> Audit:
    """Rerun with the future scrambled at `samples` decision times, spread over the test period."""
    if samples < 1:
        raise FairlineError(f"samples must be 1 or more, not {samples}.")
    experiment = read_config(config, Experiment)
    matches = experiment.data.load()
    tested = unsealed_matches(matches, experiment.walk)
    if not (matches.table["status"] == "played").any():
        raise FairlineError("the data has no played match, so there is nothing to scramble.")

    def backtest(data: Matches) -> Record:
        return record(search_all(experiment, data, tested, Workers(jobs)), tested)

    original, random = backtest(matches), np.random.default_rng(experiment.seed)
    times = original.matches["decided_at"].unique().sort()
    spans = np.array_split(np.arange(len(times)), min(samples, len(times)))
    decisions = [times[int(random.choice(span))] for span in spans]
    moved: dict[str, str] = {}
    compared = 0
    for done, time in enumerate(decisions):
        progress("Scrambling", done, len(decisions))
        decided = original.matches.filter(pl.col("decided_at") <= time)
        moved = (
            dict(_changes(original, backtest(scrambled(matches, time, random)), decided)) | moved
        )
        compared += original.prices.join(decided, on="match", how="semi").height
    doubts = [*implausible_columns(matches, tested), *implausible_forecasts(matches, original)]
    return Audit(decisions, compared, [*moved.values(), *doubts])


def scrambled(matches: Matches, time: datetime, random: np.random.Generator) -> Matches:
    """The same fixtures, with every value that was unknown at `time` swapped for another's."""
    table = matches.table
    unfinished, undecided = table["known_at"] > time, table["decided_at"] > time
    played = np.flatnonzero(table["status"] == "played")
    donors = table[random.choice(played, table.height)]
    swapped = [
        donors[name].zip_with(
            undecided if name in matches.pre_match else unfinished & (table["status"] == "played"),
            table[name],
        )
        for name in table.columns
        if name not in CORE or name.endswith("_score")
    ]
    quotes, match = matches.quotes, matches.quotes["match"]
    unknown = (undecided.gather(match) | unfinished.gather(match) & quotes["closing"]).to_numpy()
    shaken = [
        quotes[name] + (quotes[name] - 1) * (unknown * random.uniform(-0.4, 0.4, len(unknown)))
        for name in ODDS
    ]
    return replace(matches, table=table.with_columns(swapped), quotes=quotes.with_columns(shaken))


def _changes(before: Record, after: Record, decided: pl.DataFrame) -> Iterator[tuple[str, str]]:
    """For each strategy that changed, the first forecast or stake that did."""
    for table, key, value in (
        ("bets", [*SELECTION, "side", "book"], "stake"),
        ("prices", SELECTION, "probability"),
    ):
        old, new = (getattr(results, table).select(*key, value) for results in (before, after))
        both = old.join(new, on=key, how="full", coalesce=True, nulls_equal=True, suffix="_after")
        gap = (pl.col(value) - pl.col(f"{value}_after")).abs() / pl.max_horizontal(value, 1)
        changed = both.filter(gap.fill_null(1) > TOLERANCE).join(decided, on="match")
        first = changed.sort("decided_at", *key).unique("strategy", keep="first")
        for row in first.sort("strategy").iter_rows(named=True):
            was, now = (f"{row[name] or 0:.6g}" for name in (value, f"{value}_after"))
            message = (
                f"{row['strategy']}: the {value} for {row['home']} v {row['away']} "
                f"({row['market']}, {row['selection']}), decided {row['decided_at']:%Y-%m-%d}, "
                f"moved from {was} to {now}. It uses later data, or randomness with no seed."
            )
            yield row["strategy"], message
