"""Downloads of the public files that a source needs. Nothing else in fairline uses the network."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

import httpx

from fairline.data.sources.base import Download, Source
from fairline.errors import FairlineError

MOST_BYTES = 50 * 2**20
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Fetched:
    """What became of one file."""

    url: str
    path: Path
    status: Literal["downloaded", "cached", "unavailable"]
    detail: str = ""


def fetch(
    source: Source, progress: Callable[[Fetched, int, int], None] | None = None
) -> list[Fetched]:
    """Download a source's files one at a time, calling `progress(file, done, total)` after each.

    A file is fetched again only if it could have grown since the day it was saved. Show the user
    `source.terms` first.
    """
    wanted = source.downloads()
    results = []
    with httpx.Client(follow_redirects=True, timeout=TIMEOUT_SECONDS) as client:
        for download in wanted:
            try:
                results.append(_fetch(client, download))
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                raise FairlineError(
                    f"{download.url}: the download failed ({error}). Check the connection and "
                    "fetch again; finished files are kept."
                ) from None
            except OSError as error:
                raise FairlineError(f"{download.path}: cannot write: {error.strerror}.") from None
            if progress:
                progress(results[-1], len(results), len(wanted))
    if all(result.status == "unavailable" for result in results):
        raise FairlineError(
            f"{results[0].url}: {results[0].detail} No file was available: check `leagues` and "
            "`seasons`."
        )
    return results


def _fetch(client: httpx.Client, download: Download) -> Fetched:
    url, path = download.url, download.path
    if path.is_file():
        saved = date.fromtimestamp(path.stat().st_mtime)
        if saved >= min(download.final_from, date.today()):
            return Fetched(url, path, "cached")
    with client.stream("GET", url) as response:
        if response.status_code in (300, 404, 410):
            return Fetched(url, path, "unavailable", "The publisher has no such file.")
        if not response.is_success:
            raise FairlineError(f"{url}: the server answered {response.status_code}. Try later.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".fetch-") as folder:
            # A dotted name, so that a run at the same moment does not read half a file.
            partial = Path(folder, ".partial")
            with partial.open("wb") as file:
                for chunk in response.iter_bytes():
                    if file.tell() + len(chunk) > MOST_BYTES:
                        raise FairlineError(f"{url}: over the limit of {MOST_BYTES // 2**20} MB.")
                    file.write(chunk)
            try:
                download.check(partial)
            except FairlineError as error:
                return Fetched(
                    url, path, "unavailable", str(error).replace(str(partial), "Refused")
                )
            os.replace(partial, path)
    return Fetched(url, path, "downloaded")
