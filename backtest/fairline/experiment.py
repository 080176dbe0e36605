"""From a config to results: load, forecast, bet, record."""

from collections import Counter
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from fairline.betting.account import Betting
from fairline.betting.board import Board, Priced
from fairline.betting.labels import with_match_columns
from fairline.betting.ledger import Ledger, Plan, weeks_of
from fairline.betting.offers import usual_book
from fairline.clock.schedule import schedule_of
from fairline.clock.timeline import Timeline
from fairline.data.matches import Matches
from fairline.engine.config import ConfigSource, Experiment, Point, Walk, read_config
from fairline.engine.period import sealed_matches, tested_matches
from fairline.engine.workers import Workers
from fairline.errors import FairlineError
from fairline.evidence.record import MATCH_COLUMNS, Record
from fairline.models.base import MODELS
from fairline.results.provenance import provenance
from fairline.results.run import Run
from fairline.search.choosing import Progress, Search
from fairline.search.trials import Arena
from fairline.support.arrays import Bools

Skipped = Counter[tuple[str, str]]
SKIPPED = pl.Schema(
    {"strategy": pl.String, "kind": pl.String, "reason": pl.String, "count": pl.Int64}
)


def quietly(stage: str, done: int, total: int) -> None:
    """The progress callback that shows nothing."""


def run(
    config: ConfigSource | Experiment,
    *,
    holdout: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = quietly,
) -> Run:
    """Backtest every strategy of a YAML file or a dict. Nothing is written until `Run.save`.

    With `holdout`, score the sealed seasons and no others. `jobs` is the number of local cores
    (all by default), and `scheduler` the address of a Dask cluster to use instead.
    """
    experiment = read_config(config, Experiment)
    progress("Reading the data", 0, 1)
    matches = experiment.data.load()
    tested = tested_matches(matches, experiment.walk)
    sealed, seasons = sealed_matches(matches, experiment.walk, tested)
    if holdout and not seasons:
        raise FairlineError("walk.holdout: the config seals no seasons, so none can be opened.")
    scored = sealed if holdout else tested & ~sealed
    workers, named = Workers(jobs, scheduler), ", ".join(map(str, seasons))
    search = search_all(experiment, matches, tested if holdout else scored, workers, progress)
    results = record(search, scored, progress)
    if holdout:
        note = f"This run scores the hold-out ({named}). Once it informs a choice, it is spent."
        results.manifest["notes"].insert(0, note)
    elif seasons:
        results.manifest["notes"].insert(0, f"The hold-out ({named}) is sealed and not scored.")
    return Run(results)


def forecast(
    matches: Matches,
    model: Any,
    test_from: int | date | str | None = None,
    *,
    test_to: int | date | str | None = None,
    leagues: list[str] | None = None,
    markets: list[str] | tuple[str, ...] = ("result",),
) -> pl.DataFrame:
    """Walk one model through loaded matches, and return a row for each selection.

    `model` is a config block such as `{"use": "dixon_coles"}`, or an object with `predict`.
    """
    if not isinstance(matches, Matches):
        raise FairlineError("matches must be what `fairline.load` returned.")
    walk = read_config({"test_from": test_from, "test_to": test_to, "leagues": leagues}, Walk)
    tested, built = tested_matches(matches, walk), MODELS.build(model)
    priced = Priced(Board(matches, tested), built.forecast(Timeline(matches, tested)))
    frame = priced.frame(read_config({"markets": markets}, Betting).markets)
    name = pl.lit(getattr(built, "label", built.use)).alias("strategy")
    return with_match_columns(frame, matches).select(name, pl.exclude("match"))


def search_all(
    experiment: Experiment,
    matches: Matches,
    tested: Bools,
    workers: Workers,
    progress: Progress = quietly,
) -> Search:
    """Forecast the `tested` matches, and let each grid choose on them."""
    points = {name: experiment.points_of(name) for name in experiment.strategies}
    if any(point.betting.book is None for own in points.values() for point in own):
        book = usual_book(matches, tested)
        points = {name: _at_book(own, book) for name, own in points.items()}
    search = Search(experiment, points, Arena(matches, tested))
    search.run(workers, progress)
    return search


