"""Every run under a folder, with verdicts that allow for all that was tried.

It reads only each run's two JSON files, so that a thousand runs list in a moment.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import NormalDist
from typing import Any

from fairline.errors import FairlineError
from fairline.settings.options import IN_MEMORY
from fairline.support.folders import (
    MANIFEST,
    RESULTS,
    Location,
    has_report,
    read_manifest,
    require_intact,
)

DEEPEST = 4
WORDS = {"edge": "edge", "no_edge": "no edge", "inconclusive": "inconclusive"}


@dataclass(frozen=True, eq=False)
class Entry:
    folder: Path
    manifest: dict[str, Any]
    summary: dict[str, Any]

    @property
    def config(self) -> dict[str, Any]:
        return self.manifest["config"]

    @cached_property
    def family(self) -> str:
        """Looks at a hold-out, or at the future, are fresh evidence: they count only each other."""
        if self.summary["simulated"]:
            return "simulated data"
        if self.summary["kind"] != "backtest":
            return "new results"
        opened = any("scores the hold-out" in note for note in self.summary["notes"])
        return "hold-outs" if opened else "real data"

    @property
    def accounts(self) -> dict[str, Any]:
        """Each strategy's summary, and any portfolio's."""
        portfolio = self.summary.get("portfolio")
        return self.summary["strategies"] | ({"portfolio": portfolio} if portfolio else {})

    @cached_property
    def tries(self) -> dict[str, int]:
        """By a fingerprint of each strategy on this data: the number of its grid's points, or 1."""
        config, manifest = self.config, self.manifest
        data = {key: value for key, value in config.get("data", {}).items() if key != "path"}
        scope = [self.summary.get(key) for key in ("leagues", "first_match")]
        if not data.get("leagues"):
            scope.append(sorted(Path(file).name for file in manifest["data"]))
        shared = [data, scope, config.get("walk"), config.get("features"), manifest["plug_ins"]]
        text = json.dumps(shared, sort_keys=True)
        start = hashlib.sha256(text.encode())
        found: dict[str, int] = {}
        for name, own in self.accounts.items():
            settings = config["strategies"].get(name) or {name: [config[name], sorted(found)]}
            if "betting" in settings:
                settings = settings | {"betting": settings["betting"] | {"bankroll": None}}
            # Settings do not show all that an object, or a user's code, goes by. Its bets do.
            is_opaque = manifest["plug_ins"] or IN_MEMORY in text or not data
            digest, bets = start.copy(), [own["bets"], own["flat_roi"]] if is_opaque else None
            digest.update(json.dumps([settings, bets], sort_keys=True).encode())
            found[digest.hexdigest()[:16]] = own.get("search", {}).get("trials", 1)
        return found

    @cached_property
    def spent(self) -> dict[str, Any]:
        """What it and the runs that it replaced have tried, and which leagues' seasons they saw."""
        earlier = self.manifest.get("replaced", {"tries": {}, "seen": []})
        tries = earlier["tries"].get(self.family, {}) | self.tries
        seen = [
            self.summary["simulated"],
            self.summary.get("leagues", []),
            self.summary.get("seasons", []),
        ]
        return {
            "tries": earlier["tries"] | {self.family: tries},
            "seen": earlier["seen"] + ([] if seen in earlier["seen"] else [seen]),
        }


