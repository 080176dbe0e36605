"""Parts printed to the terminal. Users' text is never read as markup; piped output is plain."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text as RichText

from fairline.report.formats import plain
from fairline.report.parts import KeyFigures, Notice, Part, Section, Table, Text, flatten

PIPED_WIDTH = 1000

_STYLES = {"neutral": "bold", "good": "bold green", "bad": "bold red", "warning": "bold yellow"}


def show(parts: Sequence[Part], console: Console | None = None) -> None:
    """Print all but figures and listings, which only a page can hold."""
    if console is None:
        console = Console()
        if not console.is_terminal:
            console.width = PIPED_WIDTH
    for part in flatten(parts):
        match part:
            case Section():
                console.print(RichText(f"\n{plain(part.title)}", "bold"))
            case Text():
                console.print(RichText(plain(part.text)))
            case Notice():
                title = f"{plain(part.title)} " if part.title else ""
                console.print(RichText.assemble((title, _STYLES[part.tone]), plain(part.text)))
            case KeyFigures():
                for key in part.figures:
                    note = f" ({key.note})" if key.note else ""
                    console.print(RichText(plain(f"{key.label}: {key.value}{note}")))
            case Table():
                if part.title:
                    console.print(RichText(f"\n{plain(part.title)}", "bold"))
                console.print(_table(part))
                if part.note:
                    console.print(RichText(plain(part.note), "dim"))


def _table(part: Table) -> RichTable:
    table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in part.columns:
        # Folding, because a number cut short would be misread.
        table.add_column(
            RichText(plain(column.title)),
            justify="right" if column.number else "left",
            overflow="fold",
        )
    for row in part.cells():
        table.add_row(*(RichText(cell.in_one_line) for cell in row))
    return table
