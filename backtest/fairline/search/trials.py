"""A grid point's trial: its forecasts and bets, summed as known when each season began."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from fairline.betting.card import no_push_probability
from fairline.betting.ledger import Ledger
from fairline.clock.decisions import first_looks
from fairline.clock.schedule import weeks_of
from fairline.engine.backtest import Backtest, Bettor, Forecasted
from fairline.engine.config import Forecaster, Point
from fairline.evidence.scores import SCORES
from fairline.kernels.lookup import indices
from fairline.kernels.tally import BET_SUMS, add_bets
from fairline.markets.kinds import MARKETS
from fairline.settings.decide import Decide
from fairline.settings.grid import Choice
from fairline.support.arrays import Bools, Floats, Ints
from fairline.support.memo import remembered
from fairline.support.threads import in_threads

FORECAST_SUMS = ("matches", *SCORES)
RANKED_SUMS = tuple(f"ranked_{name}" for name in FORECAST_SUMS)
"""The same for the forecasts by which the point's model is ranked; see `Grid.ranked_at`."""
WEEKLY = BET_SUMS[:4]
BATCH = 20

Trial = tuple[str, int]
"""A strategy, and the number of one of its points."""


class Grid(NamedTuple):
    """What all of one strategy's points are measured by."""

    decides: frozenset[Decide]
    ranked_market: str
    ranked_at: Decide
    """Models are ranked on the first point's market and decision, since later forecasts of any
    model are better. When to decide is then a choice among ways to bet."""
    matches: Bools | None = None
    """Those that every point forecast, if they differ. Else an easier share would win."""

    @classmethod
    def of(cls, points: list[Point]) -> "Grid":
        market = points[0].betting.markets[0]
        market = market if MARKETS[market].book_total == 1 else "result"
        return cls(frozenset(point.decide for point in points), market, points[0].decide)


class Trials(NamedTuple):
    """The points that share one forecast."""

    forecaster: Forecaster
    points: dict[Trial, Point]
    grids: Mapping[str, Grid]
    jobs: int | None = 1
    """The threads that may score them."""


class Score(NamedTuple):
    known: Floats
    """[sum, season]: what was known as each season began, and last, in the end."""
    weeks: Ints
    weekly: Floats
    forecast: Ints
    """The matches that its model forecast, as `np.packbits` holds them."""

    def sums(self) -> dict[str, Floats]:
        return dict(zip((*FORECAST_SUMS, *RANKED_SUMS, *BET_SUMS), self.known, strict=True))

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
            losses |= {name: sums[f"ranked_{name}"] / sums["ranked_matches"] for name in SCORES}
        ranks = np.column_stack([losses[choice.model], losses[choice.staking]])[:-1]
        return np.where(np.isnan(ranks), np.inf, ranks.round(10))


@dataclass(frozen=True, eq=False)
class Seasons:
    """The test seasons in order of time. Each begins when any point could first bet in it."""

    years: Ints
    of_match: Ints
    """The position of the last season that had begun when each match could first be bet on."""
    knowing: Ints
    """The position of the first season that began with each match's result known."""


@remembered
def seasons_of(backtest: Backtest, decides: frozenset[Decide]) -> Seasons:
    matches, tested = backtest.matches, backtest.tested
    opens = np.min([first_looks(matches, decide) for decide in decides], axis=0)
    year = matches.table["season"].to_numpy()[tested]
    years = np.unique(year)
    starts = np.array([opens[tested][year == one].min() for one in years])
    years, starts = years[np.argsort(starts, kind="stable")], np.sort(starts)
    begun = np.searchsorted(starts, opens, "right") - 1
    return Seasons(years, begun, np.searchsorted(starts, matches.times("known_at")))


def try_points(backtest: Backtest, trials: Trials) -> tuple[Forecasted, dict[Trial, Score]]:
    bettor = Bettor(backtest, trials.forecaster, backtest.forecast(trials.forecaster), jobs=1)
    accuracy = {}
    for (name, _), point in trials.points.items():
        grid = trials.grids[name]
        if name not in accuracy:
            own = ranked = _accuracy(bettor, grid)
            if grid.ranked_at != point.decide:
                first = trials.forecaster._replace(decide=grid.ranked_at)
                ranked = _accuracy(Bettor(backtest, first, backtest.forecast(first)), grid)
            accuracy[name] = np.concatenate([own[0], ranked[0]]), ranked[1]

    def scored(batch: list[Trial]) -> list[Score]:
        return [
            _score(bettor, trials.points[name, number], trials.grids[name], *accuracy[name])
            for name, number in batch
        ]

    order = list(trials.points)
    batches = (order[at : at + BATCH] for at in range(0, len(order), BATCH))
    scores = chain.from_iterable(in_threads(scored, batches, trials.jobs))
    return bettor.forecasted, dict(zip(order, scores, strict=True))


def _accuracy(bettor: Bettor, grid: Grid) -> tuple[Floats, Ints]:
    """`FORECAST_SUMS`, as known at each season; and `Score.forecast`."""
    board, market = bettor.valuation.board, grid.ranked_market
    if bettor.valuation.distribution is None:
        count = len(seasons_of(bettor.backtest, grid.decides).years)
        return np.zeros((len(FORECAST_SUMS), count + 1)), np.packbits(board.tested)
    seasons, match = seasons_of(bettor.backtest, grid.decides), board.lines(market).decision
    given, outcome = map(
        no_push_probability, (bettor.valuation.chances(market), board.shares(market))
    )
    forecast = board.tested.copy() if grid.matches is None else grid.matches.copy()
    forecast[match[np.isnan(given[:, 0])]] = False
    rows = np.flatnonzero(forecast[match] & ~np.isnan(outcome[:, 0]))
    losses = [score(given[rows], outcome[rows].argmax(axis=1)) for score in SCORES.values()]
    season = seasons.knowing[match[rows]]
    sums = [np.bincount(season, one, len(seasons.years) + 1) for one in (None, *losses)]
    return np.array(sums, float).cumsum(axis=1), np.packbits(forecast)


def _score(bettor: Bettor, point: Point, grid: Grid, accuracy: Floats, forecast: Ints) -> Score:
    plan, seasons = bettor.bets(point, grid.matches).plan, seasons_of(bettor.backtest, grid.decides)
    ledger = Ledger(bettor.valuation.board.matches, plan, point.betting.bankroll)
    flat_profit, clv = plan.by_pick(ledger.flat_profit), plan.by_pick(plan.settlement.clv)
    risked, profit = (
        plan.by_pick(own, weighted=False) for own in (ledger.entries.risked, ledger.entries.profit)
    )
    bets = indices(plan.offers.match[plan.first_of_picks]), flat_profit, clv, risked, profit
    weeks, week_of = _weeks(bettor.backtest)
    by_season = np.zeros((accuracy.shape[1], len(BET_SUMS)))
    by_week = np.zeros((len(weeks), len(BET_SUMS)))
    add_bets(seasons.knowing, *bets, by_season)
    add_bets(week_of, *bets, by_week)
    active = np.flatnonzero(by_week[:, 0])
    known = np.concatenate([accuracy, by_season.cumsum(axis=0).T])
    return Score(known, weeks[active], by_week[active, : len(WEEKLY)].T, forecast)


@remembered
def _weeks(backtest: Backtest) -> tuple[Ints, Ints]:
    return np.unique(weeks_of(backtest.matches), return_inverse=True)
