"""Finished trials of a grid that is still running, kept so that an interrupted one resumes."""

import hashlib
import json
import os
import secrets
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_cache_path

import fairline
from fairline.results.provenance import library_versions
from fairline.search.trials import Arena, Score, Task
from fairline.settings.options import IN_MEMORY
from fairline.settings.plug_ins import plug_ins_in


def _hash_of_code(files: list[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()


class Checkpoints:
    """A task's file is named by a hash of all that its result depends on, so none can be stale."""

    def __init__(self, arena: Arena) -> None:
        self.arena = arena
        self.folder = (
            Path(os.environ.get("FAIRLINE_CACHE") or user_cache_path("fairline")) / "grids"
        )
        self.files: dict[str, Path | None] = {}

    @cached_property
    def _shared(self) -> list[object]:
        matches = self.arena.matches
        digest = hashlib.sha256(self.arena.tested.tobytes())
        for frame in (matches.table, matches.quotes):
            digest.update(repr(frame.schema).encode() + frame.hash_rows().to_numpy().tobytes())
        code = _hash_of_code(list(Path(fairline.__file__).parent.rglob("*.py")))
        facts = repr(matches.sport), sorted(matches.pre_match)
        return [digest.hexdigest(), code, facts, library_versions()]

    def _file(self, key: str, task: Task) -> Path | None:
        """None for a task with a plug-in that exists only in memory, whose state has no hash."""
        if key not in self.files:
            blocks = [block for point in task.trials.values() for block in point[:3]]
            distinct = {id(block): block for block in blocks}
            texts = {at: block.as_json() for at, block in distinct.items()}
            plug_ins = list(plug_ins_in(list(distinct.values())))
            files = {plug_in.file() for plug_in in plug_ins}
            unhashable = None in files or any(IN_MEMORY in text for text in texts.values())
            beside = [near for file in files if file for near in file.parent.glob("*.py")]
            trials = [(*trial, point.judged_on) for trial, point in task.trials.items()]
            described = [trials, [texts[id(block)] for block in blocks]]
            code = [_hash_of_code(beside), [plug_in.fingerprint() for plug_in in plug_ins]]
            name = hashlib.sha256(json.dumps([self._shared, described, code]).encode()).hexdigest()
            self.files[key] = None if unhashable else self.folder / f"{name}.npz"
        return self.files[key]

    def load(self, key: str, task: Task) -> dict[tuple[str, int], Score] | None:
        if not task.trials or (file := self._file(key, task)) is None:
            return None
        try:
            with np.load(file) as saved:
                ends = saved["ends"][:-1]
                parts = saved["known"], np.split(saved["weeks"], ends)
                weekly = np.split(saved["weekly"], ends, axis=1)
        except (OSError, ValueError, KeyError, EOFError, BadZipFile):
            return None
        return dict(zip(task.trials, map(Score, *parts, weekly), strict=True))

    def save(self, key: str, task: Task, scores: dict[tuple[str, int], Score]) -> None:
        """Best effort: a cache that cannot be written costs only the resuming."""
        if not scores or (file := self._file(key, task)) is None:
            return
        known, weeks, weekly = zip(*scores.values(), strict=True)
        staging = file.with_name(f"{secrets.token_hex(8)}.npz")
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            ends = np.cumsum([len(one) for one in weeks])
            np.savez(
                staging, known=known, ends=ends, weeks=np.hstack(weeks), weekly=np.hstack(weekly)
            )
            staging.replace(file)

    def clear(self) -> None:
        for file in filter(None, self.files.values()):
            with suppress(OSError):
                file.unlink()
