"""Where work is kept between runs. Everything there is safe to delete."""

import hashlib
import io
import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from pickle import Pickler, Unpickler
from typing import Any
from zipfile import ZipFile

import polars as pl
from platformdirs import user_cache_path

from fairline.errors import FairlineError

USUAL_MEGABYTES = 1000
SUFFIX = ".fairline-cache"


def cache_folder(fallback: str | None = None) -> Path:
    """`FAIRLINE_CACHE`, else `fallback`, else the user's cache folder. It may not exist yet."""
    return Path(os.environ.get("FAIRLINE_CACHE") or fallback or user_cache_path("fairline"))


def hash_of(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def hashes_of(files: Iterable[Path]) -> list[str]:
    """In an order that does not depend on how the files were found."""
    return [hash_of(file) for file in sorted(files)]


def key_of(*parts: object) -> str:
    """A file name that stands for some plain data."""
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()


def room() -> int:
    """The bytes that kept values may take together."""
    megabytes = os.environ.get("FAIRLINE_CACHE_MB", "")
    if megabytes and not megabytes.isdecimal():
        raise FairlineError(f"FAIRLINE_CACHE_MB is '{megabytes}'. Make it a whole number.")
    return 2**20 * int(megabytes or USUAL_MEGABYTES)


def _file(key: str) -> Path:
    return cache_folder() / "kept" / f"{key}{SUFFIX}"


def kept(key: str) -> Any:
    """What `keep` was given, or None if that is gone or damaged."""
    try:
        with ZipFile(_file(key)) as archive:
            own_key, value = _Reader(archive).load()
    except Exception:
        # A damaged file fails its checksums, or fails to unzip in any of many ways.
        return None
    with suppress(OSError):
        os.utime(_file(key))
    return value if own_key == key else None


def keep(key: str, value: Any) -> None:
    """Whole or not at all. A cache that cannot be written costs only time."""
    staging = _file(secrets.token_hex(8))
    with suppress(OSError):
        staging.parent.mkdir(0o700, parents=True, exist_ok=True)
        try:
            with ZipFile(staging, "w") as archive:
                _Writer(archive).save((key, value))
            staging.replace(_file(key))
        finally:
            staging.unlink(missing_ok=True)


def forget(key: str) -> None:
    with suppress(OSError):
        _file(key).unlink()


def trim() -> None:
    """Past the `room`, delete the values that were used longest ago, and no other file."""
    left, files = room(), _file("").parent.glob(f"*{SUFFIX}")
    with suppress(OSError):
        for file in sorted(files, key=lambda file: -file.stat().st_mtime_ns):
            if (size := file.stat().st_size) > left:
                file.unlink()
            else:
                left -= size


class _Writer(Pickler):
    """Each frame is written apart, as pickle would hold a copy of all of them in memory."""

    def __init__(self, archive: ZipFile) -> None:
        self.archive, self.rest = archive, io.BytesIO()
        super().__init__(self.rest)

    def persistent_id(self, value: Any) -> str | None:
        if not isinstance(value, pl.DataFrame):
            return None
        name, packed = str(len(self.archive.namelist())), io.BytesIO()
        value.write_ipc(packed, compression="lz4")
        self.archive.writestr(name, packed.getbuffer())
        return name

    def save(self, value: Any) -> None:
        self.dump(value)
        self.archive.writestr("rest", self.rest.getvalue())


class _Reader(Unpickler):
    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        super().__init__(io.BytesIO(archive.read("rest")))

    def persistent_load(self, name: str) -> pl.DataFrame:
        frame = pl.read_ipc(self.archive.read(name))
        # As a literal, an empty column takes no memory.
        empty = [own for own in frame if own.null_count() == len(own)]
        return frame.with_columns(
            pl.lit(None, own.dtype).alias(own.name) for own in empty
        ).rechunk()
