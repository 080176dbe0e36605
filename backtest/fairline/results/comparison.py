"""Saved runs side by side, on the matches that all of them forecast."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import polars as pl

from fairline.errors import FairlineError
from fairline.evidence.claims import count_tests
from fairline.evidence.record import Record
from fairline.evidence.returns import Returns
from fairline.evidence.summary import Evidence, weigh
from fairline.report import comparison_page
from fairline.report.lineup import leaders
from fairline.report.page import html, write_page
from fairline.report.parts import Page, Part
from fairline.results.base import LABELS, Result
from fairline.results.differences import differences
from fairline.results.pairs import judged_pairs
from fairline.results.provenance import library_versions
from fairline.results.run import Run
from fairline.support.folders import FORMAT_VERSION, Location, changed_files, read_manifest
from fairline.support.threads import in_threads

_SAME_MATCH = ["league", "day", "home", "away", "meeting"]
_BY_MATCH = ["prices", "bets", "unplaced", "price_bets"]
_NOT_COMPARED = ["trials", "trial_weeks", "delays", "details"]
_NOT_COMPARED += ["portfolio_bets", "portfolio_unplaced", "portfolio_without"]


def compare(runs: Location | Iterable[Run | Location]) -> Comparison:
    """Compare runs, run folders, or every run in a folder."""
    found: list[Run | Path] = []
    indexed = False
    for item in [runs] if isinstance(runs, str | os.PathLike) else runs:
        inside = [] if isinstance(item, Run) else _runs_in(Path(item).expanduser())
        indexed |= bool(inside)
        found += [item] if isinstance(item, Run) else inside or [Path(item)]
    if not found:
        raise FairlineError("There is nothing to compare. Give run folders, or a folder of runs.")
    comparison = Comparison(found, indexed)
    if not (comparison.strategies or indexed):
        raise FairlineError(
            f"No match is forecast in all of {', '.join(comparison.runs)}. "
            "Compare runs on the same leagues, seasons and team names. For verdicts that allow for "
            "runs on other leagues, use `fairline runs`."
        )
    return comparison


class Entrant:
    """A run in a comparison. A saved one is read when it is needed, and its tables are not kept."""

    def __init__(self, given: Run | Path, run: Run) -> None:
        self._given = given
        self.name, self.folder = run.name, run.folder
        self.config, self.manifest = run.results.config, run.results.manifest
        self.tried = count_tests(run.results)
        self.has_portfolio = run.results.portfolio_bets is not None
        self._summary = None if given is run else _saved_summary(run) or run.summary

    @property
    def summary(self) -> dict[str, Any]:
        """On its own matches."""
        return self._summary or _opened(self._given).summary

    def weighed(self, common: Common, tried: int, doubts: list[str]) -> list[Evidence]:
        """Its strategies on the common matches, which take the first run's numbers."""
        results = _opened(self._given).results
        numbers = _forecast_by_all(results).join(common.keys, on=_SAME_MATCH, suffix="_shared")
        numbers = numbers.select("match", "match_shared")
        tables: dict[str, Any] = dict.fromkeys(_NOT_COMPARED)
        for name in _BY_MATCH:
            if (table := getattr(results, name)) is not None:
                table = table.lazy().collect().join(numbers, on="match", maintain_order="left")
                tables[name] = table.with_columns(match="match_shared").drop("match_shared")
        results = replace(
            results,
            manifest=results.manifest | {"doubts": doubts},
            matches=common.matches,
            skipped=results.skipped.clear(),
            **tables,
        )
        return [_as_shown(weigh(results, name, tried)) for name in self.config["strategies"]]


class Common(NamedTuple):
    """The matches that every strategy of some runs forecast, as the first run has them."""

    keys: pl.DataFrame
    matches: pl.DataFrame


