import errno
import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import polars as pl
import pytest

from fairline.errors import FairlineError
from fairline.support.folders import (
    REPORT_FILES,
    check_output,
    files_in,
    output_folder,
    read_manifest,
    rewrite_files,
)


def save(out, text="new", file="a.txt", then=None):
    with output_folder(out, "run", "My run", {"seed": 1}) as output:
        (output.path / file).write_text(text)
        if then:
            raise then
    return output.path


def test_the_manifest_names_the_format_and_the_files(tmp_path):
    folder = save(tmp_path / "deep" / "run")
    manifest = json.loads((folder / "manifest.json").read_text())
    assert (manifest["format_version"], manifest["seed"], manifest["files"]) == (2, 1, ["a.txt"])


def test_runs_at_once_get_their_own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ThreadPoolExecutor(8) as pool:
        folders = list(pool.map(lambda n: save(None, str(n)), range(16)))
    assert [(folder / "a.txt").read_text() for folder in folders] == [str(n) for n in range(16)]
    assert sorted(Path("results").iterdir()) == sorted(folders)


def test_an_empty_folder_is_filled(tmp_path):
    assert files_in(save(tmp_path)) == ["a.txt", "manifest.json"]


def test_replacing_a_run_drops_its_files_and_keeps_the_users(tmp_path):
    folder = save(tmp_path / "run", file="old.txt")
    (folder / "notes").mkdir()
    (folder / "notes" / "mine.txt").write_text("mine")
    for _ in range(2):
        save(folder)
    assert files_in(tmp_path) == ["run/a.txt", "run/manifest.json", "run/notes/mine.txt"]


def test_a_users_file_is_not_overwritten(tmp_path):
    folder = save(tmp_path / "run", file="old.txt")
    (folder / "a.txt").write_text("mine")
    with pytest.raises(FairlineError, match="your own file"):
        save(folder)
    assert (folder / "a.txt").read_text() == "mine"


@pytest.mark.parametrize("file", ["thesis.tex", "manifest.json"])
def test_another_folder_is_refused(tmp_path, file):
    (tmp_path / file).write_text('{"name": "an app"}')
    with pytest.raises(FairlineError, match="not a fairline run"):
        save(tmp_path)
    assert files_in(tmp_path) == [file]


def test_a_file_or_the_working_folder_is_refused_up_front(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FairlineError, match="working folder"):
        check_output(".", "run")
    Path("file").touch()
    with pytest.raises(FairlineError, match="is a file"):
        check_output("file", "run")
    with pytest.raises(FairlineError, match="not a folder"):
        check_output("file/run", "run")


@pytest.mark.parametrize(
    ("fault", "seen"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (OSError(errno.ENOSPC, "No space"), FairlineError),
        (pl.exceptions.ComputeError("parquet: IO error: No space (os error 28)"), FairlineError),
    ],
)
def test_a_failure_leaves_nothing_and_harms_nothing(tmp_path, fault, seen):
    earlier = save(tmp_path / "run", "old")
    for out in (earlier, tmp_path / "other"):
        with pytest.raises(seen):
            save(out, then=fault)
    assert list(tmp_path.iterdir()) == [earlier]
    assert (earlier / "a.txt").read_text() == "old"


def test_one_kind_of_output_never_replaces_another(tmp_path):
    with output_folder(tmp_path / "out", "prediction", "saved"):
        pass
    with pytest.raises(FairlineError, match="prediction output, which a run will not replace"):
        check_output(tmp_path / "out", "run")


@pytest.mark.parametrize(
    "change", [lambda file: file.write_text("mine"), lambda file: file.chmod(0o444)]
)
def test_a_run_that_was_edited_or_made_read_only_is_not_replaced(tmp_path, change):
    folder = save(tmp_path / "run", "old")
    change(folder / "a.txt")
    with pytest.raises(FairlineError, match="edited or made read-only"):
        save(folder)
    assert (folder / "a.txt").read_text() != "new"


