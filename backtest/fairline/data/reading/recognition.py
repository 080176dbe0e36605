"""Layouts that need no map, because their headers say which of datasets/maps applies."""

from collections.abc import Collection, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from fairline.data.problems import Log
from fairline.data.reading.files import find_files, from_frame, key, read_top
from fairline.data.reading.layout import read_map
from fairline.data.reading.tables import FRAME, own_columns
from fairline.support.workspace import examples_folder

LAYOUTS = examples_folder() / "datasets" / "maps" / "layouts"


class Known(NamedTuple):
    name: str
    headers: list[set[str]]
    """The file has one spelling from each of these."""
    settings: dict[str, Any]
    has_results: bool


def layout_of(table: pl.DataFrame) -> Known | None:
    """Of the layouts whose headers a table has, the one that names the most."""
    present = set(map(key, own_columns(table)))
    fitting = [
        known
        for known in _known_layouts()
        if all(present.intersection(map(key, spellings)) for spellings in known.headers)
    ]
    return max(fitting, key=lambda known: len(known.headers), default=None)


def nearly_known(columns: Collection[str]) -> str:
    """A sentence on a layout of whose headers only one is missing, if there is such a layout."""
    present = set(map(key, columns))
    for known in _known_layouts():
        lacking = [min(own) for own in known.headers if not present.intersection(map(key, own))]
        if len(lacking) == 1:
            return f" With a column '{lacking[0]}', it would be read as {known.name}."
    return ""


def top_of(given: Any, log: Log, names: Collection[str] = ()) -> pl.DataFrame:
    """The first rows of a frame, or of the first of some files. `names` help to find the header."""
    if not isinstance(given, list):
        return from_frame(given.head(1000), FRAME, names)
    names = names or {name for known in _known_layouts() for own in known.headers for name in own}
    return read_top(find_files(given)[0], names, log)


def by_kind(paths: list[Path]) -> Iterator[list[Path]]:
    """Each path's files, parted by their endings, since those may differ in layout."""
    for path in paths:
        files = find_files([path])
        for suffix in dict.fromkeys(file.suffix.lower() for file in files):
            yield [file for file in files if file.suffix.lower() == suffix]


@cache
def _known_layouts() -> list[Known]:
    found = []
    for file in sorted(LAYOUTS.glob("*.yaml")):
        settings = read_map(file)
        layout: Mapping[str, Any] = settings["layout"]
        others = settings.get("other_names", {})
        headers = [{name, *others.get(name, ())} for name in layout["headers"]]
        found.append(Known(layout["name"], headers, settings, settings.get("results") != "false"))
    return found
