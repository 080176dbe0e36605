"""Every strategy's forecasts set against the prices, and the bets that it then wants.

The matches are taken in batches. That bounds the memory, and gives each core a share of the work.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from typing import NamedTuple

import polars as pl

from fairline.betting.board import Board
from fairline.betting.ledger import Ledger, Plan
from fairline.betting.staking import Flat, Staking
from fairline.betting.watching import USUAL_DELAYS
from fairline.clock.schedule import weeks_of
from fairline.engine.backtest import Backtest, Bettor, Forecasted
from fairline.engine.config import Forecaster, Point
from fairline.engine.workers import blamed_on
from fairline.models.market import MarketModel, ReferencePrice
from fairline.pricing.forecast import Notes
from fairline.support.arrays import Bools, positions_of
from fairline.support.threads import in_threads


class Spell(NamedTuple):
    """Some matches, and the settings with which a strategy bets on them."""

    point: Point
    matches: Bools


class Batch(NamedTuple):
    """What one spell makes of one batch of matches. The tables are as in `Record`."""

    strategy: str
    matches: int
    prices: pl.LazyFrame
    plan: Plan
    price_bets: pl.DataFrame | None
    delays: pl.DataFrame | None
    notes: Notes


def forecasters_of(spell: Spell) -> list[Forecaster]:
    return [point.forecaster for point in (spell.point, _without_its_idea(spell.point)) if point]


def batches_of(
    backtest: Backtest,
    spells: Mapping[str, list[Spell]],
    forecasts: Mapping[Forecaster, Forecasted],
    jobs: int | None,
) -> Iterator[list[Batch]]:
    """For each batch of matches in turn, every spell that has some of them."""
    every = [(name, spell) for name, own in spells.items() for spell in own]
    settings = ((spell.point.statistic, spell.point.decide) for _, spell in every)
    for (statistic, decide), alike in positions_of(settings).items():
        whole = backtest.board(statistic, decide)
        work = partial(_on_board, backtest, [every[at] for at in alike], forecasts, jobs)
        # A watch makes batches of its own.
        yield from [work(whole)] if decide.watches else in_threads(work, whole.in_batches(), jobs)


def _on_board(
    backtest: Backtest,
    spells: list[tuple[str, Spell]],
    forecasts: Mapping[Forecaster, Forecasted],
    jobs: int | None,
    board: Board,
) -> list[Batch]:
    @lru_cache(maxsize=2)  # The price's, and a model's that neighbouring strategies often share.
    def bettor(forecaster: Forecaster) -> Bettor:
        return Bettor(backtest, forecaster, forecasts[forecaster], jobs, board)

    batches = []
    baselines: dict[tuple[Point | None, bytes], pl.DataFrame | None] = {}
    for name, (point, matches) in spells:
        if not (only := matches & board.tested).any():
            continue
        with blamed_on(name):
            own, betting = bettor(point.forecaster), point.betting
            prices = own.valuation.judged(betting.markets, betting.reference, only)
            wanted = own.bets(point, only, USUAL_DELAYS)
            notes = own.valuation.gaps(betting, only) + wanted.notes
            key = (plain := _without_its_idea(point)), only.tobytes()
            if plain and key not in baselines:
                baselines[key] = _level_bets(bettor(plain.forecaster), plain, only)
        tables = prices, wanted.plan, baselines.get(key), wanted.delays
        batches.append(Batch(name, int(only.sum()), *tables, notes))
    return batches


def _without_its_idea(point: Point) -> Point | None:
    """The same books and filters at level stakes: a rule's selection bet blindly, or the
    reference's fair price in place of a model."""
    if isinstance(point.model, MarketModel) and not point.staking.where:
        return None
    filters = {name: getattr(point.staking, name) for name in Staking.model_fields}
    if point.rule:
        return point._replace(rule=point.rule.blind(), staking=Flat(**filters | {"where": []}))
    model = ReferencePrice(**dict(point.betting.reference))
    return point._replace(model=model, staking=Flat(**filters))


def _level_bets(bettor: Bettor, point: Point, only: Bools) -> pl.DataFrame | None:
    """The rows of `Record.price_bets`, but for the strategy."""
    matches, betting = bettor.valuation.board.matches, point.betting
    if not point.rule:
        priced = bettor.forecasted.forecast.distribution.prices
        if not (markets := [name for name in betting.markets if priced(matches.market(name))]):
            return None
        point = point._replace(betting=betting.model_copy(update={"markets": markets}))
    plan = bettor.bets(point, only).plan
    match = plan.offers.match[plan.first_of_picks]
    flat_profit = plan.by_pick(Ledger(matches, plan, betting.bankroll).flat_profit)
    return pl.DataFrame(
        {"match": match, "week": weeks_of(matches)[match]}
        | {"flat_profit": flat_profit, "clv": plan.by_pick(plan.settlement.clv)},
        nan_to_null=True,
    ).cast({"match": pl.Int32, "week": pl.Date})
