"""Searches beside the first release, which is taken from git. The two take turns, so both meet the same machine."""

import io
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path
from statistics import median

from benchmarks.inputs import shared
from benchmarks.measurement import Measurement
from modsearch.files.cache import cache_folder

_RELEASE = "bf80c6c"
CHECKOUT = Path(__file__).resolve().parents[1]
# s of turns for each search, and the fewest turns.
_PATIENCE, _FEWEST = 15.0, 7
# It answers each line, the arguments of a search, with the CPU seconds that it takes and the winner's metrics.
_TIMER = """
import json, sys, time, warnings
import modsearch as ms
warnings.simplefilter("ignore")
for line in sys.stdin:
    source, options = eval(line)
    task = ms.load_task(source)
    start = time.process_time()
    arms = ms.search(task, n_jobs=1, **options).results
    print(json.dumps([time.process_time() - start, arms[0].metrics if arms else {}]), flush=True)
"""


def searches() -> dict[str, tuple[str, dict[str, object]]]:
    """Each search's task and options."""
    improv = {name: str(shared(f"tasks/improv-{name}.yaml")) for name in ("three-goals", "cell", "billions")}
    return {
        "three goals": (improv["three-goals"], {"top": None, "exhaustive": True}),
        "cell": (improv["cell"], {"top": None, "exhaustive": True}),
        "billions": (improv["billions"], {}),
        "six-axis": ("six-axis", {}),
        "shelf": ("shelf", {}),
        "shelf by force": ("shelf", {"rank_by": "force", "budget": 2000}),
        "shelf by stiffness": ("shelf", {"rank_by": "stiffness", "budget": 2000}),
        "front of mass and cost": ("six-axis", {"pareto": "mass,cost"}),
    }


def measure() -> list[Measurement]:
    rows = []
    with timer(released()) as old, timer(CHECKOUT) as new:
        for name, search in searches().items():
            seconds_of(old, search), seconds_of(new, search)
            ratios, spent = [], 0.0
            while spent < _PATIENCE or len(ratios) < _FEWEST:
                times = {each: seconds_of(each, search) for each in (old, new)[:: 1 if len(ratios) % 2 else -1]}
                ratios.append(times[new] / times[old])
                spent += sum(times.values())
            # A front has one more pass to make, which counts what it left out.
            target = () if "pareto" in search[1] else ("≤ 1.05", median(ratios) <= 1.05)
            rows.append(Measurement(name, f"{median(ratios):.3f} times as long", *target))
    return rows


def released() -> Path:
    """The folder of the first release."""
    folder = Path(cache_folder()) / f"release-{_RELEASE}"
    if not folder.exists():
        archive = subprocess.run(["git", "archive", _RELEASE], cwd=CHECKOUT, capture_output=True)
        if archive.returncode:
            raise FileNotFoundError(f"needs the commit {_RELEASE} in a git checkout")
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
    return folder


def timer(folder: Path) -> subprocess.Popen[str]:
    """A process that times searches with the code in this folder."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    env = os.environ | {"PYTHONPATH": str(folder)}
    return subprocess.Popen([sys.executable, "-c", _TIMER], cwd=folder, env=env, text=True, **pipes)


def seconds_of(process: subprocess.Popen[str], search: object) -> float:
    """The CPU time of a search, given as its task and options, in a `timer`."""
    return searched(process, search)[0]


def searched(process: subprocess.Popen[str], search: object) -> tuple[float, dict[str, float]]:
    """The same, and the winner's metrics."""
    print(repr(search), file=process.stdin, flush=True)
    return tuple(json.loads(process.stdout.readline()))
