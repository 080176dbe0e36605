"""Every grid's trials, and its choice of a point for each season."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from fairline.engine.backtest import Backtest, Forecasted
from fairline.engine.config import Experiment, Forecaster, Point
from fairline.engine.recording import Choices, Spell
from fairline.engine.workers import Progress, Task, Workers, blamed_on
from fairline.evidence.scores import SCORES
from fairline.search.checkpoints import Checkpoints
from fairline.search.trials import (
    WEEKLY,
    Grid,
    Score,
    Seasons,
    Trial,
    Trials,
    seasons_of,
    try_points,
)
from fairline.settings.grid import Choice
from fairline.settings.plug_ins import PlugIn
from fairline.support.arrays import Bools, Floats, run_starts

MATCHES_WORTH_THREADS = 30_000


class Leaders:
    """One grid's best point for each season, among those tried so far."""

    def __init__(self, points: list[Point], seasons: Seasons, choice: Choice) -> None:
        self.points, self.seasons, self.choice = points, seasons, choice
        self.chosen = np.zeros(len(seasons.years), np.int64)
        self._ranks: Floats = np.full((len(seasons.years), 2), np.inf)

    def consider(self, number: int, score: Score) -> None:
        """Rank by the model's metric, then the staking metric, then the order of the grid."""
        ranks = score.ranks(self.choice)
        ahead, level = ranks < self._ranks, ranks == self._ranks
        earlier = level[:, 1] & (number < self.chosen)
        better = ahead[:, 0] | level[:, 0] & (ahead[:, 1] | earlier)
        self._ranks[better], self.chosen[better] = ranks[better], number

    def spells(self, tested: Bools) -> list[Spell]:
        is_new = run_starts(self.chosen)
        spell = (np.cumsum(is_new) - 1)[self.seasons.of_match]
        chosen = (self.points[number] for number in self.chosen[is_new])
        return [Spell(point, tested & (spell == at)) for at, point in enumerate(chosen)]


def search(
    experiment: Experiment,
    backtest: Backtest,
    points: dict[str, list[Point]],
    workers: Workers,
    progress: Progress,
) -> Choices:
    """Try the `points` of these strategies, and give each season the best on earlier seasons."""
    grids, checkpoints = {name: Grid.of(own) for name, own in points.items()}, Checkpoints(backtest)
    found = _try_all(experiment, backtest, points, grids, checkpoints, workers, progress)
    uneven = {}
    for name, own in points.items():
        scores = (found.scores[name, number] for number in range(len(own)))
        shares = list({score.forecast.tobytes(): score.forecast for score in scores}.values())
        if len(shares) > 1:
            common = np.unpackbits(np.bitwise_and.reduce(shares), count=len(backtest.tested))
            grids[name], uneven[name] = grids[name]._replace(matches=common > 0), own
    if uneven:
        again = _try_all(experiment, backtest, uneven, grids, checkpoints, workers, progress)
        found.leaders.update(again.leaders)
        found.scores.update(again.scores)
        found.forecasts.update(again.forecasts)
    checkpoints.clear()
    spells = {name: own.spells(backtest.tested) for name, own in found.leaders.items()}
    return Choices(spells, found.forecasts, _tables(found.leaders, found.scores), found.resumed)


class Tried(NamedTuple):
    leaders: dict[str, Leaders]
    scores: dict[Trial, Score]
    forecasts: dict[Forecaster, Forecasted]
    """Those that some season would use."""
    resumed: int


