"""Saved runs side by side, on the matches that all of them forecast."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Any
from urllib.parse import quote

import polars as pl

from fairline.errors import FairlineError
from fairline.evidence.claims import count_tests
from fairline.evidence.record import Record, placed_and_not
from fairline.evidence.summary import Evidence, weigh
from fairline.report import comparison_page
from fairline.report.lineup import leaders
from fairline.report.page import html, write_page
from fairline.report.parts import Page, Part
from fairline.results.base import Result
from fairline.results.differences import differences
from fairline.results.pairs import judged_pairs
from fairline.results.run import LABELS, Run
from fairline.support.folders import Location, read_manifest

_SAME_MATCH = ["league", "day", "home", "away", "meeting"]


def compare(runs: Location | Iterable[Run | Location]) -> Comparison:
    """Compare runs, run folders, or every run in a folder."""
    found: list[Run] = []
    indexed = False
    for item in [runs] if isinstance(runs, str | os.PathLike) else runs:
        inside = [] if isinstance(item, Run) else _runs_in(Path(item).expanduser())
        indexed |= bool(inside)
        found += [item] if isinstance(item, Run) else map(Run.open, inside or [Path(item)])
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


class Comparison(Result):
    def __init__(self, runs: list[Run], indexed: bool) -> None:
        super().__init__("comparison", "comparison", config={}, manifest={})
        self.runs = _labelled(runs)
        self.indexed = indexed
        """Whether a folder of runs was given, which gets an index page."""
        self._common = _on_common_matches({label: run.results for label, run in self.runs.items()})

    @cached_property
    def strategies(self) -> list[Evidence]:
        """Each run's strategies, named `run/strategy`, weighed again on the common matches."""
        names = self._common.config["strategies"] if self._common.matches.height else []
        return [weigh(self._common, name, self._tried) for name in names]

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        return {
            "matches": self._common.matches.height,
            "simulated": any(run.results.manifest["simulated"] for run in self.runs.values()),
            "strategies_tried": self._tried,
            "strategies": {strategy.name: strategy.summary for strategy in self.strategies},
            "portfolios_left_out": [
                label for label, run in self.runs.items() if run.results.portfolio_bets is not None
            ],
            "pairs": judged_pairs(leaders(self.strategies), len(self.strategies)),
            "books": {
                strategy.name: sorted(strategy.returns.bets["book"].drop_nulls().unique())
                for strategy in self.strategies
            },
            "differences": differences({label: run.results for label, run in self.runs.items()}),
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

    @property
    def _tried(self) -> int:
        return sum(count_tests(run.results) for run in self.runs.values())

    def _listed(self, beside: Path | None) -> list[dict[str, Any]]:
        """A row a run, with the way to its report from the folder `beside`."""
        rows = []
        for label, run in self.runs.items():
            row = {**run.summary, "run": label, "created": run.results.manifest["created_at"]}
            if beside and run.folder:
                path = os.path.relpath(run.folder.resolve() / "report.html", beside.resolve())
                row["link"] = quote(Path(path).as_posix())
            rows.append(row | {"credit": run.results.manifest["credit"]})
        return rows


def _runs_in(folder: Path) -> list[Path]:
    if not folder.is_dir() or read_manifest(folder):
        return []
    visible = (path for path in sorted(folder.iterdir()) if not path.name.startswith("."))
    return [path for path in visible if (read_manifest(path) or {}).get("fairline_output") == "run"]


def _labelled(runs: list[Run]) -> dict[str, Run]:
    """By name; where names repeat, by folder; where those do too, with a number."""
    names = Counter(run.name for run in runs)
    labelled: dict[str, Run] = {}
    for number, run in enumerate(runs, start=1):
        label = run.folder.resolve().name if names[run.name] > 1 and run.folder else run.name
        labelled[f"{label} ({number})" if label in labelled else label] = run
    return labelled


def _on_common_matches(runs: dict[str, Record]) -> Record:
    """One run that holds the strategies of all, on the matches that each of them forecast."""
    keyed = [_forecast_by_all(results) for results in runs.values()]
    common = reduce(lambda a, b: a.join(b, on=_SAME_MATCH, how="semi"), keyed).sort("match")

    def merged(table: str) -> Any:
        frames = []
        for (label, results), own in zip(runs.items(), keyed, strict=True):
            numbers = own.join(common, on=_SAME_MATCH).select("match", shared="match_right")
            if (frame := getattr(results, table)) is None:
                continue
            frame = frame.join(numbers, on="match", maintain_order="left")
            frames.append(
                frame.with_columns(LABELS.cast(pl.String))
                .with_columns(strategy=pl.lit(f"{label}/") + pl.col("strategy"), match="shared")
                .drop("shared")
            )
        return pl.concat(frames, how="diagonal_relaxed") if frames else None

    first = next(iter(runs.values()))
    doubts = [doubt for results in runs.values() for doubt in results.manifest.get("doubts", [])]
    late = [
        f"{label}/{name}"
        for label, results in runs.items()
        for name in results.manifest.get("needs_late_results", [])
    ]
    strategies = {
        f"{label}/{name}": config
        for label, results in runs.items()
        for name, config in results.config["strategies"].items()
    }
    return replace(
        first,
        config={"strategies": strategies},
        manifest=first.manifest | {"doubts": doubts, "needs_late_results": late},
        matches=first.matches.join(common, on="match", how="semi"),
        prices=merged("prices"),
        **placed_and_not(merged("chosen")),
        skipped=first.skipped.clear(),
        price_bets=merged("price_bets"),
        trials=None,
        trial_weeks=None,
        delays=None,
        details=None,
        portfolio_bets=None,
        portfolio_unplaced=None,
        portfolio_without=None,
    )


def _forecast_by_all(results: Record) -> pl.DataFrame:
    """Keys of the matches that no strategy skipped. `meeting` parts a doubleheader's games."""
    prices = results.prices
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
