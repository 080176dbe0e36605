"""How the speed benchmark times and prints."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass, replace

import numpy as np

ONE_THREAD = dict.fromkeys(("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")

# A child inherits its parent's peak memory, so a small process starts the command and measures it.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9
print(time.perf_counter() - start, peak)
sys.exit(status)
"""


@dataclass
class Race:
    job: str
    size: str
    ours: float
    peer: str
    theirs: float
    difference: float | None
    """Between the two answers: the median, for probabilities."""


def timed(work, budget=1.0):
    """The result, and the fastest time in `budget` seconds of repeats. A slow job runs once."""
    times, result = [], None
    while sum(times) < budget:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return result, min(times)


def timed_afresh(work, matches, budget=1.0):
    """Time `work(matches)` once compiled. Each repeat gets a copy, so nothing is remembered."""
    work(replace(matches))
    return timed(lambda: work(replace(matches)), budget)


def agreeing(ours, theirs, within):
    difference = float(np.median(np.abs(np.ravel(ours) - np.ravel(theirs))))
    if not difference <= within:
        raise SystemExit(f"The answers differ by {difference:.2g}, so a timing would mean nothing.")
    return difference


def command(*arguments, repeats=3, status=0, **environment):
    """The fastest wall time of a Python command line on all cores, and its peak memory in GB."""
    unusual = {*ONE_THREAD, "FAIRLINE_CACHE_MB", "PYTHONDONTWRITEBYTECODE"}
    settings = {key: value for key, value in os.environ.items() if key not in unusual}
    measured = []
    for _ in range(repeats):
        line = [sys.executable, "-c", MEASURE, sys.executable, *map(str, arguments)]
        done = subprocess.run(line, env=settings | environment, capture_output=True, text=True)
        if done.returncode != status:
            raise SystemExit(f"{arguments} failed:\n{done.stderr}")
        measured.append(tuple(map(float, done.stdout.split())))
    return min(measured)


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("\N{MICRO SIGN}s", 1e-6)):
        if seconds >= size or size == 1e-6:
            return f"{seconds / size:,.{1 if seconds / size < 100 else 0}f} {unit}"
    return ""


def print_table(title, headings, rows):
    print(f"\n### {title}\n")
    print(f"| {' | '.join(headings)} |\n|{' --- |' * len(headings)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
