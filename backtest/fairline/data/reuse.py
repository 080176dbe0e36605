"""Loaded matches, kept between runs under a hash of the files, the settings and our code."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fairline.data.matches import Matches
from fairline.data.reading.files import MOST_BYTES, find_files
from fairline.data.reading.tables import FRAME
from fairline.errors import FairlineError
from fairline.settings.options import Options
from fairline.support.cache import hash_of, hashes_of, keep, kept, key_of, room, trim
from fairline.support.workspace import examples_folder

LIBRARIES = ("numpy", "numba", "polars", "fastexcel", "charset-normalizer", "pyyaml", "tzdata")
LAYERS = ("data", "kernels", "markets", "settings", "support")
"""All that loading can import."""

# Taken at import: after an upgrade, the files would no longer be the code in memory.
_CODE = [hashes_of((Path(__file__).parents[1] / layer).rglob("*.py")) for layer in LAYERS]
_VERSIONS = [version(name) for name in LIBRARIES]


def reused(source: Options, fixtures: Path | None, load: Callable[[], Matches]) -> Matches:
    """What `load` gives. It is not called if nothing that it depends on has changed."""
    if not room() or FRAME in source.as_json() or not (files := _files([source, fixtures])):
        return load()
    started = datetime.now(UTC)
    key = key_of(_CODE, _VERSIONS, source.as_json(), source.as_given(), fixtures, files)
    loaded_at, matches = kept(key) or (started, None)
    # A 0-0 is no result until its match has begun, so a kick-off can change what a file means.
    if matches is None or matches.table["kickoff"].is_between(loaded_at, started).any():
        matches = load()
        if not matches.files.items() <= files.items():
            return matches  # A file changed while it was being read.
        keep(key, (loaded_at := started, matches))
        trim()
    object.__setattr__(matches, "cache_key", key_of(key, loaded_at))
    return matches


def _files(settings: Any) -> dict[str, str]:
    """The hash of each file that a load could read. Empty if they are missing or too large."""
    shipped = [examples_folder() / "datasets" / name / "**/*.yaml" for name in ("maps", "aliases")]
    try:
        files = find_files([*_paths_in(settings), *shipped])
        if sum(file.stat().st_size for file in files) > MOST_BYTES:
            return {}
        return {str(file): hash_of(file) for file in files}
    except (FairlineError, OSError):
        return {}


def _paths_in(settings: Any) -> Iterator[Path]:
    if isinstance(settings, Path):
        yield settings
    elif isinstance(settings, Options | list | tuple):
        for part in settings:
            yield from _paths_in(part)
