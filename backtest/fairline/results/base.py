"""What runs, comparisons, studies, ratings and predictions share: how they are saved and shown."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any

import polars as pl
from rich.console import Console

from fairline.report import terminal
from fairline.report.formats import write_csv
from fairline.report.page import notebook_html, write_page
from fairline.report.parts import Page, Part
from fairline.support.folders import Location, output_folder, write_json, write_yaml

PARQUET_GROUP_ROWS = 65_536
LABELS = pl.selectors.enum() | pl.selectors.categorical()


class Result:
    """A subclass gives its `summary`, `_tables`, `_parts` and `_page`.

    A `_page` that draws imports its module there, as Matplotlib is slow to import.
    """

    def __init__(
        self, kind: str, name: str, config: dict[str, Any], manifest: dict[str, Any]
    ) -> None:
        self.name = name
        self.folder: Path | None = None
        """Where it was opened from or last saved."""
        self._kind, self._config, self._manifest = kind, config, manifest

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        raise NotImplementedError

    def save(self, dir: Location | None = None) -> Path:
        """Write it and its report to `dir`, or to a new folder under `results/`."""
        self._check_destination(dir)
        with (
            output_folder(dir, self._kind, self.name, self._manifest) as output,
            ThreadPoolExecutor(1) as background,
        ):
            if self._config:
                write_yaml(self._config, output.path / "config.yaml")
            write_json(self.summary, output.path / "summary.json")
            # Polars writes without the interpreter, so the figures are drawn meanwhile.
            writing = background.submit(_write_tables, self._tables(), output.path)
            self._write_pages(output.path)
            writing.result()
        self.folder = output.path
        return output.path

    def show(self, console: Console | None = None) -> None:
        """Print its main tables."""
        terminal.show(self._parts(), console)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"

    def _repr_html_(self) -> str:
        return notebook_html(self._page())

    def _tables(self) -> Mapping[str, pl.DataFrame | pl.LazyFrame]:
        """By file name, which ends in `.csv` or `.parquet`."""
        return {}

    def _parts(self) -> list[Part]:
        """For the terminal."""
        raise NotImplementedError

    def _page(self) -> Page:
        raise NotImplementedError

    def _check_destination(self, dir: Location | None) -> None:
        """Refuse a folder that this result in particular must not replace."""

    def _write_pages(self, folder: Path) -> None:
        write_page(self._page(), folder)


def _write_tables(tables: Mapping[str, pl.DataFrame | pl.LazyFrame], folder: Path) -> None:
    for name, table in tables.items():
        if name.endswith(".csv"):
            write_csv(table.lazy().collect(), folder / name)
        else:
            _write_parquet(table.lazy(), folder / name)


def _write_parquet(table: pl.LazyFrame, file: Path) -> None:
    """Labels are written from their codes, which is twice as fast, but are declared as text."""
    as_text = pl.DataFrame(schema=table.collect_schema()).with_columns(LABELS.cast(pl.String))
    as_text.write_parquet(declared := BytesIO())
    table.sink_parquet(
        file,
        compression_level=1,
        statistics=False,
        row_group_size=PARQUET_GROUP_ROWS,
        metadata=pl.read_parquet_metadata(declared.getvalue()),
    )
