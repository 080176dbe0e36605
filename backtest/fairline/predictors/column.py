"""A pre-match column of the data."""

from typing import Literal

from fairline.clock.timeline import Timeline
from fairline.predictors.base import Feature
from fairline.support.arrays import Floats


class ColumnFeature(Feature):
    """A pre-match column, a team fact or a named feature. Its bare name is short for this."""

    use: Literal["column"] = "column"
    name: str
    """The column."""
    gap: bool = False
    """Use `home_NAME` less `away_NAME`."""

    @property
    def is_gap(self) -> bool:
        return self.gap

    @property
    def reads_columns(self) -> set[str]:
        return {self.name}

    def columns(self, timeline: Timeline) -> dict[str, Floats]:
        if not self.gap and (named := timeline.feature(self.name)):
            return named
        names = [f"home_{self.name}", f"away_{self.name}"] if self.gap else [self.name]
        values = timeline.values(names[0])
        return {self.name: values - timeline.values(names[1]) if self.gap else values}
