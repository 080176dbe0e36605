"""Forecast, then bet: the two steps that plain runs and grids share."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from fairline.betting.account import Betting
from fairline.betting.board import Board, Valuation
from fairline.betting.ledger import SharedPlan
from fairline.betting.offers import books_with_lays, usual_book
from fairline.betting.watching import USUAL_DELAYS, Wanted, Watch
from fairline.clock.decisions import (
    Decisions,
    first_looks,
    hours_before,
    in_batches,
    last_looks,
    opening_looks,
    price_changes,
)
from fairline.clock.schedule import with_news
from fairline.clock.timeline import Shared, Timeline
from fairline.data.matches import Matches
from fairline.data.quotes import MINUTE, MarketKey
from fairline.engine.config import Experiment, Forecaster, Point
from fairline.errors import FairlineError
from fairline.markets.kinds import REGULATION_SCORE, SCORE
from fairline.models.base import Model, NoModel
from fairline.models.constants import Constants
from fairline.predictors.base import Feature
from fairline.predictors.named import columns_named_in, names_a_fact, with_features
from fairline.pricing.distributions import Distribution
from fairline.pricing.forecast import Forecast, Notes
from fairline.pricing.shared import Repeated
from fairline.settings.decide import Decide
from fairline.settings.options import blocks_in
from fairline.support.arrays import Bools, positions_of
from fairline.support.collector import making_lasting_objects
from fairline.support.memo import remembered

TEAM_NEWS = 90 * MINUTE
"""How long before kick-off teams are named."""


class Forecasted(NamedTuple):
    forecast: Forecast
    decisions: Decisions | None
    """Its rows, where there are more than one for each match."""


@dataclass(frozen=True, eq=False)
class Backtest:
    """The data and the matches to test on. It is sent to each worker once."""

    matches: Matches
    tested: Bools
    features: Mapping[str, Feature] = field(default_factory=dict)
    needs_facts: bool = False
    shared_models: frozenset[Model] = frozenset()

    @classmethod
    def of(cls, experiment: Experiment, matches: Matches, tested: Bools) -> "Backtest":
        points = [point for name in experiment.strategies for point in experiment.points_of(name)]
        models, features = list({point.model for point in points}), dict(experiment.features)
        named = columns_named_in([models, features])
        named.update(name for point in points for name in point.picker.reads_columns)
        uses = Counter(b for b in blocks_in([models, features]) if isinstance(b, Model))
        return cls(
            matches,
            tested,
            features,
            names_a_fact(named),
            frozenset(model for model, count in uses.items() if count > 1 and model.learns),
        )

    @remembered
    def board(self, statistic: str, decide: Decide) -> Board:
        """The prices at each match's one decision, or as its window closes."""
        matches = self.knowing(decide).scored_on(statistic)
        return Board(matches, last_looks(matches, decide), self.tested)

    @remembered
    def knowing(self, decide: Decide) -> Matches:
        """The matches, with the features and facts that are known when each is first looked at."""
        matches = (
            self.matches.before_team_news() if self._misses_team_news(decide) else self.matches
        )
        looks, shared = opening_looks(matches, decide), self._shared(SCORE, decide)
        return with_features(matches, looks, self.features, shared, facts=self.needs_facts)

    @remembered
    def _shared(self, statistic: str, decide: Decide) -> Shared:
        return Shared(self.shared_models)

    def _misses_team_news(self, decide: Decide) -> bool:
        """A price with no time, and not a closing one, may be from before teams were named."""
        if not self.matches.team_news:
            return False
        notice = (self.matches.times("kickoff") - first_looks(self.matches, decide)).max()
        is_early = pl.col("quoted_at").is_null() & ~pl.col("closing")
        tables = self.matches.quote_tables.values()
        return notice > TEAM_NEWS or any(quotes.select(is_early.any()).item() for quotes in tables)

    def with_defaults(self, points: list[Point]) -> list[Point]:
        """One strategy's points, with what they leave to the data filled in."""
        if self._is_three_way(points):
            points = [point._replace(statistic=REGULATION_SCORE) for point in points]
        decides = {point.decide for point in points}
        filled = {own: self.matches.decide.overridden_by(own) for own in decides}
        accounts = {point.betting: point.betting for point in points}
        for betting in accounts:
            if betting.book is None:
                book = self._usual_book(points[0].statistic, filled[points[0].decide])
                accounts[betting] = betting.model_copy(update={"book": book})
        with making_lasting_objects():
            return [
                self._for_its_rule(
                    Point(model, rule, staking, accounts[betting], filled[decide], statistic)
                )
                for model, rule, staking, betting, decide, statistic in points
            ]

    def _for_its_rule(self, point: Point) -> Point:
        if point.rule is None:
            return point
        if point.rule.oppose and point.decide.watches:
            raise FairlineError("rule: to oppose takes one moment, not a window or a delay.")
        market, opposes = point.rule.bet_market, point.rule.oppose is not None
        return point._replace(betting=self._rule_account(point.betting, market, opposes))

    @remembered
    def _rule_account(self, betting: Betting, market: str, opposes: bool) -> Betting:
        """A rule bets its own market, and lays only to oppose."""
        lays = opposes and bool(books_with_lays(self.matches).intersection(betting.book or ()))
        if "sides" in betting.model_fields_set:
            if "back" not in betting.sides and not lays:
                raise FairlineError("betting.sides: this rule can only back. Add `back`.")
            lays &= "lay" in betting.sides
        sides = ["back", "lay"] if lays else ["back"]
        return betting.model_copy(update={"markets": [market], "sides": sides})

    def _is_three_way(self, points: list[Point]) -> bool:
        """Whether they bet the result, in a sport with overtime, at books that price the draw."""
        tables, betting = self.matches.quote_tables, points[0].betting
        if rule := points[0].rule:
            betting = betting.model_copy(update={"markets": [rule.bet_market]})
        three_way = tables.get(MarketKey("result", REGULATION_SCORE))
        if three_way is None or points[0].statistic != SCORE or "result" not in betting.markets:
            return False
        moneylines = set(self.matches.quoted("result")["book"].unique())
        named = set(betting.book or moneylines)
        if named & moneylines or (moneylines and not named & set(three_way["book"].unique())):
            return False
        if betting.markets != ["result"]:
            raise FairlineError(
                "the result prices are three-way, for regulation time, and the other markets "
                "include overtime. Bet the result in a strategy of its own."
            )
        return True

    @remembered
    def _usual_book(self, statistic: str, decide: Decide) -> list[str]:
        board = self.board(statistic, decide)
        return usual_book(board.matches, board.decisions[self.tested])

    def forecast(self, forecaster: Forecaster) -> Forecasted:
        model, statistic, decide = forecaster
        self._refuse_hindsight(model)
        board = self.board(statistic, decide)
        in_windows = self._moments(forecaster) if decide.watches and model.learns else None
        decisions = in_windows or board.decisions
        shared = Shared() if decide.watches else self._shared(statistic, decide)
        timeline = Timeline(board.matches, decisions, self.tested[decisions.match], shared=shared)
        forecast = model.forecast_once(timeline)
        notes = timeline.notes + self._notes(statistic, decide)
        return Forecasted(replace(forecast, notes=notes), in_windows)

    def _refuse_hindsight(self, model: Model) -> None:
        for block in blocks_in([model, dict(self.features)]):
            if isinstance(block, Constants) and (last := block.fitted_until):
                days = self.matches.table["kickoff"].filter(self.tested).dt.date()
                if (days <= last).any():
                    raise FairlineError(
                        f"constants: these were fitted on matches up to {last}, so they cannot be "
                        "tested on those. Set walk.test_from after that day."
                    )

    def _moments(self, forecaster: Forecaster) -> Decisions:
        """Each match's last look, and all moments in the windows at which the model may move."""
        model, statistic, decide = forecaster
        board = self.board(statistic, decide)
        matches, parts = board.matches, [board.decisions]
        longest_delay = max(decide.delay_minutes, *USUAL_DELAYS)
        for batch, watched in in_batches(matches, self.tested):
            changes = price_changes(batch, decide, watched, longest_delay)
            parts.append(changes if model.follows_prices else with_news(matches, changes))
        match, at = (np.concatenate([getattr(p, name) for p in parts]) for name in ("match", "at"))
        return Decisions.among(match, at, board.decisions.max_age)[0]

    @remembered
    def _notes(self, statistic: str, decide: Decide) -> Notes:
        board, notes = self.board(statistic, decide), Counter[tuple[str, str]]()
        lacking = (board.matches.table["status"] != self.matches.table["status"]).to_numpy()
        reason = f"played matches with no {statistic}, on which bets are void"
        notes["match", reason] = int((lacking & self.tested).sum())
        if decide.last_hours is not None and self.matches.timing == "stated":
            earlier = board.decisions.at < hours_before(board.matches, decide.last_hours)
            reason = "matches decided when their prices were taken, which is before `decide`"
            notes["notice", reason] = int((earlier & self.tested).sum())
        if self._misses_team_news(decide):
            reason = "matches decided before the teams were named, so without their starters"
            notes["notice", reason] = int(self.tested.sum())
        return notes


