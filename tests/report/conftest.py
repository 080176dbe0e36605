import pytest

import synthetic
from fairline.runs import Run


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
