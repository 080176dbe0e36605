"""Users' own classes, named in a config as `file.py:Class` or `package.module:Class`."""

import copy
import hashlib
import inspect
import json
import random
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from threading import RLock
from types import ModuleType
from typing import Any, Self

import numpy as np
from pydantic import ConfigDict, PrivateAttr, field_validator, model_validator

from fairline.errors import FairlineError, suggest
from fairline.settings.options import Options, blocks_in, locate, mistake_at

PACKAGE = str(Path(__file__).parents[1])

_GENERATORS = RLock()
LOADED: set[str] = set()
"""The users' files and modules that this process has run."""


class PlugIn(Options):
    """A user's class with its arguments, or a ready object."""

    model_config = ConfigDict(extra="allow")

    use: Any
    """`file.py:Class` or `package.module:Class`. Keys that fairline does not know are passed on."""
    _source: bytes | None = PrivateAttr(default=None)
    """A file's text travels with the config, so a cluster's workers need no copy of the file."""

    @model_validator(mode="before")
    @classmethod
    def _as_block(cls, given: Any) -> Any:
        return given if isinstance(given, Mapping | PlugIn) else {"use": given}

    @field_validator("use")
    @classmethod
    def _locate_file(cls, use: Any) -> Any:
        if not isinstance(use, str):
            return use
        where, _, name = use.rpartition(":" if ":" in use else ".")
        if not where or use.endswith(".py"):
            raise ValueError("give an import path and a name, as file.py:Name or module:Name.")
        if not where.endswith(".py"):
            return f"{where}:{name}"
        if not locate(where).is_file():
            raise ValueError(f"there is no file {locate(where)}. Paths start from the config's.")
        return f"{locate(where)}:{name}"

    @model_validator(mode="after")
    def _read_file(self) -> Self:
        if isinstance(self.use, str) and (where := self.use.rpartition(":")[0]).endswith(".py"):
            try:
                self._source = Path(where).read_bytes()
            except OSError as error:
                raise mistake_at("use", f"cannot read {where}: {error.strerror}.") from None
        return self

    @property
    def label(self) -> str:
        if isinstance(self.use, str):
            return Path(self.use).name
        return getattr(self.use, "__name__", type(self.use).__name__)

    @property
    def module_name(self) -> str | None:
        """What a file is called among Python's modules."""
        source = self._source
        return None if source is None else _module_name(self.use.rpartition(":")[0], source)

    def target(self) -> Any:
        """The class, function or object that `use` names."""
        if not isinstance(self.use, str):
            return self.use
        where, _, name = self.use.rpartition(":")
        LOADED.add(where)
        with self.blamed():
            module = import_module(where) if self._source is None else _run(where, self._source)
        if not hasattr(module, name):
            names = [known for known in vars(module) if not known.startswith("_")]
            raise FairlineError(f"{where} has no '{name}'. {suggest(name, names)}")
        return getattr(module, name)

    def instance(self, method: str) -> Any:
        """A fresh object, so that nothing learnt in one walk reaches another."""
        target = self.target()
        with self.blamed():
            if inspect.isclass(target):
                made = target(**_typed(self.model_extra or {}, target))
            else:
                made = copy.deepcopy(target)
        if not callable(getattr(made, method, None)):
            raise FairlineError(f"{self.label} needs a `{method}` method.")
        return made

    def file(self) -> Path | None:
        """The file that defines it, where there is one."""
        module = sys.modules.get(getattr(self.target(), "__module__", ""))
        file = Path(getattr(module, "__file__", None) or "")
        return file if file.is_file() else None

    def fingerprint(self) -> str | None:
        source = self._source or ((file := self.file()) and file.read_bytes())
        return hashlib.sha256(source).hexdigest() if source else None

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Report a failure in the user's code by its own file and line."""
        try:
            yield
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [f for f in frames if not f.filename.startswith((PACKAGE, "<", sys.base_prefix))]
            own = [frame for frame in own if "site-packages" not in frame.filename]
            where = f" at {own[-1].filename}, line {own[-1].lineno}" if own else ""
            kind = "" if isinstance(error, FairlineError) else f"{type(error).__name__}: "
            raise FairlineError(f"{self.label} failed{where}: {kind}{error}") from error


@contextmanager
def own_randomness(*plug_ins: PlugIn) -> Iterator[None]:
    """Lend users' code the process's shared generators, seeded, and to one thread at a time.

    Its file is run afresh too, as a generator or a table of ratings may live at its top. Its
    numbers then depend neither on what ran before it nor on what runs beside it.
    """
    with _GENERATORS:
        states = random.getstate(), np.random.get_state()
        files = {name: one for one in plug_ins if (name := one.module_name)}
        earlier = {name: sys.modules.pop(name) for name in files if name in sys.modules}
        try:
            # A module is imported once in a process, so a seed that it sets would reach one walk.
            for plug_in in plug_ins:
                if not plug_in.module_name:
                    plug_in.target()
            random.seed(0)
            np.random.seed(0)
            for plug_in in files.values():
                plug_in.target()
            yield
        finally:
            sys.modules.update(earlier)
            random.setstate(states[0])
            np.random.set_state(states[1])


def _module_name(file: str, source: bytes) -> str:
    return f"fairline_plug_in_{hashlib.sha256(file.encode() + source).hexdigest()[:16]}"


def _run(file: str, source: bytes) -> ModuleType:
    name = _module_name(file, source)
    with _GENERATORS:
        if name not in sys.modules:
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = file
            try:
                exec(compile(source, file, "exec"), vars(module))
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]


def _typed(arguments: dict[str, Any], target: type) -> dict[str, Any]:
    """YAML scalars arrive as text: read numbers and booleans, unless the class asks for text."""
    parameters = inspect.signature(target).parameters
    open_ended = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    typed = {}
    for name, value in arguments.items():
        if name not in parameters and not open_ended:
            raise FairlineError(f"it has no parameter '{name}'. {suggest(name, parameters)}")
        wants_text = name in parameters and parameters[name].annotation in (str, "str")
        typed[name] = value if wants_text else literal(value)
    return typed


def literal(value: Any) -> Any:
    """Text that spells a number or a boolean, as that."""
    if isinstance(value, dict):
        return {key: literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [literal(item) for item in value]
    if isinstance(value, str):
        with suppress(ValueError):
            read = json.loads("0" + value if value.startswith(".") else value.lower())
            return read if isinstance(read, int | float) else value
    return value


def plug_ins_in(settings: Any) -> list[PlugIn]:
    """Every plug-in within some blocks of settings."""
    return [block for block in blocks_in(settings) if isinstance(block, PlugIn)]
