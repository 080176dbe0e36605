"""What studies, ratings and predictions share: how they are shown and saved."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from fairline.report.formats import write_csv
from fairline.support.folders import Location, output_folder, write_json, write_yaml

if TYPE_CHECKING:
    from rich.console import Console

    from fairline.report.parts import Page, Part


class Analysis:
    def __init__(self, kind: str, config: dict[str, Any], manifest: dict[str, Any]) -> None:
        self.name: str = config["name"]
        self._kind, self._config, self._manifest = kind, config, manifest

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        raise NotImplementedError

    def save(self, dir: Location | None = None) -> Path:
        """Write it and its report to `dir`, or to a new folder under `results/`."""
        from fairline.report.page import write_page

        with output_folder(dir, self._kind, self.name, self._manifest) as output:
            write_yaml(self._config, output.path / "config.yaml")
            write_json(self.summary, output.path / "summary.json")
            for name, table in self._tables().items():
                write = write_csv if name.endswith(".csv") else pl.DataFrame.write_parquet
                write(table, output.path / name)
            write_page(self._page(), output.path)
        return output.path

    def show(self, console: Console | None = None) -> None:
        """Print its main tables."""
        from fairline.report import terminal

        terminal.show(self._parts(), console)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"

    def _repr_html_(self) -> str:
        from fairline.report.page import notebook_html

        return notebook_html(self._page())

    def _tables(self) -> dict[str, pl.DataFrame]:
        """By file name."""
        raise NotImplementedError

    def _parts(self) -> list[Part]:
        """For the terminal."""
        raise NotImplementedError

    def _page(self) -> Page:
        raise NotImplementedError
