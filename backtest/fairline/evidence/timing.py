"""What bets on timestamped prices say of when and where to bet, and of how quick one must be."""

from typing import Any

import polars as pl

from fairline.evidence.inference import weekly_mean
from fairline.evidence.returns import Returns, bands

HOURS = (1, 3, 6, 12, 24, 48, 96)
MINUTES = (1, 2, 5, 15, 30, 60, 180, 720)


def summarise_timing(returns: Returns, delays: pl.DataFrame | None) -> dict[str, Any] | None:
    """None where no bet's price has a time, and no watch was kept."""
    lasted = returns.bets["lasted_minutes"].drop_nulls()
    delays = None if delays is None or delays.is_empty() else delays
    if lasted.is_empty() and delays is None:
        return None
    hours = (pl.col("kickoff") - pl.col("struck_at")).dt.total_microseconds() / 3.6e9
    to_kickoff = pl.col("lasted_minutes") >= 60 * hours - 1e-6
    timed = returns.bets.drop_nulls("lasted_minutes")
    return {
        "by_hours_before": returns.by(bands(hours, HOURS, "g")),
        "by_book": returns.by(pl.col("book").cast(pl.String)),
        "by_delay": [] if delays is None else _by_delay(delays),
        "by_minutes_lasted": Returns(timed).by(bands(pl.col("lasted_minutes"), MINUTES, "g")),
        "median_minutes_lasted": lasted.median(),
        "lasted_to_kickoff": timed.select(to_kickoff.mean()).item(),
    }


def _by_delay(delays: pl.DataFrame) -> list[dict[str, Any]]:
    rows = []
    for (delay,), weekly in delays.sort("delay_minutes").group_by(
        "delay_minutes", maintain_order=True
    ):
        week = weekly["week"].to_physical().to_numpy()
        bets, profit, valued, clv = (
            weekly[name].cast(pl.Float64) for name in ("bets", "flat_profit", "clv_bets", "clv_sum")
        )
        rows.append(
            {"group": delay, "bets": int(bets.sum()), "missed": int(weekly["missed"].sum())}
            | {"flat_roi": weekly_mean(week, (profit / bets).to_numpy(), bets.to_numpy()).value}
            | weekly_mean(week, (clv / valued).to_numpy(), valued.to_numpy()).named("clv")
        )
    return rows
