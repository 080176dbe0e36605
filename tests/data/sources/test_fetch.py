import os
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from fairline.data.sources import fetch as fetching
from fairline.data.sources.base import SOURCES
from fairline.data.sources.fetch import fetch
from fairline.errors import FairlineError

HEAD = "Div,Date,HomeTeam,AwayTeam,FTHG,FTAG"


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        given = {"url": f"http://127.0.0.1:{server.server_port}", "path": tmp_path / "data"}
        yield lambda use, **options: SOURCES.build({"use": use, **given, **options})
        server.shutdown()


def test_only_the_file_asked_for_is_kept(source, write, tmp_path):
    write("site/mmz4281/1011/E0.csv", HEAD, "E0,14/08/10,A,B,1,0")
    write("site/mmz4281/1112/E0.csv", "<html><body>Not here</body></html>")
    write("site/mmz4281/1213/E0.csv", HEAD, "SP1,14/08/12,A,B,1,0")
    write("site/mmz4281/1314/E0.csv", HEAD, "E0,14/08/10,A,B,1,0")
    wanted = source("football_data", leagues="E0", seasons={"from": 2010, "to": 2014})
    steps = []
    results = fetch(wanted, lambda _, done, total: steps.append((done, total)))
    assert [result.status for result in results] == ["downloaded", *["unavailable"] * 4]
    assert "web page" in results[1].detail
    assert steps == [(done, 5) for done in range(1, 6)]
    assert [path.name for path in (tmp_path / "data").rglob("*") if path.is_file()] == ["E0.csv"]
    assert len(wanted.load()) == 1
    assert fetch(wanted)[0].status == "cached"


def test_a_growing_file_is_refreshed_and_a_bad_answer_does_not_replace_it(source, write):
    games = ["season,gameday,home_team,away_team,home_score,away_score", "2020,2020-09-13,A,B,1,0"]
    write("site/games.csv", *games)
    wanted = source("nflverse")
    assert [fetch(wanted)[0].status for _ in range(2)] == ["downloaded", "cached"]
    os.utime(wanted.file, (1e9, 1e9))
    write("site/games.csv", "<!doctype html>")
    with pytest.raises(FairlineError, match="web page"):
        fetch(wanted)
    assert len(wanted.load()) == 1
    write("site/games.csv", *games, "2020,2020-09-20,B,A,1,0")
    fetch(wanted)
    assert len(wanted.load()) == 2


def test_an_oversized_download_leaves_nothing(source, write, tmp_path, monkeypatch):
    monkeypatch.setattr(fetching, "MOST_BYTES", 10)
    write("site/games.csv", "x" * 100)
    with pytest.raises(FairlineError, match="limit"):
        fetch(source("nflverse"))
    assert not list((tmp_path / "data").iterdir())


def test_what_cannot_be_fetched_is_named(source):
    with pytest.raises(FairlineError, match="list the `leagues`"):
        fetch(source("football_data"))
    with pytest.raises(FairlineError, match="nothing to fetch"):
        fetch(SOURCES.build("simulated"))


def test_a_busy_or_dead_host_costs_only_its_own_files(tmp_path, monkeypatch):
    """The server is the proxy for every host, so no name is looked up."""
    asked = []

    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            year = self.path.split("/")[-2][:2]
            is_busy = "//www." in self.path or year == "11" or asked.count(self.path) == 1
            self.send_response(503 if is_busy else 200)
            self.end_headers()
            self.wfile.write(f"{HEAD}\nE0,14/08/{year},A,B,1,0\n".encode())

    pauses = []
    monkeypatch.setattr(fetching.time, "sleep", pauses.append)
    with HTTPServer(("127.0.0.1", 0), Site) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{server.server_port}")
        block = {"use": "football_data", "url": "http://www.site.invalid", "path": tmp_path}
        source = SOURCES.build(block | {"leagues": "E0", "seasons": {"from": 2010, "to": 2012}})
        try:
            with pytest.raises(FairlineError, match=r"1 of 3 files.*answered 503"):
                fetch(source)
        finally:
            server.shutdown()
    assert sorted(path.parent.name for path in tmp_path.rglob("*.csv")) == ["1011", "1213"]
    assert pauses == [1, 1, 3, 1]
