import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fairline

PACKAGE = Path(fairline.__file__).parent
COMPILING = "Compiling the code that this run needs."

HELPER = """
from fairline.kernels.jit import leaf

@leaf
def factor():
    return 2
"""
KERNELS = """
from fairline.kernels.helper import factor
from fairline.kernels.jit import kernel

@kernel
def scaled(x):
    return factor() * x

@kernel
def negated(x):
    return -x
"""
IMPORT = "from fairline.kernels.example import negated, scaled\n"
CALL = "print(scaled(3), negated(3))\n"


@pytest.fixture
def helper(tmp_path):
    """A file that an example kernel imports, in a copy of the package."""
    shutil.copytree(PACKAGE, tmp_path / "fairline", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "fairline/kernels/example.py").write_text(KERNELS)
    file = tmp_path / "fairline/kernels/helper.py"
    file.write_text(HELPER)
    return file


@pytest.fixture
def python(helper, tmp_path):
    """Run code in a new process, on that copy, and return its log and what it printed."""

    def run(code, **environment):
        usual = {"PYTHONPATH": str(tmp_path), "FAIRLINE_CACHE": str(tmp_path / "cache")}
        log = "import logging; logging.basicConfig(level='INFO', format='%(message)s')\n"
        done = subprocess.run(
            [sys.executable, "-B", "-c", log + code],
            capture_output=True,
            text=True,
            env=os.environ | usual | environment,
        )
        assert done.returncode == 0, done.stderr
        return done.stderr + done.stdout

    return run


def test_kernels_compile_once_and_again_when_a_file_they_import_changes(python, helper):
    assert python(IMPORT + CALL) == f"{COMPILING} Later runs reuse it.\n6 -3\n"
    assert python(IMPORT + CALL) == "6 -3\n"
    helper.write_text(HELPER.replace("2", "5"))
    assert python(IMPORT + CALL) == f"{COMPILING} Later runs reuse it.\n15 -3\n"


def test_an_upgrade_under_a_running_process_leaves_no_old_code_in_the_cache(python, helper):
    upgrade = f"open({str(helper)!r}, 'w').write({HELPER.replace('2', '5')!r})\n"
    assert python(IMPORT + upgrade + CALL).endswith("6 -3\n")
    assert python(IMPORT + CALL).endswith("15 -3\n")


def test_kernels_work_without_a_writable_cache(python, helper):
    printed = python(IMPORT + CALL, FAIRLINE_CACHE=str(helper))
    assert printed == f"{COMPILING} No cache folder is writable.\n6 -3\n"


def test_numbas_cache_folder_is_the_second_choice(python, tmp_path):
    theirs = tmp_path / "numba"
    python(IMPORT + CALL, NUMBA_CACHE_DIR=str(theirs))
    assert not theirs.exists()
    python(IMPORT + CALL, NUMBA_CACHE_DIR=str(theirs), FAIRLINE_CACHE="")
    assert list(theirs.glob("kernels/*/example.scaled*"))


def test_importing_a_kernel_leaves_the_cache_folder_alone(python, tmp_path):
    assert python(IMPORT) == ""
    assert not (tmp_path / "cache").exists()


def test_compiling_leaves_the_collector_and_numbas_settings_alone(python):
    watch = """
import gc, numba
from numba.core import event

def state():
    settings = {name: value for name, value in vars(numba.config).items() if name.isupper()}
    return gc.isenabled(), gc.get_threshold(), settings

class Watcher(event.Listener):
    def on_start(self, _):
        seen.append(state())
    on_end = on_start

class Frozen(type(numba.config)):
    def __setattr__(self, name, value):
        raise AssertionError(f"numba.config.{name} was set")

before, seen, watcher = state(), [], Watcher()
numba.config.__class__ = Frozen
event.register("numba:run_pass", watcher)
"""
    check = """
assert seen and all(during == before for during in [*seen, state()])
assert [one for listeners in event._registered.values() for one in listeners] == [watcher]
"""
    assert python(watch + IMPORT + CALL + check).endswith("6 -3\n")


def test_kernels_import_each_other_in_the_one_way_that_the_fingerprint_follows():
    for file in (PACKAGE / "kernels").glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert node.level == 0 and node.module not in ("fairline", "fairline.kernels"), file
            elif isinstance(node, ast.Import):
                assert not any(alias.name.startswith("fairline") for alias in node.names), file


def cut(data):
    return data[:40]


def with_a_hole(data):
    """It still unpickles, as the zeros fall in the machine code."""
    return data[:100] + bytes(512) + data[612:]


@pytest.mark.parametrize(("ending", "damage"), [("nbi", cut), ("nbc", cut), ("nbc", with_a_hole)])
def test_a_damaged_cache_heals_itself(python, tmp_path, ending, damage):
    python(IMPORT + CALL)
    for file in (tmp_path / "cache").rglob(f"*.{ending}"):
        file.write_bytes(damage(file.read_bytes()))
    assert python(IMPORT + CALL) == f"{COMPILING} Later runs reuse it.\n6 -3\n"
    assert python(IMPORT + CALL) == "6 -3\n"


def test_kernels_run_on_a_full_disk_and_are_kept_once_there_is_room(python):
    pytest.importorskip("resource")
    # An index fits under this limit, and the code that it lists does not.
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))\n"
    assert python(IMPORT + full + CALL).endswith("6 -3\n")
    assert python(IMPORT + CALL) == f"{COMPILING} Later runs reuse it.\n6 -3\n"
    assert python(IMPORT + CALL) == "6 -3\n"
