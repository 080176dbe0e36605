"""Output folders that are either complete or absent.

Files are written to a hidden folder beside the target, which takes the target's name only once
everything is in it. `manifest.json` lists the files, with checksums, to tell them from any
that the user adds or edits. Its `seal` is a checksum of the manifest itself.
"""

import json
import logging
import os
import re
import secrets
import shutil
import stat
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from fairline.errors import FairlineError

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
REPORT_FILES = ("report.html", "summary.json", "summary.md")
RESULTS = Path("results")
LOCK_TRIES, LOCK_PAUSE = 500, 0.02
COPYING_SECONDS = 10

Location = str | os.PathLike[str]


@dataclass
class Output:
    path: Path
    """Where to write inside the `with` block; after it, the finished folder."""


@contextmanager
def output_folder(
    out: Location | None, kind: str, name: str, manifest: Mapping[str, Any] | None = None
) -> Iterator[Output]:
    """Write `out`, or a new folder under `results/` called after `name`, and its manifest.

    `kind` is what it holds: `run`, `study`, `ratings`, `comparison` or `prediction`.
    """
    check_output(out, kind)
    target = _new_name(name) if out is None else _absolute(out)
    staging = _hidden_beside(target)
    output = Output(staging)
    try:
        with writing(target):
            staging.mkdir(parents=True)
            yield output
            own = {"fairline_output": kind, "format_version": FORMAT_VERSION}
            files = {"files": files_in(staging), "checksums": _checksums(staging)}
            _write_manifest({"name": name, **(manifest or {}), **own, **files}, staging)
            if out is None:
                output.path = _take_free_name(staging, target)
            else:
                _replace(staging, target, kind)
                output.path = Path(out).expanduser()
    finally:
        shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def rewrite_files(folder: Path) -> Iterator[Path]:
    """Give a place for some of an output's files; once all are written, each replaces its own."""
    staging = _hidden_beside(folder / MANIFEST)
    try:
        with writing(folder):
            staging.mkdir()
            yield staging
            manifest, names = read_manifest(folder) or {}, files_in(staging)
            _refuse_links(folder, names)
            for name in _read_only(folder):
                if name in ("", *names):
                    raise FairlineError(f"{folder / name} is read-only, so it will not be changed.")
            _keep_users_files(folder, names)
            manifest["checksums"] = manifest.get("checksums", {}) | _checksums(staging)
            manifest["files"] = sorted({*manifest["files"], *names})
            _write_manifest(manifest, staging)
            for name in [*names, MANIFEST]:
                (folder / name).parent.mkdir(exist_ok=True)
                (staging / name).replace(folder / name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def check_output(out: Location | None, kind: str) -> None:
    """Refuse, before any long work, a folder that `output_folder` could not write."""
    target = _new_name("run") if out is None else _absolute(out)
    with writing(target):
        if target.exists():
            if not target.is_dir():
                raise FairlineError(f"{out} is a file. Give --out a new or empty folder.")
            if any(target.iterdir()) and read_manifest(target) is None:
                raise FairlineError(
                    f"{out} is not empty and is not a fairline run, so it will not be replaced. "
                    "Give --out a new or empty folder."
                )
            if (held := (read_manifest(target) or {}).get("fairline_output", kind)) != kind:
                raise FairlineError(
                    f"{out} holds fairline's {held} output, which a {kind} will not replace. "
                    "Give --out a new or empty folder."
                )
            if kept := _edited(target) or _read_only(target):
                raise FairlineError(
                    f"{target / kept[0]} was edited or made read-only, so {out} will not be "
                    "replaced. Give --out another folder."
                )
            if Path.cwd().is_relative_to(target) or os.path.ismount(target):
                raise FairlineError(
                    f"{out} is the working folder or a mount point, so it cannot be replaced. "
                    "Give --out a new folder inside it."
                )
        parent = next(folder for folder in target.parents if folder.exists())
        if not parent.is_dir() or not os.access(parent, os.W_OK | os.X_OK):
            raise FairlineError(
                f"Cannot write {target}: {parent} is not a folder that you can write to. "
                "Give --out another folder."
            )


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """The manifest of a fairline output, or None for any other folder.

    An output without a sound one is an error: to pass over it could hide a losing week.
    """
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        manifest = None
    if not (isinstance(manifest, dict) and "fairline_output" in manifest):
        if has_report(folder):
            raise _damaged(folder / MANIFEST)
        return None
    if not _is_sound(manifest):
        raise _damaged(folder / MANIFEST)
    return manifest


def has_report(folder: Path) -> bool:
    """The sign of an output that has lost its manifest."""
    return all(os.path.isfile(folder / name) for name in REPORT_FILES)


def _damaged(file: Path) -> FairlineError:
    return FairlineError(f"{file} is damaged or missing. Restore it, or move its folder away.")


def _is_sound(manifest: dict[str, Any]) -> bool:
    """A later format may be sealed in another way, and the first had no seal."""
    try:
        if "created_at" in manifest:
            datetime.fromisoformat(manifest["created_at"])
        if "seal" not in manifest or manifest["format_version"] > FORMAT_VERSION:
            return True
        return manifest["seal"] == _seal(manifest, manifest["seal"]["created_at"])
    except (KeyError, TypeError, ValueError):
        return False


def _seal(manifest: dict[str, Any], created_at: str | None) -> dict[str, Any]:
    """The time is kept apart, so that a wrong clock's can be corrected, though not unseen."""
    sealed = json.dumps(manifest | {"seal": None, "created_at": created_at})
    return {"checksum": zlib.crc32(sealed.encode()), "created_at": created_at}


def _write_manifest(manifest: dict[str, Any], folder: Path) -> None:
    as_read = json.loads(json.dumps(manifest | {"seal": None}, default=str))
    write_json(as_read | {"seal": _seal(as_read, as_read.get("created_at"))}, folder / MANIFEST)


def require_intact(folder: Path, manifest: dict[str, Any], ending: str) -> None:
    """Stop unless the files that are about to be read are as they were saved."""
    for name in _changed(folder, manifest, ending):
        raise _damaged(folder / name)
    now = manifest.get("created_at")
    if (saved := manifest.get("seal", {}).get("created_at", now)) != now:
        logging.getLogger("fairline").warning(
            "The time in %s was changed from %s to %s.", folder / MANIFEST, saved, now
        )


def changed_files(folder: Path, ending: str = "") -> list[str]:
    """An output's files that are there, but no longer as they were saved."""
    return _changed(folder, read_manifest(folder) or {}, ending)


def _changed(folder: Path, manifest: dict[str, Any], ending: str = "") -> list[str]:
    saved = manifest.get("checksums", {})
    there = (name for name in saved if name.endswith(ending) and (folder / name).is_file())
    return [name for name in there if _checksum(folder / name) != saved[name]]


def _edited(folder: Path) -> list[str]:
    """Where the first format left no checksum, the sign is a date later than the manifest's."""
    if (manifest := read_manifest(folder)) is None:
        return []
    saved_at = (folder / MANIFEST).stat().st_mtime + COPYING_SECONDS
    unsummed = (name for name in manifest["files"] if name not in manifest.get("checksums", {}))
    there = (name for name in unsummed if (folder / name).is_file())
    later = [name for name in there if (folder / name).stat().st_mtime > saved_at]
    return _changed(folder, manifest) + later


def _keep_users_files(folder: Path, names: list[str]) -> None:
    """Rename those of these files that the user wrote or edited."""
    ours = {*(read_manifest(folder) or {})["files"]} - {*_edited(folder)}
    for file in (folder / name for name in names if name not in ours):
        if os.path.lexists(file):
            others = (file.with_stem(f"{file.stem}-edited-{n}") for n in count(1))
            kept = file.rename(next(other for other in others if not os.path.lexists(other)))
            logging.getLogger("fairline").warning("%s was changed, and is kept as %s.", file, kept)


def _refuse_links(folder: Path, names: list[str]) -> None:
    for link in filter(Path.is_symlink, {(folder / name).parent for name in names} - {folder}):
        raise FairlineError(f"{link} is a link to a folder of your own. Remove the link.")


def _read_only(folder: Path) -> list[str]:
    names = ["", *(read_manifest(folder) or {}).get("files", [])]
    there = (name for name in names if (folder / name).exists())
    return [name for name in there if not (folder / name).stat().st_mode & stat.S_IWUSR]


def _checksums(folder: Path) -> dict[str, int]:
    return {name: _checksum(folder / name) for name in files_in(folder)}


def _checksum(file: Path) -> int:
    try:
        return zlib.crc32(file.read_bytes())
    except OSError as error:
        raise FairlineError(f"Cannot read {file}: {error.strerror}.") from None


def write_json(value: Any, path: Path) -> None:
    text = json.dumps(value, indent=2, allow_nan=False, default=str)
    path.write_text(text + "\n", encoding="utf-8")


def write_yaml(settings: dict[str, Any], path: Path) -> None:
    text = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)
    path.write_text(text, encoding="utf-8")


