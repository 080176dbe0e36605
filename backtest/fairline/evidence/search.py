"""What a search over many trials is worth. Arrays have a row a trial and a column a week."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from fairline.evidence.verdict import FEWEST_BETS, FEWEST_WEEKS
from fairline.support.arrays import Floats, Ints, run_starts
from fairline.support.threads import in_threads

RESAMPLES = 1000
BLOCKS = 12
TIE = 5e-13
SUMS = ("flat_profit", "clv_sum", "bets")
ROWS_AT_ONCE = 200_000
TRIALS_AT_ONCE = 1000


class SuperiorAbility:
    """Hansen's (2005) consistent test of "no trial gains on average", resampling weeks.

    It needs only the best trial of each resample, so the trials can come a batch at a time.
    """

    def __init__(self, weeks: int, seed: int, *, any_gains: bool = True) -> None:
        """Where it is known that no trial gains, the answer needs no resamples."""
        self._weeks, self._seed, self._any_gains = weeks, seed, any_gains
        self._best, self._best_by_luck = -np.inf, np.full(RESAMPLES, -np.inf)

    @cached_property
    def _drawn(self) -> Floats:
        """[week, resample]: the share of the resample that is that week."""
        weeks, random = self._weeks, np.random.default_rng(self._seed)
        return random.multinomial(weeks, np.full(weeks, 1 / weeks), RESAMPLES).T / weeks

    def add(self, gains: Floats) -> None:
        if (weeks := self._weeks) < FEWEST_WEEKS:
            return
        if not self._any_gains:
            if self._best < 0 and (gains.std(axis=1) > 1e-12).any():
                self._best = 0.0
            return
        for batch in np.array_split(gains, len(gains) // TRIALS_AT_ONCE + 1):
            mean = batch.mean(axis=1)
            luck = batch - mean[:, None]
            error = np.sqrt(np.einsum("ij,ij->i", luck, luck)) / weeks
            if not (varies := error * np.sqrt(weeks) > 1e-12).all():
                mean, luck, error = mean[varies], luck[varies], error[varies]
            score = mean / error
            # Hopeless trials keep their mean, so that adding them does not weaken the test.
            kept = np.where(score > -np.sqrt(2 * np.log(np.log(weeks))), 0, mean)
            luck += kept[:, None]
            luck /= error[:, None]
            by_luck = (luck @ self._drawn).max(axis=0, initial=-np.inf)
            self._best = score.max(initial=self._best)
            self._best_by_luck = np.maximum(self._best_by_luck, by_luck)

    @property
    def p_value(self) -> float | None:
        if self._best <= 0:
            return None if self._best == -np.inf else 1.0
        return float((1 + (self._best_by_luck >= self._best).sum()) / (1 + RESAMPLES))


def by_period(weekly: Floats) -> Floats:
    """Sums over `BLOCKS` periods of time, or the weeks themselves if there are fewer."""
    count = min(BLOCKS, weeks := weekly.shape[1])
    return np.add.reduceat(weekly, np.arange(count) * weeks // count, axis=1)


def overfitting_probability(gains: Floats, bets: Floats) -> float | None:
    """How often the best trial on half of the time is below the median on the other half.

    This is the symmetric cross-validation of Bailey, Borwein, Lopez de Prado and Zhu (2017), on
    the mean gain a bet. Trials with a handful of bets would win most halves, so they are left out.
    """
    weeks = gains.shape[1]
    if (solid := bets.sum(axis=1) >= FEWEST_BETS).sum() > 1:
        gains, bets = gains[solid], bets[solid]
    if weeks < BLOCKS or len(gains) < 2:
        return None
    gains, bets = (np.ascontiguousarray(by_period(own).T) for own in (gains, bets))
    below = []
    for chosen in combinations(range(1, BLOCKS), BLOCKS // 2):
        halves = chosen, [period for period in range(BLOCKS) if period not in chosen]
        with np.errstate(invalid="ignore"):
            one, other = (_sum_of(gains, half) / _sum_of(bets, half) for half in halves)
        if not (both := np.isfinite(one + other)).all():
            one, other = one[both], other[both]
        if len(one) < 2:
            continue
        for seen, unseen in ((one, other), (other, one)):
            own = unseen[seen.argmax()]
            lead = np.count_nonzero(unseen < own - TIE) - np.count_nonzero(unseen > own + TIE)
            below.append((1 - np.sign(lead)) / 2)
    return float(np.mean(below)) if below else None


def _sum_of(periods: Floats, half: Sequence[int]) -> Floats:
    """A matrix product would start threads, which cost more than they save here."""
    total = periods[half[0]].copy()
    for period in half[1:]:
        total += periods[period]
    return total


def summarise_search(
    trials: pl.DataFrame, weekly: pl.DataFrame | pl.LazyFrame, seed: int
) -> dict[str, Any]:
    """For one strategy's rows of `Record.trials` and `Record.trial_weeks`."""
    weekly = weekly.lazy().select("trial", pl.col("week").to_physical(), pl.col(SUMS).fill_null(0))
    weeks = weekly.select(pl.col("week").unique().sort()).collect(engine="streaming")["week"]
    roi, clv = (
        SuperiorAbility(len(weeks), seed, any_gains=bool((trials[name].cast(pl.Float64) > 0).any()))
        for name in ("flat_roi", "clv")
    )
    periods = []
    spread = partial(_spread, weeks=weeks.to_numpy())
    for numbers, (profit, clv_sum, bets) in in_threads(spread, _whole_trials(weekly)):
        roi.add(profit)
        clv.add(clv_sum)
        periods.append((numbers, by_period(profit), by_period(bets)))
    overfitting = None
    if periods:
        numbers, profit, bets = map(np.concatenate, zip(*periods, strict=True))
        overfitting = overfitting_probability(profit[order := numbers.argsort()], bets[order])
    return {
        "trials": trials.height,
        "roi_p_value": roi.p_value,
        "clv_p_value": clv.p_value,
        "overfitting_probability": overfitting,
        "best_in_hindsight": {
            metric: _best(trials, metric) for metric in ("log_loss", "clv", "flat_roi")
        },
    }


