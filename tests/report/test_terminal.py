import io

from rich.console import Console

from fairline.report.formats import SCORE
from fairline.report.parts import Column, Table
from fairline.report.terminal import show


def test_a_narrow_terminal_breaks_tables_between_words():
    columns = [Column("team", "Team"), *(Column("x", "Standard error", SCORE) for _ in range(7))]
    console = Console(file=io.StringIO(), width=80)
    show([Table(columns, [{"team": "Borussia Moenchengladbach", "x": 0.1234}])], console)
    printed = console.file.getvalue()
    assert printed.count("Standard") == printed.count("0.1234") == 7
    assert "Moenchengladbach" in printed and max(map(len, printed.splitlines())) <= 80
