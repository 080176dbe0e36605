"""The base of every config block, and the registry behind each `use:` key."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import date
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    ValidationError,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import PydanticCustomError

from fairline.errors import FairlineError, suggest

T = TypeVar("T")
MOST_MISTAKES_SHOWN = 5
IN_MEMORY = " in memory>"
"""Marks a Python object among settings, which no text can rebuild."""

_folder: ContextVar[Path] = ContextVar("folder", default=Path())


@contextmanager
def relative_to(folder: Path) -> Iterator[None]:
    """Resolve the paths in any options built inside this block against `folder`."""
    token = _folder.set(folder)
    try:
        yield
    finally:
        _folder.reset(token)


def locate(path: Path | str) -> Path:
    """A path from a config, made absolute."""
    return (_folder.get() / Path(str(path).replace("\\", "/")).expanduser()).resolve()


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Located = Annotated[Path, AfterValidator(locate)]
OneOrMore = Annotated[list[T], BeforeValidator(_listed)]


def mistake_at(key: str | tuple[str, ...], message: str) -> PydanticCustomError:
    """A validation error that points at a key, or nested keys, inside the block being validated."""
    keys = (key,) if isinstance(key, str) else key
    return PydanticCustomError("mistake", "{message}", {"message": message, "keys": keys})


class Options(BaseModel):
    """A block of settings. The string under each field is its entry in the schema and docs.

    Blocks with the same settings are equal, and can be the keys of a dict.
    """

    __slots__ = ("_comparable",)

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        populate_by_name=True,
        serialize_by_alias=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        arbitrary_types_allowed=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and cls.model_config.get("extra") == "forbid":
            fields = cls.model_fields
            for key in given:
                if key not in fields and key not in (known := cls._spellings()):
                    raise mistake_at(str(key), f"unknown key. {suggest(str(key), known)}")
        return given

    @classmethod
    def _spellings(cls) -> set[str]:
        return {field.alias or name for name, field in cls.model_fields.items()}

    def as_given(self) -> dict[str, Any]:
        """The settings that would build it again."""
        use = {"use": self.use} if hasattr(self, "use") else {}
        return use | self.model_dump(exclude_unset=True)

    def as_json(self) -> str:
        """Every setting. A Python object among them is only named."""
        return self.model_dump_json(fallback=_in_memory)

    def as_dict(self) -> dict[str, Any]:
        """Every setting, as plain data."""
        return json.loads(self.as_json())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Options) and self._settings() == other._settings()

    def __hash__(self) -> int:
        return hash(self._settings())

    def _settings(self) -> frozenset[Any]:
        try:
            return object.__getattribute__(self, "_comparable")
        except AttributeError:
            settings = frozenset({type(self), *((key, _hashable(value)) for key, value in self)})
            object.__setattr__(self, "_comparable", settings)
            return settings


def blocks_in(settings: Any) -> Iterator[Options]:
    """Every block of settings in a block, a list or a dict, the outermost included."""
    if isinstance(settings, Options):
        yield settings
        yield from blocks_in([value for _, value in settings])
    elif isinstance(settings, dict | list | tuple):
        for part in settings.values() if isinstance(settings, dict) else settings:
            yield from blocks_in(part)


class _ThisObject:
    """A user's object among settings. It equals only itself, whatever its own `==` says."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ThisObject) and other.value is self.value

    def __hash__(self) -> int:
        return hash(type(self.value))


def _hashable(value: Any) -> Any:
    if isinstance(value, dict):
        return frozenset((key, _hashable(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(_hashable, value))
    is_plain = isinstance(value, Options | str | int | float | Path | date | None)
    return value if is_plain else _ThisObject(value)


def _in_memory(value: object) -> str:
    return f"<{getattr(value, '__qualname__', type(value).__qualname__)}{IN_MEMORY}"


def explain(error: ValidationError) -> list[tuple[tuple[str, ...], str]]:
    """Each mistake as the keys that lead to it and a plain message."""
    mistakes = []
    for item in error.errors()[:MOST_MISTAKES_SHOWN]:
        keys = tuple(str(key) for key in item["loc"] if "[" not in str(key))
        message = item["msg"].removeprefix("Value error, ")
        if item["type"] == "mistake":
            keys += item["ctx"]["keys"]
        elif item["type"] == "missing":
            message = "this key is required. Add it."
        elif item["type"] in ("model_type", "dict_type"):
            message = "expected a block of `key: value` settings."
        elif item["type"] != "value_error" and isinstance(item["input"], str | int | float):
            message += f", not '{str(item['input'])[:60]}'."
        mistakes.append((keys, message))
    return mistakes


@dataclass(frozen=True)
class Registry:
    """The classes that one kind of `use:` key can name, imported only when named."""

    kind: str
    classes: dict[str, str]
    plug_in: str | None = None
    """The `module:Class` that wraps a user's own class or object, where this kind allows one."""

    def find(self, name: str) -> type[Options]:
        target = self.classes.get(name, self.plug_in if ":" in name or "." in name else None)
        if target is None:
            raise mistake_at("use", f"unknown name '{name}'. {suggest(name, self.classes)}")
        return _imported(target)

    def validate(self, given: Any) -> Any:
        """Options from a `{use: ..., ...}` block, a bare name, or a ready object."""
        if isinstance(given, Options):
            return given
        if isinstance(given, str):
            given = {"use": given}
        if not isinstance(given, Mapping):
            if self.plug_in is None or isinstance(given, list | int | float | None):
                raise ValueError(f"expected a block such as {{use: {next(iter(self.classes))}}}.")
            given = {"use": given}
        use = given.get("use")
        if use is None:
            raise mistake_at("use", f"this key is required. {suggest('', self.classes)}")
        if isinstance(use, str) and use.lower() in self.classes:
            return self.find(use.lower()).model_validate({**given, "use": use.lower()})
        return self.find(use if isinstance(use, str) else ":").model_validate(given)

    def build(self, given: Any) -> Any:
        """`validate` for callers outside a config: a mistake raises `FairlineError`."""
        try:
            return self.validate(given)
        except ValidationError as error:
            lines = [f"{'.'.join((self.kind, *keys))}: {text}" for keys, text in explain(error)]
            raise FairlineError("\n".join(lines)) from None
        except ValueError as error:
            raise FairlineError(f"{self.kind}: {error}") from None

    def field(self) -> Any:
        """The `Annotated` metadata of a field that holds one of these."""
        return _Metadata(
            PlainValidator(self.validate),
            PlainSerializer(_dump),
            WithJsonSchema({"registry": self.kind}),
        )


@cache
def _imported(target: str) -> type[Options]:
    module, _, attribute = target.partition(":")
    return getattr(import_module(module), attribute)


def _dump(block: Options, info: SerializationInfo) -> dict[str, Any]:
    if info.exclude_unset:
        return block.as_given()
    return {"use": None} | (block.as_dict() if info.mode == "json" else block.model_dump())


class _Metadata:
    __is_annotated_types_grouped_metadata__ = True

    def __init__(self, *parts: Any) -> None:
        self.parts = parts

    def __iter__(self) -> Iterator[Any]:
        return iter(self.parts)
