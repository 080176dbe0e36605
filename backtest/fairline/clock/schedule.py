"""Which results are known at each decision. Nothing else decides that."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from fairline.clock.decisions import Decisions
from fairline.clock.links import leagues_to_learn_from
from fairline.data.matches import Matches
from fairline.data.quotes import DAY as ONE_DAY
from fairline.data.quotes import as_times, microseconds
from fairline.kernels.lookup import last_up_to
from fairline.kernels.walk import AT_HOME, AWAY, DAY, EXTRA, HOME, LEAGUE, SEASON, TIER
from fairline.support.arrays import (
    NEVER,
    Bools,
    Floats,
    Ints,
    positions_of_each,
    run_starts,
    sort_order,
)
from fairline.support.memo import remembered

LONG_HISTORY = 300


Reach = Literal["linked", "pool", "all"]
"""Whose results a walk shows: the pool's, every pool's, or, where the data names no pools, only
those of the leagues that are linked by then."""


class Pool(NamedTuple):
    """Matches whose teams can meet, as rows of decisions in the two orders that a walk needs."""

    teams: int
    history: Ints
    """The last decision on each played match, in the order in which results became known."""
    fixtures: Ints
    """All decisions, in order of time."""
    numbers: Ints | None = None
    """Each team's number within it, unless that is its number in `Schedule.columns`."""


@dataclass(frozen=True, eq=False)
class Schedule:
    decided_at: Ints
    known_at: Ints
    is_history: Bools
    columns: Floats
    """What every compiled model is told about a decision; see `kernels.walk`."""
    members: list[tuple[int, Ints]]
    """Each pool's number of teams, and its decisions."""
    has_pools: bool

    @remembered
    def pools(self, reach: Reach) -> list[Pool]:
        if reach == "all":
            # It counts no teams, as their numbers mean nothing across pools.
            every = np.arange(len(self.decided_at))
            return [Pool(0, self._results(every), self._in_turn(every))]
        if reach == "linked" and not self.has_pools and self.columns[:, LEAGUE].any():
            return list(self._linked())
        return [Pool(n, self._results(rows), self._in_turn(rows)) for n, rows in self.members]

    def _linked(self) -> Iterator[Pool]:
        league, home, away = self.columns[:, [LEAGUE, HOME, AWAY]].T.astype(np.int64)
        sides, known_at = np.array([home, away]), np.where(self.is_history, self.known_at, NEVER)
        rows_of = positions_of_each(league)
        for leagues, own in leagues_to_learn_from(league, sides, self.decided_at, known_at).items():
            rows = np.sort(np.concatenate([rows_of[one] for one in leagues]))
            history = self._results(rows[known_at[rows] <= self.decided_at[own].max()])
            numbers = _numbered(sides[:, np.append(history, own)])
            yield Pool(int(numbers[-1]) + 1, history, self._in_turn(own), numbers)

    def _results(self, rows: Ints) -> Ints:
        played = rows[self.is_history[rows]]
        return played[np.argsort(self.known_at[played], kind="stable")]

    def _in_turn(self, rows: Ints) -> Ints:
        return rows[np.argsort(self.decided_at[rows], kind="stable")]

    def steps(
        self, history: Ints, fixtures: Ints, every_days: int = 0, *, each_moment: bool = False
    ) -> Ints:
        """A row for each step: its day, the history rows known, and its range of fixtures.

        Decisions of one day with no result between them are one step, as the fit is the same,
        unless `each_moment` parts them.
        With `every_days`, once history is long, a step serves all decisions in a period of that
        many days, and sees what was known as it began. The periods are fixed by the calendar.
        """
        decided = self.decided_at[fixtures]
        if every_days and len(history) >= LONG_HISTORY:
            began = decided - decided % (every_days * ONE_DAY)
            decided = np.where(began >= self.known_at[history[LONG_HISTORY - 1]], began, decided)
        first = run_starts(decided).nonzero()[0]
        day = decided[first] // ONE_DAY
        known = self.known_at[history].searchsorted(decided[first], side="right")
        new = run_starts(day, known) | each_moment
        steps = np.empty((np.count_nonzero(new), 4), np.int64)
        steps[:, 0], steps[:, 1], steps[:, 2] = day[new], known[new], first[new]
        steps[:-1, 3], steps[-1, 3] = steps[1:, 2], len(fixtures)
        return steps


