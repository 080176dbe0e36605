"""What makes the command's own process start and end quickly.

Libraries make objects that live until exit, and scanning those for cycles would take a quarter of
a short run. A user's own code always finds the collector as Python left it.
"""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import fairline
from fairline.support.collector import making_lasting_objects
from fairline.support.memo import forget_answers


def set_up_process() -> None:
    # OpenBLAS's threads would otherwise spin for a tenth of a second each time that they are idle.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    """Only a user's own code could need it."""
    plug_ins = sys.modules.get("fairline.settings.plug_ins")
    if plug_ins is None or not plug_ins.LOADED:
        gc.freeze()


@contextmanager
def _starting_libraries() -> Iterator[None]:
    """No user's code may run in here."""
    with making_lasting_objects():
        yield
        # Together, these move everything to the oldest generation without scanning it.
        gc.freeze()
        gc.unfreeze()


@_starting_libraries()
def import_quickly(*modules: str) -> None:
    for module in modules:
        import_module(f"fairline.{module}")


@contextmanager
def loaded(experiment: Any) -> Iterator[Any]:
    """The matches. Reading them, and then the kernels, leave Python idle for libraries to start."""
    from concurrent.futures import ThreadPoolExecutor, wait

    from fairline.settings.plug_ins import plug_ins_in

    points = [point for name in experiment.strategies for point in experiment.points_of(name)]
    kinds = {type(block): block for point in points for block in (point.model, point.staking)}
    has_plug_ins = bool(plug_ins_in([experiment, *kinds.values()]))
    # Each short call into Polars would otherwise wait 5 ms to get the interpreter back.
    usual_interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    try:
        with ThreadPoolExecutor(1) as background:
            with _starting_libraries():
                needed: list[Any] = [background.submit(fairline.remove_margin, [2.0, 2.0])]
                for module in ("experiment", "evidence.calibration"):
                    needed.append(background.submit(import_module, f"fairline.{module}"))
                drawing = background.submit(import_module, "fairline.report.run_page")
                matches = experiment.data.load()
                # Two threads inside one library's imports can lock, and a plug-in may draw too.
                wait([*needed, drawing] if has_plug_ins else needed)
            if not has_plug_ins:
                gc.freeze()
            drawing.add_done_callback(lambda _: sys.setswitchinterval(usual_interval))
            yield matches
            # What is remembered refers back to the matches, and a frozen cycle is never freed.
            forget_answers(matches)
    finally:
        sys.setswitchinterval(usual_interval)