class Comparison(Result):
    def __init__(self, runs: Sequence[Run | Path], indexed: bool) -> None:
        super().__init__("comparison", "comparison", config={}, manifest={})
        self.indexed = indexed
        """Whether a folder of runs was given, which gets an index page."""
        entrants, common = _first_look(runs)
        self.runs, self._matches = _labelled(entrants), common.matches.height
        self._tried = sum(run.tried for run in entrants)
        doubts = [doubt for run in entrants for doubt in run.manifest.get("doubts", [])]

        def weighed(label: str) -> list[Evidence]:
            own = self.runs[label].weighed(common, self._tried, doubts)
            return [replace(one, name=f"{label}/{one.name}") for one in own]

        by_run = in_threads(weighed, self.runs if self._matches else [])
        self.strategies = [strategy for own in by_run for strategy in own]
        """Each run's strategies, named `run/strategy`, weighed again on the common matches."""

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        return {
            "matches": self._matches,
            "simulated": any(run.manifest["simulated"] for run in self.runs.values()),
            "strategies_tried": self._tried,
            "strategies": {strategy.name: strategy.summary for strategy in self.strategies},
            "portfolios_left_out": [label for label, run in self.runs.items() if run.has_portfolio],
            "pairs": judged_pairs(leaders(self.strategies), len(self.strategies)),
            "books": {
                strategy.name: sorted(strategy.returns.bets["book"].drop_nulls().unique())
                for strategy in self.strategies
            },
            "differences": differences(self.runs),
        }

    def _parts(self) -> list[Part]:
        return comparison_page.for_terminal(self.summary, self.strategies)

    def _page(self) -> Page:
        return comparison_page.page(self.summary, self.strategies, self._listed(None))

    def _check_destination(self, dir: Location | None) -> None:
        folders = [run.folder.resolve() for run in self.runs.values() if run.folder]
        if dir is not None and Path(dir).expanduser().resolve() in folders:
            raise FairlineError(f"{dir} is one of the runs compared. Give --out another folder.")

    def _write_pages(self, folder: Path) -> None:
        """Saved pages, unlike a notebook's, link to each run's own report."""
        listed = self._listed(folder)
        write_page(comparison_page.page(self.summary, self.strategies, listed), folder)
        if self.indexed:
            index = html(comparison_page.index(self.summary, listed))
            (folder / "index.html").write_text(index, encoding="utf-8")

    def _listed(self, beside: Path | None) -> list[dict[str, Any]]:
        """A row a run, with the way to its report from the folder `beside`."""
        rows = []
        for label, run in self.runs.items():
            row = {**run.summary, "run": label, "created": run.manifest["created_at"]}
            if beside and run.folder:
                path = os.path.relpath(run.folder.resolve() / "report.html", beside.resolve())
                row["link"] = quote(Path(path).as_posix())
            rows.append(row | {"credit": run.manifest["credit"]})
        return rows


def _runs_in(folder: Path) -> list[Path]:
    if not folder.is_dir() or read_manifest(folder):
        return []
    visible = (path for path in sorted(folder.iterdir()) if not path.name.startswith("."))
    return [path for path in visible if (read_manifest(path) or {}).get("fairline_output") == "run"]


def _labelled(runs: list[Entrant]) -> dict[str, Entrant]:
    """By name; where names repeat, by folder; where those do too, with a number."""
    names = Counter(run.name for run in runs)
    labelled: dict[str, Entrant] = {}
    for number, run in enumerate(runs, start=1):
        label = run.folder.resolve().name if names[run.name] > 1 and run.folder else run.name
        labelled[f"{label} ({number})" if label in labelled else label] = run
    return labelled


def _opened(run: Run | Path) -> Run:
    return run if isinstance(run, Run) else Run.open(run)


def _first_look(runs: Sequence[Run | Path]) -> tuple[list[Entrant], Common]:
    def look(given: Run | Path) -> tuple[Entrant, Common]:
        run = _opened(given)
        return Entrant(given, run), Common(_forecast_by_all(run.results), run.results.matches)

    looks = in_threads(look, runs)
    first, (keys, matches) = next(looks)
    entrants = [first]
    for entrant, own in looks:
        entrants.append(entrant)
        keys = keys.join(own.keys, on=_SAME_MATCH, how="semi")
    return entrants, Common(keys, matches.join(keys, on="match", how="semi"))


def _saved_summary(run: Run) -> dict[str, Any] | None:
    """Unless it was edited or lost, or another version judged it, perhaps more kindly."""
    manifest, folder = run.results.manifest, run.folder
    is_current = manifest["format_version"] == FORMAT_VERSION and (
        manifest["versions"].get("fairline") == library_versions()["fairline"]
    )
    if folder is None or not is_current or changed_files(folder, "summary.json"):
        return None
    try:
        return json.loads((folder / "summary.json").read_bytes())
    except (OSError, ValueError):
        return None


def _as_shown(strategy: Evidence) -> Evidence:
    """With only the columns that the pairs and the page read, so that many fit in memory."""
    columns = "week", "book", "risked", "profit", "flat_profit", "clv"
    returns = placed = Returns(strategy.returns.bets.select(columns))
    if strategy.placed is not strategy.returns:
        placed = Returns(strategy.placed.bets.select(columns))
    if (forecasts := strategy.forecasts) is not None:
        rows, market = forecasts.rows.select("match", "line"), forecasts.prices["market"]
        forecasts = replace(forecasts, rows=rows, prices={"market": market})
    return replace(strategy, forecasts=forecasts, returns=returns, placed=placed)


def _forecast_by_all(results: Record) -> pl.DataFrame:
    """Keys of the matches that no strategy skipped. `meeting` parts a doubleheader's games."""
    prices = results.prices.lazy().select("match", "strategy").collect()
    if prices.is_empty():
        prices = results.matches.select("match", strategy=pl.lit("rules"))
    counts = prices.group_by("match").agg(strategies=pl.col("strategy").n_unique())
    complete = counts.filter(pl.col("strategies") == prices["strategy"].n_unique())
    return (
        results.matches.sort("match")
        .with_columns(LABELS.cast(pl.String), day=pl.col("kickoff").dt.date())
        .with_columns(meeting=pl.int_range(pl.len()).over(_SAME_MATCH[:-1]))
        .join(complete, on="match", how="semi")
        .select("match", *_SAME_MATCH)
    )
