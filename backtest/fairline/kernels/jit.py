"""The decorators that make kernels, and the functions that kernels call."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from fairline.kernels.compiling import KernelCompiler, PartCompiler
from fairline.kernels.storage import KernelCache

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise, but NaN and infinity keep their meaning.
_FLAGS = {
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "nogil": True,
    "no_rewrites": True,
    "no_cfunc_wrapper": True,
}


def kernel(function: F) -> F:
    """Compile a function that Python calls. It is cached on disk, with everything that it calls."""
    dispatcher = numba.njit(pipeline_class=KernelCompiler, **_FLAGS)(function)
    dispatcher._cache = KernelCache(function)
    return cast(F, dispatcher)


def inner(function: F) -> F:
    """Let kernels call a function. It is compiled once for its types, with no Python wrapper."""
    return cast(F, register_jitable(pipeline_class=PartCompiler, **_FLAGS)(function))


def leaf(function: F) -> F:
    """An `inner` function that makes no arrays, and so can skip all counting of references."""
    return cast(F, register_jitable(_nrt=False, pipeline_class=PartCompiler, **_FLAGS)(function))


def template(function: F) -> F:
    """Paste a function into each caller, which compiles sooner than handing it a whole state."""
    return cast(F, numba.njit(inline="always", **_FLAGS)(function))


def uncompiled(function: F) -> F:
    """The Python function behind a template, for use with a user's Python code."""
    return getattr(function, "py_func", function)
