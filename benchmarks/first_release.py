"""Whole commands beside fairline's first release, which is taken from this clone's history."""

import io
import shutil
import subprocess
import tarfile
from functools import cache

from features import (
    AFRESH,
    BIG_FIVE,
    FIVE_STRATEGIES,
    KELLY,
    PROJECT,
    cli,
    experiment,
    run,
    scratch,
)
from searches import large_runs, staking_grid
from timing import duration

COMMIT = "7734ec0"


@cache
def first_release():
    """The environment in which `python -m fairline` is that release."""
    archive = subprocess.run(
        ["git", "archive", COMMIT], cwd=PROJECT, capture_output=True, check=True
    )
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(scratch(COMMIT), filter="data")
    return {"PYTHONPATH": str(scratch(COMMIT) / "backtest")}


def in_turn(measure, rounds):
    """The fastest of `measure(side, environment)` for each side, taken in turns to share noise."""
    sides = {"now": {}, "then": first_release()}
    measured = [
        [
            measure(side, own | {"FAIRLINE_CACHE": str(scratch(f"cache {side}"))})
            for side, own in sides.items()
        ]
        for _ in range(rounds)
    ]
    return [min(own) for own in zip(*measured, strict=True)]


def runs_of(config, **more):
    def measure(side, environment):
        shutil.rmtree(scratch(side), ignore_errors=True)  # By default, a run has a new folder.
        return run(config, out=side, repeats=1, **environment, **more)

    return measure


def beside_the_first_release(data):
    """Beside the first release."""
    yield ["Job", "Now", f"At {COMMIT}", "Times as fast"]

    def compared(side, environment):
        folder = scratch(f"runs {side}")
        if not folder.exists():
            large_runs(data, folder.name, **environment)
        return cli(
            "compare", folder, "--out", scratch(f"compared {side}"), repeats=1, **environment
        )

    five = experiment(data, BIG_FIVE, {"s": {"model": "dixon_coles", "staking": KELLY}})
    every = experiment(data, None, FIVE_STRATEGIES)
    jobs = {
        "The first run of five strategies, which compiles": (
            runs_of(experiment(data, ["E0"], FIVE_STRATEGIES)),
            1,
        ),
        "`run` again: five leagues, three markets, Kelly, report": (runs_of(five), 7),
        "The same, reading the files": (runs_of(five, **AFRESH), 3),
        "Every main Football-Data file, five strategies, again": (runs_of(every), 3),
        "Those, reading the files": (runs_of(every, **AFRESH), 1),
        "A grid of 100,000 staking rules": (runs_of(staking_grid(data)), 2),
        "`compare` on 50 runs of five leagues": (compared, 2),
    }
    for name, (measure, rounds) in jobs.items():
        now, then = in_turn(measure, rounds)
        cells = [f"{duration(seconds)}, {memory:.2f} GB" for seconds, memory in (now, then)]
        yield [name, *cells, f"{then[0] / now[0]:.1f}"]


TABLES = [beside_the_first_release]
