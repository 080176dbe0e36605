import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

import synthetic
from fairline.results.run import Run
from fairline.settings.yaml_file import read_yaml

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_configure():
    """Tests fill the cores already, and these libraries' threads spin while they wait for one."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")


# Tests shrink batches and limits, which data kept from an earlier test would pass by.
os.environ["FAIRLINE_CACHE_MB"] = "0"


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("FAIRLINE_TEST_DATA")
    if not folder:
        pytest.skip("FAIRLINE_TEST_DATA does not name a folder of real data")
    return Path(folder).resolve()


CONFIG = Path(__file__).parents[1] / "config"
REAL_FOLDERS = {
    "football-data": "soccer/football-data",
    "xg": "soccer/xg",
    "tennis": "other/tennis",
    "nfl": "nfl",
    "studies": "studies",
}


@pytest.fixture
def shipped(real_data):
    """A file in config/ as a dict, with its paths turned to the real data."""

    def moved(value, folder):
        if isinstance(value, dict):
            return {key: moved(item, folder) for key, item in value.items()}
        if not (isinstance(value, str) and value.startswith("../")):
            return value
        if "datasets/" not in value:
            return str(folder / value)
        first, _, rest = value.partition("datasets/")[2].partition("/")
        return str(real_data / REAL_FOLDERS[first] / rest)

    return lambda name: moved(read_yaml(CONFIG / f"{name}.yaml"), (CONFIG / name).parent)


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """A saved run whose names a page, a plot, a terminal or a spreadsheet could take for code."""
    strategies = {
        "<script>alert(1)</script>": 0.02,
        "_Ca$h v Money$": 0.2,
        "[red]\u65e5\u672c": 0.4,
    }
    teams = ["=1+1", "</script><img src=x>", 'a,"b"', "\x1b[31mEsc", "Plain"]
    run = Run(synthetic.results(strategies, teams=teams))
    run.save(tmp_path_factory.mktemp("runs") / "awkward [1]")
    return run


QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("there is no chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser):
    """Open a file, and fail on any error, dialog or request for something else."""
    page, faults, asked = browser.new_page(offline=True), [], []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: asked.append(request.url))

    def go(file):
        page.goto(file.as_uri())
        return page

    yield go
    page.close()
    assert faults == []
    assert [url for url in asked if not url.endswith(".html") and url[:5] not in "data:blob:"] == []