def _try_all(
    experiment: Experiment,
    backtest: Backtest,
    points: dict[str, list[Point]],
    grids: dict[str, Grid],
    checkpoints: Checkpoints,
    workers: Workers,
    progress: Progress,
) -> Tried:
    leaders = {}
    tasks: dict[Forecaster, Task[Trials]] = {}
    for name, own in points.items():
        with blamed_on(name):
            seasons = seasons_of(backtest, grids[name].decides)
        leaders[name] = Leaders(own, seasons, experiment.strategies[name].choose)
        for number, point in enumerate(own):
            if (forecaster := point.forecaster) not in tasks:
                tasks[forecaster] = Task(name, point.model, Trials(forecaster, {}, grids))
            tasks[forecaster].work.points[name, number] = point
    scores: dict[Trial, Score] = {}

    def consider(found: dict[Trial, Score]) -> None:
        scores.update(found)
        for (name, number), score in found.items():
            leaders[name].consider(number, score)

    waiting = []
    for task in tasks.values():
        if (saved := checkpoints.load(task.work)) is None:
            waiting.append(task)
        else:
            consider(saved)
    if len(waiting) == 1 and _gains_from_threads(backtest, waiting[0].work):
        waiting = [waiting[0]._replace(work=waiting[0].work._replace(jobs=workers.jobs))]
    resumed, first = len(scores), len(tasks) - len(waiting)
    forecasts: dict[Forecaster, Forecasted] = {}
    progress("Forecasting", first, len(tasks))
    for done, (task, (forecast, found)) in enumerate(
        workers.perform(try_points, backtest, waiting), first + 1
    ):
        checkpoints.save(task.work, found)
        consider(found)
        # A forecast is kept only while some season would use it, which bounds the memory.
        in_use = {own.points[at].forecaster for own in leaders.values() for at in set(own.chosen)}
        forecasts[task.work.forecaster] = forecast
        forecasts = {key: kept for key, kept in forecasts.items() if key in in_use}
        progress("Forecasting", done, len(tasks))
    return Tried(leaders, scores, forecasts, resumed)


def _gains_from_threads(backtest: Backtest, trials: Trials) -> bool:
    """On few matches a trial is mostly Python, as a user's own staking is, and threads queue."""
    own_code = any(isinstance(point.staking, PlugIn) for point in trials.points.values())
    return backtest.tested.sum() >= MATCHES_WORTH_THREADS and not own_code


def _tables(leaders: dict[str, Leaders], by_trial: dict[Trial, Score]) -> dict[str, pl.DataFrame]:
    """`Record.trials` and `Record.trial_weeks`."""
    order = [(name, at) for name, own in leaders.items() for at in range(len(own.points))]
    scores = [by_trial[trial] for trial in order]
    identity = pl.DataFrame(order, {"strategy": pl.String, "trial": pl.Int32}, orient="row")
    varied = [leaders[name].points[at].varied for name, at in order]
    keys = dict.fromkeys(key for point in varied for key in point)
    totals = Score(np.array([score.known[:, -1] for score in scores]).T, *scores[0][1:]).sums()
    trials = identity.hstack([_column(key, [one.get(key) for one in varied]) for key in keys])
    trials = trials.hstack(
        pl.DataFrame(totals)
        .select(
            pl.col("matches").cast(pl.Int64),
            pl.col(*SCORES) / pl.col("matches"),
            pl.col("bets").cast(pl.Int64),
            "staked",
            "profit",
            roi=pl.col("profit") / pl.col("staked"),
            flat_roi=pl.col("flat_profit") / pl.col("bets"),
            clv=pl.col("clv_sum") / pl.col("clv_bets"),
        )
        .fill_nan(None)
    )
    chosen_in = [
        leaders[name].seasons.years[leaders[name].chosen == at].tolist() for name, at in order
    ]
    weekly = dict(zip(WEEKLY, np.hstack([score.weekly for score in scores]), strict=True))
    weeks = identity[np.repeat(np.arange(len(order)), [len(score.weeks) for score in scores])]
    weeks = weeks.with_columns(
        week=pl.Series(np.hstack([score.weeks for score in scores])).cast(pl.Date), **weekly
    )
    return {
        "trials": trials.with_columns(chosen_in=pl.Series(chosen_in, dtype=pl.List(pl.Int32))),
        "trial_weeks": weeks.with_columns(pl.col("bets", "clv_bets").cast(pl.Int32)),
    }


def _column(name: str, values: list[Any]) -> pl.Series:
    """Numbers if all are, otherwise text."""
    if all(isinstance(value, int | float | None) for value in values):
        return pl.Series(name, values, strict=False)
    return pl.Series(name, [None if value is None else str(value) for value in values])
