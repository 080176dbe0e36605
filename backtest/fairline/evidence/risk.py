"""Drawdown as it happened, and in other orders of the same weeks."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fairline.evidence.returns import Returns
from fairline.support.arrays import Floats, Ints

PATHS = 1000
RUIN = 0.1
"""The share of the starting bankroll at which an account counts as ruined."""


@dataclass(frozen=True)
class Risk:
    median_drawdown: float
    bad_drawdown: float
    """Exceeded on one path in twenty."""
    loss: float
    halved: float
    ruin: float


def balances(returns: Returns, bankroll: float) -> tuple[pl.Series, Floats]:
    """The times of the first decision and of each settlement, and the bankroll after each."""
    bets = returns.bets
    settled = bets.select("settled_at", "profit").sort("settled_at", maintain_order=True)
    path = settled.with_columns(pl.col("profit").cum_sum()).filter(
        pl.col("settled_at").is_last_distinct()
    )
    times = pl.concat([bets["decided_at"].sort().head(1), path["settled_at"]])
    return times, bankroll + np.concatenate([[0.0], path["profit"].to_numpy()])


def drawdowns(balance: Floats) -> Floats:
    """How far each balance is below the highest before it, as a share of that."""
    return 1 - balance / np.maximum.accumulate(balance, axis=-1)


def worst_fall(times: pl.Series, balance: Floats) -> tuple[str | None, str | None]:
    """The dates (UTC) of the peak and the bottom of the worst drawdown, if there was one."""
    falls = drawdowns(balance)
    if not (bottom := int(falls.argmax())):
        return None, None
    peak = int(np.flatnonzero(falls[:bottom] == 0)[-1])
    return f"{times[peak]:%Y-%m-%d}", f"{times[bottom]:%Y-%m-%d}"


def simulate(
    week: Ints, profit: Floats, actual: Floats, bankroll: float, *, compounds: bool, seed: int
) -> Risk:
    """Draw as many weeks as there were, with replacement, and run the bankroll through them.

    `profit` is each bet's in the scenario. If stakes follow the bankroll, it is taken as a share of
    the balance that the `actual` profits had left when its week began.
    """
    place = np.unique(week, return_inverse=True)[1]
    weekly, made = np.bincount(place, profit), np.bincount(place, actual)
    drawn = np.random.default_rng(seed).integers(len(weekly), size=(PATHS, len(weekly)))
    if compounds:
        opening = np.maximum(bankroll + made.cumsum() - made, 1e-9 * bankroll)
        growth = np.log((1 + weekly / opening).clip(1e-12))
        paths = np.exp(growth[drawn].cumsum(axis=1).clip(-600, 600))
    else:
        paths = 1 + (weekly / bankroll)[drawn].cumsum(axis=1)
        paths[np.minimum.accumulate(paths, axis=1) <= 0] = 0
    worst = drawdowns(np.column_stack([np.ones(PATHS), paths])).max(axis=1)
    lowest = paths.min(axis=1)
    shares = (paths[:, -1] < 1, lowest <= 0.5, lowest <= RUIN)
    return Risk(*np.quantile(worst, [0.5, 0.95]).tolist(), *(float(s.mean()) for s in shares))
