"""Which results are known at each decision. Nothing else decides that."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from fairline.clock.decisions import Decisions
from fairline.data.matches import Matches
from fairline.data.quotes import DAY as ONE_DAY
from fairline.data.quotes import as_times, microseconds
from fairline.kernels.lookup import last_up_to
from fairline.kernels.walk import AT_HOME, AWAY, DAY, EXTRA, HOME, LEAGUE, SEASON, TIER
from fairline.support.arrays import Bools, Floats, Ints, run_starts, sort_order
from fairline.support.memo import remembered

LONG_HISTORY = 300


class Pool(NamedTuple):
    """Matches whose teams can meet, as rows of decisions in the two orders that a walk needs."""

    teams: int
    history: Ints
    """The last decision on each played match, in the order in which results became known."""
    fixtures: Ints
    """All decisions, in order of time."""


@dataclass(frozen=True)
class Schedule:
    decided_at: Ints
    known_at: Ints
    is_history: Bools
    columns: Floats
    """What every compiled model is told about a decision; see `kernels.walk`."""
    pools: list[Pool]

    @cached_property
    def all_pools(self) -> Pool:
        """Every pool as one. It counts no teams, as their numbers mean nothing across pools."""
        history = np.flatnonzero(self.is_history)
        by_result = history[np.argsort(self.known_at[history], kind="stable")]
        return Pool(0, by_result, np.argsort(self.decided_at, kind="stable"))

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
        first = np.flatnonzero(np.diff(decided, prepend=decided[0] - 1))
        day = decided[first] // ONE_DAY
        known = np.searchsorted(self.known_at[history], decided[first], side="right")
        new = (np.diff(day, prepend=day[0] - 1) != 0) | (np.diff(known, prepend=-1) != 0)
        new |= each_moment
        first = first[new]
        return np.column_stack([day[new], known[new], first, np.append(first[1:], len(fixtures))])


def _codes(names: pl.Series) -> Ints:
    distinct = names.unique()
    if len(distinct) == 1:
        return np.zeros(len(names), np.uint8)
    return names.cast(pl.Enum(sorted(distinct))).to_physical().to_numpy()


def of_decisions(values: pl.Series, decisions: Decisions) -> pl.Series:
    """A column of the matches, with a row for each decision. It is null for a pairing."""
    if len(decisions) == len(values) and decisions.pairings is None:
        return values
    return values.extend_constant(None, 1).gather(decisions.match)


@remembered
def fixtures_of(matches: Matches, decisions: Decisions) -> pl.DataFrame:
    """What is known of each decision's match beforehand. Every match must have a decision."""
    columns = (of_decisions(column, decisions) for column in matches.before)
    fixtures = pl.DataFrame(columns).with_columns(as_times(decisions.at, "decided_at"))
    if (pairings := decisions.pairings) is None:
        return fixtures
    real = fixtures.head(-pairings.height)
    return pl.concat([real, pairings.select(real.columns).cast(real.schema)], rechunk=True)


@remembered
def schedule_of(matches: Matches, decisions: Decisions) -> Schedule:
    fixtures, decided_at = fixtures_of(matches, decisions), decisions.at
    known_at = microseconds(of_decisions(matches.table["known_at"], decisions))
    played = of_decisions(matches.table["status"] == "played", decisions).fill_null(False)
    is_history = played.to_numpy() & np.append(np.diff(decisions.match) != 0, True)
    sides = _codes(pl.concat([fixtures["home"], fixtures["away"]])).reshape(2, -1)
    pool_of = _codes(fixtures["pool"])
    columns = np.empty((EXTRA, len(decisions)))
    columns[DAY] = microseconds(fixtures["kickoff"]) // ONE_DAY
    columns[AT_HOME] = ~fixtures["neutral"].to_numpy()
    columns[SEASON], columns[LEAGUE] = fixtures["season"].to_numpy(), _codes(fixtures["league"])
    columns[TIER] = fixtures["tier"].fill_null(1).to_numpy() if "tier" in fixtures.columns else 1
    pools = []
    for rows in np.split(np.argsort(pool_of, kind="stable"), np.bincount(pool_of).cumsum()[:-1]):
        home, away = sides[0, rows], sides[1, rows]
        number = np.cumsum(np.bincount(np.concatenate([home, away])) > 0) - 1
        columns[HOME, rows], columns[AWAY, rows] = number[home], number[away]
        history = rows[is_history[rows]]
        pools.append(
            Pool(
                int(number[-1]) + 1,
                history[np.argsort(known_at[history], kind="stable")],
                rows[np.argsort(decided_at[rows], kind="stable")],
            )
        )
    return Schedule(decided_at, known_at, is_history, np.ascontiguousarray(columns.T), pools)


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
