"""The record of what a load read, skipped and noticed."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import polars as pl

from fairline.errors import FairlineError

FILE = "_file"
LINE = "_line"
ROW = "_row"
_SEASON = r"(^|[-_ ])(\d{4}|\d\d[-_]\d\d)($|[-_ ])"

Kind = Literal["row", "match", "price", "value", "join", "notice"]


def place(file: object, line: object) -> str:
    return f"{file}, line {line}"


def refuse_first(rows: pl.DataFrame, column: str, message: str) -> None:
    """Stop at the first of `rows`, if there is one, quoting its value in `column`."""
    if rows.height:
        file, line, value = rows[FILE][0], rows[LINE][0], str(rows[column][0])[:60]
        raise FairlineError(f"{place(file, line)}: '{value}' in column '{column}' {message}")


@dataclass
class Log:
    files: dict[str, str] = field(default_factory=dict)
    parts: list[pl.DataFrame] = field(default_factory=list)
    opened: dict[Path, Any] = field(default_factory=dict)
    """Workbooks and JSON that were parsed for their headers, and are too slow to parse twice."""

    def add(self, rows: pl.DataFrame, kind: Kind, reason: str, detail: pl.Expr) -> None:
        """One problem for each of `rows`, which carry their file and line."""
        if rows.height:
            self.parts.append(
                rows.select(
                    file=pl.col(FILE).cast(pl.String),
                    line=pl.col(LINE).cast(pl.Int64),
                    kind=pl.lit(kind),
                    reason=pl.lit(reason),
                    detail=detail.cast(pl.String).fill_null(""),
                )
            )

    def notice(self, reason: str, detail: str, file: object = "", kind: Kind = "notice") -> None:
        self.add(pl.DataFrame({FILE: [str(file)], LINE: [None]}), kind, reason, pl.lit(detail))

    def drop(
        self, rows: pl.DataFrame, where: pl.Expr, kind: Kind, reason: str, detail: pl.Expr
    ) -> pl.DataFrame:
        """`rows` without those `where` is true, which are recorded."""
        dropped = rows.select(where.fill_null(False)).to_series()
        if not dropped.any():
            return rows
        self.add(rows.filter(dropped), kind, reason, detail)
        return rows.filter(~dropped)

    def frame(self) -> pl.DataFrame:
        schema = dict.fromkeys(("file", "line", "kind", "reason", "detail"), pl.String)
        empty = pl.DataFrame(schema=schema).cast({"line": pl.Int64})
        return pl.concat([empty, *self.parts]).unique().sort(*schema)


def short_file() -> pl.Expr:
    """A problem's file without its path, but with a folder that is a season or tells two apart."""
    file = pl.col("file").str.replace_all("\\", "/", literal=True)
    name, folder = file.str.extract("([^/]*)$"), file.str.extract("([^/]+)/[^/]*$")
    is_needed = folder.str.contains(_SEASON) | (file.n_unique().over(name) > 1)
    return pl.concat_str(pl.when(is_needed).then(folder), name, separator="/", ignore_nulls=True)


def counted(problems: pl.DataFrame) -> list[dict[str, Any]]:
    """How often each reason came up, with the `detail` of its first case and where that is."""
    where = pl.format(" ({}, line {})", "file", "line")
    first = (pl.col("detail") + where.fill_null("")).first().str.strip_chars()
    named = problems.with_columns(file=short_file())
    counts = named.group_by("kind", "reason").agg(count=pl.len(), detail=first)
    return counts.sort("kind", "reason").to_dicts()


def teams() -> pl.Expr:
    """A match, as a problem's detail names it."""
    return pl.concat_str("home", pl.lit("v"), "away", separator=" ", ignore_nulls=True)