@remembered
def _for_rules(board: Board) -> Valuation:
    """The board with no forecast, which is the same for every rule."""
    return Valuation(board, None)


@dataclass(frozen=True, eq=False)
class Bettor:
    """One forecast, ready to be bet with any account and staking rule."""

    backtest: Backtest
    forecaster: Forecaster
    forecasted: Forecasted
    jobs: int | None = None
    batch: Board | None = None
    """A part of the forecast's board, to bet on in place of the whole."""

    @cached_property
    def valuation(self) -> Valuation:
        board = self.batch or self.backtest.board(self.forecaster.statistic, self.forecaster.decide)
        forecast, in_windows = self.forecasted
        if isinstance(self.forecaster.model, NoModel):
            # A batch is soon dropped, which a valuation kept on it would delay.
            return Valuation(board, None) if self.batch else _for_rules(board)
        if in_windows is None:
            return Valuation(board, forecast.distribution)
        return Valuation(board, self._forecast_at(board.matches, board.decisions))

    def bets(
        self, point: Point, only: Bools | None = None, other_delays: Sequence[float] = ()
    ) -> Wanted:
        """The bets that a point wants, on all the test matches or `only` some."""
        if not point.decide.watches:
            return Wanted(self.valuation.plan(point.betting, point.picker, only), Counter(), None)
        board = self.valuation.board
        watch = Watch(
            board.matches,
            point.decide,
            self._forecast_at,
            point.betting,
            point.picker,
            other_delays,
            self.jobs,
        )
        return watch.run(board.tested if only is None else only)

    def plans(self, points: Sequence[Point], only: Bools | None) -> Iterator[SharedPlan]:
        """The `bets` of many points. Those that can share a plan do."""
        if self.forecaster.decide.watches:
            for at, point in enumerate(points):
                plan = self.bets(point, only).plan
                yield SharedPlan(plan, [at], np.ones((1, len(plan.offers)), bool))
            return
        pickers = [point.picker for point in points]
        kinds = (
            (point.betting, picker.kind) for point, picker in zip(points, pickers, strict=True)
        )
        for (betting, _), alike in positions_of(kinds).items():
            for shared in self.valuation.plans(betting, [pickers[at] for at in alike], only):
                yield shared._replace(users=[alike[at] for at in shared.users])

    def _forecast_at(self, matches: Matches, decisions: Decisions) -> Distribution:
        forecast, in_windows = self.forecasted
        if in_windows is None:
            timeline = Timeline(matches, decisions, np.ones(len(decisions), bool))
            return self.forecaster.model.forecast(timeline).distribution
        return Repeated(forecast.distribution, in_windows.latest(decisions.match, decisions.at))
