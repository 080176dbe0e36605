"""What pages are made of. The same parts are written as HTML, as Markdown and to the terminal."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import polars as pl

from fairline.report.formats import Number, is_missing, plain

Tone = Literal["neutral", "good", "bad", "warning"]


@dataclass(frozen=True)
class Text:
    text: str
    small: bool = False
    link: str = ""
    """A place on the same page that the text leads to."""


@dataclass(frozen=True)
class Notice:
    text: str
    tone: Tone = "warning"
    title: str = ""


@dataclass(frozen=True)
class KeyFigure:
    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class KeyFigures:
    figures: Sequence[KeyFigure]


@dataclass(frozen=True)
class Cell:
    text: str
    order: float | str | None
    """What it sorts by. Missing values come last either way."""
    detail: str = ""
    link: str = ""

    @property
    def in_one_line(self) -> str:
        return f"{self.text} ({plain(self.detail)})" if self.detail else self.text


@dataclass(frozen=True)
class Column:
    key: str
    title: str
    number: Number | None = None
    """None for text."""
    interval: str = ""
    """The key of a (low, high) pair to show with the value."""
    link: str = ""
    """The key of a relative address that the value links to."""
    beside: str = ""
    """The key of a few words to show with the value."""

    def cell(self, row: Mapping[str, Any]) -> Cell:
        value = row.get(self.key)
        if is_missing(value):
            return Cell(plain(None), None)
        if self.number is None:
            return Cell(plain(value), plain(value), link=row.get(self.link, ""))
        bounds = row.get(self.interval)
        detail = self.number.interval(bounds) if bounds else row.get(self.beside, "")
        return Cell(self.number(value), value, detail)


@dataclass(frozen=True)
class Table:
    """A sortable table. For a frame, pass `frame.to_dicts()`."""

    columns: Sequence[Column]
    rows: Sequence[Mapping[str, Any]]
    title: str = ""
    note: str = ""
    colours: Mapping[str, str] = field(default_factory=dict)
    """Swatches for the values of the first column."""

    def cells(self) -> list[list[Cell]]:
        return [[column.cell(row) for column in self.columns] for row in self.rows]


@dataclass(frozen=True)
class Figure:
    """A finished drawing; see `charts.chart`."""

    title: str
    how_to_read: str
    svg: str


@dataclass(frozen=True)
class Listing:
    """A long table with search, sorting and CSV export. Past a limit, its last rows are listed."""

    name: str
    """What the rows are, in the plural: `bets`."""
    columns: Sequence[Column]
    frame: pl.DataFrame
    whole: str = ""
    """The file that holds every row."""
    most: int = 25_000
    order: Sequence[str] = ()
    """The columns to sort by at first."""


@dataclass(frozen=True)
class Section:
    """A heading and its parts. Inside another section, it can be folded away."""

    title: str
    parts: Sequence[Part]
    folded: bool = False
    anchor: str = ""
    """Its address on the page, where its title might not be unique."""
    menu: str = ""
    """The drop-down menu that leads to it, in place of a link of its own."""


@dataclass(frozen=True)
class Interactive:
    """A template with a script of its own, which reads `part.data`."""

    template: str
    data: Mapping[str, Any]
    parts: Sequence[Part]
    """What stands for it where no script runs: in Markdown and `figures/`."""


Part = Text | Notice | KeyFigures | Table | Figure | Listing | Section | Interactive


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    sections: Sequence[Section]
    notices: Sequence[Notice] = ()
    """Shown above everything else."""
    footer: str = ""
    watermark: str = ""
    """Words to write on every figure, so that they stay with an image that is passed on."""
    one_at_a_time: bool = False
    """Show only the section that the reader chose."""


def flatten(parts: Sequence[Part]) -> Iterator[Part]:
    """Every part in reading order, each section before what it holds."""
    for part in parts:
        yield part
        if isinstance(part, Section | Interactive):
            yield from flatten(part.parts)


def tidied(parts: Sequence[Part]) -> list[Part]:
    """Without empty tables or columns, and with a table of one row as a line of text."""
    kept: list[Part] = []
    for part in parts:
        if isinstance(part, Section):
            kept.append(replace(part, parts=tidied(part.parts)))
        elif not isinstance(part, Table):
            kept.append(part)
        elif part.rows:
            filled = [
                c for c in part.columns if not all(is_missing(r.get(c.key)) for r in part.rows)
            ]
            table = replace(part, columns=filled)
            kept += [table] if len(table.rows) > 1 else _in_words(table)
    return kept


def _in_words(table: Table) -> list[Part]:
    cells = zip(table.columns, table.cells()[0], strict=True)
    line = "; ".join(f"{column.title}: {cell.in_one_line}" for column, cell in cells)
    title = f"{table.title}. " if table.title else ""
    return [Text(f"{title}{line}."), *([Text(table.note, small=True)] if table.note else [])]
