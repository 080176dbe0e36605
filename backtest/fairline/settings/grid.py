"""Grids of settings: their ranges, their points and how one is chosen."""

import math
import random
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from fairline.settings.options import Options

MAX_POINTS = 100_000
BetMetric = Literal["clv", "total_clv", "roi", "profit"]


class Range(Options):
    """Numbers from one end to the other, both included."""

    start: float = Field(alias="from")
    """The first value."""
    to: float
    """The last value."""
    step: float | None = Field(None, gt=0)
    """The gap between values."""
    points: int | None = Field(None, ge=2, le=MAX_POINTS)
    """Or how many values."""
    log: bool = False
    """Space `points` by equal ratios."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.step is None) == (self.points is None) or self.to < self.start:
            raise ValueError("a range needs `from` below `to`, and one of `step` and `points`.")
        if self.log and (self.start <= 0 or self.points is None):
            raise ValueError("a log range needs `points`, and `from` above zero.")
        if self.step and (self.to - self.start) / self.step > MAX_POINTS:
            raise ValueError(f"this range has over {MAX_POINTS:,} values. Use a larger step.")
        return self

    def values(self) -> list[float]:
        if self.step:
            spaced = np.arange(self.start, self.to + self.step * 1e-9, self.step)
        else:
            spaced = (np.geomspace if self.log else np.linspace)(
                self.start, self.to, self.points or 2
            )
        rounded = [float(f"{round(value, 12):.10g}") for value in spaced]
        return [int(value) if value.is_integer() else value for value in rounded]


class Choice(Options):
    """How each season's grid point is chosen, from earlier test seasons alone."""

    model: Literal["log_loss", "brier", "rps"] | BetMetric = "log_loss"
    """What ranks the model's settings."""
    staking: BetMetric = "clv"
    """What ranks staking, betting and decide settings. With no closing prices, `clv` is `roi`."""
    min_bets: int = Field(30, ge=1)
    """A point with fewer earlier bets ranks last."""


def combinations(axes: dict[str, list[Any]], sample: int | None, seed: int) -> dict[str, list[int]]:
    """For each axis, every point's position on it. The last axis changes fastest."""
    size = math.prod(map(len, axes.values()))
    if min(sample or size, size) > MAX_POINTS:
        raise ValueError(
            f"this grid has {size:,} points and the limit is {MAX_POINTS:,}. Set `sample`."
        )
    numbers: set[int] | range = range(size)
    if sample is not None and sample < size:
        numbers, draw = set(), random.Random(seed)
        while len(numbers) < sample:
            numbers.add(draw.randrange(size))
    positions, ordered = {}, sorted(numbers)
    for key, values in axes.items():
        size //= len(values)
        positions[key] = [number // size % len(values) for number in ordered]
    return positions


def with_value(block: Any, path: list[str], value: Any) -> Any:
    """A copy of nested settings with one value replaced. A number in `path` indexes a list."""
    if not path:
        return value
    key, rest = path[0], path[1:]
    if isinstance(block, list):
        if not key.isdecimal() or int(key) >= len(block):
            raise ValueError(f"'{key}' must be a position in the list, from 0 to {len(block) - 1}.")
        return [with_value(v, rest, value) if at == int(key) else v for at, v in enumerate(block)]
    block = {"use": block} if isinstance(block, str) else block if isinstance(block, dict) else {}
    return {**block, key: with_value(block.get(key), rest, value) if rest else value}
