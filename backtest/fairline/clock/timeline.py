"""What a model is handed: the matches to forecast, and the walk that shows it the past."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from fairline.clock.schedule import schedule_of
from fairline.data.matches import Matches, Sport
from fairline.errors import FairlineError, suggest
from fairline.kernels.walk import EXTRA, FAILED
from fairline.support.arrays import Bools, Floats, Ints

Kernel = Callable[[int, Ints, Floats, Floats, Floats], None]
"""Takes the number of teams, the steps, history, fixtures and the rows to write."""

ALWAYS_KNOWN = ("league", "season", "kickoff", "decided_at", "home", "away", "neutral")


@dataclass(frozen=True)
class Timeline:
    matches: Matches
    wanted: Bools
    """The matches to forecast. Every result has a row for each match, NaN where not wanted."""
    with_ratings: bool = False
    """Whether rating models should also work out their ratings' uncertainty."""
    refit_days: int = 0
    """Step only this often; see `Schedule.steps`."""
    notes: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Counts, by kind and reason, of what the report must mention."""

    @property
    def sport(self) -> Sport:
        return self.matches.sport

    @property
    def pre_match_columns(self) -> list[str]:
        known = self.matches.pre_match.union(ALWAYS_KNOWN)
        return [name for name in self.matches.table.columns if name in known]

    def whole(self) -> "Timeline":
        """Every match, each as of its own decision: what a later regression learns from."""
        return replace(self, wanted=np.ones_like(self.wanted))

    def every(self, days: int) -> "Timeline":
        return replace(self, refit_days=days)

    def values(self, name: str) -> Floats:
        """Any numeric column. Unless it is pre-match, hand it to `walk` only as `after`."""
        self._require(name)
        table = self.matches.table
        if not (table[name].dtype.is_numeric() or table[name].dtype == pl.Boolean):
            raise FairlineError(f"column '{name}' holds text. Name a column of numbers.")
        return table[name].cast(pl.Float64).to_numpy()

    def both_sides(self, statistic: str) -> tuple[Floats, Floats]:
        """The `home_` and `away_` columns of a statistic."""
        columns = self.matches.table.columns
        pairs = [n[5:] for n in columns if n.startswith("home_") and f"away_{n[5:]}" in columns]
        if statistic not in pairs:
            hint = suggest(statistic, pairs)
            raise FairlineError(f"the data has no match statistic '{statistic}'. {hint}")
        return self.values(f"home_{statistic}"), self.values(f"away_{statistic}")

    def _require(self, name: str) -> None:
        if name not in (columns := self.matches.table.columns):
            raise FairlineError(f"the data has no column '{name}'. {suggest(name, columns)}")

    def require_pre_match(self, name: str) -> None:
        if name in self.pre_match_columns:
            return
        self._require(name)
        statistic = name.removeprefix("home_").removeprefix("away_")
        raise FairlineError(
            f"'{name}' is not known until after the match, so a backtest cannot forecast from it. "
            f"Use its mean over earlier matches, {{use: form, stat: {statistic}}}, or, if it "
            "truly is known before the bet, list it under data.pre_match."
        )

    def pools(self, usable: Bools | None = None) -> Iterator[tuple[int, Ints, Ints, Ints]]:
        """Each pool's number of teams, steps, history rows and fixture rows.

        Only `usable` matches go in history.
        """
        schedule = schedule_of(self.matches)
        for teams, history, fixtures in schedule.pools:
            fixtures = fixtures[self.wanted[fixtures]]
            history = history if usable is None else history[usable[history]]
            if len(fixtures):
                yield teams, schedule.steps(history, fixtures, self.refit_days), history, fixtures

    def walk(
        self,
        kernel: Kernel,
        width: int,
        *,
        before: Sequence[Floats] = (),
        after: Sequence[Floats] = (),
        usable: Bools | None = None,
    ) -> Floats:
        """Run a compiled model through each pool. Fixtures get `before`; history `after` too."""
        columns = schedule_of(self.matches).columns
        outputs = np.full((len(columns), width), np.nan)
        for teams, steps, history, fixtures in self.pools(usable):
            out = np.full((len(fixtures), width), np.nan)
            past = _gather(columns, [*before, *after], history)
            kernel(teams, steps, past, _gather(columns, before, fixtures), out)
            if (failed := out[:, 0] == FAILED).any():
                self.notes["fit", "the fit did not converge, so no forecast"] += int(failed.sum())
                out[failed] = np.nan
            outputs[fixtures] = out
        return outputs


def _gather(columns: Floats, extra: Sequence[Floats], rows: Ints) -> Floats:
    gathered = np.empty((len(rows), EXTRA + len(extra)))
    gathered[:, :EXTRA] = columns.take(rows, axis=0)
    for at, values in enumerate(extra, EXTRA):
        gathered[:, at] = values[rows]
    return gathered
