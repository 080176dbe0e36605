"""Seeded football leagues whose true scoring rates are known."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import Field, model_validator

from fairline.data.problems import Log
from fairline.data.sources.base import Raw, Source
from fairline.errors import FairlineError
from fairline.settings.options import OneOrMore

DEFAULT_SEASONS = (2015, 2024)
MOST_MATCHES = 2_000_000

Noise = Annotated[float, Field(ge=0, le=0.5)]
Book = Literal["pinnacle", "bet365", "average", "best", "betfair_exchange"]
MarketName = Literal[
    "result",
    "total",
    "handicap",
    "both_teams_to_score",
    "double_chance",
    "draw_no_bet",
    "correct_score",
]


class Simulated(Source):
    """Made-up leagues S1, S2, ... with drifting strengths, promotion, xG and a betting market."""

    use: Literal["simulated"] = "simulated"
    """The kind of source."""
    seed: int = Field(0, ge=0)
    """The same seed gives the same matches, whatever the market's settings."""
    teams: int = Field(20, ge=4, le=100, multiple_of=2)
    """Teams in each division."""
    divisions: int = Field(1, ge=1, le=20)
    """Divisions in each country. The weakest teams of the lowest are replaced by new ones."""
    countries: int = Field(1, ge=1, le=1_000)
    """Independent pools of divisions. With more than one, leagues are C1-S1, C2-S1, ..."""
    drift: Noise = 0.1
    """How far a team's log attack and log defence each wander in a season."""
    margin: float = Field(0.025, ge=0, le=0.1)
    """Pinnacle's overround. The other books' are fixed multiples of it."""
    early_noise: Noise = 0.06
    """The error in the log scoring rates behind the early prices. Zero is an efficient market."""
    closing_noise: Noise = 0.03
    """The same for the closing prices."""
    book_noise: Noise | None = None
    """Each other book's own error, beyond Pinnacle's. By default, a third of the market's."""
    exact_odds: bool = False
    """Whether to leave odds unrounded. Otherwise they have two decimals."""
    books: OneOrMore[Book] = Field(default=list(get_args(Book)), min_length=1)
    """The books that quote. The exchange also quotes lay prices."""
    markets: OneOrMore[MarketName] = Field(default=["result", "total", "handicap"], min_length=1)
    """The markets quoted."""

    @property
    def years(self) -> range:
        """The seasons to play: `seasons`, or ten of them."""
        span = DEFAULT_SEASONS[1] - DEFAULT_SEASONS[0]
        first = self.seasons.first or (self.seasons.last or DEFAULT_SEASONS[1]) - span
        return range(first, (self.seasons.last or first + span) + 1)

    @model_validator(mode="after")
    def _not_too_many(self) -> Simulated:
        leagues = self.countries * self.divisions
        if leagues * len(self.years) * self.teams * (self.teams - 1) > MOST_MATCHES:
            raise ValueError(f"the limit is {MOST_MATCHES:,} matches. Use fewer teams or seasons.")
        return self

    def read(self, log: Log, fixtures: Path | None) -> Raw:
        from fairline.data.sources.simulation import simulate

        if fixtures:
            raise FairlineError("data: simulated leagues take no fixtures file. Use real data.")
        return simulate(self)
