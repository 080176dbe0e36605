"""Every grid's trials, and its choice of a point for each season."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from fairline.engine.backtest import Backtest, Forecasted
from fairline.engine.config import Experiment, Forecaster, Point
from fairline.engine.recording import Choices
from fairline.engine.spells import Spell
from fairline.engine.workers import Progress, Task, Workers, blamed_on
from fairline.evidence.scores import SCORES
from fairline.search.checkpoints import Checkpoints
from fairline.search.trials import TOTALS, Grid, Scores, Seasons, Trials, seasons_of, try_points
from fairline.search.weeks import unpacked
from fairline.settings.plug_ins import PlugIn
from fairline.support.arrays import Bools, Floats, positions_of, run_starts


class Leaders:
    """One grid's best point for each season, among those tried so far."""

    def __init__(self, points: list[Point], seasons: Seasons) -> None:
        self.points, self.seasons = points, seasons
        self.scores: list[Scores] = []
        self.chosen = np.zeros(len(seasons.years), np.int64)
        self._ranks: Floats = np.full((len(seasons.years), 2), np.inf)

    def consider(self, scores: Scores) -> None:
        """Rank by the model's metric, then the staking metric, then the order of the grid."""
        self.scores.append(scores)
        ranks, season = np.vstack([[self._ranks], scores.ranks]), np.arange(len(self.chosen))
        numbers = np.vstack([self.chosen, scores.numbers[:, None].repeat(len(season), axis=1)])
        best = np.lexsort([numbers, ranks[..., 1], ranks[..., 0]], axis=0)[0]
        self._ranks, self.chosen = ranks[best, season], numbers[best, season]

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
    grids = {name: Grid.of(own, experiment.strategies[name].choose) for name, own in points.items()}
    checkpoints = Checkpoints(experiment, backtest)
    found = _try_all(backtest, points, grids, checkpoints, workers, progress)
    uneven = {}
    for name, own in found.leaders.items():
        shares = list({one.forecast.tobytes(): one.forecast for one in own.scores}.values())
        if len(shares) > 1:
            common = np.unpackbits(np.bitwise_and.reduce(shares), count=len(backtest.tested))
            grids[name], uneven[name] = grids[name]._replace(matches=common > 0), own.points
    if uneven:
        again = _try_all(backtest, uneven, grids, checkpoints, workers, progress)
        found.leaders.update(again.leaders)
        found.forecasts.update(again.forecasts)
    checkpoints.clear()
    spells = {name: own.spells(backtest.tested) for name, own in found.leaders.items()}
    return Choices(spells, found.forecasts, _tables(experiment, found.leaders), found.resumed)


class Tried(NamedTuple):
    leaders: dict[str, Leaders]
    forecasts: dict[Forecaster, Forecasted]
    """Those that some season would use."""
    resumed: int


def _try_all(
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
            leaders[name] = Leaders(own, seasons_of(backtest, grids[name].decides))
        for forecaster, numbers in positions_of(point.forecaster for point in own).items():
            task = Task(name, forecaster.model, Trials(forecaster, {}, grids))
            tasks.setdefault(forecaster, task).work.points[name] = {at: own[at] for at in numbers}
    # A lone task is all of the search or none of it, so there is nothing to resume.
    resumes, resumed, waiting = len(tasks) > 1, 0, []
    for task in tasks.values():
        saved = checkpoints.load(task.work) if resumes else []
        waiting += [] if saved else [task]
        for scores in saved:
            leaders[scores.strategy].consider(scores)
            resumed += len(scores.numbers)
    if len(waiting) == 1 and not _has_own_staking(waiting[0].work):
        waiting = [waiting[0]._replace(work=waiting[0].work._replace(jobs=workers.jobs))]
    first = len(tasks) - len(waiting)
    forecasts: dict[Forecaster, Forecasted] = {}
    progress("Forecasting", first, len(tasks))
    for done, (task, (forecast, found)) in enumerate(
        workers.perform(try_points, backtest, waiting), first + 1
    ):
        if resumes:
            checkpoints.save(task.work, found)
        for scores in found:
            leaders[scores.strategy].consider(scores)
        # A forecast is kept only while some season would use it, which bounds the memory.
        in_use = {own.points[at].forecaster for own in leaders.values() for at in set(own.chosen)}
        forecasts[task.work.forecaster] = forecast
        forecasts = {key: kept for key, kept in forecasts.items() if key in in_use}
        progress("Forecasting", done, len(tasks))
    return Tried(leaders, forecasts, resumed)


def _has_own_staking(trials: Trials) -> bool:
    """A user's rule is Python, for which threads would only queue."""
    points = (point for own in trials.points.values() for point in own.values())
    return any(issubclass(kind, PlugIn) for kind in {type(point.staking) for point in points})


def _tables(experiment: Experiment, leaders: dict[str, Leaders]) -> dict[str, Any]:
    """`Record.trials` and `Record.trial_weeks`."""
    varied = {name: experiment.strategies[name].varied(experiment.seed) for name in leaders}
    settings: dict[str, list[Any]] = {key: [] for own in varied.values() for key in own}
    for key, values in settings.items():
        for name, own in leaders.items():
            values += varied[name].get(key) or [None] * len(own.points)
    trials = pl.concat(_results(name, own) for name, own in leaders.items())
    columns = [_column(key, values) for key, values in settings.items()]
    batches = [
        scores.weeks
        for own in leaders.values()
        for scores in sorted(own.scores, key=lambda scores: scores.numbers[0])
    ]
    return {
        "trials": trials.select("strategy", "trial", *columns, pl.exclude("strategy", "trial")),
        "trial_weeks": unpacked(batches),
    }


def _results(strategy: str, leaders: Leaders) -> pl.DataFrame:
    totals = np.empty((len(leaders.points), len(TOTALS)))
    for scores in leaders.scores:
        totals[scores.numbers] = scores.totals
    used, years = np.unique(leaders.chosen), leaders.seasons.years
    seasons: list[list[int]] = [[], *(years[leaders.chosen == number].tolist() for number in used)]
    place = np.zeros(len(totals), np.int64)
    place[used] = np.arange(1, len(seasons))
    return (
        pl.DataFrame(totals, TOTALS, orient="row")
        .select(
            pl.lit(strategy).alias("strategy"),
            pl.int_range(pl.len(), dtype=pl.Int32).alias("trial"),
            pl.col("matches").cast(pl.Int64),
            pl.col(*SCORES) / pl.col("matches"),
            pl.col("bets").cast(pl.Int64),
            "staked",
            "profit",
            roi=pl.col("profit") / pl.col("staked"),
            flat_roi=pl.col("flat_profit") / pl.col("bets"),
            clv=pl.col("clv_sum") / pl.col("clv_bets"),
            chosen_in=pl.Series(seasons, dtype=pl.List(pl.Int32)).gather(place),
        )
        .fill_nan(None)
    )


def _column(name: str, values: list[Any]) -> pl.Series:
    """Numbers if all are, otherwise text."""
    if all(isinstance(value, int | float | None) for value in values):
        return pl.Series(name, values, strict=False)
    return pl.Series(name, [None if value is None else str(value) for value in values])
