"""The cache of compiled code, on a function that compiles in a moment."""

import math
import os
import re
import resource
import subprocess
import sys

import numba
import pytest

from modsearch.files.machine_code import code_folder, keep_code

SCRIPT = """
import numba
from modsearch import clock
from modsearch.files.machine_code import code_folder, keep_code

def triple(x):
    return 3 * x

compiled, start = keep_code(numba.njit(triple), triple, code_folder([])), clock.now()
print(compiled(2), compiled(0.5), clock.now() - start < clock.stopped_for())
"""


@pytest.fixture
def compiles(tmp_path):
    """Whether a new process had to compile. It must give the right values, with its clock stopped meanwhile."""

    def run(**options):
        env = os.environ | {"MODSEARCH_CACHE": str(tmp_path), "NUMBA_CACHE_DIR": ""}
        done = subprocess.run([sys.executable, "-c", SCRIPT], env=env, capture_output=True, text=True, **options)
        assert (done.returncode, done.stdout) == (0, "6 1.5 True\n"), done.stderr
        assert done.stderr.count("Compiling") == len(done.stderr.splitlines()) <= 1
        return bool(done.stderr)

    return run


def test_damaged_files_are_compiled_again(compiles, tmp_path):
    assert compiles()
    for pattern, damage in [("*.nbi", lambda data: data[:30]), ("*.1.nbc", lambda data: data[:-9] + bytes(9))]:
        (path,) = tmp_path.rglob(pattern)
        path.write_bytes(damage(path.read_bytes()))
        assert compiles()
    assert not compiles()


def test_a_full_disk_runs_without_the_cache(compiles, tmp_path):
    assert compiles(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)))
    assert not list(tmp_path.rglob("*.nb*"))


@pytest.mark.parametrize(("setting", "value"), [("CPU_NAME", "another"), ("CPU_FEATURES", "+another")])
def test_kinds_of_processor_share_no_folder(monkeypatch, setting, value):
    usual = code_folder([])
    monkeypatch.setattr(f"numba.config.{setting}", value)
    assert code_folder([]) != usual


def test_compiled_code_calls_its_own_copy_of_a_function_that_is_too_long_to_merge():
    space = {"sin": math.sin, "__name__": __name__}
    exec("def wiggle(x):\n" + "    x = sin(x) + 1\n" * 200 + "    return x", space)
    wiggle = numba.njit(space["wiggle"])

    def twice(x):
        return wiggle(wiggle(x))

    compiled = keep_code(numba.njit(twice), twice, None)
    assert compiled(0.5) == pytest.approx(wiggle(wiggle(0.5)))
    (code,) = compiled.inspect_llvm().values()
    assert re.findall(r"define (\w+) [^@]*@\w*wiggle", code) == ["internal"]
