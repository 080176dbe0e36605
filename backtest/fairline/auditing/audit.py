"""Two searches for look-ahead: scramble the future, and doubt what looks too good."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import polars as pl
from rich.console import Console

from fairline.auditing.plausibility import implausible_columns, implausible_forecasts
from fairline.clock.decisions import first_looks
from fairline.data.cleaning.soundness import require_sound
from fairline.data.matches import CORE, Matches
from fairline.data.quotes import as_times, selections_in
from fairline.engine.backtest import Backtest
from fairline.engine.config import ConfigSource, Experiment, read_config
from fairline.engine.period import unsealed_matches
from fairline.engine.workers import Progress, Workers, quietly
from fairline.errors import FairlineError
from fairline.evidence.record import Record
from fairline.experiment import recorded
from fairline.report import terminal
from fairline.report.parts import Notice
from fairline.settings.decide import Decide

TOLERANCE = 1e-9
SELECTION = ["strategy", "match", "decided_at", "market", "line", "selection"]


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
        done = (
            f"Scrambled all that was unknown on {days}; compared {self.forecasts:,} forecasts and "
            "rules' bets."
        )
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
    in_data = [f"The data is at fault. {doubt}" for doubt in require_sound(matches)]
    tested = unsealed_matches(matches, experiment.walk)
    if not (matches.table["status"] == "played").any():
        raise FairlineError("the data has no played match, so there is nothing to scramble.")

    def results_of(data: Backtest) -> Record:
        return recorded(experiment, data, tested, Workers(jobs))

    backtest = Backtest.of(experiment, matches, tested)
    original, random = results_of(backtest), np.random.default_rng(experiment.seed)
    points = [backtest.with_defaults(experiment.points_of(name)) for name in experiment.strategies]
    decides = {point.decide for own in points for point in own}
    first_seen = np.min([first_looks(matches, decide) for decide in decides], axis=0)
    decided = original.prices.lazy().select("decided_at").collect().to_series()
    times = pl.concat([decided, original.chosen["struck_at"]]).unique().sort()
    if times.is_empty():
        raise FairlineError("no strategy made a forecast or a bet, so there is nothing to audit.")
    spans = np.array_split(np.arange(len(times)), min(samples, len(times)))
    decisions = [times[int(random.choice(span))] for span in spans]
    moved: dict[str, str] = {}
    compared = 0
    for done, time in enumerate(decisions):
        progress("Scrambling", done, len(decisions))
        undecided = as_times(first_seen) > time
        other = replace(backtest, matches=scrambled(matches, time, undecided, random))
        moved = dict(_changes(original, results_of(other), time)) | moved
        moved = dict(_moved_features(backtest, other, decides, time)) | moved
        compared += int((decided <= time).sum())
        compared += original.bets.filter(
            pl.col("edge").is_null(), pl.col("decided_at") <= time
        ).height
    latest = max(decides, key=lambda decide: first_looks(matches, decide).mean())
    knowing = replace(backtest.knowing(latest), decide=latest)
    doubts = [*implausible_columns(knowing, tested), *implausible_forecasts(matches, original)]
    return Audit(decisions, compared, [*moved.values(), *(in_data or doubts)])


def scrambled(
    matches: Matches, time: datetime, undecided: pl.Series, random: np.random.Generator
) -> Matches:
    """The same fixtures, with every value that was unknown at `time` swapped for another's.

    `undecided` marks the matches that no strategy had looked at by then.
    """
    table = matches.table
    unfinished, played = table["known_at"] > time, table["status"] == "played"
    donors = table[random.choice(np.flatnonzero(played), table.height)]
    swapped = [
        donors[name].zip_with(
            undecided if name in matches.pre_match else unfinished & played, table[name]
        )
        for name in table.columns
        if name not in CORE or name.endswith("_score")
    ]

    def shaken(quotes: pl.DataFrame) -> pl.DataFrame:
        match = quotes["match"]
        if_untimed = undecided.gather(match) | unfinished.gather(match) & quotes["closing"]
        unknown = (quotes["quoted_at"] > time).fill_null(if_untimed).to_numpy()
        return quotes.with_columns(
            quotes[name] + (quotes[name] - 1) * (unknown * random.uniform(-0.4, 0.4, len(unknown)))
            for name in selections_in(quotes)
        )

    quote_tables = {key: shaken(quotes) for key, quotes in matches.quote_tables.items()}
    return replace(matches, table=table.with_columns(swapped), quote_tables=quote_tables)


def _moved_features(
    before: Backtest, after: Backtest, decides: set[Decide], time: datetime
) -> Iterator[tuple[str, str]]:
    """Each named feature whose value changed for a match that had been decided by `time`."""
    for decide in decides:
        decided = as_times(first_looks(before.matches, decide)) <= time
        old, new = (one.knowing(decide).known.columns for one in (before, after))
        for name in old.columns:
            was, now = (own[name].filter(decided).cast(pl.Float64).to_numpy() for own in (old, new))
            if not np.allclose(was, now, rtol=0, atol=1e-6, equal_nan=True):
                message = "It uses later data, or randomness with no seed."
                yield (
                    name,
                    f"the feature '{name}' moved for a match decided by {time:%Y-%m-%d}. {message}",
                )


def _changes(before: Record, after: Record, time: datetime) -> Iterator[tuple[str, str]]:
    """For each strategy that changed up to `time`, the first forecast or stake that did."""
    for table, key, value, made_at in (
        ("bets", [*SELECTION, "side", "book", "opposes"], "stake", "struck_at"),
        ("prices", SELECTION, "probability", "decided_at"),
    ):
        old, new = (
            getattr(results, table)
            .lazy()
            .filter(pl.col(made_at) <= time)
            .select(*key, value)
            .collect()
            for results in (before, after)
        )
        both = old.join(new, on=key, how="full", coalesce=True, nulls_equal=True, suffix="_after")
        gap = (pl.col(value) - pl.col(f"{value}_after")).abs() / pl.max_horizontal(value, 1)
        teams = before.matches.select("match", "home", "away")
        changed = both.filter(gap.fill_null(1) > TOLERANCE).join(teams, on="match")
        first = changed.sort("decided_at", *key).unique("strategy", keep="first")
        for row in first.sort("strategy").iter_rows(named=True):
            was, now = (f"{row[name] or 0:.6g}" for name in (value, f"{value}_after"))
            message = (
                f"{row['strategy']}: the {value} for {row['home']} v {row['away']} "
                f"({row['market']}, {row['selection']}), decided {row['decided_at']:%Y-%m-%d}, "
                f"moved from {was} to {now}. It uses later data, or randomness with no seed."
            )
            yield row["strategy"], message
