"""YAML as people type it. Scalars stay text, so `NO`, `0506` and `15:00` mean what they say."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from yaml.composer import Composer
from yaml.resolver import BaseResolver

from fairline.errors import FairlineError
from fairline.support.text import as_utf8

MAX_BYTES = 1_000_000
MAX_DEPTH = 30
MAX_VALUES = 200_000
LONG_BYTES = 100_000
_NULLS = ("", "~", "null", "Null", "NULL")


class _Composer(Composer, BaseResolver):
    def __init__(self, text: bytes) -> None:
        Composer.__init__(self)
        BaseResolver.__init__(self)
        # libyaml is many times quicker, but PyYAML's own parser explains a mistake better.
        is_long = len(text) > LONG_BYTES and yaml.__with_libyaml__
        parser: Any = (yaml.CBaseLoader if is_long else yaml.BaseLoader)(text)
        self.check_event, self.get_event = parser.check_event, parser.get_event
        self.peek_event = parser.peek_event
        self.depth = self.nodes = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        self.nodes += 1
        if self.depth > MAX_DEPTH:
            raise _mistake(
                self.peek_event().start_mark, f"settings are nested over {MAX_DEPTH} deep"
            )
        if self.nodes > 2 * MAX_VALUES:
            raise _mistake(self.peek_event().start_mark, f"it is over {MAX_VALUES:,} values")
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def _mistake(mark: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


class YamlFile:
    """A file's settings, and the line on which each key stands."""

    def __init__(self, path: Path, most_bytes: int = MAX_BYTES) -> None:
        self._lines: dict[tuple[str, ...], int] = {}
        self._values = 0
        try:
            node = _Composer(_read_text(path, most_bytes)).get_single_node()
            if not isinstance(node, yaml.MappingNode):
                raise FairlineError(f"{path}: expected YAML lines of the form `key: value`.")
            self.content: dict[str, Any] = self._convert(node, ())
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            hint = " Indent with spaces, not tabs." if "'\\t'" in str(error.problem) else ""
            raise FairlineError(f"{path}, line {line}: {error.problem}.{hint}") from None
        except yaml.YAMLError:
            raise FairlineError(
                f"{path} holds control characters. Save it as plain text."
            ) from None

    def line_of(self, keys: Sequence[str]) -> int | None:
        """The line of the deepest of these nested keys that the file has."""
        prefixes = (tuple(keys[:depth]) for depth in range(len(keys), 0, -1))
        return next((self._lines[prefix] for prefix in prefixes if prefix in self._lines), None)

    def _convert(self, node: yaml.Node, keys: tuple[str, ...]) -> Any:
        self._values += 1
        if self._values > MAX_VALUES or len(keys) > MAX_DEPTH:
            limits = f"{MAX_VALUES:,} values or {MAX_DEPTH} levels"
            raise _mistake(node.start_mark, f"with its aliases expanded, it is over {limits}")
        if isinstance(node, yaml.ScalarNode):
            return None if not node.style and node.value in _NULLS else _whole(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(item, (*keys, str(at))) for at, item in enumerate(node.value)]
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _mistake(key.start_mark, "a key must be a plain name")
            if (name := _whole(key.value)) in own:
                raise _mistake(key.start_mark, f"'{name}' is given twice. Remove one")
            if name != "<<":
                self._lines[(*keys, name)] = key.start_mark.line + 1
                own[name] = self._convert(value, (*keys, name))
                continue
            blocks = self._convert(value, (*keys, "<<"))
            for block in blocks if isinstance(blocks, list) else [blocks]:
                if not isinstance(block, dict):
                    raise _mistake(key.start_mark, "`<<` must name a block of settings")
                merged = block | merged
        return merged | own


def _whole(text: str) -> str:
    """JSON escapes an emoji as two halves, which PyYAML leaves apart and nothing can write."""
    return (
        text
        if text.isascii()
        else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )


def _read_text(path: Path, most_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise FairlineError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(data) > most_bytes:
        raise FairlineError(f"{path} is over {most_bytes:,} bytes, the limit for this YAML file.")
    # Text copied from a web page is indented with no-break spaces.
    return as_utf8(data, path).replace("\N{NO-BREAK SPACE}".encode(), b" ")


def read_yaml(path: Path, most_bytes: int = MAX_BYTES) -> dict[str, Any]:
    return YamlFile(path, most_bytes).content