def record(
    search: Search, scored: Bools, progress: Progress = quietly, bankroll: float | None = None
) -> Record:
    """Bet every strategy on the `scored` matches, which are some or all of those tested."""
    points, matches = search.points, search.arena.matches
    config = search.experiment.as_dict()
    for name, own in points.items():
        account = config["strategies"][name]["betting"]
        account |= {
            "book": own[0].betting.book or None,
            "bankroll": bankroll or account["bankroll"],
        }
    prices, bets, skipped = [], [], []
    priced: dict[str, Priced] = {}
    for done, name in enumerate(points):
        progress("Betting", done, len(points))
        try:
            cash = config["strategies"][name]["betting"]["bankroll"]
            own_prices, own_bets, counts = _play(search, name, scored, cash, priced)
        except FairlineError as error:
            raise FairlineError(f"strategies.{name}: {error}") from error.__cause__
        prices.append(
            own_prices.insert_column(0, pl.lit(name, pl.Enum(list(points))).alias("strategy"))
        )
        bets.append(own_bets.insert_column(0, pl.lit(name).alias("strategy")))
        skipped += [(name, *reason, count) for reason, count in counts.items() if count]
    return Record(
        config,
        _manifest(search),
        match_rows(matches, scored),
        pl.concat(prices),
        pl.concat(bets),
        pl.DataFrame(skipped, SKIPPED, orient="row"),
        matches.problems,
        **search.tables(),
    )


def match_rows(matches: Matches, rows: Bools) -> pl.DataFrame:
    """The columns of `Record.matches`."""
    table = matches.table.select("match", *MATCH_COLUMNS, "known_at", "home_score", "away_score")
    return table.with_columns(week=pl.Series(weeks_of(matches)).cast(pl.Date)).filter(rows)


def _at_book(points: list[Point], book: list[str]) -> list[Point]:
    accounts = {id(point.betting): point.betting for point in points}
    filled = {at: one.model_copy(update={"book": one.book or book}) for at, one in accounts.items()}
    return [point._replace(betting=filled[id(point.betting)]) for point in points]


def _play(
    search: Search, name: str, scored: Bools, bankroll: float, priced: dict[str, Priced]
) -> tuple[pl.DataFrame, pl.DataFrame, Skipped]:
    """One strategy's forecasts and bets: each season with its chosen point, on one bankroll.

    `priced` carries the last forecast over, since neighbouring strategies often share it.
    """
    arena, chosen = search.arena, search.chosen[name]
    season = np.searchsorted(arena.seasons[1], schedule_of(arena.matches).decided_at, "right") - 1
    spell = np.cumsum(np.diff(chosen, prepend=chosen[0]) != 0)
    frames, plans, skipped = [], [], Skipped()
    for number in np.unique(spell[season[scored]]):
        point = search.points[name][chosen[spell == number][0]]
        key, only = search.key(point.model), scored & (spell[season] == number)
        if key not in priced:
            priced.clear()
            priced[key] = Priced(arena.board, search.forecasts[key].distribution)
        frame = priced[key].frame(point.betting.markets, point.betting.reference)
        kept = only[frame["match"].to_numpy()]
        frames.append(frame if kept.all() else frame.filter(kept))
        plans.append(priced[key].plan(point.betting, point.staking, only))
        skipped += priced[key].gaps(point.betting, only)
        skipped |= search.forecasts[key].notes
    ledger = Ledger(Plan.in_turn(plans), bankroll)
    bets = ledger.frame(arena.matches, search.points[name][0].betting.reference)
    return pl.concat(frames), bets, skipped + ledger.refusals()


def _manifest(search: Search) -> dict[str, Any]:
    experiment, matches = search.experiment, search.arena.matches
    blocks = {id(b): b for own in search.points.values() for point in own for b in point[:2]}
    notes = [
        f"{name} uses, each season, the grid point that did best on earlier test seasons. Its "
        "first season has none to go by, and uses the grid's first point."
        for name in search.grids
    ]
    return {
        "name": experiment.name,
        "kind": "backtest",
        **provenance(list(blocks.values()), matches.files),
        "seed": experiment.seed,
        "sport": matches.sport.name,
        "draws": matches.sport.draws,
        "simulated": matches.simulated,
        "credit": matches.credit,
        "notes": notes,
        "resumed_trials": search.resumed,
    }
