"""A grid point's trial: its forecasts and bets, summed as known when each season began."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairline.betting.card import no_push_probability
from fairline.betting.ledger import SharedPlan
from fairline.clock.decisions import first_looks
from fairline.clock.schedule import weeks_of
from fairline.engine.backtest import Backtest, Bettor, Forecasted
from fairline.engine.config import Forecaster, Point
from fairline.evidence.scores import SCORES
from fairline.kernels import tally
from fairline.kernels.lookup import indices
from fairline.markets.kinds import MARKETS
from fairline.search.weeks import Weekly, packed
from fairline.settings.decide import Decide
from fairline.settings.grid import Choice
from fairline.support.arrays import Bools, Floats, Ints
from fairline.support.memo import remembered
from fairline.support.threads import MOST_THREADS, in_threads

FORECAST_SUMS = ("matches", *SCORES)
TOTALS = (*FORECAST_SUMS, *tally.BET_SUMS)
FEWEST_POINTS_AT_ONCE, MOST_POINTS_AT_ONCE = 20, 500
MOST_CELLS_AT_ONCE = 15_000_000
"""Of points times matches times markets, which a batch's memory grows with."""


class Grid(NamedTuple):
    """What all of one strategy's points are measured by."""

    choice: Choice
    decides: frozenset[Decide]
    ranked_market: str
    ranked_at: Decide
    """Models are ranked on the first point's market and decision, since later forecasts of any
    model are better. When to decide is then a choice among ways to bet."""
    matches: Bools | None = None
    """Those that every point forecast, if they differ. Else an easier share would win."""

    @classmethod
    def of(cls, points: list[Point], choice: Choice) -> "Grid":
        market = points[0].betting.markets[0]
        market = market if MARKETS[market].book_total == 1 else "result"
        decides = frozenset(point.decide for point in points)
        return cls(choice, decides, market, points[0].decide)


class Trials(NamedTuple):
    """The points that share one forecast."""

    forecaster: Forecaster
    points: dict[str, dict[int, Point]]
    """By strategy, and by their number in its grid."""
    grids: Mapping[str, Grid]
    jobs: int | None = 1
    """The threads that may score them."""


class Scores(NamedTuple):
    """The trials of a batch of one strategy's points."""

    strategy: str
    numbers: Ints
    totals: Floats
    """[point, `TOTALS`]."""
    ranks: Floats
    """[point, season, (model, staking)]: lower is better, from earlier seasons alone."""
    weeks: bytes
    """Their rows of `Record.trial_weeks`, packed."""
    forecast: Ints
    """The matches that their model forecast, as `np.packbits` holds them."""


class Accuracy(NamedTuple):
    known: Floats
    """[`FORECAST_SUMS`, season]: what was known as each season began, and last, in the end."""
    forecast: Ints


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


def try_points(backtest: Backtest, trials: Trials) -> tuple[Forecasted, list[Scores]]:
    bettor = Bettor(backtest, trials.forecaster, backtest.forecast(trials.forecaster), jobs=1)
    scores = [one for name in trials.points for one in _try_strategy(bettor, trials, name)]
    return bettor.forecasted, scores


