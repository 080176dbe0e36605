"""What a study and a set of ratings share: how they are shown and saved."""

from __future__ import annotations

from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from fairline.folders import Location, output_folder, write_json
from fairline.lazy import pl
from fairline.options import Options
from fairline.plug_ins import plug_ins_in
from fairline.report.formats import write_csv

if TYPE_CHECKING:
    from rich.console import Console

    from fairline.report.parts import Page, Part


class Analysis:
    def __init__(self, kind: str, name: str, config: Options, files: dict[str, str]) -> None:
        self.name, self._kind, self._config, self._files = name, kind, config, files

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        raise NotImplementedError

    def save(self, dir: Location | None = None) -> Path:
        """Write it and its report to `dir`, or to a new folder under `results/`."""
        from fairline.checkpoints import library_versions
        from fairline.report.page import write_page

        manifest = {
            "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "versions": library_versions(),
            "data": self._files,
            "plug_ins": {one.label: one.fingerprint() for one in plug_ins_in(self._config)},
        }
        config = self._config.model_dump(mode="json")
        with output_folder(dir, self._kind, self.name, manifest) as output:
            text = yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
            (output.path / "config.yaml").write_text(text, encoding="utf-8")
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