def files_in(folder: Path) -> list[str]:
    paths = folder.rglob("*")
    return sorted(path.relative_to(folder).as_posix() for path in paths if path.is_file())


def slug(text: str) -> str:
    """A name that is safe for a file or a link."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:60].strip("-") or "unnamed"


@contextmanager
def writing(target: Path) -> Iterator[None]:
    """Turn a full disk or a refused write into a message."""
    try:
        yield
    except Exception as error:
        # Polars reports a failed Parquet write as an error of its own, with the system's code.
        code = re.search(r"\(os error (\d+)\)", str(error))
        if not (code or isinstance(error, OSError)):
            raise
        cause = os.strerror(int(code[1])) if code else getattr(error, "strerror", None) or error
        raise FairlineError(
            f"Cannot write {target}: {cause}. Free some space or choose another folder."
        ) from error


def _absolute(out: Location) -> Path:
    return Path(os.path.realpath(Path(out).expanduser()))


def _new_name(name: str) -> Path:
    return RESULTS / f"{slug(name)}-{datetime.now():%Y%m%d-%H%M%S}"


def _hidden_beside(target: Path) -> Path:
    return target.with_name(f".fairline-{secrets.token_hex(6)}")


def _move(source: Path, target: Path) -> bool:
    """Rename, unless the name is taken. The system refuses atomically, so only one run wins."""
    try:
        source.rename(target)
    except OSError:
        if target.exists():
            return False
        raise
    return True


def _take_free_name(staging: Path, target: Path) -> Path:
    names = (target.with_name(f"{target.name}-{n}") if n > 1 else target for n in count(1))
    return next(name for name in names if not name.exists() and _move(staging, name))


def _replace(staging: Path, target: Path, kind: str) -> None:
    with _alone_at(target):
        if _move(staging, target):
            return
        check_output(target, kind)
        _copy_added_files(target, staging)
        earlier = _hidden_beside(target)
        try:
            target.rename(earlier)
            staging.rename(target)
        finally:
            if earlier.exists() and not target.exists():
                earlier.rename(target)
            shutil.rmtree(earlier, ignore_errors=True)


@contextmanager
def _alone_at(target: Path) -> Iterator[None]:
    """A save that slipped in while another had the folder aside would lose the user's files."""
    lock = target.with_name(f".fairline-saving-{slug(target.name)}")
    for _ in range(LOCK_TRIES):
        with suppress(FileExistsError):
            lock.mkdir()
            break
        time.sleep(LOCK_PAUSE)
    else:
        raise FairlineError(f"Another run is being saved to {target}. If none is, remove {lock}.")
    try:
        yield
    finally:
        lock.rmdir()


def _copy_added_files(earlier: Path, staging: Path) -> None:
    listed = (read_manifest(earlier) or {}).get("files", [])
    ours = {earlier / name for name in [MANIFEST, *listed]}
    _refuse_links(earlier, files_in(staging))
    for name in files_in(staging):
        if os.path.lexists(earlier / name) and earlier / name not in ours:
            raise FairlineError(
                f"{earlier / name} is your own file, and would be overwritten. "
                "Move it, or give --out another folder."
            )
    shutil.copytree(
        earlier,
        staging,
        symlinks=True,
        dirs_exist_ok=True,
        ignore=lambda folder, names: [name for name in names if Path(folder, name) in ours],
    )
