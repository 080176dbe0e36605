"""Where compiled kernels are kept between runs.

Each kernel is given a cache of its own, so Numba's settings stay as the user's code expects them.
"""

import hashlib
import logging
import os
import re
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from pickle import UnpicklingError, loads
from tempfile import TemporaryFile
from typing import Any

import numba
from numba.core import caching, serialize
from numba.core.runtime import rtsys

from fairline.support.cache import cache_folder

_IMPORTED_KERNELS = re.compile(rb"^from fairline\.kernels\.(\w+) import", re.MULTILINE)


@cache
def _fingerprint(file: Path) -> str:
    """A hash of this file and all it imports: Numba notices changes to the file alone."""
    source = file.read_bytes()
    imported = [file.with_name(f"{name.decode()}.py") for name in _IMPORTED_KERNELS.findall(source)]
    return hashlib.sha256(source + "".join(map(_fingerprint, imported)).encode()).hexdigest()[:16]


@cache
def _writable_folder() -> Path | None:
    folder = cache_folder(fallback=os.environ.get("NUMBA_CACHE_DIR")) / "kernels"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


@cache
def _announce_compiling() -> None:
    """Say, once, why this run is slow."""
    again = "Later runs reuse it." if _writable_folder() else "No cache folder is writable."
    logging.getLogger("fairline").info("Compiling the code that this run needs. %s", again)


class _Locator(caching.UserProvidedCacheLocator):
    """Tells Numba which folder holds a kernel, and which version of the code it is."""

    def __init__(self, function: Callable[..., Any], folder: Path, fingerprint: str) -> None:
        super().__init__(function, function.__code__.co_filename)
        self._folder = folder / f"{fingerprint}-{numba.__version__}"
        self._fingerprint = fingerprint

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> str:
        return self._fingerprint


class _Storage(caching.CompileResultCacheImpl):
    """Numba's way of storing compiled code, without its search of the settings for a locator."""

    def __init__(self, function: Callable[..., Any], locator: _Locator) -> None:
        self._locator, self._lineno = locator, function.__code__.co_firstlineno
        name = f"{Path(function.__code__.co_filename).stem}.{function.__qualname__}"
        self._filename_base = self.get_filename_base(name, getattr(sys, "abiflags", ""))

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        """With a checksum: LLVM aborts on damaged machine code, or runs it."""
        data = serialize.dumps(super().reduce(compiled))
        return zlib.crc32(data), data

    def rebuild(self, context: Any, saved: tuple[int, bytes]) -> Any:
        checksum, data = saved
        if zlib.crc32(data) != checksum:
            raise UnpicklingError("the compiled code is damaged")
        return super().rebuild(context, loads(data))


class _DiskCache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any], locator: _Locator) -> None:
        self._impl_class = lambda function: _Storage(function, locator)
        super().__init__(function)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Compiled code needs only Numba's runtime, and not the slow start of its compiler."""
        rtsys.initialize(context)
        compiled = self._load_overload(signature, context)
        # Two processes that save at once can give one file's name to code for different types.
        return compiled if compiled and compiled.signature.args == tuple(signature) else None


class KernelCache(caching.NullCache):
    """Leaves the cache folder alone until its kernel is first called."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        # Taken at import: after an upgrade, the files would no longer be the code in memory.
        self._fingerprint = _fingerprint(Path(function.__code__.co_filename))

    @cached_property
    def _opened(self) -> Any:
        folder = _writable_folder()
        if folder is None:
            return caching.NullCache()
        return _DiskCache(self._function, _Locator(self._function, folder, self._fingerprint))

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            compiled = self._opened.load_overload(signature, context)
        except Exception:
            # A damaged file can fail to unpickle in any way. An empty index forgets it.
            compiled = None
            with suppress(OSError):
                self._opened.flush()
        if compiled is None:
            _announce_compiling()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # On a full disk the code still runs, and is compiled again next time.
        with suppress(OSError, EOFError, UnpicklingError):
            self._opened.save_overload(signature, compiled)
