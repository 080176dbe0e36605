"""What a model is handed: the decisions to forecast, and the walk that shows it the past.

A timeline gives out what is known at each decision as plain arrays. All else comes sealed in a
`PostMatch`, which only the walk opens, and only for the matches that are over by then.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl

from fairline.clock.decisions import Decisions, last_looks, on_offer
from fairline.clock.fair_prices import BookChoice, FairPrices, Moment, scales_at
from fairline.clock.schedule import Pool, Reach, fixtures_of, of_decisions, schedule_of
from fairline.data.matches import SIDES, Matches
from fairline.errors import FairlineError, suggest
from fairline.kernels.jit import uncompiled
from fairline.kernels.walk import AWAY, EXTRA, FAILED, HOME, walk
from fairline.markets.kinds import SCORE, Market
from fairline.markets.sports import Sport
from fairline.pricing.distributions import Results
from fairline.pricing.forecast import Notes
from fairline.pricing.implied import Implied
from fairline.pricing.lines import FairLines
from fairline.pricing.shared import Repeated
from fairline.support.arrays import Bools, Floats, Ints
from fairline.support.memo import remembered

Held = TypeVar("Held", covariant=True)
Made = TypeVar("Made")

Kernel = Callable[[int, Ints, Floats, Floats, Floats], None]
"""Takes the number of teams, the steps, history, fixtures and the rows to write."""

ROWS_IN_CACHE = 1024
"""Wide rows are filled a column at a time, which is quick only while they stay in the cache."""


class PostMatch(Generic[Held]):
    """Values, a row for each decision, that are not known until its match is over."""

    __slots__ = ("_values",)

    def __init__(self, values: Held) -> None:
        self._values = values

    def map(self, function: Callable[..., Made], *others: Any) -> "PostMatch[Made]":
        """`function` of these values and any others, sealed again. It must work row by row."""
        opened = (other._values if isinstance(other, PostMatch) else other for other in others)
        return PostMatch(function(self._values, *opened))


def in_hindsight(sealed: PostMatch[Made]) -> Made:
    """For judging forecasts that are already made. No model may call it."""
    return sealed._values


@dataclass(frozen=True, eq=False)
class Shared:
    """Models that several others use, whose forecasts for one set of decisions are made once."""

    models: frozenset[Any] = frozenset()

    @remembered
    def _place(self, model: Any) -> tuple[Lock, list[Any]]:
        return Lock(), []

    def once(self, model: Any, make: Callable[[], Made]) -> Made:
        lock, made = self._place(model)
        with lock:
            made += [] if made else [make()]
        return made[0]


@dataclass(frozen=True, eq=False)
class Timeline:
    _matches: Matches = field(repr=False)
    _decisions: Decisions = field(repr=False)
    wanted: Bools
    """The decisions to forecast. Every result has a row for each decision, NaN where not wanted."""
    with_errors: bool = False
    """Whether rating models should also work out their ratings' uncertainty."""
    refit_days: int = 0
    """Step only this often; see `Schedule.steps`."""
    notes: Notes = field(default_factory=Counter)
    shared: Shared = field(default_factory=Shared)
    reach: Reach = "linked"

    @classmethod
    def at(cls, matches: Matches, decisions: Decisions, shared: Shared) -> "Timeline":
        """Every one of these decisions."""
        return cls(matches, decisions, np.ones(len(decisions), bool), shared=shared)

    @classmethod
    def of(cls, matches: Matches, wanted: Bools | None = None) -> "Timeline":
        """Each match at the data's own decision."""
        every = np.ones(len(matches), bool)
        return cls(
            matches, last_looks(matches, matches.decide), every if wanted is None else wanted
        )

    def __len__(self) -> int:
        return len(self.wanted)

    @property
    def sport(self) -> Sport:
        return self._matches.sport

    @property
    def statistic(self) -> str:
        """What `scores` count."""
        return self._matches.statistic

    @property
    def books(self) -> tuple[str, ...]:
        return self._matches.books

    def market(self, name: str) -> Market:
        return self._matches.market(name)

    def whole(self) -> "Timeline":
        """Every match, each as of its own decision: what a later regression learns from."""
        return replace(self, wanted=np.ones_like(self.wanted))

    def only(self, wanted: Bools) -> "Timeline":
        return replace(self, wanted=self.wanted & wanted)

    def every(self, days: int) -> "Timeline":
        return replace(self, refit_days=days)

    def pooled(self) -> "Timeline":
        """For a kernel that rates no teams: its history is every pool's results known by then."""
        return replace(self, reach="all")

    def by_pool(self) -> "Timeline":
        """For a walk that must pass each match once, and gains nothing by keeping leagues apart."""
        return replace(self, reach="pool")

    # Known at the decision.

    @property
    def fixtures(self) -> pl.DataFrame:
        """The pre-match columns."""
        return fixtures_of(self._matches, self._decisions)

    def column(self, name: str) -> pl.Series:
        """A pre-match column."""
        if name in self.fixtures.columns:
            return self.fixtures[name]
        self._any_column(name)
        statistic = name.removeprefix("home_").removeprefix("away_")
        raise FairlineError(
            f"'{name}' is not known until after the match, so a backtest cannot forecast from it. "
            f"Use its mean over earlier matches, {{use: form, stat: {statistic}}}, or, if it "
            "truly is known before the bet, list it under data.pre_match."
        )

    def values(self, name: str) -> Floats:
        """A pre-match column of numbers."""
        return _numbers(self.column(name))

    def feature(self, name: str) -> dict[str, Floats] | None:
        """The columns of a named feature, if there is one."""
        columns = self._matches.known.for_models.get(name)
        return None if columns is None else {column: self.values(column) for column in columns}

    def prices(self, books: BookChoice) -> Implied:
        """The fair prices at each decision."""
        return books.fair(self._matches, self._decisions, "decision").distribution

    def implied(self, results: Results, lines: Mapping[str, FairLines]) -> Implied:
        """A model's own probabilities, filled in as a book's would be."""
        return Implied(self.sport, results, lines, scales_at(self._matches, self._decisions))

    def moving_prices(self, books: BookChoice) -> Repeated:
        """`prices`, in the form that is quickest where a match has many decisions."""
        return books.as_they_change(self._matches, self._decisions)

    def overround(self, books: BookChoice) -> Floats:
        """How far the result's prices at each decision add up to over one, at the book in use."""
        matches, decisions = self._matches, self._decisions
        overround = np.full(len(self), np.nan)
        used = books.fair(matches, decisions, "decision").book_of.get("result")
        if used is not None:
            is_back = pl.col("book").is_in(books.in_turn(matches)) & ~pl.col("lay")
            quotes, decision, quote = on_offer(matches, decisions, "result", is_back)
            own = quotes.book[quote] == used[decision]
            overround[decision[own]] = (1 / quotes.odds[quote[own]]).sum(axis=1) - 1
        return overround

    def book_used(self, books: BookChoice, market: str) -> Ints:
        """Whose `prices` those of a market are: a position in `books`, or -1."""
        used = books.fair(self._matches, self._decisions, "decision").book_of
        return used.get(market, np.full(len(self), -1))

    # Known only after the match.

    def has_statistic(self, statistic: str) -> bool:
        return self._matches.has_statistic(statistic)

    def scores(self, statistic: str = SCORE) -> PostMatch[Floats]:
        """[side, decision]: the score, or any other statistic."""
        self._matches.require_statistic(statistic)
        columns = (self._matches.table[f"{side}_{statistic}"].cast(pl.Float64) for side in SIDES)
        return PostMatch(np.array([of_decisions(c, self._decisions).to_numpy() for c in columns]))

    def later_values(self, name: str) -> PostMatch[Floats]:
        """Any column of numbers."""
        return PostMatch(_numbers(of_decisions(self._any_column(name), self._decisions)))

    def _any_column(self, name: str) -> pl.Series:
        if name not in (columns := self._matches.table.columns):
            raise FairlineError(
                f"the data has no column '{name}'. "
                f"{suggest(name, [*columns, *self.fixtures.columns])}"
            )
        return self._matches.table[name]

    def margins(self) -> PostMatch[Floats]:
        """The home side's score less the away side's."""
        return self.scores().map(lambda scores: scores[0] - scores[1])

    def later_prices(self, books: BookChoice, moment: Moment) -> PostMatch[FairPrices]:
        return PostMatch(books.fair(self._matches, self._decisions, moment))

    def post_match(self, read: Callable[[Matches, Decisions], Made]) -> PostMatch[Made]:
        """Anything else that the data holds, a row for each decision."""
        return PostMatch(read(self._matches, self._decisions))

    def count_played(self, where: PostMatch[Bools]) -> int:
        """How many played matches meet a condition, for notices and errors."""
        return int((where._values & schedule_of(self._matches, self._decisions).is_history).sum())

    # The walk.

    def walk(
        self,
        kernel: Kernel,
        width: int,
        *,
        before: Sequence[Floats] = (),
        after: Sequence[PostMatch[Floats]] = (),
        usable: PostMatch[Bools] | None = None,
    ) -> Floats:
        """Run a compiled model through each pool, and return its [output, decision].

        Fixtures get the columns `before`. History, which is the `usable` matches, gets those and
        the columns `after`, each of which holds one column or several.
        """
        columns = schedule_of(self._matches, self._decisions).columns
        later = [column for sealed in after for column in np.atleast_2d(sealed._values)]
        outputs = np.full((len(self), width), np.nan)
        for (teams, history, fixtures, numbers), steps in self._pools(usable):
            out = np.full((len(fixtures), width), np.nan)
            past = _gather(columns, [*before, *later], history, numbers)
            kernel(teams, steps, past, _gather(columns, before, fixtures, numbers), out)
            if (failed := out[:, 0] == FAILED).any():
                self.notes["fit", "the fit did not converge, so no forecast"] += int(failed.sum())
                out[failed] = np.nan
            outputs[fixtures] = out
        return outputs.T

    def walk_frames(
        self,
        new_model: Callable[[], Callable[[pl.DataFrame, pl.DataFrame], Made]],
        before: pl.DataFrame,
        after: PostMatch[pl.DataFrame],
    ) -> list[tuple[Ints, Made]]:
        """`walk` for a Python model, a new one for each pool: each step's rows and its answer."""
        answers: list[tuple[Ints, Made]] = []

        def step(model: Any, _today: float, history: Any, fixtures: Any, rows: Ints) -> Any:
            answers.append((rows, model(history, fixtures)))
            return model

        # Python sees a step's fixtures together, so one must not bring another's later price.
        each_moment = self._matches.timing == "timestamped"
        for (_, history, rows, _), steps in self.by_pool()._pools(each_moment=each_moment):
            uncompiled(walk)(step, new_model(), steps, after._values[history], before[rows], rows)
        return answers

    def matches_known(self, usable: PostMatch[Bools]) -> Floats:
        """How many `usable` matches of its pool each decision can learn from."""
        known = np.zeros(len(self))
        for pool, steps in self._pools(usable):
            known[pool.fixtures] = np.repeat(steps[:, 1], steps[:, 3] - steps[:, 2])
        return known

    def _pools(
        self, usable: PostMatch[Bools] | None = None, *, each_moment: bool = False
    ) -> Iterator[tuple[Pool, Ints]]:
        """Each pool, with only its wanted fixtures and `usable` history, and its steps."""
        schedule = schedule_of(self._matches, self._decisions)
        for teams, history, fixtures, numbers in schedule.pools(self.reach):
            fixtures = fixtures[self.wanted[fixtures]]
            history = history if usable is None else history[usable._values[history]]
            if len(fixtures):
                steps = schedule.steps(history, fixtures, self.refit_days, each_moment=each_moment)
                yield Pool(teams, history, fixtures, numbers), steps


def all_known(first: PostMatch[Floats], *others: PostMatch[Floats] | Floats) -> PostMatch[Bools]:
    """Whether each decision has every one of these values."""

    def are_finite(*parts: Floats) -> Bools:
        return np.isfinite(sum(column for part in parts for column in np.atleast_2d(part)))

    return first.map(are_finite, *others)


def _numbers(column: pl.Series) -> Floats:
    if not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        raise FairlineError(f"column '{column.name}' holds text. Name a column of numbers.")
    return column.cast(pl.Float64).to_numpy()


def _gather(columns: Floats, extra: Sequence[Floats], rows: Ints, numbers: Ints | None) -> Floats:
    gathered = np.empty((len(rows), EXTRA + len(extra)))
    gathered[:, :EXTRA] = columns.take(rows, axis=0)
    if numbers is not None:
        sides = gathered[:, HOME : AWAY + 1]
        sides[:] = numbers[sides.astype(np.int64)]
    for first in range(0, len(rows), ROWS_IN_CACHE):
        block, own = gathered[first : first + ROWS_IN_CACHE], rows[first : first + ROWS_IN_CACHE]
        for at, values in enumerate(extra, EXTRA):
            block[:, at] = values[own]
    return gathered
