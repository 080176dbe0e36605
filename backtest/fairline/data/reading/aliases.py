"""Other spellings of teams' names."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from fairline.data.matches import SIDES
from fairline.data.problems import Log
from fairline.data.reading.cells import tidy_names
from fairline.errors import FairlineError
from fairline.settings.yaml_file import read_yaml
from fairline.support.cache import hash_of

MOST_ALIASES = 100_000
MOST_BYTES = 100 * MOST_ALIASES


def read_aliases(given: Mapping[str, str] | Path, log: Log) -> dict[str, str]:
    """`other: usual` pairs, with chains such as a -> b -> c followed to their end."""
    where = "data.aliases"
    if isinstance(given, Path):
        path, where = given, str(given)
        given = read_yaml(path, MOST_BYTES)
        log.files[where] = hash_of(path)
    if len(given) > MOST_ALIASES:
        raise FairlineError(f"{where}: more than the limit of {MOST_ALIASES:,} aliases.")
    for other, usual in given.items():
        if not isinstance(usual, str):
            raise FairlineError(f"{where}: '{other}' needs one name. Write `other: usual`.")
    pairs = {other: usual for other, usual in given.items() if other != usual}
    for _ in range(MOST_ALIASES.bit_length()):
        if pairs.keys().isdisjoint(pairs.values()):
            break
        pairs = {other: pairs.get(usual, usual) for other, usual in pairs.items()}
    for other, usual in pairs.items():
        if usual in pairs:
            raise FairlineError(f"{where}: the aliases of '{other}' run in a circle. Remove one.")
    return pairs


def with_usual_names(rows: pl.DataFrame, aliases: Mapping[str, str]) -> pl.DataFrame:
    return rows.with_columns(tidy_names(rows[side]).replace(aliases) for side in SIDES)
