"""Each strategy's bets on its own bankroll, any portfolio's on one, and the record of it all."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from fairline.betting.kelly import ScaledKelly
from fairline.betting.ledger import Ledger, Plan
from fairline.betting.portfolio import SHARED_COLUMNS, Member, Portfolio, SharedLedger
from fairline.betting.staking import Flat, Staking
from fairline.betting.watching import USUAL_DELAYS
from fairline.clock.schedule import weeks_of
from fairline.data.matches import MATCH_COLUMNS, SIDES, Matches
from fairline.data.quotes import as_times
from fairline.engine.backtest import Backtest, Bettor, Forecasted
from fairline.engine.config import Experiment, Forecaster, Point
from fairline.engine.details import details_of
from fairline.engine.workers import Progress, Task, Workers, blamed_on
from fairline.evidence.record import PORTFOLIO, SKIPPED, Record, placed_and_not
from fairline.markets.kinds import SCORE
from fairline.models.market import MarketModel
from fairline.pricing.forecast import Notes
from fairline.results.provenance import provenance
from fairline.settings.plug_ins import PlugIn
from fairline.support.arrays import Bools


class Spell(NamedTuple):
    """Some matches, and the settings with which a strategy bets on them."""

    point: Point
    matches: Bools


@dataclass(frozen=True)
class Choices:
    """What each strategy bets with. A plain one has a single spell; a grid's search gives more."""

    spells: dict[str, list[Spell]] = field(default_factory=dict)
    forecasts: dict[Forecaster, Forecasted] = field(default_factory=dict)
    """Those that are already made."""
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    """`Record.trials` and `Record.trial_weeks`, where there is a grid."""
    resumed_trials: int = 0


class Outcome(NamedTuple):
    """One strategy's rows of a `Record`."""

    prices: pl.DataFrame
    bets: pl.DataFrame
    delays: list[pl.DataFrame]
    details: list[pl.LazyFrame]
    notes: Notes
    member: Member


def record(
    experiment: Experiment,
    backtest: Backtest,
    choices: Choices,
    scored: Bools,
    workers: Workers,
    progress: Progress,
    bankroll: float | None = None,
    open_bets: pl.DataFrame | None = None,
) -> Record:
    """Bet every strategy on the `scored` matches, which are some or all of those tested.

    A portfolio's bets are in `Record.portfolio_bets`, with the member in `strategy`, and its
    settings in `config["portfolio"]`. `Record.bets` has each strategy's bets as if it were alone.
    `bankroll` replaces the portfolio's and each strategy's, and includes the stakes still open.

    `open_bets` are placed and not yet settled. They need `strategy`, `match` (in the backtest's
    numbering, or null if it is not in the data), `kickoff`, `statistic`, `market`, `selection`,
    `side` and `risked`, and may have `opposes`. Their stakes come out of free cash and count toward
    the caps, and the same side of the same match is not bet again, which `skipped` counts. With a
    portfolio they are all its own, and `Record.bets` ignores them. Without one, each strategy
    allows for all but those that bear another strategy's name.
    """
    config, names = experiment.as_dict(), list(experiment.strategies)
    spells = {
        name: [
            Spell(point, own & scored)
            for point, own in choices.spells[name]
            if (own & scored).any()
        ]
        for name in names
    }
    forecasts = _with_all_forecasts(backtest, spells, choices.forecasts, workers, progress)
    bettors: dict[Forecaster, Bettor] = {}

    def bettor(forecaster: Forecaster) -> Bettor:
        """Only the last is kept, which neighbouring strategies often share."""
        if forecaster not in bettors:
            bettors.clear()
            bettors[forecaster] = Bettor(backtest, forecaster, forecasts[forecaster], workers.jobs)
        return bettors[forecaster]

    prices, bets, price_bets, delays, details, skipped = [], [], [], [], [], []
    members: dict[str, Member] = {}
    for done, name in enumerate(names):
        progress("Betting", done, len(names))
        account, first = config["strategies"][name]["betting"], choices.spells[name][0].point
        account |= {"book": first.betting.book or None, "bankroll": bankroll or account["bankroll"]}
        account |= first.betting.model_dump(include={"markets", "sides"}) if first.rule else {}
        config["strategies"][name]["statistic"] = first.statistic
        own_open = None
        if open_bets is not None and experiment.portfolio is None:
            holder = pl.col("strategy").cast(pl.String)
            own_open = open_bets.filter((holder == name) | ~holder.is_in(names))
        with blamed_on(name):
            outcome = _bet(name, spells[name], bettor, account["bankroll"], own_open)
            by_price = [*_price_bets(backtest, spells[name])]
        if name in experiment.members:
            members[name] = outcome.member
        strategy = pl.lit(name).alias("strategy")
        prices.append(outcome.prices.insert_column(0, strategy.cast(pl.Enum(names))))
        bets.append(outcome.bets.insert_column(0, strategy))
        price_bets += [table.insert_column(0, strategy) for table in by_price]
        delays += [table.insert_column(0, strategy) for table in outcome.delays]
        details += [table.with_columns(strategy.cast(pl.Enum(names))) for table in outcome.details]
        skipped += [(name, *reason, count) for reason, count in outcome.notes.items() if count]
    shared: dict[str, Any] = {}
    if portfolio := experiment.portfolio:
        cash = bankroll or portfolio.bankroll or experiment.betting.bankroll
        weights = {name: portfolio.weights.get(name, 1.0) for name in experiment.members}
        config[PORTFOLIO] |= {"strategies": [*weights], "weights": weights, "bankroll": cash}
        with blamed_on(PORTFOLIO):
            shared, notes = _together(
                [*map(members.__getitem__, weights)], portfolio, cash, open_bets
            )
        skipped += [(PORTFOLIO, *reason, count) for reason, count in notes.items() if count]
    statistics = [strategy["statistic"] for strategy in config["strategies"].values()]
    return Record(
        config,
        _manifest(experiment, backtest.matches, choices.resumed_trials),
        match_rows(backtest.matches, scored, statistics),
        pl.concat(prices),
        **placed_and_not(pl.concat(bets)),
        skipped=pl.DataFrame(skipped, SKIPPED, orient="row"),
        problems=backtest.matches.problems,
        price_bets=pl.concat(price_bets) if price_bets else None,
        delays=pl.concat(delays) if delays else None,
        details=pl.concat(details) if details else None,
        **choices.tables,
        **shared,
    )


