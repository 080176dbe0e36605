"""Each strategy's bets on its own bankroll, any portfolio's on one, and the record of it all."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import polars as pl

from fairline.betting.kelly import ScaledKelly
from fairline.betting.ledger import Ledger, Plan
from fairline.betting.portfolio import SHARED_COLUMNS, Member, Portfolio, SharedLedger
from fairline.betting.staking import Staking
from fairline.clock.schedule import weeks_of
from fairline.data.matches import MATCH_COLUMNS, SIDES, Matches
from fairline.engine.backtest import Backtest, Bettor, Forecasted
from fairline.engine.config import Experiment, Forecaster
from fairline.engine.details import details_of
from fairline.engine.spells import Batch, Spell, batches_of, forecasters_of
from fairline.engine.workers import Progress, Task, Workers, blamed_on
from fairline.evidence.record import PORTFOLIO, SKIPPED, Record, placed_and_not
from fairline.markets.kinds import SCORE
from fairline.pricing.forecast import Notes
from fairline.results.provenance import provenance
from fairline.settings.plug_ins import PlugIn
from fairline.support.arrays import Bools
from fairline.support.collector import release_memory


@dataclass(frozen=True)
class Choices:
    """What each strategy bets with. A plain one has a single spell; a grid's search gives more."""

    spells: dict[str, list[Spell]] = field(default_factory=dict)
    forecasts: dict[Forecaster, Forecasted] = field(default_factory=dict)
    """Those that are already made."""
    tables: dict[str, Any] = field(default_factory=dict)
    """`Record.trials` and `Record.trial_weeks`, where there is a grid."""
    resumed_trials: int = 0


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
    batches = _by_strategy(backtest, spells, forecasts, workers, progress)
    prices, bets, details, skipped = [], [], [], []
    price_bets: list[pl.DataFrame] = []
    delays: list[pl.DataFrame] = []
    members: dict[str, Member] = {}
    for name in names:
        release_memory(int(scored.sum()))
        account, first = config["strategies"][name]["betting"], choices.spells[name][0].point
        account |= {"book": first.betting.book or None, "bankroll": bankroll or account["bankroll"]}
        account |= first.betting.model_dump(include={"markets", "sides"}) if first.rule else {}
        config["strategies"][name]["statistic"] = first.statistic
        own_open = None
        if open_bets is not None and experiment.portfolio is None:
            holder = pl.col("strategy").cast(pl.String)
            own_open = open_bets.filter((holder == name) | ~holder.is_in(names))
        own, last = batches.pop(name), spells[name][-1].point
        board, plan = backtest.board(last.statistic, last.decide), [batch.plan for batch in own]
        member = Member(
            name, board.matches, Plan.together(plan), last.betting.reference, board.decisions
        )
        with blamed_on(name):
            chosen, refusals = _alone(member, last.staking, account["bankroll"], own_open)
        if name in experiment.members:
            members[name] = member
        text, label = (pl.lit(name, kind).alias("strategy") for kind in (pl.String, pl.Enum(names)))
        bets.append(chosen.insert_column(0, text))
        notes = sum((batch.notes for batch in own), Notes())
        for batch in own:
            prices.append(batch.prices.select(label, pl.all()))
            for tables, table in ((price_bets, batch.price_bets), (delays, batch.delays)):
                tables += [] if table is None else [table.select(text, pl.all())]
        for point, only in spells[name]:
            bettor = Bettor(backtest, point.forecaster, forecasts[point.forecaster])
            details += [table.with_columns(label) for table in details_of(bettor, point, only)]
            notes |= bettor.forecasted.forecast.notes
        skipped += [(name, *reason, count) for reason, count in (notes + refusals).items()]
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
        **placed_and_not(*bets),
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
        for forecaster in chain.from_iterable(map(forecasters_of, own)):
            if forecaster not in made:
                tasks.setdefault(forecaster, Task(name, forecaster.model, forecaster))
    forecasts = dict(made)
    for done, (task, forecast) in enumerate(
        workers.perform(Backtest.forecast, backtest, [*tasks.values()]), 1
    ):
        forecasts[task.work] = forecast
        progress("Forecasting", done, len(tasks))
    return forecasts


def _by_strategy(
    backtest: Backtest,
    spells: Mapping[str, list[Spell]],
    forecasts: Mapping[Forecaster, Forecasted],
    workers: Workers,
    progress: Progress,
) -> dict[str, list[Batch]]:
    batches: dict[str, list[Batch]] = {name: [] for name in spells}
    done, total = 0, sum(int(spell.matches.sum()) for own in spells.values() for spell in own)
    progress("Betting", done, total)
    for batch in chain.from_iterable(batches_of(backtest, spells, forecasts, workers.jobs)):
        batches[batch.strategy].append(batch)
        progress("Betting", done := done + batch.matches, total)
    return batches


def _alone(
    member: Member, staking: Staking, bankroll: float, open_bets: pl.DataFrame | None
) -> tuple[pl.DataFrame, Notes]:
    """One strategy's bets on its own bankroll, and what it left out."""
    if open_bets is None or open_bets.is_empty():
        ledger = Ledger(member.matches, member.plan, bankroll)
        return ledger.frame(member.reference, member.looks), ledger.refusals()
    cap = staking.max_match if isinstance(staking, ScaledKelly) else None
    alone = SharedLedger([member], Portfolio(max_match=cap), bankroll, open_bets)
    return alone.frame().drop("strategy", *SHARED_COLUMNS), alone.refusals()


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
