"""Downloads of the public files that a source needs. Nothing else in fairline uses the network."""

from __future__ import annotations

import os
import tempfile
import time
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
PASSING_TROUBLE = (429, 500, 502, 503, 504)
PAUSES_SECONDS = (1, 3)
LONGEST_PAUSE_SECONDS = 30


@dataclass(frozen=True)
class Fetched:
    """What became of one file."""

    url: str
    path: Path
    status: Literal["downloaded", "cached", "unavailable", "failed"]
    detail: str = ""


def fetch(
    source: Source,
    progress: Callable[[Fetched, int, int], None] | None = None,
    *,
    with_fixtures: bool = False,
) -> list[Fetched]:
    """Download a source's files one at a time, calling `progress(file, done, total)` after each.

    A file is fetched again only if it could have grown since it was saved. One that fails
    stops no other, and is an error at the end. Show the user `source.terms` first.
    """
    history = source.downloads()
    wanted = history + (source.fixture_downloads() if with_fixtures else [])
    results = []
    with httpx.Client(follow_redirects=True, timeout=TIMEOUT_SECONDS) as client:
        for download in wanted:
            try:
                results.append(_with_retries(client, download))
            except OSError as error:
                raise FairlineError(f"{download.path}: cannot write: {error.strerror}.") from None
            if progress:
                progress(results[-1], len(results), len(wanted))
    if failed := [result for result in results if result.status == "failed"]:
        raise FairlineError(
            f"{len(failed)} of {len(results)} files could not be downloaded, such as "
            f"{failed[0].url}: {failed[0].detail} Fetch again later; finished files are kept."
        )
    if all(result.status == "unavailable" for result in results[: len(history)]):
        raise FairlineError(
            f"{results[0].url}: {results[0].detail} No file was available: check `leagues` and "
            "`seasons`."
        )
    return results


def _with_retries(client: httpx.Client, download: Download) -> Fetched:
    """Each address in turn, and again after a pause while the trouble may pass."""
    for pause in (*PAUSES_SECONDS, None):
        may_pass, asked_wait = False, 0
        for url in (download.url, *download.other_urls):
            try:
                return _fetch(client, download, url)
            except httpx.HTTPStatusError as error:
                status, wait = (
                    error.response.status_code,
                    error.response.headers.get("retry-after", ""),
                )
                detail = f"The server answered {status}."
                may_pass |= status in PASSING_TROUBLE
                asked_wait = int(wait) if wait.isdecimal() else asked_wait
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                detail = f"The download failed ({error})."
                may_pass |= isinstance(error, httpx.ReadError | httpx.RemoteProtocolError)
        if pause is None or not may_pass:
            break
        time.sleep(min(max(pause, asked_wait), LONGEST_PAUSE_SECONDS))
    return Fetched(download.url, download.path, "failed", detail)


def _fetch(client: httpx.Client, download: Download, url: str) -> Fetched:
    path = download.path
    if path.is_file():
        saved = date.fromtimestamp(path.stat().st_mtime)
        if saved >= download.final_from:
            return Fetched(url, path, "cached")
    with client.stream("GET", url) as response:
        if response.status_code in (300, 404, 410):
            return Fetched(url, path, "unavailable", "The publisher has no such file.")
        response.raise_for_status()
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
            is_same = path.is_file() and path.read_bytes() == partial.read_bytes()
            os.replace(partial, path)
    return Fetched(url, path, "cached" if is_same else "downloaded")
