"""The settings, files and versions in which runs differ."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PureWindowsPath
from typing import Any, Protocol

from fairline.report.formats import settings

Settings = dict[str, str]
Differences = dict[str, dict[str, str | None]]
"""By setting, each run's value. None is not set."""

# Each strategy holds its own copy of `betting`, and only that copy is used.
_NOT_COMPARED = dict.fromkeys(("name", "note", "betting", "strategies"))


class Described(Protocol):
    @property
    def config(self) -> dict[str, Any]: ...

    @property
    def manifest(self) -> dict[str, Any]: ...


def differences(runs: Mapping[str, Described]) -> Differences:
    shared = {label: settings(run.config | _NOT_COMPARED) for label, run in runs.items()}
    versions = {
        label: settings(run.manifest["versions"], "versions") for label, run in runs.items()
    }
    files = {label: _files(run.manifest) for label, run in runs.items()}
    return _contrasted(shared) | _of_strategies(runs) | _unequal(versions) | _unequal(files)


def _unequal(facts: Mapping[str, Settings]) -> Differences:
    keys = dict.fromkeys(key for own in facts.values() for key in own)
    values = {key: {label: own.get(key) for label, own in facts.items()} for key in keys}
    return {key: row for key, row in values.items() if len(set(row.values())) > 1}


def _contrasted(facts: Mapping[str, Settings]) -> Differences:
    return _unequal({label: _apart(own, list(facts.values())) for label, own in facts.items()})


def _files(manifest: Mapping[str, Any]) -> Settings:
    """By folder and name, so that a file that was only moved is the same file."""
    digests: dict[str, list[str]] = {}
    for file, digest in (manifest["data"] | manifest["plug_ins"]).items():
        name = "/".join(PureWindowsPath(file).parts[-2:])  # it reads either kind of slash
        digests.setdefault(f"file.{name}", []).append(digest[:12])
    return {name: " ".join(sorted(own)) for name, own in digests.items()}


def _of_strategies(runs: Mapping[str, Described]) -> Differences:
    """A strategy in every run is compared with itself, and any other with all the rest."""
    used = {
        label: {name: _as_used(block) for name, block in run.config["strategies"].items()}
        for label, run in runs.items()
    }
    everyone = [own for run in used.values() for own in run.values()]
    in_all: dict[str, Differences] = {}
    others: Differences = {}
    for name in dict.fromkeys(name for run in used.values() for name in run):
        namesakes = {label: run[name] for label, run in used.items() if name in run}
        if len(namesakes) == len(runs):
            in_all[name] = _contrasted(namesakes)
        else:
            lines = {run: _line(_apart(own, everyone)) for run, own in namesakes.items()}
            others[f"strategies.{name}"] = dict.fromkeys(runs) | lines
    found: Differences = {}
    for name, own in in_all.items():
        for key, row in own.items():
            in_each = len(in_all) > 1 and all(one.get(key) == row for one in in_all.values())
            found[f"strategies.{'*' if in_each and not others else name}.{key}"] = row
    return found | others


def _line(own: Settings) -> str:
    return "; ".join(f"{key}: {value}" for key, value in own.items()) or "the same settings"


def _apart(own: Settings, peers: Sequence[Settings]) -> Settings:
    """What sets it apart. An Elo's `k` is compared only with other Elos': `use` says the rest."""

    def is_shared(key: str) -> bool:
        kinds = [
            use
            for use in own
            if use.endswith(".use") and use != key and key.startswith(use.removesuffix("use"))
        ]
        alike = (peer for peer in peers if all(peer.get(use) == own[use] for use in kinds))
        return all(peer.get(key) == own[key] for peer in alike)

    return {key: value for key, value in own.items() if not is_shared(key)}


def _as_used(strategy: Mapping[str, Any]) -> Settings:
    """A strategy's settings, with a grid's values in place of those that no trial used."""
    grid = strategy.get("grid") or {}
    own = dict(_leaves({**strategy, "grid": None}, "", list(grid)))
    for key, values in grid.items():
        # A grid's `betting` blocks are laid over the strategy's own, not put in its place.
        stale = [key.removesuffix(".use")]
        if key == "betting":
            stale = [name for name in own if _is_overridden(name, values)]
        own = {k: v for k, v in own.items() if not any(f"{k}.".startswith(f"{s}.") for s in stale)}
    return own | {key: f"a grid of {', '.join(map(str, values))}" for key, values in grid.items()}


def _is_overridden(key: str, accounts: Sequence[Any]) -> bool:
    """A saved grid holds each of its blocks as text."""
    block, _, name = key.partition(".")
    return block == "betting" and any(name.split(".")[0] in str(one) for one in accounts)


def _leaves(block: Any, key: str, varied: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Dotted keys and text. A list is opened if it holds blocks, or a grid varies one item."""
    if isinstance(block, list) and (
        any(isinstance(item, Mapping) for item in block)
        or any(one.startswith(f"{key}.") for one in varied)
    ):
        block = dict(enumerate(block))
    if isinstance(block, Mapping):
        for name, value in block.items():
            yield from _leaves(value, f"{key}.{name}" if key else name, varied)
    elif isinstance(block, list):
        yield key, ", ".join(map(str, block))
    else:
        yield from settings(block, key).items()