def match_rows(matches: Matches, rows: Bools, statistics: list[str]) -> pl.DataFrame:
    """The columns of `Record.matches`."""
    counts = [f"{side}_{name}" for name in dict.fromkeys([SCORE, *statistics]) for side in SIDES]
    table = matches.table.select("match", *MATCH_COLUMNS, "decided_at", "known_at", *counts)
    return table.with_columns(week=pl.Series(weeks_of(matches)).cast(pl.Date)).filter(rows)


def _with_all_forecasts(
    backtest: Backtest,
    spells: Mapping[str, list[Spell]],
    made: dict[Forecaster, Forecasted],
    workers: Workers,
    progress: Progress,
) -> dict[Forecaster, Forecasted]:
    """Each is made once, however many strategies use it."""
    tasks: dict[Forecaster, Task[Forecaster]] = {}
    for name, own in spells.items():
        for forecaster in (spell.point.forecaster for spell in own):
            if forecaster not in made:
                tasks.setdefault(forecaster, Task(name, forecaster.model, forecaster))
    forecasts = dict(made)
    for done, (task, forecast) in enumerate(
        workers.perform(Backtest.forecast, backtest, [*tasks.values()]), 1
    ):
        forecasts[task.work] = forecast
        progress("Forecasting", done, len(tasks))
    return forecasts


