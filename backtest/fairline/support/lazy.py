"""Polars, imported at first use, so that `--help` and config errors stay quick.

A module that config validation imports takes `pl` from here, postpones its annotations, and
builds no expression at import time.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["pl"]


class _LatePolars:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        value = getattr(import_module("polars"), name)
        setattr(self, name, value)
        return value


if TYPE_CHECKING:
    import polars as pl
else:
    pl = _LatePolars()
