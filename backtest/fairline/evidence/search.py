"""What a search over many trials is worth. Arrays have a row a trial and a column a week."""

from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from fairline.evidence.verdict import FEWEST_BETS, FEWEST_WEEKS
from fairline.support.arrays import Floats

RESAMPLES = 1000
BLOCKS = 12
TRIALS_AT_ONCE = 2000


def superior_ability(gains: Floats, seed: int) -> float | None:
    """Hansen's (2005) consistent p-value for "no trial gains on average", resampling weeks."""
    weeks = gains.shape[1]
    if weeks < FEWEST_WEEKS or not (varies := gains.std(axis=1) > 1e-12).any():
        return None
    gains = gains[varies]
    mean, error = gains.mean(axis=1), gains.std(axis=1) / np.sqrt(weeks)
    if mean.max() <= 0:
        return 1.0
    # Hopeless trials keep their mean, so that adding them does not weaken the test.
    centre = np.where(mean / error > -np.sqrt(2 * np.log(np.log(weeks))), mean, 0)
    scaled = (gains - centre[:, None]) / error[:, None]
    drawn = np.random.default_rng(seed).multinomial(weeks, np.full(weeks, 1 / weeks), RESAMPLES)
    best = np.max([(batch @ drawn.T).max(axis=0) for batch in _batches(scaled / weeks)], axis=0)
    return float((1 + (best >= (mean / error).max()).sum()) / (1 + RESAMPLES))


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
    starts = np.arange(BLOCKS) * weeks // BLOCKS
    gains, bets = np.add.reduceat(gains, starts, axis=1), np.add.reduceat(bets, starts, axis=1)
    below = []
    for chosen in combinations(range(1, BLOCKS), BLOCKS // 2):
        half = np.zeros(BLOCKS)
        half[list(chosen)] = 1
        counts = bets @ half, bets @ (1 - half)
        both = (counts[0] > 0) & (counts[1] > 0)
        if both.sum() < 2:
            continue
        one, other = (
            (gains @ half)[both] / counts[0][both],
            (gains @ (1 - half))[both] / counts[1][both],
        )
        for seen, unseen in ((one, other), (other, one)):
            lead = np.sign((unseen[seen.argmax()] - unseen).round(12)).sum()
            below.append((1 - np.sign(lead)) / 2)
    return float(np.mean(below)) if below else None


def summarise_search(trials: pl.DataFrame, weekly: pl.DataFrame, seed: int) -> dict[str, Any]:
    """For one strategy's rows of `Record.trials` and `Record.trial_weeks`."""
    row, column = (weekly[key].rank("dense").to_numpy() - 1 for key in ("trial", "week"))

    def grid(name: str) -> Floats:
        values = np.zeros((weekly["trial"].n_unique(), weekly["week"].n_unique()))
        values[row, column] = weekly[name].fill_null(0).to_numpy()
        return values

    profit = grid("flat_profit")
    return {
        "trials": trials.height,
        "roi_p_value": superior_ability(profit, seed),
        "clv_p_value": superior_ability(grid("clv_sum"), seed),
        "overfitting_probability": overfitting_probability(profit, grid("bets")),
        "best_in_hindsight": {
            metric: _best(trials, metric) for metric in ("log_loss", "clv", "flat_roi")
        },
    }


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


def _batches(rows: Floats) -> list[Floats]:
    return np.array_split(rows, -(-len(rows) // TRIALS_AT_ONCE))
