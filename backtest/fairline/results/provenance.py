"""What a result was made from, for its manifest."""

from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any

from fairline.settings.plug_ins import plug_ins_in

LIBRARIES = ("fairline", "numpy", "numba", "polars", "scipy", "matplotlib")


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}


def provenance(settings: Any, files: dict[str, str]) -> dict[str, Any]:
    """The time, the libraries, and hashes of the data files and of the plug-ins in `settings`."""
    named = {p.use if isinstance(p.use, str) else p.label: p for p in plug_ins_in(settings)}
    return {
        "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": library_versions(),
        "data": files,
        "plug_ins": {name: plug_in.fingerprint() for name, plug_in in sorted(named.items())},
    }
