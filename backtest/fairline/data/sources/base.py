"""What all sources share. A new source is a subclass with `read`, and a line in `SOURCES`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import Field, InstanceOf

from fairline.data.cleaning.assemble import assemble
from fairline.data.cleaning.options import Cleaning, Raw
from fairline.data.matches import Matches
from fairline.data.problems import Log
from fairline.data.reuse import reused
from fairline.errors import FairlineError
from fairline.settings.options import Registry

SOURCES = Registry(
    "data",
    {
        "football_data": "fairline.data.sources.football_data:FootballData",
        "nflverse": "fairline.data.sources.nflverse:Nflverse",
        "tennis_data": "fairline.data.sources.tennis_data:TennisData",
        "sportsbook_reviews": "fairline.data.sources.sportsbook_reviews:SportsbookReviews",
        "table": "fairline.data.sources.table:Table",
        "simulated": "fairline.data.sources.simulated:Simulated",
    },
)


@dataclass(frozen=True)
class Download:
    """A public file that a source reads."""

    url: str
    path: Path
    check: Callable[[Path], object]
    """Raises `FairlineError` if what arrived is not this file."""
    final_from: date = date.max
    """The day from which the file no longer grows."""
    other_urls: tuple[str, ...] = ()
    """Where else to try, if `url` does not answer."""


class Source(Cleaning):
    """Where matches and prices come from."""

    terms: ClassVar[str] = ""
    """Who publishes the files that `downloads` lists, and where their terms are."""

    use: str
    """The kind of source."""

    def recognised(self, log: Log) -> Source:
        """The source that reads these files, once their headers have been looked at."""
        return self

    def read(self, log: Log, fixtures: Path | None) -> Raw:
        """This source's files, and the fixtures in the same format."""
        raise NotImplementedError

    def downloads(self) -> list[Download]:
        """The files for `fairline fetch`."""
        raise FairlineError(
            f"data.use: there is nothing to fetch for '{self.use}'. Only football_data and "
            "nflverse files are downloaded."
        )

    def fixture_downloads(self) -> list[Download]:
        """Its publisher's files of coming matches."""
        return []

    def fetched_fixtures(self) -> Path | None:
        """What to give `load` for those files, if any is there."""
        return None

    def load(self, fixtures: Path | None = None) -> Matches:
        """The validated matches. Those in the `fixtures` file are added as unplayed."""
        fixtures = None if fixtures is None else Path(fixtures)
        return reused(self, fixtures, lambda: self._load(fixtures))

    def _load(self, fixtures: Path | None) -> Matches:
        log = Log()
        source = self.recognised(log)
        source = source.model_copy(
            update={"quotes": [own.recognised(log) for own in source.quotes]}
        )
        return assemble(source, source.read(log, fixtures), log, fixtures)


class Loaded(Source):
    """Matches that `fairline.load` has already read, so that many runs can share them."""

    use: Literal["loaded"] = "loaded"
    matches: InstanceOf[Matches] = Field(exclude=True)

    def load(self, fixtures: Path | None = None) -> Matches:
        if fixtures is not None:
            raise FairlineError("data: fixtures need the data's settings, not loaded matches.")
        return self.matches


def load(data: Mapping[str, Any] | Source) -> Matches:
    """Read and validate the matches that a config's `data` block describes."""
    return SOURCES.build(data).load()
