"""Where work is kept between runs. Everything there is safe to delete."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(fallback: str | None = None) -> Path:
    """`FAIRLINE_CACHE`, else `fallback`, else the user's cache folder. It may not exist yet."""
    return Path(os.environ.get("FAIRLINE_CACHE") or fallback or user_cache_path("fairline"))
