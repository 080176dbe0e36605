"""How values are written for people, and how users' text is kept as text."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from os.path import commonprefix
from pathlib import Path
from typing import Any

import polars as pl

from fairline.support.text import CONTROL, printable

MISSING = "\N{EN DASH}"

_FORMULA = r"^(\s*[=+\-@])"


def is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and not math.isfinite(value))


def plain(value: Any) -> str:
    """A value as one line of plain text."""
    if is_missing(value):
        return MISSING
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    return printable(str(value))


def shorten(text: Any, most: int = 28) -> str:
    """Cut out the middle, since similar names tend to differ at the end."""
    line = plain(text)
    half = (most - 1) // 2
    return line if len(line) <= most else f"{line[:half]}\N{HORIZONTAL ELLIPSIS}{line[-half:]}"


def shorten_all(texts: Sequence[str], most: int = 28) -> list[str]:
    """Shorten names. If that would make two alike, cut out what all share instead."""
    short = [shorten(text, most) for text in texts]
    if len(set(short)) == len(set(texts)):
        return short
    start, end = (
        max(0, len(commonprefix([text[::way] for text in texts])) - most // 4)  # noqa: RUF071
        for way in (1, -1)
    )
    dots = "\N{HORIZONTAL ELLIPSIS}"
    middles = (text[start : len(text) - end] for text in texts)
    return [shorten(dots * bool(start) + middle + dots * bool(end), most) for middle in middles]


@dataclass(frozen=True)
class Number:
    """A number format. Call it on a value."""

    digits: int = 2
    percent: bool = False
    signed: bool = False
    least: float | None = None
    """Smaller values are shown as below this, not as zero."""

    def __call__(self, value: float | None) -> str:
        if is_missing(value):
            return MISSING
        if self.least and value is not None and value < self.least:
            return f"<{self(self.least)}"
        return format(value, f"{'+' * self.signed}z,.{self.digits}{'%' if self.percent else 'f'}")

    def interval(self, bounds: Any) -> str:
        return MISSING if bounds is None else f"{self(bounds[0])} to {self(bounds[1])}"


COUNT = Number(0)
MONEY = Number(2)
PROFIT = Number(2, signed=True)
ODDS = Number(2)
SCORE = Number(4)
DIFFERENCE = Number(4, signed=True)
SHARE = Number(1, percent=True)
RETURN = Number(2, percent=True, signed=True)
P_VALUE = Number(3, least=0.001)


def settings(block: Any, prefix: str = "") -> dict[str, str]:
    """Nested settings as dotted keys and text, without those that are not set."""
    if isinstance(block, Mapping):
        return {
            key: text
            for name, value in block.items()
            for key, text in settings(value, f"{prefix}.{name}" if prefix else name).items()
        }
    if block is None:
        return {}
    return {
        prefix: block
        if isinstance(block, str)
        else json.dumps(block, default=str, ensure_ascii=False)
    }


def settings_line(block: Any) -> str | None:
    return ", ".join(f"{key}: {value}" for key, value in settings(block).items()) or None


def write_csv(frame: pl.DataFrame, path: Path) -> None:
    """Write a CSV file with no text that a spreadsheet or a terminal would take for a command."""
    text = pl.selectors.string(include_categorical=True) | pl.selectors.enum()
    safe = frame.with_columns(_inert(text.cast(pl.String)))
    names = pl.select(_inert(pl.lit(pl.Series(frame.columns, dtype=pl.String)))).to_series()
    safe.columns = [
        name if is_first else f"{name} ({number})"
        for number, (name, is_first) in enumerate(
            zip(names, names.is_first_distinct(), strict=True), 1
        )
    ]
    safe.write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S")


def _inert(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(CONTROL, " ").str.replace(_FORMULA, "'$1")
