"""How kernels are compiled and cached."""

import hashlib
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise, but NaN and infinity keep their meaning.
_FLAGS = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy", "nogil": True}
_IMPORTED_KERNELS = re.compile(rb"^from fairline\.kernels\.(\w+) import", re.MULTILINE)


@cache
def _fingerprint(file: Path) -> str:
    """A hash of this file and all it imports: Numba notices changes to the file alone."""
    source = file.read_bytes()
    imported = [file.with_name(f"{name.decode()}.py") for name in _IMPORTED_KERNELS.findall(source)]
    return hashlib.sha256(source + "".join(map(_fingerprint, imported)).encode()).hexdigest()[:16]


@cache
def _cache_folder() -> Path | None:
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("fairline")) / "kernels"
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
    users_choice = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder / _fingerprint(Path(function.__code__.co_filename)))
    try:
        return cast(F, numba.njit(cache=True, no_cfunc_wrapper=True, **_FLAGS)(function))
    finally:
        numba.config.CACHE_DIR = users_choice


def inner(function: F) -> F:
    """Compile a function that only kernels call. Without a Python wrapper it compiles sooner."""
    return cast(F, numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_FLAGS)(function))
