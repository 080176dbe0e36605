"""One forecast and the grid points that share it: the task that is spread over cores or workers."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fairline.betting.board import Board, Priced
from fairline.betting.ledger import Ledger, weeks_of
from fairline.clock.schedule import schedule_of
from fairline.clock.timeline import Timeline
from fairline.data.matches import Matches
from fairline.engine.config import Point
from fairline.errors import FairlineError
from fairline.evidence.scores import SCORES
from fairline.kernels.tally import BET_SUMS, add_bets
from fairline.markets.kinds import MARKETS, selections_in
from fairline.models.base import Model
from fairline.pricing.distributions import Distribution
from fairline.settings.grid import Choice
from fairline.support.arrays import Bools, Floats, Ints

FORECAST_SUMS = ("matches", *SCORES)
WEEKLY = BET_SUMS[:4]


class Task(NamedTuple):
    strategy: str
    """One that uses the model, to name in an error."""
    model: Model
    trials: dict[tuple[str, int], Point]


class Score(NamedTuple):
    known: Floats
    """[forecast and bet sum, season]: what was known as each season began, and last, in the end."""
    weeks: Ints
    weekly: Floats

    def sums(self) -> dict[str, Floats]:
        return dict(zip((*FORECAST_SUMS, *BET_SUMS), self.known, strict=True))

    def ranks(self, choice: Choice) -> Floats:
        """[season, (model, staking)]: lower is better, from earlier seasons alone."""
        sums = self.sums()
        with np.errstate(invalid="ignore", divide="ignore"):
            roi, has_close = sums["flat_profit"] / sums["bets"], sums["clv_bets"] > 0
            by_bets = {
                "clv": np.where(has_close, sums["clv_sum"] / sums["clv_bets"], roi),
                "total_clv": np.where(has_close, sums["clv_sum"], sums["flat_profit"]),
                "roi": roi,
                "profit": sums["profit"],
            }
            enough = sums["bets"] >= choice.min_bets
            losses = {name: np.where(enough, -gain, np.inf) for name, gain in by_bets.items()}
            losses |= {name: sums[name] / sums["matches"] for name in SCORES}
        ranks = np.column_stack([losses[choice.model], losses[choice.staking]])[:-1]
        return np.where(np.isnan(ranks), np.inf, ranks.round(10))


class Done(NamedTuple):
    distribution: Distribution
    notes: Counter[tuple[str, str]]
    scores: dict[tuple[str, int], Score]


@dataclass
class Arena:
    """What every task shares. It is sent to each worker once."""

    matches: Matches
    tested: Bools

    def __getstate__(self) -> dict[str, Any]:
        return {"matches": self.matches, "tested": self.tested}

    @cached_property
    def board(self) -> Board:
        return Board(self.matches, self.tested)

    @cached_property
    def seasons(self) -> tuple[Ints, Ints]:
        """The test seasons and the first decision of each, in order of time."""
        season = self.matches.table["season"].to_numpy()[self.tested]
        decided_at = schedule_of(self.matches).decided_at[self.tested]
        seasons = np.unique(season)
        starts = np.array([decided_at[season == one].min() for one in seasons])
        return seasons[np.argsort(starts, kind="stable")], np.sort(starts)

    @cached_property
    def known_from(self) -> Ints:
        """For each match, the first season that began with its result known."""
        return np.searchsorted(self.seasons[1], schedule_of(self.matches).known_at)

    @cached_property
    def weeks(self) -> tuple[Ints, Ints]:
        return np.unique(weeks_of(self.matches), return_inverse=True)

    def perform(self, task: Task) -> Done:
        timeline = Timeline(self.matches, self.tested)
        try:
            priced = Priced(self.board, task.model.forecast(timeline))
            accuracy: dict[str, Floats] = {}
            scores = {}
            for trial, point in task.trials.items():
                market = point.judged_on
                if market not in accuracy:
                    accuracy[market] = self._accuracy(priced, point, market)
                scores[trial] = self._score(priced, point, accuracy[market])
        except FairlineError as error:
            raise FairlineError(f"strategies.{task.strategy}: {error}") from error.__cause__
        return Done(priced.distribution, timeline.notes, scores)

    def _accuracy(self, priced: Priced, point: Point, market: str) -> Floats:
        market = market if MARKETS[market].book_total == 1 else "result"
        width = len(selections_in(market, self.matches.sport.draws))
        given = self.board.probabilities(market, priced.chances(market)).reshape(-1, width)
        outcome = self.board.yardsticks(market, point.betting.reference)["outcome"].to_numpy()
        outcome = outcome.reshape(-1, width)
        rows = np.flatnonzero(~np.isnan(given[:, 0] + outcome[:, 0]))
        losses = [score(given[rows], outcome[rows].argmax(axis=1)) for score in SCORES.values()]
        seasons, size = (
            self.known_from[self.board.lines(market).match[rows]],
            len(self.seasons[0]) + 1,
        )
        sums = [np.bincount(seasons, one, size) for one in (None, *losses)]
        return np.array(sums, float).cumsum(axis=1)

    def _score(self, priced: Priced, point: Point, accuracy: Floats) -> Score:
        ledger = Ledger(priced.plan(point.betting, point.staking), point.betting.bankroll)
        plan, entries = ledger.plan, ledger.entries
        bets = plan.offers.match, entries.risked, entries.profit, plan.aftermath.clv
        by_season = np.zeros((accuracy.shape[1], len(BET_SUMS)))
        by_week = np.zeros((len(self.weeks[0]), len(BET_SUMS)))
        add_bets(self.known_from, *bets, by_season)
        add_bets(self.weeks[1], *bets, by_week)
        active = np.flatnonzero(by_week[:, 0])
        known = np.concatenate([accuracy, by_season.cumsum(axis=0).T])
        return Score(known, self.weeks[0][active], by_week[active, : len(WEEKLY)].T)
