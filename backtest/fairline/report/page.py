"""A page as one HTML file, with its figures as images and a Markdown summary beside it."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cache
from html import escape
from itertools import groupby
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fairline.report.formats import plain
from fairline.report.parts import (
    Figure,
    Interactive,
    KeyFigures,
    Listing,
    Notice,
    Page,
    Part,
    Section,
    Table,
    Text,
    flatten,
)
from fairline.support.folders import slug
from fairline.support.text import printable


def write_page(page: Page, folder: Path) -> None:
    """Write `report.html`, `summary.md` and `figures/*.svg` into an existing folder."""
    figures = [part for part in flatten(page.sections) if isinstance(part, Figure)]
    images = {f: f"figures/{n:02}-{slug(f.title)}.svg" for n, f in enumerate(figures, start=1)}
    for figure, name in images.items():
        (folder / "figures").mkdir(exist_ok=True)
        (folder / name).write_text(_stamped(figure.svg, page.watermark), encoding="utf-8")
    (folder / "report.html").write_text(html(page), encoding="utf-8")
    blocks = [
        f"# {_escape(page.title)}",
        _escape(page.subtitle),
        *_markdown([*page.notices, *page.sections], images, depth=2),
        _escape(page.footer),
    ]
    (folder / "summary.md").write_text("\n\n".join(filter(None, blocks)) + "\n", encoding="utf-8")


def html(page: Page) -> str:
    return _templates().get_template("page.html").render(page=page)


def notebook_html(page: Page) -> str:
    """The page in a frame, which keeps its styles apart from the notebook's."""
    style = "width:100%;height:640px;border:1px solid #dde1e6"
    return f'<iframe title="fairline" style="{style}" srcdoc="{escape(html(page))}"></iframe>'


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("fairline.report"),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters.update(
        slug=slug,
        by_kind=lambda parts: groupby(parts, key=lambda part: type(part).__name__),
        base64=lambda text: Markup(b64encode(text.encode()).decode()),
        listed=_listed,
        stamped=_stamped,
    )
    return templates


def _shown(value: Any) -> Any:
    """Every value that a template writes passes through here."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _stamped(svg: str, words: str) -> str:
    """A drawing as it is written, to a file or a page."""
    svg = "\n".join(map(printable, svg.split("\n")))
    style = "font: 8px sans-serif; text-anchor: end; fill: #9a6700"
    stamp = f'<text x="99%" y="100%" dy="-3" style="{style}">{escape(plain(words))}</text>'
    return svg.replace("</svg>", f"{stamp}</svg>") if words else svg


def _listed(listing: Listing) -> list[dict[str, Any]]:
    """A listing's columns for the page's script. Each distinct text is sent once."""
    keys = [*listing.order, pl.int_range(pl.len())]
    frame = listing.frame[listing.frame.select(pl.arg_sort_by(keys)).to_series().tail(listing.most)]
    columns = []
    for column in listing.columns:
        values = frame[column.key]
        data: dict[str, Any] = {"key": plain(column.key)}
        if column.number:
            values = values.cast(pl.Float64).round(6)
            data["number"] = asdict(column.number)
            data["values"] = values.set(~values.is_finite().fill_null(True), None).to_list()
        else:
            values = values.cast(pl.String) if values.dtype in (pl.Enum, pl.Categorical) else values
            texts = values.drop_nulls().unique().sort()
            data["texts"] = [plain(text) for text in texts]
            data["values"] = (values.rank("dense") - 1).to_list()
        columns.append(data)
    return columns


def _escape(text: str) -> str:
    line = escape(plain(text), quote=False)
    return re.sub(r"([\\`*_\[\]|$~#])", r"\\\1", line)


def _markdown(parts: Sequence[Part], images: dict[Figure, str], depth: int) -> Iterator[str]:
    for part in parts:
        match part:
            case Section():
                yield f"{'#' * depth} {_escape(part.title)}"
                yield from _markdown(part.parts, images, depth + 1)
            case Interactive():
                yield from _markdown(part.parts, images, depth)
            case Text() if not part.link:
                yield _escape(part.text)
            case Notice():
                title = f"**{_escape(part.title)}** " if part.title else ""
                yield f"> {title}{_escape(part.text)}"
            case KeyFigures():
                yield "\n".join(
                    _escape(f"- {key.label}: {key.value}" + (f" ({key.note})" if key.note else ""))
                    for key in part.figures
                )
            case Table():
                yield f"**{_escape(part.title)}**" if part.title else ""
                yield _markdown_table(part)
                yield _escape(part.note)
            case Figure():
                yield f"![{_escape(part.title)}]({images[part]})"
                yield f"**{_escape(part.title)}.** {_escape(part.how_to_read)}"
            case Listing():
                yield f"The {_escape(part.name)} are listed in report.html."


def _markdown_table(table: Table) -> str:
    lines = [
        [_escape(column.title) for column in table.columns],
        ["---:" if column.number else "---" for column in table.columns],
        *([_escape(cell.in_one_line) for cell in row] for row in table.cells()),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
