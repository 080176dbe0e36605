"""What every source hands to the rest of fairline."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

import polars as pl


@dataclass(frozen=True)
class Sport:
    name: str
    scoring: Literal["goals", "points", "wins"]
    """Small counts, large counts, or a score that says only who won."""
    draws: bool
    """Whether the result market has a draw. Without one, a tie voids it."""
    hours: float
    """How long after a timed kick-off the result is safely known."""


@dataclass(frozen=True, eq=False)
class Matches:
    """Validated matches and their quotes, in an order that no file's row order affects."""

    table: pl.DataFrame
    """A row a match, sorted by kick-off, league, home and away.

    - `match` (Int32): the row number.
    - `league`, `pool`, `home`, `away` (String), `season` (Int32, the starting year), `neutral`.
      A pool is the leagues that teams move between, such as one country's divisions. Models fit
      each pool apart, and one name in two pools is two teams.
    - `kickoff`, `decided_at`, `known_at` (UTC, microseconds): when it starts (midnight if the time
      is unknown), when its prices were taken, and when its result could first be used.
      `decided_at <= kickoff < known_at`.
    - `status` (String): `played`, `unplayed` (no result yet) or `void` (stakes are returned).
    - `home_score`, `away_score` (Float64): null unless played.
    - Any others. A statistic of both sides is a Float64 pair, such as `home_shots`, `away_shots`.
    """
    quotes: pl.DataFrame
    """A row for each match, book, market, line, side and moment, sorted by match.

    - `match` (Int32); `book`, `market` (Enum); `lay`, `closing` (Boolean).
    - `line` (Float64): the total, the home side's handicap, a coded correct score, or 0.
    - `odds_0`, `odds_1`, `odds_2` (Float64): decimal odds in the order of the market's selections,
      null where there is none. A moneyline has no `odds_1`.

    Rows that are not `closing` are the prices on offer at `decided_at`. A match decided on its
    closing prices has those there, and no `closing` rows: closing-line value does not apply to it.
    An untimed match can have `decided_at == kickoff`, both midnight, and still have a later close.
    A row can hold a line and no odds.
    """
    sport: Sport
    problems: pl.DataFrame
    """A row for everything skipped or worth a notice: `file`, `line` (Int64), `kind` (`row`,
    `match`, `price`, `value`, `join` or `notice`), `reason` (one of a few fixed phrases) and
    `detail`."""
    pre_match: frozenset[str] = frozenset()
    """The extra columns known at the decision. Every other one is known only after the match."""
    files: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each file read."""
    credit: str = ""
    """Who published the data, as a sentence."""
    simulated: bool = False

    def __repr__(self) -> str:
        counts = f"table: {len(self):,} rows, quotes: {self.quotes.height:,}"
        return f"Matches({counts}, problems: {self.problems.height:,})"

    def __len__(self) -> int:
        return self.table.height
