"""The benchmarks' tasks, and searches timed in processes of their own."""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import modsearch as ms
from modsearch.tasks.task import Task

_SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared(name: str) -> Path:
    """A file of the reference data beside the checkout; without it the benchmark is skipped."""
    if not (_SHARED / name).exists():
        raise FileNotFoundError(f"needs ../shared/{name}, which is not part of the repository")
    return _SHARED / name


def shared_task(name: str) -> Task:
    """One of the reference tasks."""
    with warnings.catch_warnings(action="ignore", category=ms.ModsearchWarning):
        return ms.load_task(shared(f"tasks/{name}.yaml"))


def known_feasible(name: str) -> dict[str, float]:
    """The reference's arms, as ids joined by spaces."""
    return dict(json.loads(shared(f"reference/{name}.json").read_text())["feasible"])


def recall(result: Any, known: dict[str, float]) -> int:
    """How many of the known arms a search lists."""
    return len({" ".join(arm.assembly.module_ids) for arm in result.results} & set(known))


class CommandRun(NamedTuple):
    """A finished command: its wall time (s), the peak memory of its main process (MB), and what it printed."""

    wall: float
    megabytes: float
    output: str


def run(*arguments: Any, env: dict[str, str] | None = None) -> CommandRun:
    """Run Python with these arguments. Bytecode is cached, as it is in an installed package."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"} | (env or {})
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)], stdout=output, stderr=errors, env=environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - start, status
        output.seek(0)
        errors.seek(0)
        if status:
            raise RuntimeError(errors.read())
        return CommandRun(wall, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), output.read())


def search_command(task: Any, *flags: Any) -> tuple[CommandRun, dict[str, Any]]:
    """`modsearch search`, and its JSON."""
    command = run("-m", "modsearch", "search", task, *flags, "--json")
    return command, json.loads(command.output)
