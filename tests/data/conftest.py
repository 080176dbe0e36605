from pathlib import Path

import pytest

from fairline.data.sources.base import SOURCES

COLUMNS = {
    "kickoff": "Date",
    "home": "Home",
    "away": "Away",
    "home_score": "HG",
    "away_score": "AG",
}


@pytest.fixture
def write(tmp_path):
    def write(name, *lines, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes("\n".join([*lines, ""]).encode(encoding))
        return path

    return write


@pytest.fixture
def load():
    return lambda use, fixtures=None, **options: SOURCES.build({"use": use, **options}).load(
        fixtures
    )


@pytest.fixture
def table(write, load):
    """Load lines of CSV, under the header Date,Home,Away,HG,AG and any `more` columns."""

    def table(*lines, more="", columns=None, **options):
        path = write("table.csv", "Date,Home,Away,HG,AG" + more, *lines)
        return load("table", path=path, columns=COLUMNS | (columns or {}), **options)

    return table


@pytest.fixture
def maps():
    return Path(__file__).parents[2] / "datasets" / "maps"
