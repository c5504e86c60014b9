"""Time and memory against the size of a database, and the time limit on a task of 1,000 goals."""

import contextlib
import io
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.inputs import run
from benchmarks.measurement import Measurement

GOALS = 1000
# Each goal's height is drawn from this range, in m, and the search gets these flags.
LIMITED = {
    "by mass": ((0.2, 0.4), ()),
    "--motion": ((0.2, 0.4), ("--motion",)),
    "--motion, none feasible": ((0.2, 2.0), ("--motion",)),
    "a front of force and stiffness": ((0.2, 0.4), ("--pareto", "force,stiffness")),
}


def measure() -> list[Measurement]:
    with tempfile.TemporaryDirectory() as folder:
        return [*_growth(Path(folder)), *_overshoot(Path(folder))]


def _growth(folder: Path) -> list[Measurement]:
    """Ten modules give the fixed costs, which are taken off so that they cannot hide a square."""
    fixed, small, large = (_searched(_tubes(folder, count), "--budget", "2000") for count in (10, 1000, 10_000))
    measurements = []
    for key, unit in (("cpu", "s"), ("memory", "MB")):
        ratio = (large[key] - fixed[key]) / max(small[key] - fixed[key], 1e-9)
        figures = " / ".join(f"{each[key]:.3g}" for each in (fixed, small, large))
        name = f"{key}, 10 / 1,000 / 10,000 modules"
        measured = f"{figures} {unit}: {large[key] / small[key]:.1f}×, or {ratio:.1f}× beyond the first"
        measurements.append(Measurement(name, measured, "≤ 10×", large[key] <= 10 * small[key]))
    return measurements


def _overshoot(folder: Path) -> list[Measurement]:
    measurements = []
    for name, (heights, flags) in LIMITED.items():
        positions = np.random.default_rng(0).uniform((0.3, -0.2, heights[0]), (0.45, 0.2, heights[1]), (GOALS, 3))
        goals = [{"position": position} for position in positions.tolist()]
        task = {"modules": "hebi", "extends": "shelf", "obstacles": [], "goals": goals}
        (folder / "goals.json").write_text(json.dumps(task))
        over = _searched(folder / "goals.json", "--time-limit", "1", *flags)["over"]
        measurements.append(Measurement(f"{GOALS:,} goals, {name}", f"{over:.2f} s over", "< 1 s", over < 1))
    return measurements


def _tubes(folder: Path, count: int) -> Path:
    """A task whose database has `count` modules, all but three of them one family of tubes."""
    lengths = np.linspace(0.1, 0.6, count - 3).round(7).tolist()
    tube = {"id": "tube-{length}", "family": {"length": lengths}, "inlet": "T", "mass": "0.1 + length / 2"}
    tube |= {"outlet": {"type": "F", "position": [0, 0, "length"]}}
    tube |= {"shapes": {"cylinder": [0.015, "length"], "position": [0, 0, "length / 2"]}}
    joint = {"id": "joint", "inlet": "F", "outlet": {"type": "T", "position": [0, 0, 0.05], "rpy": ["90 deg", 0, 0]}}
    modules = [
        {"id": "base", "inlet": "base", "outlet": {"type": "F", "position": [0, 0, 0.1]}},
        joint | {"mass": 0.5, "joints": {"peak_torque": 20}},
        tube,
        {"id": "tool", "inlet": "F", "tcp": {"position": [0.1, 0, 0]}},
    ]
    (folder / "tubes.json").write_text(json.dumps({"modules": modules}))
    space = {"min_dof": 3, "max_dof": 3, "max_links_after_last_joint": 1}
    task = {"modules": "tubes.json", "space": space, "goals": [{"position": [0.4, 0.2, 0.4]}]}
    (folder / "task.json").write_text(json.dumps(task))
    return folder / "task.json"


def _searched(task: Path, *flags: str) -> dict[str, float]:
    command = run("-m", __name__, "search", task, "--jobs", 1, *flags)
    return {**json.loads(command.output), "memory": command.megabytes}


def _child(arguments: list[str]) -> None:
    """Run a command on a clock of CPU time, so that other work on the machine changes nothing."""
    from modsearch import clock
    from modsearch.cli.main import main
    from modsearch.engine.interrupts import Deadline

    deadlines, start = [], Deadline.start
    Deadline.start = lambda self: (start(self), deadlines.append(self.at))[0]
    time.monotonic = time.process_time
    with contextlib.redirect_stdout(io.StringIO()):
        assert main(arguments) == 0
    over = clock.now() - deadlines[0] if deadlines and deadlines[0] else 0.0
    print(json.dumps({"cpu": clock.now(), "over": over}))


if __name__ == "__main__":
    _child(sys.argv[1:])