class Logbook:
    """The result of `fairline.runs`."""

    def __init__(self, entries: list[Entry], unread: list[Path], folder: Path) -> None:
        self.entries, self.unread, self.folder = entries, unread, folder
        tries: dict[str, dict[str, int]] = {}
        for entry in entries:
            for family, own in entry.spent["tries"].items():
                tries.setdefault(family, {}).update(own)
        self.tried = {family: sum(own.values()) for family, own in tries.items()}
        """How many distinct strategies were tried, for each kind of evidence."""

    def __repr__(self) -> str:
        return f"Logbook({len(self.entries):,} runs, tried: {self.tried})"

    def verdict(self, entry: Entry, strategy: str) -> str:
        """The run's own, unless it is an `edge` that so many tries would give by luck."""
        own = entry.accounts[strategy]
        if own["verdict"] != "edge":
            return own["verdict"]
        most = own.get("most_tries") or max(
            _most_tries_by_intervals(own), entry.summary["strategies_tried"]
        )
        return "edge" if self.tried[entry.family] <= most else "inconclusive"

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """For each strategy of each run: its `verdict`, and its `overall` one."""
        return [
            {"run": str(entry.folder), "strategy": name, "overall": self.verdict(entry, name)}
            | {key: own[key] for key in ("verdict", "bets", "flat_roi", "clv")}
            for entry in self.entries
            for name, own in entry.accounts.items()
        ]

    def lost_edges(self, folder: Path) -> str | None:
        """A sentence on the strategies of this run whose edge the other runs take away."""
        for entry in (one for one in self.entries if one.folder.resolve() == folder.resolve()):
            verdicts = entry.accounts.items()
            lost = [name for name, own in verdicts if own["verdict"] != self.verdict(entry, name)]
            if lost:
                return (
                    f"Allowing for all {self.tried[entry.family]:,} strategies tried in "
                    f"{self.folder}, "
                    f"luck could explain the edge of {', '.join(lost)}. See `fairline runs`."
                )
        return None

    def lines(self) -> Iterator[str]:
        for entry in self.entries:
            summary, leagues = entry.summary, entry.summary.get("leagues", [])
            more = f" and {len(leagues) - 6} more" if leagues[6:] else ""
            data = " ".join([entry.config.get("data", {}).get("use", "data"), *leagues[:6]]) + more
            note = f' "{entry.config["note"]}"' if entry.config.get("note") else ""
            yield (
                f"{entry.folder.name}  {entry.manifest['created_at'][:10]}  {data}, "
                f"{summary['matches']:,} "
                f"matches, {summary['first_match']} to "
                f"{summary['last_match']}.{note}{self._hold_out(entry)}"
            )
            for name, own in entry.accounts.items():
                overall = self.verdict(entry, name)
                alone = f" (alone: {WORDS[own['verdict']]})" if overall != own["verdict"] else ""
                figures = (
                    f"{title} {own[key]:+.2%}"
                    for key, title in (("flat_roi", "ROI"), ("clv", "CLV"))
                    if own[key] is not None
                )
                yield ", ".join(
                    [f"  {name}: {WORDS[overall]}{alone}", f"{own['bets']:,} bets", *figures]
                )
        for folder in self.unread:
            yield (
                f"Could not read the run in {folder}, so its strategies are not counted. "
                "Restore it, or try `fairline report` on it."
            )
        for family, count in self.tried.items():
            yield f"Distinct strategies tried on {family}: {count:,}. The verdicts allow for all."

    def _hold_out(self, entry: Entry) -> str:
        if not (held := entry.manifest.get("holdout")):
            return ""
        seasons = ", ".join(map(str, held["seasons"]))
        if held["opened"]:
            return f" It OPENED the hold-out ({seasons})."
        keys = [
            (entry.summary["simulated"], league, year)
            for league in entry.summary["leagues"]
            for year in held["seasons"]
        ]
        opener = next(filter(None, map(self._first_to_score.get, keys)), None)
        return f" Its hold-out ({seasons}) " + (
            f"was OPENED by {opener}." if opener else "is sealed."
        )

    @cached_property
    def _first_to_score(self) -> dict[tuple[bool, str, int], str]:
        """A run with no hold-out of its own spends another's just the same."""
        return {
            (simulated, league, season): entry.folder.name
            for entry in reversed(self.entries)
            for simulated, leagues, seasons in entry.spent["seen"]
            for league in leagues
            for season in seasons
        }


def runs(folder: Location = RESULTS) -> Logbook:
    """Every run saved under a folder, oldest first."""
    top, entries, unread = Path(folder).expanduser(), [], []
    if not top.is_dir():
        raise FairlineError(f"{top} is not a folder. Give the one that holds your runs.")
    for path in _outputs(top, DEEPEST):
        try:
            manifest = read_manifest(path)
            if manifest is not None and manifest["fairline_output"] == "run":
                require_intact(path, manifest, "summary.json")
                entry = Entry(path, manifest, json.loads((path / "summary.json").read_bytes()))
                entries += [entry] if entry.spent else []
        except (FairlineError, OSError, ValueError, KeyError, TypeError, AttributeError):
            unread.append(path)
    entries.sort(key=lambda entry: (entry.manifest["created_at"], entry.folder))
    return Logbook(entries, unread, top)


def spent_in(folder: Path) -> dict[str, Any]:
    """For the manifest of a run that replaces the one in this folder, whose tries still count."""
    entries = runs(folder).entries if (folder / MANIFEST).is_file() else []
    return {"replaced": entries[0].spent} if entries else {}


def _outputs(folder: Path, depth: int) -> Iterator[Path]:
    if os.path.isfile(folder / MANIFEST) or has_report(folder):
        yield folder
    elif depth and os.access(folder, os.R_OK):
        for inside in os.scandir(folder):
            if not inside.name.startswith(".") and inside.is_dir(follow_symlinks=False):
                yield from _outputs(Path(inside), depth - 1)


def _most_tries_by_intervals(own: dict[str, Any]) -> float:
    """For a run saved before summaries said: from the clearer of its 95% intervals."""
    normal, errors = NormalDist(), [0.0]
    for key in ("clv", "flat_roi"):
        if own.get(f"{key}_ci") and own[f"{key}_ci"][1] > own[key]:
            errors.append(own[key] / (own[f"{key}_ci"][1] - own[key]) * normal.inv_cdf(0.975))
    return 0.025 / max(normal.cdf(-max(errors)), 1e-12)