def _whole_trials(weekly: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    """A batch at a time, as a large grid's would not fit in memory. A trial's rows are together."""
    rest = None
    for batch in weekly.collect_batches(chunk_size=ROWS_AT_ONCE):
        if batch.height:
            rows = batch if rest is None else pl.concat([rest, batch])
            trial = rows["trial"].to_numpy()
            last = int((trial == trial[-1]).argmax())
            rest = rows[last:]
            yield from [rows[:last]] if last else []
    yield from [] if rest is None else [rest]


def _spread(rows: pl.DataFrame, weeks: Ints) -> tuple[Ints, Floats]:
    """The numbers of these trials, and their [`SUMS`, trial, week]."""
    trial = rows["trial"].to_numpy()
    is_first = run_starts(trial)
    column_on = np.searchsorted(weeks, np.arange(weeks[0], weeks[-1] + 1))
    cell = (is_first.cumsum() - 1) * len(weeks) + column_on.take(rows["week"].to_numpy() - weeks[0])
    sums = np.zeros((len(SUMS), is_first.sum() * len(weeks)))
    for cells, name in zip(sums, SUMS, strict=True):
        cells[cell] = rows[name].to_numpy()
    return trial[is_first], sums.reshape(len(SUMS), -1, len(weeks))


def _best(trials: pl.DataFrame, metric: str) -> int | None:
    """The trial's number. A trial with a handful of bets wins only if all have so few."""
    scored = trials.filter(pl.col(metric).cast(pl.Float64).is_finite()).sort("trial")
    if metric == "log_loss":
        place = scored[metric].arg_min()
    else:
        solid = scored.filter(pl.col("bets") >= FEWEST_BETS)
        scored = solid if solid.height else scored
        place = scored[metric].arg_max()
    return None if place is None else scored["trial"][place]
