"""How kernels are compiled and cached."""

import gc
import hashlib
import logging
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable
from platformdirs import user_cache_path

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise, but NaN and infinity keep their meaning.
_FLAGS = {
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "nogil": True,
    "no_rewrites": True,
}
_IMPORTED_KERNELS = re.compile(rb"^from fairline\.kernels\.(\w+) import", re.MULTILINE)
_choosing_folder = Lock()


class _Compiling(event.Listener):
    """Says why the first run is slow, and pauses garbage collection, which takes a fifth of it."""

    said = False
    depth = 0
    was_collecting = False

    def on_start(self, compiling: Any) -> None:
        if not self.said and compiling.data["dispatcher"].py_func.__module__.startswith("fairline"):
            self.said = True
            again = "Later runs reuse it." if _cache_folder() else "No cache folder is writable."
            logging.getLogger("fairline").info("Compiling the code that this run needs. %s", again)
        if self.depth == 0:
            self.was_collecting = gc.isenabled()
            gc.disable()
        self.depth += 1

    def on_end(self, compiling: Any) -> None:
        self.depth -= 1
        if self.depth == 0 and self.was_collecting:
            gc.enable()


event.register("numba:compile", _Compiling())


@cache
def _fingerprint(file: Path) -> str:
    """A hash of this file and all it imports: Numba notices changes to the file alone."""
    source = file.read_bytes()
    imported = [file.with_name(f"{name.decode()}.py") for name in _IMPORTED_KERNELS.findall(source)]
    return hashlib.sha256(source + "".join(map(_fingerprint, imported)).encode()).hexdigest()[:16]


@cache
def _cache_folder() -> Path | None:
    chosen = os.environ.get("FAIRLINE_CACHE") or os.environ.get("NUMBA_CACHE_DIR")
    folder = Path(chosen or user_cache_path("fairline")) / "kernels"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


def kernel(function: F) -> F:
    """Compile a function that Python calls. It is cached on disk, with everything that it calls."""
    folder = _cache_folder()
    if folder is None:
        return cast(F, numba.njit(**_FLAGS)(function))
    with _choosing_folder:
        users_choice = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(folder / _fingerprint(Path(function.__code__.co_filename)))
        try:
            return cast(F, numba.njit(cache=True, no_cfunc_wrapper=True, **_FLAGS)(function))
        finally:
            numba.config.CACHE_DIR = users_choice


def inner(function: F) -> F:
    """Let kernels call a function. It is compiled once for its types, with no Python wrapper."""
    return cast(F, register_jitable(no_cfunc_wrapper=True, **_FLAGS)(function))


def leaf(function: F) -> F:
    """An `inner` function that makes no arrays, and so can skip all counting of references."""
    return cast(F, register_jitable(_nrt=False, no_cfunc_wrapper=True, **_FLAGS)(function))


def template(function: F) -> F:
    """Paste a function into each caller.

    One that takes kernels as arguments needs this to be cached. It also suits one near the top of
    a deep stack of calls, as Numba optimises all that lies below a function again at each level.
    """
    return cast(F, numba.njit(inline="always", **_FLAGS)(function))


def uncompiled(function: F) -> F:
    """The Python function behind a template, for use with a user's Python code."""
    return getattr(function, "py_func", function)
