"""Trials' weekly sums, held compressed: 100,000 trials have over a gigabyte of them."""

from collections.abc import Sequence
from io import BytesIO

import polars as pl

MOST_ROWS_UNPACKED = 1_000_000


def packed(strategy: str, numbers: Sequence[int], weekly: pl.DataFrame) -> bytes:
    """Rows of `Record.trial_weeks`, from sums whose `point` is a position in `numbers`."""
    rows = weekly.select(
        pl.lit(strategy).alias("strategy"),
        pl.Series("trial", numbers, pl.Int32).gather(weekly["point"]),
        pl.col("week").cast(pl.Date),
        pl.col("bets").cast(pl.Int32),
        "flat_profit",
        pl.col("clv_bets").cast(pl.Int32),
        "clv_sum",
    )
    # Parquet notes each batch's strategy, so a reader can skip those of the others.
    rows.write_parquet(file := BytesIO(), compression_level=1)
    return file.getvalue()


def unpacked(batches: list[bytes]) -> pl.DataFrame | pl.LazyFrame:
    """`Record.trial_weeks`. A long one stays packed, and is read a batch at a time."""
    weeks = pl.scan_parquet(batches)
    is_short = weeks.select(pl.len()).collect().item() <= MOST_ROWS_UNPACKED
    return weeks.collect() if is_short else weeks
