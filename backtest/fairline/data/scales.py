"""How far a league's margins and totals stray from their lines, learnt from its earlier matches."""

from dataclasses import dataclass

import polars as pl

from fairline.support.arrays import Floats, Ints, Rows


@dataclass(frozen=True, eq=False)
class Scales(Rows):
    margin_sd: Floats
    total_sd: Floats
    key_numbers: Floats
    """[row, k]: what multiplies the chance of a margin of k either way."""


@dataclass(frozen=True, eq=False)
class LearntScales:
    """The scales as they stood from time to time, sorted by league and then by time."""

    leagues: pl.Enum
    league: Ints
    known_at: Ints
    scales: Scales
