"""A pre-match column of the data."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from fairline.features.base import Feature
from fairline.support.arrays import Floats

if TYPE_CHECKING:
    from fairline.clock.timeline import Timeline


class Column(Feature):
    """A column that the data declares pre-match. Its bare name is short for this."""

    use: Literal["column"] = "column"
    name: str
    """The column."""
    gap: bool = False
    """Use `home_NAME` less `away_NAME`."""

    @property
    def is_gap(self) -> bool:
        return self.gap

    def columns(self, timeline: Timeline) -> dict[str, Floats]:
        names = [f"home_{self.name}", f"away_{self.name}"] if self.gap else [self.name]
        for name in names:
            timeline.require_pre_match(name)
        values = timeline.values(names[0])
        return {self.name: values - timeline.values(names[1]) if self.gap else values}
