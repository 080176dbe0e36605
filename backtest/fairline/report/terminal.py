"""Parts printed to the terminal. Users' text is never read as markup; piped output is plain."""

from collections.abc import Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console, JustifyMethod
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
                console.print(_table(part, console.width))
                if part.note:
                    console.print(RichText(plain(part.note), "dim"))


def _table(part: Table, room: int) -> RichTable:
    titles = [plain(column.title) for column in part.columns]
    rows = [[cell.in_one_line for cell in row] for row in part.cells()]
    widths = _widths(list(zip(titles, *rows, strict=True)), room - len(titles) + 1)
    gap = 1 if sum(widths) + 2 * len(widths) <= room else 0
    table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, gap, 0, 0))
    for column, title, width in zip(part.columns, titles, widths, strict=True):
        # Folding, because a number cut short would be misread.
        justify: JustifyMethod = "right" if column.number else "left"
        table.add_column(RichText(title), justify=justify, overflow="fold", width=width)
    for row in rows:
        table.add_row(*map(RichText, row))
    return table


def _widths(columns: list[tuple[str, ...]], room: int) -> list[int]:
    """Narrow columns between words while that is possible. Rich would split names and numbers."""
    widths = [min(room, max(1, *map(cell_len, cells))) for cells in columns]
    words = [max(map(cell_len, " ".join(cells).split()), default=1) for cells in columns]
    for _ in range(sum(widths) - room):
        narrowed = max(range(len(widths)), key=lambda i: (widths[i] > words[i], widths[i]))
        widths[narrowed] = max(1, widths[narrowed] - 1)
    return widths
