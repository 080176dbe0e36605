"""The scales of each league of a points sport, from its results and their last lines."""

import numpy as np
import polars as pl

from fairline.data.matches import Matches
from fairline.data.quotes import DAY, microseconds
from fairline.data.scales import LearntScales, Scales
from fairline.kernels import key_numbers, walk
from fairline.support.arrays import ALWAYS, Floats, Ints

MATCHES_A_STEP = 16
PRIOR_MATCHES = 8
"""What the sport's usual deviations count for."""


def learnt_scales(matches: Matches) -> LearntScales:
    table, leagues = matches.table, pl.Enum(matches.table["league"].unique().sort())
    home, away = pl.col("home_score"), pl.col("away_score")
    results = table.select(
        "league",
        "known_at",
        margin=home - away,
        margin_miss=home - away + _last_lines(matches, "handicap"),
        total_miss=home + away - _last_lines(matches, "total"),
    )
    results = results.filter(table["status"] == "played").sort("known_at", maintain_order=True)
    codes, times, scales = [], [], []
    for code, league in enumerate(leagues.categories):
        own = results.filter(league=league)
        known, known_at = (
            np.arange(0, own.height + 1, MATCHES_A_STEP),
            microseconds(own["known_at"]),
        )
        codes.append(np.full(len(known), code))
        times.append(np.append(ALWAYS, known_at)[known])
        scales.append(
            Scales(
                _deviations(own["margin_miss"], matches.sport.margin_sd)[known],
                _deviations(own["total_miss"], matches.sport.total_sd)[known],
                _key_numbers(own["margin"].to_numpy(), known_at, known),
            )
        )
    return LearntScales(leagues, np.hstack(codes), np.hstack(times), Scales.joined(scales))


def _last_lines(matches: Matches, market: str) -> pl.Series:
    """For each match, the median of the lines that were never replaced; null without one."""
    last = matches.quoted(market).filter(pl.col("until").is_null())
    lines = last.group_by("match").agg(pl.median("line"))
    return matches.table.select("match").join(lines, "match", "left", maintain_order="left")["line"]


def _deviations(misses: pl.Series, usual: float) -> Floats:
    """After no match, after one, and so on."""
    squares = np.append(PRIOR_MATCHES * usual**2, (misses**2).fill_null(0))
    return np.sqrt(squares.cumsum() / np.append(PRIOR_MATCHES, misses.is_not_null()).cumsum())


def _key_numbers(margins: Floats, known_at: Ints, known: Ints) -> Floats:
    history = np.zeros((len(margins), walk.EXTRA + 1))
    history[:, walk.DAY], history[:, walk.EXTRA] = known_at // DAY, margins
    row = np.arange(len(known))
    steps = np.column_stack([np.zeros_like(row), known, row, row + 1])
    weights = np.empty((len(known), key_numbers.MARGINS))
    key_numbers.run(0, steps, history, np.zeros((len(known), walk.EXTRA)), weights)
    return weights