def test_a_report_is_not_written_through_a_link(tmp_path):
    folder, own = save(tmp_path / "run"), tmp_path / "own"
    own.mkdir()
    (folder / "figures").symlink_to(own)
    with pytest.raises(FairlineError, match="is a link"), rewrite_files(folder) as staging:
        (staging / "figures").mkdir()
        (staging / "figures/a.svg").touch()
    assert files_in(own) == []


def test_saves_at_once_keep_a_file_that_the_user_added(tmp_path):
    folder = save(tmp_path / "run")
    (folder / "mine.txt").write_text("mine")

    def attempt(number):
        with suppress(FairlineError):
            save(folder, str(number))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(attempt, range(60)))
    assert files_in(tmp_path) == ["run/a.txt", "run/manifest.json", "run/mine.txt"]


def rewrite(folder, file="a.txt"):
    with rewrite_files(folder) as staging:
        (staging / file).write_text("rebuilt")


def test_rebuilding_keeps_what_the_user_wrote_under_another_name(tmp_path):
    folder = save(tmp_path / "run")
    (folder / "a.txt").write_text("edited")
    (folder / "b.txt").write_text("added")
    for file in ("a.txt", "b.txt", "a.txt"):
        rewrite(folder, file)
    assert {file.name: file.read_text() for file in folder.glob("*.txt")} == {
        "a.txt": "rebuilt",
        "b.txt": "rebuilt",
        "a-edited-1.txt": "edited",
        "b-edited-1.txt": "added",
    }


def test_rebuilding_leaves_a_read_only_file(tmp_path):
    folder = save(tmp_path / "run")
    (folder / "a.txt").chmod(0o444)
    with pytest.raises(FairlineError, match="read-only"):
        rewrite(folder)
    assert files_in(folder) == ["a.txt", "manifest.json"]


@pytest.mark.parametrize("file", ["a.txt", "manifest.json"])
@pytest.mark.parametrize("write", [rewrite, save])
def test_no_file_is_written_through_a_link(tmp_path, file, write):
    folder = save(tmp_path / "run", "old")
    own = (folder / file).rename(tmp_path / "own")
    (folder / file).symlink_to(own)
    before = own.read_text()
    write(folder)
    assert own.read_text() == before and (folder / "a.txt").read_text() != "old"


def test_replacing_a_run_writes_nothing_through_a_linked_folder(tmp_path):
    def save_figure(text):
        with output_folder(tmp_path / "run", "run", "run") as output:
            (output.path / "figures").mkdir()
            (output.path / "figures/a.svg").write_text(text)

    save_figure("old")
    own = (tmp_path / "run/figures").rename(tmp_path / "own")
    (tmp_path / "run/figures").symlink_to(own)
    with pytest.raises(FairlineError, match="your own"):
        save_figure("new")
    assert (own / "a.svg").read_text() == "old"


def test_an_edit_is_found_by_its_date_where_there_is_no_checksum(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    (tmp_path / "manifest.json").write_text('{"fairline_output": "run", "files": ["a.txt"]}')
    check_output(tmp_path, "run")
    os.utime(tmp_path / "manifest.json", (0, 0))
    with pytest.raises(FairlineError, match="edited"):
        check_output(tmp_path, "run")


def test_no_flipped_bit_in_a_manifest_changes_what_it_says(tmp_path):
    folder = save(tmp_path / "run")
    for name in REPORT_FILES:
        (folder / name).touch()
    sound, said = (folder / "manifest.json").read_bytes(), read_manifest(folder)
    for at, byte in enumerate(sound):
        (folder / "manifest.json").write_bytes(sound[:at] + bytes([byte ^ 1]) + sound[at + 1 :])
        with suppress(FairlineError):
            read = read_manifest(folder)
            # A later format is refused by whatever opens the folder.
            assert read["format_version"] == 3 or all(
                read[key] == said[key] for key in said.keys() - {"seal"}
            )
