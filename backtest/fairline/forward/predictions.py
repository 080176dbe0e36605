"""Prices and stakes for unplayed matches, from the same code as a backtest."""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from fairline.betting.account import MOST_MONEY
from fairline.betting.offers import books_with_lays
from fairline.data.cleaning.soundness import require_sound
from fairline.data.matches import MATCH_COLUMNS, Matches
from fairline.data.problems import FILE, LINE, Log, counted, place
from fairline.data.reading.tables import FIXTURE
from fairline.data.sources.base import Source
from fairline.engine.backtest import Backtest
from fairline.engine.config import ConfigSource, Experiment, Point, Walk, read_config
from fairline.engine.period import in_leagues, in_period
from fairline.engine.recording import record
from fairline.engine.spells import Spell
from fairline.engine.workers import Workers, quietly
from fairline.errors import FairlineError
from fairline.evidence.record import PORTFOLIO, Record
from fairline.experiment import choose
from fairline.forward.matching import NO_RESULT
from fairline.forward.scrutiny import why
from fairline.forward.slips import SUPERSEDED, Saved, Slips, find
from fairline.report import prediction_page
from fairline.report.parts import Page, Part
from fairline.results.base import Result
from fairline.results.run import Run
from fairline.support.folders import Location, read_manifest

STALE_DAYS = 21
DAYS_AHEAD = 6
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
        # Settling must not depend on config.yaml's strategies, which users edit to run again.
        kept = {key: results.config.get(key) for key in ("strategies", PORTFOLIO)}
        manifest = results.manifest | {"config": kept}
        super().__init__("prediction", results.config["name"], results.config, manifest)
        self._results = results
        self.forecasts = forecasts
        """As a run's, with `min_odds`: the lowest price at which a back has the strategy's edge."""
        slip = results.bets if results.portfolio_bets is None else results.portfolio_bets
        self.bets = slip.drop(*UNSETTLED, *UNCLOSED, "week", "match")
        """The slip: what the portfolio would stake, or else each strategy. Nothing is placed."""

    @cached_property
    def summary(self) -> dict[str, Any]:
        def totals(bets: pl.DataFrame, bankroll: float | None) -> dict[str, Any]:
            sums = bets.select(bets=pl.len(), risked=pl.sum("risked")).row(0, named=True)
            return {"bankroll": bankroll} | sums

        portfolio, skipped = self._config.get(PORTFOLIO), self._results.skipped
        strategies = {
            name: totals(self.bets.filter(strategy=name), (portfolio or own["betting"])["bankroll"])
            for name, own in self._config["strategies"].items()
            if not portfolio or name in portfolio["strategies"]
        }
        if portfolio:
            skipped = skipped.filter((pl.col("kind") != "bet") | (pl.col("strategy") == PORTFOLIO))
        return {
            **{key: self._manifest[key] for key in ("name", "created_at", "notes", "credit")},
            "matches": self._results.matches.height,
            "strategies": strategies,
            **({PORTFOLIO: totals(self.bets, portfolio["bankroll"])} if portfolio else {}),
            "open": self._manifest.get("open"),
            "skipped": skipped.to_dicts(),
            "problems": counted(self._results.problems),
        }

    def _check_destination(self, dir: Location | None) -> None:
        folder = None if dir is None else Path(dir).expanduser().resolve()
        manifest = (folder and read_manifest(folder)) or {}
        if folder is None or manifest.get("fairline_output") != "prediction":
            return
        is_open = str(folder) in self._manifest.get("open", {}).get("folders", [])
        if is_open or Saved(folder, manifest).edited_slip:
            raise FairlineError(
                f"{dir} has your record of bets that were placed, so it will not be replaced. "
                "Give --out another folder."
            )

    def _tables(self) -> dict[str, pl.DataFrame]:
        tables = {"forecasts": self.forecasts, "bets": self.bets}
        both = {f"{name}.{kind}": tables[name] for name in tables for kind in ("parquet", "csv")}
        return both | {"matches.parquet": self._results.matches.select(MATCH_COLUMNS)}

    def _parts(self) -> list[Part]:
        return prediction_page.for_terminal(self.summary, self.forecasts, self.bets)

    def _page(self) -> Page:
        return prediction_page.page(self.summary, self.forecasts, self.bets)


