"""Converged solutions, kept in the user's cache folder. Losing or damaging them only costs time."""

import contextlib
import hashlib
import io
from functools import cache
from pathlib import Path

import numpy as np

from modsearch.biomech.push_recovery.program import Setting
from modsearch.biomech.push_recovery.solver import CONVERGED, Solution
from modsearch.biomech.push_recovery.symbolic import casadi
from modsearch.errors import ModsearchError
from modsearch.files.cache import cache_folder
from modsearch.files.output import write_file

FORMAT = 1
# About 70 kB each on the usual mesh.
MOST_FILES = 300


def solution_key(name: str, setting: Setting, start: Solution | None) -> str:
    """A digest of all that a solve depends on: the code, the program's `name`, its numbers and its start."""
    digest = hashlib.sha256(_code_digest() + name.encode())
    arrays = [setting.values, setting.bounds, setting.row_bounds]
    for array in arrays + ([start.values, start.bound_multipliers, start.row_multipliers] if start else []):
        digest.update((array + 0.0).tobytes())  # adding zero makes -0.0 equal 0.0
    return digest.hexdigest()


def recall(key: str) -> Solution | None:
    """The solution kept under `key`, if it is there and whole."""
    try:
        with np.load(io.BytesIO(_path(key).read_bytes()), allow_pickle=False) as stored:
            if stored["format"] != FORMAT or stored["key"] != key:
                return None
            solution = Solution(stored["values"], stored["bounds"], stored["rows"], CONVERGED)
    except Exception:  # a damaged archive can raise nearly anything
        return None
    with contextlib.suppress(OSError):
        _path(key).touch()
    return solution


def keep(key: str, solution: Solution) -> None:
    """Store a converged solution where the disk allows, and drop those unused for longest."""
    content = io.BytesIO()
    np.savez(
        content,
        format=FORMAT,
        key=key,
        values=solution.values,
        bounds=solution.bound_multipliers,
        rows=solution.row_multipliers,
    )
    with contextlib.suppress(ModsearchError, OSError):
        write_file(_path(key), content.getvalue())
        kept = sorted(_path(key).parent.glob("*.npz"), key=lambda path: path.stat().st_mtime)
        for path in kept[:-MOST_FILES]:
            path.unlink()


def _path(key: str) -> Path:
    return cache_folder() / "push-recovery" / f"{key[:32]}.npz"


@cache
def _code_digest() -> bytes:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(b"".join([casadi.__version__.encode(), *sources])).digest()
