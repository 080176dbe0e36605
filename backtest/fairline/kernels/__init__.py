"""Numba kernels: arrays in, arrays out.

Write `from fairline import kernels` and call `kernels.goals.run(...)`: each file, and Numba with
it, is then imported at first use, so config validation never pays for it.
"""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return import_module(f"{__name__}.{name}")
