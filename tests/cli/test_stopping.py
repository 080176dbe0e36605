"""A run that is stopped, or loses a worker, says so and leaves nothing behind."""

import os
import signal
import sys
import time

import psutil
import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Windows has no SIGTERM to catch")

WAITING = """
import os, pathlib, time

class Waiting:
    def __init__(self, number):
        pass

    def predict(self, history, fixtures):
        pathlib.Path(f"waiting-{os.getpid()}").touch()
        time.sleep(600)
"""
WAIT_WHILE_SAVING = """
import os, pathlib, time
from fairline.results import base

def wait(page, folder):
    pathlib.Path(f"waiting-{os.getpid()}").touch()
    time.sleep(600)

base.write_page = wait
"""
PATIENCE = 120


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def stop(tmp_path):
    """Start a run, act on it and on the process that waits, and return its status and errors."""
    started = []

    def run(models, act, before=""):
        (tmp_path / "own.py").write_text(WAITING)
        strategies = ", ".join(f"s{n}: {{model: {model}}}" for n, model in enumerate(models))
        config = f"data: {{use: simulated, teams: 4}}\nstrategies: {{{strategies}}}"
        (tmp_path / "c.yaml").write_text(config)
        # Under nohup, a process is born ignoring SIGHUP.
        before += "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)\n"
        code = before + "from fairline.cli.commands import main; main()"
        with (tmp_path / "errors").open("w") as errors:
            arguments = [sys.executable, "-c", code, "run", "c.yaml", "--jobs", "2"]
            command = psutil.Popen(arguments, cwd=tmp_path, stderr=errors)
        started.append(command)
        until(lambda: any(tmp_path.glob("waiting-*")) or command.poll() is not None)
        started.extend(command.children(recursive=True))
        act(command, psutil.Process(int(next(tmp_path.glob("waiting-*")).name.split("-")[1])))
        status = command.wait(PATIENCE)
        until(lambda: all(map(is_gone, started)))
        assert list(tmp_path.glob("results/*")) == []
        printed = (tmp_path / "errors").read_text()
        assert "Traceback" not in printed
        return status, printed

    yield run
    for process in started:
        if not is_gone(process):
            process.kill()


def waiting(count):
    return [f"{{use: 'own.py:Waiting', number: {number}}}" for number in range(count)]


def test_a_killed_worker_is_explained(stop):
    status, printed = stop(waiting(4), lambda command, worker: worker.kill())
    assert status == 2 and "A worker was killed" in printed


@pytest.mark.parametrize("plug_ins", [2, 4], ids=["threads", "processes"])
def test_sigterm_ends_the_workers(stop, plug_ins):
    assert stop(waiting(plug_ins), lambda command, worker: command.terminate())[0] == 130


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_removes_a_half_written_folder(stop, tmp_path, name):
    def terminate(command, _):
        assert len(list(tmp_path.glob("results/.fairline-*"))) == 1
        command.send_signal(getattr(signal, name))

    assert stop(["elo"], terminate, WAIT_WHILE_SAVING)[0] == 130