def _codes(names: pl.Series) -> Ints:
    if (names == names[0]).all():
        return np.zeros(len(names), np.uint8)
    return names.cast(pl.Enum(sorted(names.unique().to_list()))).to_physical().to_numpy()


def _numbered(teams: Ints) -> Ints:
    """For each of these teams' codes, its place among them."""
    return np.cumsum(np.bincount(teams.ravel()) > 0) - 1


def of_decisions(values: pl.Series, decisions: Decisions) -> pl.Series:
    """A column of the matches, with a row for each decision. It is null for a pairing."""
    if len(decisions) == len(values) and decisions.pairings is None:
        return values
    return values.extend_constant(None, 1).gather(decisions.match)


@remembered
def fixtures_of(matches: Matches, decisions: Decisions) -> pl.DataFrame:
    """What is known of each decision's match beforehand. Every match must have a decision."""
    columns = {column.name: of_decisions(column, decisions) for column in matches.before}
    columns["decided_at"] = as_times(decisions.at, "decided_at")
    fixtures = pl.DataFrame(list(columns.values()))
    if (pairings := decisions.pairings) is None:
        return fixtures
    real = fixtures.head(-pairings.height)
    return pl.concat([real, pairings.select(real.columns).cast(real.schema)], rechunk=True)


@remembered
def schedule_of(matches: Matches, decisions: Decisions) -> Schedule:
    fixtures, decided_at = fixtures_of(matches, decisions), decisions.at
    known_at = microseconds(of_decisions(matches.table["known_at"], decisions))
    played = np.append((matches.table["status"] == "played").to_numpy(), False)[decisions.match]
    is_history = played & np.append(np.diff(decisions.match) != 0, True)
    sides = _codes(pl.concat([fixtures["home"], fixtures["away"]])).reshape(2, -1)
    pool_of = _codes(fixtures["pool"])
    columns = np.empty((EXTRA, len(decisions)))
    columns[DAY] = microseconds(fixtures["kickoff"]) // ONE_DAY
    columns[AT_HOME] = ~fixtures["neutral"].to_numpy()
    columns[SEASON], columns[LEAGUE] = fixtures["season"].to_numpy(), _codes(fixtures["league"])
    columns[TIER] = fixtures["tier"].to_numpy() if "tier" in fixtures.columns else 1
    columns[TIER, np.isnan(columns[TIER])] = 1
    members = []
    for rows in positions_of_each(pool_of):
        own = sides.take(rows, axis=1)
        numbers = _numbered(own)
        columns[HOME, rows], columns[AWAY, rows] = numbers[own]
        members.append((int(numbers[-1]) + 1, rows))
    by_row = np.ascontiguousarray(columns.T)
    return Schedule(decided_at, known_at, is_history, by_row, members, matches.has_pools)


def with_news(matches: Matches, decisions: Decisions) -> Decisions:
    """Each match's first decision, and those at which the day or its pool's known results differ.

    A model that reads no prices says the same at all the others.
    """
    pool, known_at = _results_by_pool(matches)
    known = last_up_to(pool, known_at, _pool_codes(matches)[decisions.match], decisions.at)
    return decisions[run_starts(decisions.match, known, decisions.at // ONE_DAY)]


@remembered
def _pool_codes(matches: Matches) -> Ints:
    return _codes(matches.table["pool"])


@remembered
def _results_by_pool(matches: Matches) -> tuple[Ints, Ints]:
    pool, known_at = _pool_codes(matches), matches.times("known_at")
    order = sort_order(pool, known_at)
    return pool[order], known_at[order]


@remembered
def weeks_of(matches: Matches) -> Ints:
    """The day, since 1970, of the Tuesday that starts each match's week.

    Weeks turn at 09:00 UTC for timed matches, so an American Monday night stays with its Sunday.
    """
    kickoff = matches.times("kickoff")
    day = np.where(kickoff % ONE_DAY, kickoff - 9 * ONE_DAY // 24, kickoff) // ONE_DAY
    return (day - (day + 2) % 7).astype(np.int32)
