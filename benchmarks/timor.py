"""Timor as a peer, in an environment of its own, since it needs older libraries."""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.inputs import shared
from modsearch.files.cache import cache_folder
from modsearch.tasks.task import Task

_PACKAGES = (
    "timor-python==1.1.1 numpy==1.26.4 pin==2.7.0 hpp-fcl==2.4.4 eigenpy==3.5.1 cmeel-boost==1.83.0 "
    "cmeel-urdfdom==3.1.1.1 cmeel-assimp==5.4.3.1 scipy==1.13.1"
)
_RECALL_SAMPLE = 100


class TimorRun(NamedTuple):
    """Assemblies a CPU second, the wall time (s) for all of them, and how many known feasible arms it found."""

    rate: float
    wall: float
    recall: str


def run_timor(task: Task, arms: int, known_feasible: list[str] | None = None) -> TimorRun:
    """Time Timor on a uniform sample of an IMPROV task's space, and try it on some of the `known_feasible` arms."""
    known = random.Random(0).sample(known_feasible, _RECALL_SAMPLE) if known_feasible else []
    targets = [goal.targets[0] for goal in task.goals]
    request = {
        "modules": str(shared("data/cobra/IMPROV/modules.json")),
        "goals": [(target.pose.tolist(), *(tolerance.high for tolerance in target.tolerances)) for target in targets],
        "collisions": task.collisions,
        "boxes": [(shape.size, shape.pose.tolist()) for obstacle in task.obstacles for shape in obstacle.shapes],
        "timed": [assembly.module_ids for assembly in task.space.sample(arms)],
        "known_feasible": [ids.split() for ids in known],
    }
    with tempfile.TemporaryDirectory() as home:
        asked, answered = Path(home, "request.json"), Path(home, "answer.json")
        asked.write_text(json.dumps(request))
        command = [_python(), "-P", str(Path(__file__).with_name("timor_peer.py")), asked, answered]
        subprocess.run(command, check=True, stdout=sys.stderr, cwd=home, env=os.environ | {"HOME": home})
        answer = json.loads(answered.read_text())
    return TimorRun(arms / answer["cpu"], answer["wall"], f"{answer['found']} of a sample of {len(known)}")


def _python() -> str:
    """`$TIMOR_PYTHON`, or an environment that is installed once in the cache; that needs Python 3.11."""
    if given := os.environ.get("TIMOR_PYTHON"):
        return given
    folder = cache_folder() / "timor-1.1.1"
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *_PACKAGES.split()], check=True, stdout=sys.stderr)
        (folder / "ready").touch()
    return str(folder / "bin/python")
