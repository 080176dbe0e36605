"""Array type names, and the few ways in which rows of arrays are sorted and grouped."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Key = TypeVar("Key", bound=Hashable)

ALWAYS = np.iinfo(np.int64).min
NEVER = np.iinfo(np.int64).max
"""The start of what has always stood, and the end of what goes on standing."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Equally long arrays, indexed and joined together. They are the columns of a small table."""

    def __getitem__(self, rows: Ints) -> Self:
        return type(self)(*(array.take(rows, axis=0) for array in self._arrays()))

    def __len__(self) -> int:
        return len(self._arrays()[0])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(part._arrays() for part in parts), strict=True)))

    def _arrays(self) -> list[NDArray[Any]]:
        return [getattr(self, name) for name in self.__dataclass_fields__]


def run_starts(*columns: NDArray[Any]) -> Bools:
    """Whether each row differs from the one before it in any of the columns. The first does."""
    starts = np.zeros(len(columns[0]), bool)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def sort_order(*columns: NDArray[Any]) -> Ints:
    """The rows in order of the first column, then of the second, and so on. Ties keep theirs."""
    frame = pl.DataFrame({str(at): column for at, column in enumerate(columns)})
    order = frame.select(pl.arg_sort_by(frame.columns, maintain_order=True))
    return order.to_series().to_numpy().astype(np.int64)


def group_numbers(*columns: NDArray[Any]) -> Ints:
    """A number from zero for each row, shared by equal rows and rising in their `sort_order`."""
    order = sort_order(*columns)
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.cumsum(run_starts(*(column[order] for column in columns))) - 1
    return numbers


def positions_of(keys: Iterable[Key]) -> dict[Key, list[int]]:
    """Where each distinct key comes, in order of its first coming."""
    positions = defaultdict(list)
    for at, key in enumerate(keys):
        positions[key].append(at)
    return dict(positions)


def positions_of_each(codes: Ints) -> list[Ints]:
    """For each number from zero up, the rows that hold it."""
    return np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