def predict(
    config: ConfigSource | Experiment,
    fixtures: Location | None = None,
    *,
    bankroll: float | None = None,
    open_bets: Location | Iterable[Location] | None = None,
    jobs: int | None = None,
) -> Prediction:
    """Price the matches in `fixtures`, a file in the format of the config's data.

    With no file: the fixtures that were fetched, or else the data's own next week of matches.
    `open_bets` are earlier predictions, or a folder of them. What their slips still have at stake
    comes out of `bankroll`, counts toward the caps, and is not bet again.
    """
    experiment = read_config(config, Experiment)
    if bankroll is not None and not 0 < bankroll <= MOST_MONEY:
        raise FairlineError(
            f"the bankroll must be above zero and at most {MOST_MONEY:g}, not {bankroll}."
        )
    file = experiment.data.fetched_fixtures() if fixtures is None else Path(fixtures).expanduser()
    matches = experiment.data.load(file)
    doubts = require_sound(matches)
    matches = replace(matches, now=time.time_ns() // 1000)
    ahead, passed_over = _ahead(matches, experiment.walk, is_given=fixtures is not None)
    if not ahead.any():
        raise FairlineError(
            f"{fixtures or 'The data'} has no unplayed match in the config's leagues. Run "
            "`fairline fetch`, or give --fixtures a file of matches that have no result yet."
        )
    still_open, unread = _still_open(open_bets, matches, experiment.data)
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
        still_open,
    )
    results.manifest["kind"] = "prediction"
    results.manifest["notes"] = doubts + _warnings(matches, results) + passed_over + unread
    if still_open is not None:
        folders = {str(Path(file).parent) for file in still_open[FILE]}
        money = {"bets": still_open.height, "risked": float(still_open["risked"].sum())}
        results.manifest["open"] = money | {"folders": sorted(folders)}
    forecasts = Run(results).forecasts.drop("outcome", "settled", "closing_probability", "match")
    points = {name: own[-1].point for name, own in spells.items()}
    return Prediction(results, _with_min_odds(forecasts, points, matches))


def _ahead(matches: Matches, walk: Walk, *, is_given: bool) -> tuple[pl.Series, list[str]]:
    """The matches to price, and a sentence on any others that might have been expected."""
    table, kickoff = matches.table, pl.col("kickoff")
    unplayed = (pl.col("status") == "unplayed") & in_leagues(matches, walk)
    listed = unplayed & (pl.col(FIXTURE) if FIXTURE in table.columns else pl.lit(False))
    if is_given:
        return table.select(listed).to_series(), []
    last_result = kickoff.filter(pl.col("status") == "played").max().over("league")
    is_own = not table.select(listed.any()).item()
    # A match from before its league's last result was called off, unless the publisher lists it.
    coming = unplayed & (kickoff >= last_result).fill_null(True) if is_own else listed
    is_future = kickoff.to_physical() > matches.now
    ahead = coming & (is_future | ~(coming & is_future).any())
    if is_own:
        ahead &= kickoff < kickoff.filter(ahead).min() + pl.duration(days=DAYS_AHEAD)
    others = table.select((coming & ~ahead).sum()).item()
    told = f"{others:,} unplayed matches are not priced: they have started, or are in a later week."
    return table.select(ahead.fill_null(False)).to_series(), [told] * bool(others)


def _still_open(
    predictions: Location | Iterable[Location] | None, matches: Matches, source: Source
) -> tuple[pl.DataFrame | None, list[str]]:
    """The slips' bets that have no result, and a sentence on any rows that cannot be told."""
    if predictions is None or not (saved := find(predictions, may_be_empty=True)):
        return None, []
    rows = Slips.of(saved, matches, source, Log()).placed
    unread = rows.filter(~pl.col("reason").is_in([NO_RESULT, SUPERSEDED]))
    bets = rows.filter(reason=NO_RESULT).drop_nulls("risked")
    if unread.is_empty():
        return bets, []
    first = place(unread[FILE][0], unread[LINE][0])
    return bets, [f"{unread.height:,} earlier bets are not allowed for. {why(unread)} See {first}."]


def _with_min_odds(
    prices: pl.DataFrame, points: dict[str, Point], matches: Matches
) -> pl.DataFrame:
    edges, kept = {}, {}
    for name, point in points.items():
        books = point.betting.book or [""]
        terms = [point.betting.terms_at(book, book in books_with_lays(matches)) for book in books]
        edges[name] = point.staking.min_edge
        kept[name] = min((1 - own.commission) * (1 - own.slippage) for own in terms)
    edge, share_kept = (
        pl.col("strategy").replace_strict(by_name, return_dtype=pl.Float64)
        for by_name in (edges, kept)
    )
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