def _try_strategy(bettor: Bettor, trials: Trials, name: str) -> list[Scores]:
    backtest, grid, points = bettor.backtest, trials.grids[name], trials.points[name]
    own = ranked = _accuracy(bettor, grid)
    if grid.ranked_at != trials.forecaster.decide:
        first = trials.forecaster._replace(decide=grid.ranked_at)
        ranked = _accuracy(Bettor(backtest, first, backtest.forecast(first)), grid)

    def scored(numbers: list[int]) -> Scores:
        known, weekly = _bet(bettor, [points[number] for number in numbers], grid)
        totals = np.column_stack([np.tile(own.known[:, -1], (len(numbers), 1)), known[:, -1]])
        ranks = _ranks(ranked.known, known, grid.choice)
        weeks = packed(name, np.array(numbers), weekly)
        return Scores(name, np.array(numbers), totals, ranks, weeks, ranked.forecast)

    order = list(points)
    cells = int(backtest.tested.sum()) * len(points[order[0]].betting.markets)
    size = min(MOST_POINTS_AT_ONCE, MOST_CELLS_AT_ONCE // max(cells, 1) + 1)
    if trials.jobs != 1:
        size = min(size, max(FEWEST_POINTS_AT_ONCE, len(order) // MOST_THREADS))
    batches = [order[at : at + size] for at in range(0, len(order), size)]
    return list(in_threads(scored, batches, trials.jobs) if batches[1:] else map(scored, batches))


def _accuracy(bettor: Bettor, grid: Grid) -> Accuracy:
    board, market = bettor.valuation.board, grid.ranked_market
    if bettor.valuation.distribution is None:
        count = len(seasons_of(bettor.backtest, grid.decides).years)
        return Accuracy(np.zeros((len(FORECAST_SUMS), count + 1)), np.packbits(board.tested))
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
    return Accuracy(np.array(sums, float).cumsum(axis=1), np.packbits(forecast))


def _ranks(accuracy: Floats, betting: Floats, choice: Choice) -> Floats:
    sums = dict(zip(TOTALS, [*accuracy, *np.moveaxis(betting, 2, 0)], strict=True))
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
    ranks = np.dstack(np.broadcast_arrays(losses[choice.model], losses[choice.staking]))[:, :-1]
    return np.where(np.isnan(ranks), np.inf, ranks.round(10))


def _bet(bettor: Bettor, points: Sequence[Point], grid: Grid) -> tuple[Floats, Weekly]:
    """[point, season, `BET_SUMS`] as known at each season and in the end; and the weekly sums."""
    seasons, weeks = seasons_of(bettor.backtest, grid.decides), _weeks(bettor.backtest)[0]
    by_season = np.empty((len(points), len(seasons.years) + 1, len(tally.BET_SUMS)))
    parts = []
    for shared in bettor.plans(points, grid.matches):
        sums = _sums(bettor, shared, seasons, points[0].betting.bankroll)
        by_season[shared.users] = sums.by_season
        point = np.repeat(shared.users, sums.weeks_bet)
        parts.append(Weekly(point, weeks[sums.week[: len(point)]], sums.weekly[:, : len(point)]))
    weekly = parts[0]
    if parts[1:]:
        weekly = Weekly(*map(np.hstack, zip(*parts, strict=True)))
        order = np.argsort(weekly.point, kind="stable")
        weekly = Weekly(weekly.point[order], weekly.week[order], weekly.sums.take(order, axis=1))
    return by_season.cumsum(axis=1), weekly


def _sums(bettor: Bettor, shared: SharedPlan, seasons: Seasons, bankroll: float) -> tally.Sums:
    (plan, users, taken), (weeks, week_of) = shared, _weeks(bettor.backtest)
    match = plan.offers.match
    legs = tally.Legs(
        np.roll(plan.starts_pick, -1),
        plan.share,
        plan.settlement.clv,
        indices(seasons.knowing[match]),
        indices(week_of[match]),
    )
    rows = len(users) * min(len(weeks), len(match))
    sums = tally.Sums(
        np.zeros((len(users), len(seasons.years) + 1, len(tally.BET_SUMS))),
        np.zeros(len(users), np.int64),
        np.empty(rows, np.int64),
        np.empty((tally.WEEKLY_SUMS, rows)),
    )
    by_week = np.zeros((len(weeks), tally.WEEKLY_SUMS))
    ledger, spare = shared.account(bettor.valuation.board.matches, bankroll)
    whole = tally.Outcomes(ledger.entries.risked, ledger.entries.profit, ledger.flat_profit)
    staked = tally.Staked(ledger.slips, plan.fixed, plan.fraction, bankroll)
    tally.add_points(legs, taken, whole, spare, staked, sums, by_week)
    return sums


@remembered
def _weeks(backtest: Backtest) -> tuple[Ints, Ints]:
    return np.unique(weeks_of(backtest.matches), return_inverse=True)
