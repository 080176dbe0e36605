"""When memory is reclaimed: not while lasting objects are made, and between a large run's steps."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

MATCHES_WORTH_RELEASING = 50_000


@contextmanager
def making_lasting_objects() -> Iterator[None]:
    """Pause the collector of cycles, which would scan a growing heap again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def release_memory(matches: int) -> None:
    """In a large run, free what is no longer used.

    glibc would keep NumPy's share, where Polars cannot reuse it.
    """
    if matches > MATCHES_WORTH_RELEASING:
        gc.collect()
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)
