"""Why each forecast, or each rule's pick, was what it was."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from fairline.data.matches import SIDES
from fairline.engine.backtest import Bettor
from fairline.engine.config import Point
from fairline.evidence.record import DETAIL_KINDS
from fairline.predictors.named import columns_named_in
from fairline.support.arrays import Bools, Floats, Ints


def details_of(bettor: Bettor, point: Point, only: Bools) -> Iterator[pl.LazyFrame]:
    """The rows of `Record.details` for these matches, but for the strategy."""
    forecast, in_windows = bettor.forecasted
    board = bettor.backtest.board(point.statistic, point.decide)
    match = np.flatnonzero(only)
    row: Ints | slice = (
        match if in_windows is None else in_windows.latest(match, board.decisions.at[match])
    )
    if in_windows is None and match[-1] - match[0] < len(match):
        row = slice(match[0], match[-1] + 1)  # Matches that are together need no copy.
    by_kind: dict[str, Mapping[str, Floats]] = {
        "estimate": {name: own[row] for name, own in forecast.details.items()},
        "feature": {name: own[row] for name, own in forecast.features.items()},
        "coefficient": {
            f"coefficient of {name}": own[row] for name, own in forecast.coefficients.items()
        },
    }
    known = board.matches.before.select(pl.selectors.numeric() | pl.selectors.boolean())
    named = columns_named_in(list(point.picker))
    named |= {
        side + name[name.index("_") :]
        for name in named
        for side in SIDES
        if name.startswith(("team_", "opponent_"))
    }
    by_kind["condition"] = {
        name: known[name].cast(pl.Float64).to_numpy()[match]
        for name in sorted(named & set(known.columns) - forecast.features.keys())
    }
    matches = pl.Series("match", match, pl.Int32)
    for kind, values in by_kind.items():
        for name, own in values.items():
            rows = pl.LazyFrame([matches, pl.Series("value", own)])
            yield rows.filter(pl.col("value").is_not_nan()).select(
                "match",
                pl.lit(kind, DETAIL_KINDS).alias("kind"),
                pl.lit(name, pl.Categorical).alias("name"),
                pl.col("value").cast(pl.Float64),
            )
