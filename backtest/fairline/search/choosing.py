"""Every forecast that an experiment needs, each made once, and each grid's choice by season."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from fairline.engine.config import Experiment, Point
from fairline.engine.workers import Workers
from fairline.evidence.scores import SCORES
from fairline.models.base import Model
from fairline.search.checkpoints import Checkpoints
from fairline.search.trials import WEEKLY, Arena, Done, Score, Task
from fairline.support.arrays import Floats

Progress = Callable[[str, int, int], None]
"""Told the stage, and how much of how much is done."""


class Search:
    def __init__(
        self, experiment: Experiment, points: dict[str, list[Point]], arena: Arena
    ) -> None:
        self.experiment, self.points, self.arena = experiment, points, arena
        self.grids = [name for name, strategy in experiment.strategies.items() if strategy.grid]
        seasons = len(arena.seasons[0])
        self.chosen = {name: np.zeros(seasons, np.int64) for name in points}
        """For each strategy and season, the point that did best on earlier seasons."""
        self._best: dict[str, Floats] = {name: np.full((seasons, 2), np.inf) for name in self.grids}
        self.scores: dict[tuple[str, int], Score] = {}
        self.forecasts: dict[str, Done] = {}
        self.resumed = 0
        self._keys: dict[int, str] = {}

    def key(self, model: Model) -> str:
        if id(model) not in self._keys:
            self._keys[id(model)] = model.as_json()
        return self._keys[id(model)]

    def run(self, workers: Workers, progress: Progress) -> None:
        tasks: dict[str, Task] = {}
        for name, points in self.points.items():
            for trial, point in enumerate(points):
                task = tasks.setdefault(self.key(point.model), Task(name, point.model, {}))
                if name in self.grids:
                    task.trials[name, trial] = point
        checkpoints, waiting = Checkpoints(self.arena), {}
        for key, task in tasks.items():
            if (scores := checkpoints.load(key, task)) is None:
                waiting[key] = task
            else:
                self._record(scores)
                self.resumed += len(scores)
        progress("Forecasting", len(tasks) - len(waiting), len(tasks))
        for count, (key, done) in enumerate(workers.perform(self.arena, waiting), 1):
            checkpoints.save(key, tasks[key], done.scores)
            self._record(done.scores)
            # A forecast is kept only while some season would use it, which bounds the memory.
            in_use = self._in_use()
            self.forecasts = {
                k: v for k, v in (self.forecasts | {key: done}).items() if k in in_use
            }
            progress("Forecasting", len(tasks) - len(waiting) + count, len(tasks))
        resumed = {
            key: tasks[key]._replace(trials={}) for key in self._in_use() - {*self.forecasts}
        }
        self.forecasts |= dict(workers.perform(self.arena, resumed)) if resumed else {}
        checkpoints.clear()

    def _in_use(self) -> set[str]:
        chosen = self.chosen.items()
        return {self.key(self.points[name][at].model) for name, trials in chosen for at in trials}

    def _record(self, scores: dict[tuple[str, int], Score]) -> None:
        """Rank by the model's metric, then the staking metric, then the order of the grid."""
        self.scores |= scores
        for (name, trial), score in scores.items():
            ranks, best = score.ranks(self.experiment.strategies[name].choose), self._best[name]
            ahead, level = ranks < best, ranks == best
            earlier = level[:, 1] & (trial < self.chosen[name])
            better = ahead[:, 0] | level[:, 0] & (ahead[:, 1] | earlier)
            best[better], self.chosen[name][better] = ranks[better], trial

    def tables(self) -> dict[str, pl.DataFrame]:
        """`Record.trials` and `Record.trial_weeks`, where there is a grid."""
        order = [(name, at) for name in self.grids for at in range(len(self.points[name]))]
        if not order:
            return {}
        scores = [self.scores[trial] for trial in order]
        identity = pl.DataFrame(order, {"strategy": pl.String, "trial": pl.Int32}, orient="row")
        varied = [self.points[name][at].varied for name, at in order]
        keys = dict.fromkeys(key for point in varied for key in point)
        totals = Score(np.array([score.known[:, -1] for score in scores]).T, *scores[0][1:]).sums()
        seasons, sums = self.arena.seasons[0], pl.DataFrame(totals)
        trials = identity.hstack([_column(key, [one.get(key) for one in varied]) for key in keys])
        trials = trials.hstack(
            sums.select(
                pl.col("matches").cast(pl.Int64),
                pl.col(*SCORES) / pl.col("matches"),
                pl.col("bets").cast(pl.Int64),
                "staked",
                "profit",
                roi=pl.col("profit") / pl.col("staked"),
                flat_roi=pl.col("flat_profit") / pl.col("bets"),
                clv=pl.col("clv_sum") / pl.col("clv_bets"),
            ).fill_nan(None)
        )
        chosen_in = [seasons[self.chosen[name] == at].tolist() for name, at in order]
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
