"""Work spread over threads, for code that spends its time in Polars, NumPy and kernels."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import polars as pl

Given = TypeVar("Given")
Made = TypeVar("Made")

MOST_THREADS = 4


def in_threads(
    work: Callable[[Given], Made], batches: Iterable[Given], jobs: int | None = None
) -> Iterator[Made]:
    """Each batch's result, in order. Only a few batches are in memory at a time."""
    threads = min(jobs or pl.thread_pool_size(), MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        started: deque[Future[Made]] = deque()
        for batch in batches:
            started.append(pool.submit(work, batch))
            if len(started) >= threads:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
