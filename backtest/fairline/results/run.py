"""A finished backtest: its numbers, its tables and its folder."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from fairline.errors import FairlineError
from fairline.evidence.record import MATCH_COLUMNS, Record
from fairline.evidence.summary import Evidence, gather, summarise
from fairline.report import overview, terminal
from fairline.report.page import notebook_html, write_page
from fairline.report.parts import Page
from fairline.support.folders import (
    FORMAT_VERSION,
    Location,
    output_folder,
    read_manifest,
    rewrite_files,
    write_json,
    write_yaml,
)

if TYPE_CHECKING:
    from rich.console import Console

_TABLES = ["matches", "bets", "skipped", "problems"]
_GRID_TABLES = ["trials", "trial_weeks"]
LABELS = pl.selectors.enum() | pl.selectors.categorical()


class Run:
    """The result of `fairline.run`, or of `Run.open` on a saved one."""

    def __init__(self, results: Record, folder: Path | None = None) -> None:
        self.results = results
        self.folder = folder
        """Where it was opened from or last saved."""

    @classmethod
    def open(cls, folder: Location) -> Run:
        """Read a run folder."""
        path = Path(folder).expanduser()
        return cls(_read(path), path)

    @property
    def name(self) -> str:
        return self.results.manifest["name"]

    @cached_property
    def evidence(self) -> list[Evidence]:
        return gather(self.results)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds. Each strategy's numbers are under `strategies`."""
        return summarise(self.results, self.evidence)

    @cached_property
    def forecasts(self) -> pl.DataFrame:
        """A row for each strategy, match, market, line and selection."""
        return self._forecasts().collect()

    @cached_property
    def bets(self) -> pl.DataFrame:
        return self.results.bets.with_columns(LABELS.cast(pl.String))

    @property
    def trials(self) -> pl.DataFrame | None:
        """A row for each grid point, or None without a grid."""
        return self.results.trials

    def save(self, dir: Location | None = None) -> Path:
        """Write the run and its report to `dir`, or to a new folder under `results/`."""
        # The manifest keeps its own copy of the config, since users edit config.yaml to run again.
        manifest = {**self.results.manifest, "config": self.results.config}
        with (
            output_folder(dir, "run", self.name, manifest) as output,
            ThreadPoolExecutor(1) as pool,
        ):
            tables = pool.submit(self._write_tables, output.path)
            self._write_report(output.path)
            tables.result()
        self.folder = output.path
        return output.path

    def show(self, console: Console | None = None) -> None:
        """Print the summary."""
        terminal.show(overview.for_terminal(self.summary), console)

    def __repr__(self) -> str:
        verdicts = {name: own["verdict"] for name, own in self.summary["strategies"].items()}
        return f"Run({self.name!r}, {verdicts})"

    def _repr_html_(self) -> str:
        return notebook_html(self._page())

    def _page(self) -> Page:
        from fairline.report.run_page import run_page  # Matplotlib is slow to import.

        return run_page(self.results, self.evidence, self.summary)

    def _forecasts(self) -> pl.LazyFrame:
        matches = self.results.matches.lazy().select("match", *MATCH_COLUMNS)
        first = ["strategy", *MATCH_COLUMNS, "market", "line", "selection"]
        return (
            self.results.prices.lazy()
            .join(matches, on="match", how="left", maintain_order="left")
            .select(*first, pl.exclude(*first, "match"), "match")
            .with_columns(LABELS.cast(pl.String))
        )

    def _write_report(self, folder: Path) -> None:
        write_json(self.summary, folder / "summary.json")
        write_page(self._page(), folder)

    def _write_tables(self, folder: Path) -> None:
        write_yaml(self.results.config, folder / "config.yaml")
        tables = {name: getattr(self.results, name) for name in [*_TABLES, *_GRID_TABLES]}
        for name, table in {"forecasts": self._forecasts(), **tables}.items():
            if table is not None:
                plain = table.lazy().with_columns(LABELS.cast(pl.String))
                plain.sink_parquet(folder / f"{name}.parquet", row_group_size=65_536)


def rebuild_report(folder: Location) -> Path:
    """Write a saved run's summary, report and figures afresh, and return the report's path."""
    path = Path(folder).expanduser()
    run = Run.open(path)
    with rewrite_files(path) as staging:
        run._write_report(staging)
    return path / "report.html"


def _read(folder: Path) -> Record:
    manifest = read_manifest(folder)
    if manifest is None:
        fault = "is not a fairline run" if folder.exists() else "does not exist"
        raise FairlineError(f"{folder} {fault}. Give a folder that `fairline run` wrote.")
    if manifest["fairline_output"] != "run":
        raise FairlineError(
            f"{folder} holds fairline's {manifest['fairline_output']} output, not a run. "
            "Give a folder that `fairline run` wrote."
        )
    if manifest.get("format_version") != FORMAT_VERSION:
        raise FairlineError(
            f"{folder} is in run format {manifest.get('format_version')}, and this fairline reads "
            f"format {FORMAT_VERSION}. Upgrade fairline to open it."
        )

    def scan(name: str) -> pl.LazyFrame:
        return pl.scan_parquet(folder / f"{name}.parquet", glob=False, hive_partitioning=False)

    file = "forecasts.parquet"
    try:
        labels = pl.col("strategy", "market", "selection").cast(pl.Categorical)
        tables = {"prices": scan("forecasts").drop(*MATCH_COLUMNS).with_columns(labels).collect()}
        for name in [*_TABLES, *_GRID_TABLES]:
            file = f"{name}.parquet"
            if name in _TABLES or file in manifest["files"]:
                tables[name] = scan(name).collect()
    except (OSError, pl.exceptions.PolarsError) as error:
        raise FairlineError(
            f"{folder / file} is missing or damaged. Restore it, or run the backtest again."
        ) from error
    return Record(config=manifest.pop("config"), manifest=manifest, **tables)
