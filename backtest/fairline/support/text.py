"""Bytes as text, however they were saved, and text that is safe to show."""

import re
from pathlib import Path

from charset_normalizer import from_bytes

from fairline.errors import FairlineError

CONTROL = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]"
"""What steers a terminal, reorders a line or breaks SVG, as a pattern for Python or Polars."""
# An argument or a file name that is not UTF-8 arrives with surrogates, which cannot be written.
_UNPRINTABLE = re.compile(CONTROL.replace("]", "\ud800-\udfff]"))


def printable(text: str) -> str:
    """On one line, with a space for each control character."""
    return text if text.isprintable() else _UNPRINTABLE.sub(" ", text)


def as_utf8(data: bytes, path: Path) -> bytes:
    """With plain line ends. A byte-order mark may remain."""
    # ASCII is UTF-8 already, unless it is two-byte text, which has zeros.
    if not data.isascii() or b"\0" in data[:2]:
        data = _decoded(data, path)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _decoded(data: bytes, path: Path) -> bytes:
    # Scoring next to no text leaves the choice to what decodes; scoring more can garble UTF-8.
    text = from_bytes(
        data, cp_isolation=["utf_8", "cp1252", "utf_16"], steps=1, chunk_size=1
    ).best()
    if text is None:
        raise FairlineError(f"{path}: not text in a known encoding. Save it as UTF-8.")
    return data if text.encoding == "utf_8" else text.output()
