"""The shape of the package, and its manners towards the program that imports it."""

import subprocess
import sys
from graphlib import TopologicalSorter

import grimp

PROGRAM = """
import gc, numba, fairline
state = lambda: (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count(), numba.config.CACHE_DIR)
before = state()
fairline.run({"data": {"use": "simulated", "teams": 6}, "strategies": {"s": {"model": "elo"}}})
assert state() == before
assert numba.njit(lambda words: sorted(words.split()))("b a") == ["a", "b"]
"""


def test_a_run_leaves_the_garbage_collector_and_numba_as_they_were():
    subprocess.run([sys.executable, "-c", PROGRAM], check=True)


def test_no_modules_import_each_other():
    graph = grimp.build_graph("fairline", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len([*TopologicalSorter(imports).static_order()]) == len(imports)
