"""Ranking by cycle time: some hundred arms beside the first release, and all of `shelf` beside Timor."""

import json
import tempfile
from pathlib import Path

import yaml

import modsearch as ms
from benchmarks.first_release import CHECKOUT, released, searched, timer
from benchmarks.inputs import shared, shared_task
from benchmarks.measurement import Measurement, cpu_seconds
from benchmarks.timor import run_timor

# 384 of the six-axis arms of `shelf`.
_SLOTS = [
    ["X-base"], ["X5-9", "X8-9"], ["X5HeavyRightOutside"], ["X8-9", "X8-16"],
    ["X5-tube-325-180", "X5-tube-475-0", "X5-tube-475-180"], ["X5-9", "X8-9"], ["X5-tube-325-0", "X5-tube-475-180"],
    ["X5-1", "X5-4"], ["X5LightLeft", "X5LightRight"], ["X5-4"], ["X5LightRight"], ["X5-1", "X5-4"], ["X5Parallel"],
]  # fmt: skip
_TIMED = 500


def measure() -> list[Measurement]:
    return [*_beside_first_release("shelf"), *_beside_first_release("six-axis"), *_whole_shelf()]


def _write_task(folder: Path, example: str) -> str:
    """The job of an example for these few arms, from the catalogue of the first release."""
    task = yaml.safe_load((CHECKOUT / f"module_dbs/examples/{example}.yaml").read_text())
    task |= {"modules": str(shared("data/catalogues/hebi.yaml")), "space": {"slots": _SLOTS}, "rank_by": "cycle_time"}
    (folder / "task.json").write_text(json.dumps(task))
    return str(folder / "task.json")


def _beside_first_release(example: str) -> list[Measurement]:
    with tempfile.TemporaryDirectory() as folder, timer(released()) as old, timer(CHECKOUT) as new:
        task = _write_task(Path(folder), example)
        for each in (old, new):
            searched(each, (task, {"budget": 8}))
        (first, _), (before, old_winner), (last, winner) = (searched(each, (task, {})) for each in (new, old, new))
    ratio, times = 2 * before / (first + last), (winner["cycle_time"], old_winner["cycle_time"])
    return [
        Measurement(f"384 arms for {example}", f"{last:.1f} s; the first release takes {before:.1f} s"),
        Measurement("times as fast", f"{ratio:.1f}", "≥ 20", ratio >= 20),
        Measurement("the winner", f"{times[0]:.3f} s", f"≤ {times[1]:.3f} s", times[0] <= times[1]),
    ]


def _whole_shelf() -> list[Measurement]:
    limit, task = 1000 / run_timor(shared_task("improv-three-goals"), _TIMED).rate, ms.load_task("shelf")
    seconds, result = cpu_seconds(lambda: ms.search(task, rank_by="cycle_time", n_jobs=1))
    return [
        Measurement("all of shelf", f"{seconds:.1f} s", f"≤ {limit:.1f} s", result.complete and seconds <= limit),
        Measurement("its winner", f"{result.results[0].metrics['cycle_time']:.3f} s"),
    ]
