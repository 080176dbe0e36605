"""Prices and stakes for unplayed matches, from the same code as a backtest."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl
import yaml

from fairline.betting.labels import with_match_columns
from fairline.config import ConfigSource, Experiment, Point, read_config
from fairline.data.matches import Matches
from fairline.errors import FairlineError
from fairline.experiment import record, search_all
from fairline.folders import Location, output_folder
from fairline.period import in_leagues, in_period
from fairline.report import prediction_page, terminal
from fairline.report.formats import write_csv
from fairline.report.page import notebook_html, write_page
from fairline.results import Results
from fairline.workers import Workers

if TYPE_CHECKING:
    from rich.console import Console

STALE_DAYS = 21
UNSETTLED = ["outcome", "won", "lost", "commission", "profit", "clv", "closing_book", "line_moved"]


@dataclass(frozen=True, eq=False)
class Prediction:
    results: Results
    forecasts: pl.DataFrame
    """As a run's, with `min_odds`: the lowest price at which a back has the strategy's edge."""

    @cached_property
    def bets(self) -> pl.DataFrame:
        """What each strategy would stake. Nothing is placed."""
        return self.results.bets.drop(*UNSETTLED, "settled_at", "week", "match")

    def show(self, console: Console | None = None) -> None:
        terminal.show(
            prediction_page.for_terminal(self.results, self.forecasts, self.bets), console
        )

    def save(self, dir: Location | None = None) -> Path:
        """Write it, with the time, so that `fairline settle` can score it later."""
        manifest = self.results.manifest
        with output_folder(dir, "prediction", f"{manifest['name']} prediction", manifest) as output:
            for name, frame in {"forecasts": self.forecasts, "bets": self.bets}.items():
                frame.write_parquet(output.path / f"{name}.parquet")
                write_csv(frame, output.path / f"{name}.csv")
            config = yaml.safe_dump(self.results.config, sort_keys=False, allow_unicode=True)
            (output.path / "config.yaml").write_text(config, encoding="utf-8")
            write_page(prediction_page.page(self.results, self.forecasts, self.bets), output.path)
        return output.path

    def _repr_html_(self) -> str:
        return notebook_html(prediction_page.page(self.results, self.forecasts, self.bets))


def predict(
    config: ConfigSource | Experiment,
    fixtures: Location,
    *,
    bankroll: float | None = None,
    jobs: int | None = None,
) -> Prediction:
    """Price the matches in `fixtures`, a file in the format of the config's data."""
    experiment = read_config(config, Experiment)
    if bankroll is not None and not 0 < bankroll < float("inf"):
        raise FairlineError(f"the bankroll must be above zero, not {bankroll}.")
    matches = experiment.data.load(Path(fixtures).expanduser())
    unplayed = pl.col("fixture") & (pl.col("status") == "unplayed")
    ahead = matches.table.select(unplayed & in_leagues(matches, experiment.walk)).to_series()
    if not ahead.any():
        raise FairlineError(
            f"{fixtures} has no unplayed match in the config's leagues. Give a file of fixtures "
            "whose results are not yet in the data."
        )
    tested = ahead.to_numpy(writable=True)
    if any(strategy.grid for strategy in experiment.strategies.values()):
        tested |= in_period(matches, experiment.walk.model_copy(update={"test_to": None}))
    search = search_all(experiment, matches, tested, Workers(jobs))
    results = record(search, ahead.to_numpy(), bankroll=bankroll)
    results.manifest["kind"] = "prediction"
    results.manifest["notes"] = _warnings(matches, results)
    points = {name: own[search.chosen[name][-1]] for name, own in search.points.items()}
    prices = _with_min_odds(results.prices.drop("outcome", "closing_probability"), points, matches)
    forecasts = with_match_columns(prices, matches)
    return Prediction(results, forecasts.select("strategy", pl.exclude("strategy", "match")))


def _with_min_odds(
    prices: pl.DataFrame, points: dict[str, Point], matches: Matches
) -> pl.DataFrame:
    with_lays = set(matches.quotes.filter("lay")["book"].unique())
    edges, kept = {}, {}
    for name, point in points.items():
        terms = [
            point.betting.terms_at(one, one in with_lays) for one in point.betting.book or [""]
        ]
        edges[name] = point.staking.min_edge
        kept[name] = min((1 - own["commission"]) * (1 - own["slippage"]) for own in terms)
    edge, keep = (pl.col("strategy").replace_strict(by_name) for by_name in (edges, kept))
    win, at_stake = pl.col("probability"), 1 - pl.col("refunded")
    return prices.with_columns(min_odds=1 + (1 - win + edge / at_stake) / (win * keep))


def _warnings(matches: Matches, results: Results) -> list[str]:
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
