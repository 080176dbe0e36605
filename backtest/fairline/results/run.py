"""A finished backtest: its numbers, its tables and its folder."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from fairline.data.matches import MATCH_COLUMNS
from fairline.errors import FairlineError
from fairline.evidence.record import Record
from fairline.evidence.summary import Evidence, gather, summarise, weigh_portfolio
from fairline.report import overview
from fairline.report.parts import Page, Part
from fairline.results.base import LABELS, Result
from fairline.results.explanation import Explanation, explain
from fairline.results.logbook import spent_in
from fairline.results.migrations import require_readable, upgraded_run
from fairline.support.collector import release_memory
from fairline.support.folders import Location, read_manifest, rewrite_files, write_json

_TABLES = ["matches", "bets", "skipped", "problems"]
_OPTIONAL_TABLES = ["unplaced", "price_bets", "trials", "delays"]
_OPTIONAL_TABLES += ["portfolio_bets", "portfolio_unplaced", "portfolio_without"]
_LONG_TABLES = ["details", "trial_weeks"]


class Run(Result):
    """The result of `fairline.run`, or of `Run.open` on a saved one."""

    def __init__(self, results: Record, folder: Path | None = None) -> None:
        # The manifest keeps its own copy of the config, since users edit config.yaml to run again.
        manifest = {**results.manifest, "config": results.config}
        super().__init__("run", manifest["name"], results.config, manifest)
        self.results = results
        self.folder = folder

    @classmethod
    def open(cls, folder: Location) -> Run:
        """Read a run folder."""
        path = Path(folder).expanduser()
        return cls(_read(path), path)

    @cached_property
    def evidence(self) -> list[Evidence]:
        return gather(self.results)

    @cached_property
    def portfolio_evidence(self) -> Evidence | None:
        return weigh_portfolio(self.results, self.evidence)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds. Each strategy's numbers are under `strategies`."""
        return summarise(self.results, self.evidence, self.portfolio_evidence)

    @cached_property
    def forecasts(self) -> pl.DataFrame:
        """A row for each strategy, match, market, line and selection."""
        return self._forecasts().with_columns(LABELS.cast(pl.String)).collect()

    @cached_property
    def bets(self) -> pl.DataFrame:
        return self.results.bets.with_columns(LABELS.cast(pl.String))

    @cached_property
    def portfolio_bets(self) -> pl.DataFrame | None:
        """What the portfolio placed, with the member in `strategy`; None without a portfolio."""
        bets = self.results.portfolio_bets
        return None if bets is None else bets.with_columns(LABELS.cast(pl.String))

    @cached_property
    def details(self) -> pl.DataFrame:
        """Why each forecast was what it was: a `name` and a `value` for each strategy and match."""
        return self._details().with_columns(LABELS.cast(pl.String)).collect()

    def save(self, dir: Location | None = None) -> Path:
        """Write it and its report to `dir`, or to a new folder under `results/`."""
        self._manifest |= {} if dir is None else spent_in(Path(dir).expanduser())
        release_memory(self.results.matches.height)
        return super().save(dir)

    def explain(
        self, match: str, *, date: str | None = None, strategy: str | None = None
    ) -> Explanation:
        """One match, such as "Wolves v Brentford", from ratings to stakes to the result."""
        return explain(self.results, match, date, strategy)

    @property
    def trials(self) -> pl.DataFrame | None:
        """A row for each grid point, or None without a grid."""
        return self.results.trials

    def __repr__(self) -> str:
        verdicts = {name: own["verdict"] for name, own in overview.accounts(self.summary).items()}
        return f"Run({self.name!r}, {verdicts})"

    def _tables(self) -> dict[str, pl.LazyFrame]:
        names = [*_TABLES, *_OPTIONAL_TABLES, "trial_weeks"]
        recorded = {name: getattr(self.results, name) for name in names}
        return {
            f"{name}.parquet": table.lazy()
            for name, table in {
                "forecasts": self._forecasts(),
                "details": self._details(),
                **recorded,
            }.items()
            if table is not None
        }

    def _parts(self) -> list[Part]:
        return overview.for_terminal(self.summary)

    def _page(self) -> Page:
        from fairline.report.run_page import run_page

        summary = self.summary
        release_memory(self.results.matches.height)
        return run_page(self.results, self.evidence, summary, self.portfolio_evidence)

    def _identities(self) -> pl.LazyFrame:
        """The columns that say which match a row is of."""
        matches = self.results.matches.select("match", *MATCH_COLUMNS)
        names = [own for own in matches if own.dtype == pl.String]
        return matches.with_columns(own.cast(pl.Enum(own.unique().sort())) for own in names).lazy()

    def _details(self) -> pl.LazyFrame:
        kinds = {"strategy": pl.String, "match": pl.Int32, "kind": pl.String, "name": pl.String}
        details = self.results.details
        details = pl.LazyFrame(schema=kinds | {"value": pl.Float64}) if details is None else details
        return details.join(
            self._identities(), on="match", how="left", maintain_order="left"
        ).select("strategy", *MATCH_COLUMNS, "kind", "name", "value", "match")

    def _forecasts(self) -> pl.LazyFrame:
        first = [
            "strategy",
            *MATCH_COLUMNS,
            "decided_at",
            "statistic",
            "market",
            "line",
            "selection",
        ]
        return (
            self.results.prices.lazy()
            .join(self._identities(), on="match", how="left", maintain_order="left")
            .select(*first, pl.exclude(*first, "match"), "match")
        )


def rebuild_report(folder: Location) -> Path:
    """Write a saved run's summary, report and figures afresh, and return the report's path."""
    path = Path(folder).expanduser()
    run = Run.open(path)
    with rewrite_files(path) as staging:
        write_json(run.summary, staging / "summary.json")
        run._write_pages(staging)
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
    require_readable(folder, manifest)

    def scan(name: str) -> pl.LazyFrame:
        return pl.scan_parquet(folder / f"{name}.parquet", glob=False, hive_partitioning=False)

    file = "forecasts.parquet"
    try:
        labels = pl.col(pl.String).cast(pl.Categorical)
        prices = scan("forecasts").drop(*MATCH_COLUMNS).with_columns(labels).collect()
        tables: dict[str, Any] = {"prices": prices}
        for name in [*_TABLES, *_OPTIONAL_TABLES]:
            file = f"{name}.parquet"
            if name in _TABLES or file in manifest["files"]:
                tables[name] = scan(name).collect()
        for name in _LONG_TABLES:
            if (file := f"{name}.parquet") in manifest["files"]:
                # Held as bytes, so it outlives its folder and is unpacked only if it is wanted.
                packed = pl.scan_parquet((folder / file).read_bytes())
                tables[name] = packed.drop(*MATCH_COLUMNS, strict=False)
                tables[name].collect_schema()
    except (OSError, pl.exceptions.PolarsError) as error:
        raise FairlineError(
            f"{folder / file} is missing or damaged. Restore it, or run the backtest again."
        ) from error
    return upgraded_run(Record(config=manifest.pop("config"), manifest=manifest, **tables))
