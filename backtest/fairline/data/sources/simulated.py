"""Seeded football leagues whose true scoring rates are known."""

from pathlib import Path
from typing import Literal, Self

import polars as pl
from pydantic import Field, model_validator

from fairline.data.cleaning.options import Raw
from fairline.data.problems import FILE, LINE, ROW, Log
from fairline.data.quotes import MarketKey, by_market
from fairline.data.reading.tables import IS_FIXTURE
from fairline.data.sources.base import Source
from fairline.data.sources.simulated_books import Bookmakers, Noise, quotes
from fairline.data.sources.simulated_leagues import seasons
from fairline.errors import FairlineError
from fairline.markets.sports import SPORTS

DEFAULT_SEASONS = (2015, 2024)
MOST_MATCHES = 2_000_000

BATCH = 20_000


class Simulated(Bookmakers, Source):
    """Made-up leagues S1, S2, ... with drifting strengths, promotion, xG and a betting market."""

    use: Literal["simulated"] = "simulated"
    """The kind of source."""
    teams: int = Field(20, ge=4, le=100, multiple_of=2)
    """Teams in each division."""
    divisions: int = Field(1, ge=1, le=20)
    """Divisions in each country. The weakest teams of the lowest are replaced by new ones."""
    countries: int = Field(1, ge=1, le=1_000)
    """Independent pools of divisions. With more than one, leagues are C1-S1, C2-S1, ..."""
    drift: Noise = 0.1
    """How far a team's log attack and log defence each wander in a season."""

    @property
    def years(self) -> range:
        """The seasons to play: `seasons`, or ten of them."""
        span = DEFAULT_SEASONS[1] - DEFAULT_SEASONS[0]
        first = self.seasons.first or (self.seasons.last or DEFAULT_SEASONS[1]) - span
        return range(first, (self.seasons.last or first + span) + 1)

    @model_validator(mode="after")
    def _not_too_many(self) -> Self:
        leagues = self.countries * self.divisions
        if leagues * len(self.years) * self.teams * (self.teams - 1) > MOST_MATCHES:
            raise ValueError(f"the limit is {MOST_MATCHES:,} matches. Use fewer teams or seasons.")
        return self

    def read(self, log: Log, fixtures: Path | None) -> Raw:
        if fixtures:
            raise FairlineError("data: simulated leagues take no fixtures file. Use real data.")
        shape = self.countries, self.divisions, self.teams
        rows = pl.concat(seasons(self.seed, self.years, shape, self.drift)).with_row_index(ROW)
        rates = rows.select("true_home_rate", "true_away_rate").to_numpy()
        prices: list[tuple[MarketKey, pl.DataFrame]] = []
        for start in range(0, len(rates), BATCH):
            prices += quotes(self, rates[start : start + BATCH], start)
        day = pl.col("kickoff").dt.date()
        prices_taken = pl.col("kickoff") - pl.duration(days=(day.dt.weekday() + 2) % 7 % 4)
        pool = pl.format("C{}", "_country")
        prefix = pl.format("{}-", pool) if self.countries > 1 else pl.lit("")
        rows = rows.with_columns(
            pl.lit("simulated").alias(FILE),
            pl.col(ROW).alias(LINE),
            pl.lit(False).alias(IS_FIXTURE),
            *(
                pl.format("{}Team {}", prefix, pl.col(side).cast(pl.String).str.zfill(2)).alias(
                    side
                )
                for side in ("home", "away")
            ),
            league=pl.format("{}S{}", prefix, "tier"),
            pool=pool,
            decided_at=prices_taken.dt.truncate("1d"),
            _day=day,
            _timed=True,
        )
        credit = "Simulated data: no real match or price."
        return Raw(
            rows, by_market(prices), SPORTS["football"], credit, frozenset({"tier"}), simulated=True
        )
