import os
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import polars as pl
import pytest

import fairline
from fairline.data import reuse
from fairline.data.cleaning import assemble
from fairline.data.cleaning.soundness import require_sound
from fairline.data.sources.base import SOURCES, Source
from fairline.errors import FairlineError
from fairline.support import cache
from seasons import football_config, season_rows, write_rows

HEADER = "Date,Home,Away,HG,AG,H,D,A"
MAP = """
sport: football
columns: {kickoff: Date, home: Home, away: Away, home_score: HG, away_score: AG}
odds: [{book: b, market: result, home: H, draw: D, away: A}]
"""


@pytest.fixture(autouse=True)
def reads(monkeypatch, tmp_path):
    """Turns the cache on, in a new folder, and lists each time that files are really read."""
    monkeypatch.delenv("FAIRLINE_CACHE_MB")
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "cache")
    reads, read = [], Source._load
    monkeypatch.setattr(Source, "_load", lambda *given: reads.append(given) or read(*given))
    return reads


@pytest.fixture
def data(write):
    write("in/a.csv", HEADER, "2024-03-01,X,Y,1,0,2.0,3.4,3.8", "2024-03-08,Y,Z,2,2,2.0,3.4,3.8")
    write("in/b.csv", HEADER, "2024-03-15,Z,X,0,3,2.0,3.4,3.8")
    write("base.yaml", MAP)
    joined = write("xg.csv", "day,home,away,h,a", "2024-03-08,Y,Z,1.5,0.5")
    return {
        "use": "table",
        "path": joined.parent / "in",
        "map": str(write("map.yaml", "map: base.yaml", "league: L")),
        "aliases": write("aliases.yaml", "X: Ex"),
        "join": {"path": joined, "date": "day", "statistics": {"xg": ["h", "a"]}},
    }


def contents(matches):
    return [matches.table.rows(), matches.quotes.rows(), matches.problems.rows(), matches.files]