def _bet(
    name: str,
    spells: list[Spell],
    bettor_of: Callable[[Forecaster], Bettor],
    bankroll: float,
    open_bets: pl.DataFrame | None,
) -> Outcome:
    """One strategy's spells, on one bankroll."""
    frames, plans, delays, notes = [], [], [], Notes()
    details: list[pl.LazyFrame] = []
    for point, only in spells:
        bettor, betting = bettor_of(point.forecaster), point.betting
        board = bettor.valuation.board
        frame = bettor.valuation.frame(betting.markets, betting.reference)
        kept = only[frame["match"].to_numpy()]
        frame = frame if kept.all() else frame.filter(kept)
        frames.append(
            frame.with_columns(
                as_times(board.decisions.at[frame["match"].to_numpy()], "decided_at"),
                statistic=pl.lit(point.statistic, pl.Categorical),
            )
        )
        wanted = bettor.bets(point, only, USUAL_DELAYS)
        details += details_of(bettor, point, only)
        plans.append(wanted.plan)
        delays += [] if wanted.delays is None else [wanted.delays]
        notes += bettor.valuation.gaps(betting, only) + wanted.notes
        notes |= bettor.forecasted.forecast.notes
    member = Member(name, board.matches, Plan.together(plans), betting.reference, board.decisions)
    if open_bets is None or open_bets.is_empty():
        ledger = Ledger(member.matches, member.plan, bankroll)
        bets, refusals = ledger.frame(member.reference, member.looks), ledger.refusals()
    else:
        cap = point.staking.max_match if isinstance(point.staking, ScaledKelly) else None
        alone = SharedLedger([member], Portfolio(max_match=cap), bankroll, open_bets)
        bets, refusals = alone.frame().drop("strategy", *SHARED_COLUMNS), alone.refusals()
    return Outcome(pl.concat(frames), bets, delays, details, notes + refusals, member)


def _together(
    members: list[Member], portfolio: Portfolio, bankroll: float, open_bets: pl.DataFrame | None
) -> tuple[dict[str, Any], Notes]:
    """The portfolio's tables of a `Record`, and what it left out."""
    ledger = SharedLedger(members, portfolio, bankroll, open_bets)
    tables = {f"portfolio_{name}": own for name, own in placed_and_not(ledger.frame()).items()}
    without = [
        SharedLedger(others, portfolio, bankroll, open_bets)
        .settlements()
        .select(pl.lit(member.name).alias("strategy"), pl.all())
        for member in members
        if (others := [other for other in members if other is not member])
    ]
    return tables | {
        "portfolio_without": pl.concat(without) if without else None
    }, ledger.refusals()


def _price_bets(backtest: Backtest, spells: list[Spell]) -> Iterator[pl.DataFrame]:
    """The rows of `Record.price_bets`, but for the strategy."""
    for point, only in spells:
        if isinstance(point.model, MarketModel) and not point.staking.where:
            continue
        filters = {name: getattr(point.staking, name) for name in Staking.model_fields}
        if point.rule:
            bettor = Bettor(backtest, point.forecaster, backtest.forecast(point.forecaster))
            point = point._replace(rule=point.rule.blind(), staking=Flat(**filters | {"where": []}))
        else:
            bettor = backtest.price_alone(point.statistic, point.decide, point.betting.reference)
            board, priced = bettor.valuation.board, bettor.forecasted.forecast.distribution.prices
            markets = [name for name in point.betting.markets if priced(board.matches.market(name))]
            if not markets:
                continue
            betting = point.betting.model_copy(update={"markets": markets})
            point = point._replace(betting=betting, staking=Flat(**filters))
        matches, plan = bettor.valuation.board.matches, bettor.bets(point, only).plan
        match = plan.offers.match[plan.first_of_picks]
        flat_profit = plan.by_pick(Ledger(matches, plan, point.betting.bankroll).flat_profit)
        yield pl.DataFrame(
            {"match": match, "week": weeks_of(matches)[match]}
            | {"flat_profit": flat_profit, "clv": plan.by_pick(plan.settlement.clv)},
            nan_to_null=True,
        ).cast({"match": pl.Int32, "week": pl.Date})


def _manifest(experiment: Experiment, matches: Matches, resumed_trials: int) -> dict[str, Any]:
    points = [point for name in experiment.strategies for point in experiment.points_of(name)]
    models = {point.model for point in points}
    own_rules = {point.staking for point in points if isinstance(point.staking, PlugIn)}
    notes = [
        f"{name} uses, each season, the grid point that did best on earlier test seasons. Its "
        "first season has none to go by, and uses the grid's first point."
        for name in experiment.grids
    ]
    return {
        "name": experiment.name,
        "kind": "backtest",
        **provenance([*models, *own_rules, experiment.features], matches.files),
        "seed": experiment.seed,
        "sport": matches.sport.name,
        "draws": matches.sport.draws,
        "simulated": matches.simulated,
        "credit": matches.credit,
        "notes": notes,
        "resumed_trials": resumed_trials,
    }
