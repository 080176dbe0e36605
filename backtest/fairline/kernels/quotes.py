"""Which quotes stand at which moments.

Quotes come sorted by match and then by `start`, and each stands from its `start` until just before
its `end`. Moments come sorted by match and then by time.
"""

import numpy as np

from fairline.kernels.jit import kernel, leaf
from fairline.support.arrays import NEVER, Bools, Floats, Ints


@leaf
def _without_ended(live: Ints, count: int, end: Ints, now: int) -> int:
    kept = 0
    for at in range(count):
        live[kept] = live[at]
        kept += end[live[at]] > now
    return kept


@kernel
def standing(
    match: Ints, start: Ints, end: Ints, moment_match: Ints, time: Ints, moments: Ints, quotes: Ints
) -> int:
    """List each moment with each quote that stands at it, as far as there is room; count them."""
    live, count, following, pairs = np.empty(len(match), np.int64), 0, 0, 0
    for moment in range(len(time)):
        own, now = moment_match[moment], time[moment]
        if moment == 0 or own != moment_match[moment - 1]:
            count = 0
            while following < len(match) and match[following] < own:
                following += 1
        while following < len(match) and match[following] == own and start[following] <= now:
            live[count] = following
            count, following = count + 1, following + 1
        count = _without_ended(live, count, end, now)
        for at in range(min(count, len(moments) - pairs)):
            moments[pairs + at], quotes[pairs + at] = moment, live[at]
        pairs += count
    return pairs


@kernel
def next_change(match: Ints, start: Ints, series: Ints, series_count: int, end: Ints) -> None:
    """End each quote when its series (a book's back prices, or its lays) next says anything."""
    seen_in, seen_at = np.empty(series_count, np.int64), np.empty(series_count, np.int64)
    after = np.empty(series_count, np.int64)
    for own in range(series_count):
        seen_in[own] = -1
    for quote in range(len(match) - 1, -1, -1):
        own = series[quote]
        if seen_in[own] != match[quote]:
            after[own] = NEVER
        elif seen_at[own] != start[quote]:
            after[own] = seen_at[own]
        seen_in[own], seen_at[own], end[quote] = match[quote], start[quote], after[own]


@leaf
def _median(values: Floats, count: int) -> float:
    for at in range(1, count):
        while at and values[at - 1] > values[at]:
            values[at - 1], values[at] = values[at], values[at - 1]
            at -= 1
    return (values[(count - 1) // 2] + values[count // 2]) / 2


@leaf
def _is_far(
    quote: int, live: Ints, line: Floats, prices: Floats, votes: Bools, most: float, work: Floats
) -> bool:
    for selection in range(prices.shape[1]):
        count = 0
        for other in live:
            if votes[other] and line[other] == line[quote] and prices[other, selection] >= 0:
                work[count] = prices[other, selection]
                count += 1
        if count and abs(prices[quote, selection] - _median(work, count)) > most:
            return True
    return False


@leaf
def _widest_range(live: Ints, prices: Floats) -> float:
    widest = 0.0
    for selection in range(prices.shape[1]):
        lowest, highest = np.inf, -np.inf
        for quote in live:
            price = prices[quote, selection]
            lowest = price if price < lowest else lowest
            highest = price if price > highest else highest
        widest = max(widest, highest - lowest)
    return widest


@kernel
def while_in_line(
    match: Ints,
    start: Ints,
    end: Ints,
    line: Floats,
    prices: Floats,
    votes: Bools,
    most: float,
    from_time: Ints,
    to_time: Ints,
) -> None:
    """Each quote's first spell within `most` of the median of the quotes at its line.

    `from_time` must come as `NEVER`, and stays so for a quote that is never in line; `to_time`
    must come as `end`. `prices` is [quote, selection], and NaN where there is none.
    """
    live, work, count = np.empty(len(match), np.int64), np.empty(len(match)), 0
    for quote in range(len(match)):
        count = count if quote and match[quote] == match[quote - 1] else 0
        live[count], count, now = quote, count + 1, start[quote]
        if quote + 1 < len(match) and match[quote + 1] == match[quote] and start[quote + 1] == now:
            continue
        count = _without_ended(live, count, end, now)
        all_close = _widest_range(live[:count], prices) <= most
        for own in live[:count]:
            if all_close or not _is_far(own, live[:count], line, prices, votes, most, work):
                from_time[own] = min(from_time[own], now)
            elif from_time[own] < now:
                to_time[own] = min(to_time[own], now)


@kernel
def best_prices(
    moments: Ints, quotes: Ints, line: Floats, lay: Bools, book: Ints, worth: Floats, out: Ints
) -> int:
    """From `standing`'s pairs, the quote with the most `worth` for each line, side and selection.

    Writes rows of (moment, quote, selection), by moment, line and side, and counts them. Of equals
    the first book is taken. `worth` is [quote, selection], and NaN where there is no price.
    """
    first = count = 0
    while first < len(moments):
        last = first + 1
        while last < len(moments) and moments[last] == moments[first]:
            own, at = quotes[last], last
            while at > first and (line[quotes[at - 1]], lay[quotes[at - 1]]) > (
                line[own],
                lay[own],
            ):
                quotes[at] = quotes[at - 1]
                at -= 1
            quotes[at], last = own, last + 1
        while first < last:
            head, rivals = quotes[first], first
            while rivals < last and (line[quotes[rivals]], lay[quotes[rivals]]) == (
                line[head],
                lay[head],
            ):
                rivals += 1
            for selection in range(worth.shape[1]):
                best, most = -1, -np.inf
                for quote in quotes[first:rivals]:
                    value = worth[quote, selection]
                    if value > most or (value == most and book[quote] < book[best]):
                        best, most = quote, value
                if best >= 0:
                    out[count, 0], out[count, 1], out[count, 2] = moments[first], best, selection
                    count += 1
            first = rivals
    return count


@kernel
def lasted_until(
    match: Ints,
    start: Ints,
    end: Ints,
    series: Ints,
    line: Floats,
    worth: Floats,
    quote: Ints,
    selection: Ints,
    out: Ints,
) -> None:
    """When each quote's series first stopped offering the selection at that price or a better."""
    for at in range(len(quote)):
        first, row, until = quote[at], quote[at] + 1, end[quote[at]]
        while row < len(match) and match[row] == match[first] and start[row] <= until:
            if series[row] == series[first] and line[row] == line[first]:
                if not worth[row, selection[at]] >= worth[first, selection[at]]:
                    break
                until = end[row]
            row += 1
        out[at] = until
