"""From a config to results: load, choose among any grid's points, forecast, bet and record."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from fairline.betting.account import Betting
from fairline.betting.card import card_of
from fairline.data.cleaning.price_age import a_round_earlier
from fairline.data.cleaning.soundness import require_sound
from fairline.data.matches import MATCH_COLUMNS, Matches
from fairline.engine.backtest import Backtest, Bettor
from fairline.engine.config import ConfigSource, Experiment, Forecaster, Walk, read_config
from fairline.engine.period import sealed_matches, tested_matches
from fairline.engine.recording import Choices, record
from fairline.engine.spells import Spell
from fairline.engine.workers import Progress, Workers, blamed_on, quietly
from fairline.errors import FairlineError
from fairline.evidence.claims import with_edge
from fairline.evidence.record import Record
from fairline.markets.kinds import SCORE
from fairline.models.base import MODELS
from fairline.predictors.named import NamedFeatures, columns_named_in, names_a_fact
from fairline.results.run import Run
from fairline.search.choosing import search
from fairline.settings.options import Options
from fairline.support.arrays import Bools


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
    return run_on(experiment, experiment.data.load(), holdout, Workers(jobs, scheduler), progress)


def run_on(
    experiment: Experiment, matches: Matches, holdout: bool, workers: Workers, progress: Progress
) -> Run:
    """`run`, once the experiment's data is loaded."""
    doubts = require_sound(matches)
    tested = tested_matches(matches, experiment.walk)
    sealed, seasons = sealed_matches(matches, experiment.walk, tested)
    if holdout and not seasons:
        raise FairlineError("walk.holdout: the config seals no seasons, so none can be opened.")
    scored, named = sealed if holdout else tested & ~sealed, ", ".join(map(str, seasons))
    backtest = Backtest.of(experiment, matches, tested if holdout else scored)
    results = recorded(experiment, backtest, scored, workers, progress)
    results.manifest["doubts"] = doubts
    results.manifest["notes"][:0] = doubts
    if matches.timing == "assumed":
        results.manifest["needs_late_results"] = _needing_late_results(
            experiment, backtest, scored, workers, results
        )
    if seasons:
        results.manifest["holdout"] = {"seasons": seasons, "opened": holdout}
    if holdout:
        note = f"This run scores the hold-out ({named}). Once it informs a choice, it is spent."
        results.manifest["notes"].insert(0, note)
    elif seasons:
        results.manifest["notes"].insert(0, f"The hold-out ({named}) is sealed and not scored.")
    return Run(results)


def _needing_late_results(
    experiment: Experiment, backtest: Backtest, scored: Bools, workers: Workers, results: Record
) -> list[str]:
    """The strategies whose edge goes if the prices were a round older than we have guessed."""
    if not (claims := with_edge(results)):
        return []
    earlier = replace(backtest, matches=a_round_earlier(backtest.matches))
    return sorted(claims - with_edge(recorded(experiment, earlier, scored, workers)))


def recorded(
    experiment: Experiment,
    backtest: Backtest,
    scored: Bools,
    workers: Workers,
    progress: Progress = quietly,
) -> Record:
    choices = choose(experiment, backtest, workers, progress)
    return record(experiment, backtest, choices, scored, workers, progress)


def choose(
    experiment: Experiment, backtest: Backtest, workers: Workers, progress: Progress = quietly
) -> Choices:
    """The settings with which each strategy bets on each test match. Only a grid needs a search."""
    points = {}
    for name in experiment.strategies:
        with blamed_on(name):
            points[name] = backtest.with_defaults(experiment.points_of(name))
    grids = {name: points[name] for name in experiment.grids}
    found = search(experiment, backtest, grids, workers, progress) if grids else Choices()
    plain = {name: [Spell(own[0], backtest.tested)] for name, own in points.items()}
    return replace(found, spells=plain | found.spells)


def forecast(
    matches: Matches,
    model: Any,
    test_from: int | date | str | None = None,
    *,
    test_to: int | date | str | None = None,
    leagues: list[str] | None = None,
    markets: list[str] | tuple[str, ...] = ("result",),
    statistic: str = SCORE,
) -> pl.DataFrame:
    """Walk one model through loaded matches, and return a row for each selection.

    `model` is a config block such as `{"use": "dixon_coles"}`, or an object with `predict`.
    """
    if not isinstance(matches, Matches):
        raise FairlineError("matches must be what `fairline.load` returned.")
    walk = read_config({"test_from": test_from, "test_to": test_to, "leagues": leagues}, Walk)
    built = MODELS.build(model)
    facts = names_a_fact(columns_named_in(built))
    backtest = Backtest(matches, tested_matches(matches, walk), needs_facts=facts)
    forecaster = Forecaster(built, statistic, matches.decide)
    valuation = Bettor(backtest, forecaster, backtest.forecast(forecaster)).valuation
    frame = valuation.frame(read_config({"markets": markets}, Betting).markets)
    match = frame["match"].to_numpy()
    identity = card_of(matches).match_columns(match, valuation.board.decisions.at[match])
    name = pl.Series("strategy", [getattr(built, "label", built.use)]).new_from_index(0, len(match))
    return pl.DataFrame([name, *identity, *(one for one in frame if one.name != "match")])


class _Features(Options):
    features: NamedFeatures


def features(matches: Matches, features: Mapping[str, Any] | None = None) -> pl.DataFrame:
    """A row for each match: its pre-match columns, the team facts and the named `features`.

    Each value is as of the match's decision. Row for row, `matches.table` has the results.
    """
    if not isinstance(matches, Matches):
        raise FairlineError("matches must be what `fairline.load` returned.")
    named = read_config({"features": features or {}}, _Features).features
    backtest = Backtest(matches, np.ones(len(matches), bool), named, needs_facts=True)
    known = backtest.knowing(matches.decide).before
    return known.select(*MATCH_COLUMNS, pl.exclude(MATCH_COLUMNS))
