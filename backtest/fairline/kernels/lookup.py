"""Finding rows by two keys, and reading values through the rows found."""

import numpy as np

from fairline.kernels.jit import kernel, leaf
from fairline.support.arrays import Floats, Ints


def indices(values: Ints) -> Ints:
    """Kernels are compiled for each type of array, so they all get this one."""
    return np.require(values, np.int64, ["C", "W"])


def last_up_to(groups: Ints, values: Ints, group: Ints, value: Ints) -> Ints:
    """For each group and value sought, the last row that is not after it, or -1.

    The rows are sorted by group and then by value. The row found may be of an earlier group.
    """
    found = np.empty(len(group), np.int64)
    _find_last(indices(groups), indices(values), indices(group), indices(value), found)
    return found


@leaf
def _rows_up_to(groups: Ints, values: Ints, group: int, value: int) -> int:
    low, high = 0, len(groups)
    while low < high:
        middle = (low + high) // 2
        if groups[middle] < group or (groups[middle] == group and values[middle] <= value):
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _find_last(groups: Ints, values: Ints, group: Ints, value: Ints, out: Ints) -> None:
    row = 0
    for at in range(len(group)):
        if at and group[at] == group[at - 1] and value[at] >= value[at - 1]:
            while row < len(groups) and groups[row] == group[at] and values[row] <= value[at]:
                row += 1
        else:
            row = _rows_up_to(groups, values, group[at], value[at])
        out[at] = row - 1


@kernel
def number_pairs(row: Ints, line: Floats, numbers: Ints, firsts: Ints) -> int:
    """Number the distinct pairs of a sorted `row` and a line; list each one's first; count them."""
    count = same_row = 0
    for at in range(len(row)):
        if at and row[at] != row[at - 1]:
            same_row = count
        number = same_row
        while number < count and line[firsts[number]] != line[at]:
            number += 1
        if number == count:
            firsts[count] = at
            count += 1
        numbers[at] = number
    return count


@kernel
def add_known(values: Floats, rows: Ints, sums: Floats, counts: Ints) -> None:
    """Add `values[rows]` to `sums` and count it, wherever it does not start with NaN."""
    for at in range(len(rows)):
        if not np.isnan(values[rows[at], 0]):
            counts[at] += 1
            for column in range(values.shape[1]):
                sums[at, column] += values[rows[at], column]
