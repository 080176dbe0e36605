"""The `decide:` block, which the data and each strategy can have."""

from typing import Self

from pydantic import Field, model_validator

from fairline.settings.options import Options, mistake_at

MOST_HOURS = 24 * 366
TIMES = ("hours_before", "from_hours", "to_hours")


class Decide(Options):
    """When bets are decided: at one moment, or at the first price that qualifies in a window."""

    hours_before: float | None = Field(None, ge=0, le=MOST_HOURS)
    """One moment: hours before kick-off, or before the start of the day if the time is unknown."""
    from_hours: float | None = Field(None, gt=0, le=MOST_HOURS)
    """Or a window, in which every price change is looked at: hours before kick-off as it opens."""
    to_hours: float | None = Field(None, ge=0, le=MOST_HOURS)
    """Hours before kick-off as the window closes. By default, 0."""
    delay_minutes: float = Field(0.0, ge=0, le=24 * 60)
    """The bet is struck this much later, at the book's price then, if it still qualifies."""
    max_age_hours: float | None = Field(None, gt=0, le=MOST_HOURS)
    """A timestamped price older than this at the decision, or at kick-off, is not used."""

    @model_validator(mode="after")
    def _is_a_moment_or_a_window(self) -> Self:
        if self.hours_before is not None and (self.from_hours, self.to_hours) != (None, None):
            raise mistake_at("hours_before", "give this or a window (`from_hours`), not both.")
        if self.to_hours is not None and self.from_hours is None:
            raise mistake_at("from_hours", "a window needs this key. Add it.")
        if self.from_hours is not None and self.from_hours < (self.to_hours or 0):
            raise mistake_at(
                "from_hours", "hours count down to kick-off, so this must be above `to_hours`."
            )
        return self

    @property
    def last_hours(self) -> float | None:
        """Hours before kick-off of the last look at prices; None leaves that to the data."""
        return self.hours_before if self.from_hours is None else self.to_hours or 0.0

    @property
    def watches(self) -> bool:
        """Whether it follows prices through time, which takes their timestamps."""
        return self.from_hours is not None or self.delay_minutes > 0

    def overridden_by(self, other: Self) -> Self:
        """A moment or a window replaces the other's whole; any other key replaces itself."""
        given = {key: getattr(other, key) for key in other.model_fields_set}
        if given.keys() & TIMES:
            given = dict.fromkeys(TIMES) | given
        return self.model_copy(update=given)

    def as_it_stands(self) -> Self:
        """For a prediction, which cannot wait: a watch is one look at the latest prices."""
        if not self.watches:
            return self
        hours = self.last_hours
        look = {"from_hours": hours, "to_hours": hours, "hours_before": None}
        return self.model_copy(update=(look if self.from_hours else {}) | {"delay_minutes": 0.0})
