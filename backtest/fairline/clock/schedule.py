"""The clock: which matches are known at each decision. Nothing else decides what is visible."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from fairline.data.matches import Matches
from fairline.kernels.walk import AT_HOME, AWAY, DAY, EXTRA, HOME, LEAGUE, SEASON, TIER
from fairline.support.arrays import Floats, Ints
from fairline.support.memo import once_per_matches

ONE_DAY = 86_400_000_000
LONG_HISTORY = 300


class Pool(NamedTuple):
    """Matches whose teams can meet, as row numbers in the two orders that a walk needs."""

    teams: int
    history: Ints
    """Played matches, in the order in which their results became known."""
    fixtures: Ints
    """All matches, in the order in which they were decided."""


@dataclass(frozen=True)
class Schedule:
    decided_at: Ints
    known_at: Ints
    columns: Floats
    """What every compiled model is told about a match; see `kernels.walk`."""
    pools: list[Pool]

    def steps(self, history: Ints, fixtures: Ints, every_days: int = 0) -> Ints:
        """A row for each decision: its day, the history rows known, and its range of fixtures.

        Decisions of one day with no result between them are one step, as the fit is the same.
        With `every_days`, once history is long, a step serves all decisions in a period of that
        many days, and sees what was known as it began. The periods are fixed by the calendar.
        """
        decided = self.decided_at[fixtures]
        if every_days and len(history) >= LONG_HISTORY:
            began = decided - decided % (every_days * ONE_DAY)
            decided = np.where(began >= self.known_at[history[LONG_HISTORY - 1]], began, decided)
        first = np.flatnonzero(np.diff(decided, prepend=decided[0] - 1))
        day = decided[first] // ONE_DAY
        known = np.searchsorted(self.known_at[history], decided[first], side="right")
        new = (np.diff(day, prepend=day[0] - 1) != 0) | (np.diff(known, prepend=-1) != 0)
        first = first[new]
        return np.column_stack([day[new], known[new], first, np.append(first[1:], len(fixtures))])


def _codes(names: pl.Series) -> Ints:
    distinct = names.unique()
    if len(distinct) == 1:
        return np.zeros(len(names), np.uint8)
    return names.cast(pl.Enum(sorted(distinct))).to_physical().to_numpy()


@once_per_matches
def schedule_of(matches: Matches) -> Schedule:
    table = matches.table
    kickoff, decided_at, known_at = (
        table[name].to_physical().to_numpy() for name in ("kickoff", "decided_at", "known_at")
    )
    sides = _codes(pl.concat([table["home"], table["away"]])).reshape(2, -1)
    played, pool_of = (table["status"] == "played").to_numpy(), _codes(table["pool"])
    columns = np.empty((EXTRA, table.height))
    columns[DAY], columns[AT_HOME] = kickoff // ONE_DAY, ~table["neutral"].to_numpy()
    columns[SEASON], columns[LEAGUE] = table["season"].to_numpy(), _codes(table["league"])
    columns[TIER] = table["tier"].fill_null(1).to_numpy() if "tier" in matches.pre_match else 1
    pools = []
    for rows in np.split(np.argsort(pool_of, kind="stable"), np.bincount(pool_of).cumsum()[:-1]):
        home, away = sides[0, rows], sides[1, rows]
        number = np.cumsum(np.bincount(np.concatenate([home, away])) > 0) - 1
        columns[HOME, rows], columns[AWAY, rows] = number[home], number[away]
        history = rows[played[rows]]
        pools.append(
            Pool(
                int(number[-1]) + 1,
                history[np.argsort(known_at[history], kind="stable")],
                rows[np.argsort(decided_at[rows], kind="stable")],
            )
        )
    return Schedule(decided_at, known_at, np.ascontiguousarray(columns.T), pools)
