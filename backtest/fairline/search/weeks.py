"""Trials' weekly sums, held compressed: 100,000 trials have over a gigabyte of them."""

from io import BytesIO
from typing import NamedTuple

import numpy as np
import polars as pl

from fairline.support.arrays import Floats, Ints

MOST_ROWS_UNPACKED = 1_000_000


class Weekly(NamedTuple):
    """A row for each of some points, and each week in which it bet."""

    point: Ints
    week: Ints
    sums: Floats
    """[sum, row]: the first of `BET_SUMS`."""


def packed(strategy: str, numbers: Ints, weekly: Weekly) -> bytes:
    """Rows of `Record.trial_weeks`. A `point` is a position in `numbers`."""
    bets, flat_profit, clv_bets, clv_sum = weekly.sums
    columns = {
        "trial": numbers.astype(np.int32).take(weekly.point),
        "week": weekly.week.astype(np.int32),
        "bets": bets.astype(np.int32),
        "flat_profit": flat_profit,
        "clv_bets": clv_bets.astype(np.int32),
        "clv_sum": clv_sum,
    }
    rows = pl.DataFrame([pl.Series(*column) for column in columns.items()]).lazy()
    # Parquet notes each batch's strategy, so a reader can skip those of the others.
    rows = rows.select(pl.lit(strategy).alias("strategy"), pl.all()).cast({"week": pl.Date})
    rows.sink_parquet(file := BytesIO(), compression_level=1)
    return file.getvalue()


def unpacked(batches: list[bytes]) -> pl.DataFrame | pl.LazyFrame:
    """`Record.trial_weeks`. A long one stays packed, and is read a batch at a time."""
    weeks = pl.scan_parquet(batches)
    is_short = weeks.select(pl.len()).collect().item() <= MOST_ROWS_UNPACKED
    return weeks.collect() if is_short else weeks