def uncached(data, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("FAIRLINE_CACHE_MB", "0")
        return fairline.load(data)


def test_a_second_run_reads_nothing_and_gives_the_same_numbers(tmp_path, reads):
    strategies = {"s": {"model": "dixon_coles", "staking": "kelly"}}
    config = football_config(write_rows(season_rows(), tmp_path / "in"), strategies)
    reads.clear()
    first, second = (fairline.run(config | {"betting": {"markets": ["total"]}}) for _ in "12")
    assert len(reads) == 1 and first.bets.height
    assert first.summary == second.summary and first.bets.equals(second.bets)
    assert first.results.manifest["data"] == second.results.manifest["data"]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("in/a.csv", "1,0,", "0,1,"),
        ("in/b.csv", "2.0", "2.1"),
        ("aliases.yaml", "Ex", "Ax"),
        ("xg.csv", "1.5", "2.5"),
        ("map.yaml", "L", "M"),
        ("base.yaml", "book: b", "book: c"),
    ],
)
def test_an_edit_shows_though_size_and_time_are_the_same(
    data, tmp_path, monkeypatch, name, old, new
):
    before, file = contents(fairline.load(data)), tmp_path / name
    was = file.stat()
    file.write_text(file.read_text().replace(old, new))
    os.utime(file, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert before != contents(fairline.load(data)) == contents(uncached(data, monkeypatch))


def test_files_that_come_and_go_are_noticed(data, write, tmp_path):
    assert len(fairline.load(data)) == 3
    added = write("in/more/c.csv", HEADER, "2024-03-22,X,Z,1,1,2.0,3.4,3.8")
    assert len(fairline.load(data)) == 4
    added.unlink()
    (tmp_path / "in/b.csv").rename(tmp_path / "in/c.csv")
    assert str(tmp_path / "in/c.csv") in fairline.load(data).files
    (tmp_path / "xg.csv").unlink()
    with pytest.raises(FairlineError, match="no data file is there"):
        fairline.load(data)


def test_settings_fixtures_code_and_libraries_all_count(data, write, reads, monkeypatch):
    source = SOURCES.build(data)
    source.load()
    assert "twice" in fairline.load(data | {"derive": {"twice": "2 * home_xg"}}).table.columns
    for home in "XY":
        fixtures = write("next.csv", HEADER, f"2024-04-01,{home},Z,,,2.0,3.4,3.8")
        assert source.load(fixtures).table["home"][-1] == {"X": "Ex"}.get(home, home)
    for part in ("_CODE", "_VERSIONS"):
        monkeypatch.setattr(reuse, part, [*getattr(reuse, part), "changed"])
        source.load()
    source.load()
    assert len(reads) == 6


def test_frames_are_never_kept(data, tmp_path):
    rows = pl.read_csv(tmp_path / "in/a.csv")
    assert len(fairline.load(data | {"path": rows})) == 2
    assert len(fairline.load(data | {"path": rows.tail(1)})) == 1
    assert not (tmp_path / "cache").exists()


def test_a_file_saved_during_the_load_is_not_kept_under_its_old_hash(data, tmp_path, monkeypatch):
    file, read = tmp_path / "in/b.csv", Source._load
    text = file.read_text()

    def edit_and_read(*given):
        file.write_text(text.replace("0,3", "0,4"))
        return read(*given)

    with monkeypatch.context() as patch:
        patch.setattr(Source, "_load", edit_and_read)
        assert fairline.load(data).table["away_score"][-1] == 4
    file.write_text(text)
    assert fairline.load(data).table["away_score"][-1] == 3


def test_a_goalless_match_counts_once_it_has_kicked_off(data, write, monkeypatch):
    day = datetime.now(UTC) + timedelta(days=3)
    write("in/c.csv", HEADER, f"{day:%Y-%m-%d},X,Z,0,0,2.0,3.4,3.8")
    assert fairline.load(data).table["status"][-1] == "unplayed"
    for module in (reuse, assemble):
        monkeypatch.setattr(module, "datetime", SimpleNamespace(now=lambda _: day + timedelta(1)))
    assert fairline.load(data).table["status"][-1] == "played"


def test_a_damaged_cache_never_changes_the_matches(data, tmp_path):
    right = contents(fairline.load(data))
    [file] = (tmp_path / "cache/kept").iterdir()
    whole = file.read_bytes()
    flipped = (
        whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]
        for at in range(0, len(whole), len(whole) // 12)
    )
    for damaged in (b"", whole[:-30], *flipped):
        file.write_bytes(damaged)
        assert contents(fairline.load(data)) == right


def test_a_changed_copy_of_the_matches_is_tested_afresh(tmp_path):
    matches = fairline.load(football_config(write_rows(season_rows(), tmp_path / "in"), {})["data"])
    assert require_sound(matches) == require_sound(matches) == []
    with pytest.raises(FairlineError, match="cannot be trusted"):
        require_sound(replace(matches, table=matches.table.with_columns(home_score=9.0)))


def test_the_cache_keeps_to_its_room_and_drops_the_longest_unused(monkeypatch, tmp_path):
    monkeypatch.setenv("FAIRLINE_CACHE_MB", "1")
    for age, key in enumerate("ab"):
        cache.keep(key, bytes(400_000))
        os.utime(tmp_path / "cache/kept" / f"{key}{cache.SUFFIX}", (age, age))
    assert cache.kept("a") == bytes(400_000)
    cache.keep("c", bytes(400_000))
    cache.keep("too large", bytes(2_000_000))
    cache.trim()
    assert [key for key in ("a", "b", "c", "too large") if cache.kept(key)] == ["a", "c"]


def test_a_load_trims_the_cache_and_no_file_of_the_user_s(data, write, monkeypatch):
    monkeypatch.setenv("FAIRLINE_CACHE_MB", "1")
    theirs = [write(f"cache/{name}.csv", "x" * 2_000_000) for name in ("a", "data/b", "kept/c")]
    cache.keep("old", bytes(2_000_000))
    fairline.load(data)
    assert cache.kept("old") is None and all(file.exists() for file in theirs)


def test_a_value_under_another_s_name_is_not_used(tmp_path):
    cache.keep("a", 1)
    (tmp_path / f"cache/kept/a{cache.SUFFIX}").rename(tmp_path / f"cache/kept/b{cache.SUFFIX}")
    assert cache.kept("b") is None


def test_loading_needs_no_writable_cache(data, tmp_path, reads):
    (tmp_path / "cache").write_text("a file in the way")
    assert len(fairline.load(data)) == len(fairline.load(data)) == 3 and len(reads) == 2
