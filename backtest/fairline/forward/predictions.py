"""Prices and stakes for unplayed matches, from the same code as a backtest."""

from __future__ import annotations

import time
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from fairline.betting.account import MOST_MONEY
from fairline.betting.offers import books_with_lays
from fairline.data.cleaning.soundness import require_sound
from fairline.data.matches import Matches
from fairline.data.problems import counted
from fairline.engine.backtest import Backtest
from fairline.engine.config import ConfigSource, Experiment, Point, read_config
from fairline.engine.period import in_leagues, in_period
from fairline.engine.recording import Spell, record
from fairline.engine.workers import Workers, quietly
from fairline.errors import FairlineError
from fairline.evidence.record import Record
from fairline.experiment import choose
from fairline.report import prediction_page
from fairline.report.parts import Page, Part
from fairline.results.base import Result
from fairline.results.run import Run
from fairline.support.folders import Location

STALE_DAYS = 21
UNSETTLED = [
    "outcome",
    "won",
    "lost",
    "commission",
    "profit",
    "flat_profit",
    "settled_at",
    "struck_at",
]
UNCLOSED = ["clv", "price_edge", "second_clv", "closing_book", "line_moved", "lasted_minutes"]


class Prediction(Result):
    """Saved with its time, so that `fairline settle` can score it later."""

    def __init__(self, results: Record, forecasts: pl.DataFrame) -> None:
        super().__init__("prediction", results.config["name"], results.config, results.manifest)
        self._results = results
        self.forecasts = forecasts
        """As a run's, with `min_odds`: the lowest price at which a back has the strategy's edge."""
        self.bets = results.bets.drop(*UNSETTLED, *UNCLOSED, "week", "match")
        """What each strategy would stake. Nothing is placed."""

    @cached_property
    def summary(self) -> dict[str, Any]:
        strategies = {
            name: {"bankroll": own["betting"]["bankroll"]}
            | self.bets.filter(strategy=name)
            .select(bets=pl.len(), risked=pl.sum("risked"))
            .row(0, named=True)
            for name, own in self._config["strategies"].items()
        }
        return {
            **{key: self._manifest[key] for key in ("name", "created_at", "notes", "credit")},
            "matches": self._results.matches.height,
            "strategies": strategies,
            "skipped": self._results.skipped.to_dicts(),
            "problems": counted(self._results.problems),
        }

    def _tables(self) -> dict[str, pl.DataFrame]:
        tables = {"forecasts": self.forecasts, "bets": self.bets}
        return {f"{name}.{kind}": tables[name] for name in tables for kind in ("parquet", "csv")}

    def _parts(self) -> list[Part]:
        return prediction_page.for_terminal(self.summary, self.forecasts, self.bets)

    def _page(self) -> Page:
        return prediction_page.page(self.summary, self.forecasts, self.bets)


def predict(
    config: ConfigSource | Experiment,
    fixtures: Location,
    *,
    bankroll: float | None = None,
    jobs: int | None = None,
) -> Prediction:
    """Price the matches in `fixtures`, a file in the format of the config's data."""
    experiment = read_config(config, Experiment)
    if bankroll is not None and not 0 < bankroll <= MOST_MONEY:
        raise FairlineError(
            f"the bankroll must be above zero and at most {MOST_MONEY:g}, not {bankroll}."
        )
    matches = experiment.data.load(Path(fixtures).expanduser())
    doubts = require_sound(matches)
    matches = replace(matches, now=time.time_ns() // 1000)
    unplayed = pl.col("fixture") & (pl.col("status") == "unplayed")
    ahead = matches.table.select(unplayed & in_leagues(matches, experiment.walk)).to_series()
    if not ahead.any():
        raise FairlineError(
            f"{fixtures} has no unplayed match in the config's leagues. Give a file of fixtures "
            "whose results are not yet in the data."
        )
    tested = ahead.to_numpy(writable=True)
    if experiment.grids:
        tested |= in_period(matches, experiment.walk.model_copy(update={"test_to": None}))
    backtest, workers = Backtest.of(experiment, matches, tested), Workers(jobs)
    choices = choose(experiment, backtest, workers)
    spells = {
        name: [
            Spell(point._replace(decide=point.decide.as_it_stands()), own) for point, own in spells
        ]
        for name, spells in choices.spells.items()
    }
    results = record(
        experiment,
        backtest,
        replace(choices, spells=spells),
        ahead.to_numpy(),
        workers,
        quietly,
        bankroll,
    )
    results.manifest["kind"] = "prediction"
    results.manifest["notes"] = doubts + _warnings(matches, results)
    forecasts = Run(results).forecasts.drop("outcome", "settled", "closing_probability", "match")
    points = {name: own[-1].point for name, own in spells.items()}
    return Prediction(results, _with_min_odds(forecasts, points, matches))


def _with_min_odds(
    prices: pl.DataFrame, points: dict[str, Point], matches: Matches
) -> pl.DataFrame:
    edges, kept = {}, {}
    for name, point in points.items():
        books = point.betting.book or [""]
        terms = [point.betting.terms_at(book, book in books_with_lays(matches)) for book in books]
        edges[name] = point.staking.min_edge
        kept[name] = min((1 - own.commission) * (1 - own.slippage) for own in terms)
    edge, share_kept = (pl.col("strategy").replace_strict(by_name) for by_name in (edges, kept))
    win, at_stake = pl.col("probability"), 1 - pl.col("refunded")
    return prices.with_columns(min_odds=1 + (1 - win + edge / at_stake) / (win * share_kept))


def _warnings(matches: Matches, results: Record) -> list[str]:
    """What makes a prediction worse than the backtest that earned the user's trust."""
    played, fixtures = matches.table.filter(pl.col("status") == "played"), results.matches
    notes = []
    last = dict(played.group_by("league").agg(pl.col("kickoff").max()).iter_rows())
    for league, first in sorted(fixtures.group_by("league").agg(pl.min("kickoff")).iter_rows()):
        if league in last and (first - last[league]).days > STALE_DAYS:
            notes.append(
                f"{league}: the last result is from {last[league]:%Y-%m-%d}, "
                f"{(first - last[league]).days} days before the first fixture. If matches were "
                "played since, fetch them and widen data.seasons."
            )
    known = {*played["home"].unique(), *played["away"].unique()}
    if new := sorted({*fixtures["home"], *fixtures["away"]} - known):
        notes.append(
            f"No history for {', '.join(new)}: priced as newcomers. If the data spells them "
            "another way, add data.aliases."
        )
    now = datetime.fromisoformat(results.manifest["created_at"])
    if started := (fixtures["kickoff"] <= now).sum():
        notes.append(f"{started} of these matches had started by the time of this prediction.")
    return notes
