"""A kit for three jobs of 1.8e10 arms each on two cores, beside Timor on 2,500 arms; and a first kit for ten jobs."""

import time
from dataclasses import replace

import numpy as np

import modsearch as ms
from benchmarks.inputs import shared_task
from benchmarks.measurement import Measurement
from benchmarks.timor import run_timor

_ARMS, _TIMED = 2500, 500
# The further jobs are the first three again, each moved by so much (m) and with so many times its payload.
_CHANGES = [((0.03, 0.04, 0), 0.8), ((-0.04, -0.03, 0), 1.2), ((0, 0.06, 0), 0.6)]


def _changed(task, shift, factor):
    base = np.eye(4)
    base[:3, 3] = shift
    goals = [replace(goal, payload=replace(goal.payload, mass=factor * goal.payload.mass)) for goal in task.goals]
    return replace(task, bases=(base,), goals=tuple(goals))


def _timed(tasks, **options):
    start = time.perf_counter()
    kit = ms.find_kit(tasks, n_jobs=2, **options)
    return time.perf_counter() - start, kit


def measure() -> list[Measurement]:
    three = [shared_task(name) for name in ("tray", "wipe", "press")]
    ten = [*three, *(_changed(task, *change) for change in _CHANGES for task in three)][:10]
    timor = _ARMS / run_timor(shared_task("improv-three-goals"), _TIMED).rate
    _timed(three, time_limit=20)
    # Any kit is within a gap of 1, so these stop at the first.
    (few, _), (many, first) = (_timed(tasks, gap=1) for tasks in (three, ten))
    (seconds, kit), (proof, best) = _timed(three, gap=0.05), _timed(three)
    limit = f"< {timor:.0f} s (Timor, {_ARMS:,} arms)"
    singles = [f"{each.single.results[0].metrics['to_buy']:g}, gap {each.single.gap:.1%}" for each in (kit, best)]
    return [
        Measurement("three jobs: to a gap of 5 %", f"{seconds:.1f} s", limit, seconds < timor and not kit.undone),
        Measurement("that kit", f"{kit.to_buy:g}, gap {kit.gap:.1%}", "gap ≤ 5 %", kit.gap <= 0.05),
        Measurement("three jobs: to the end", f"{best.to_buy:g} in {proof:.0f} s", "complete", best.complete),
        Measurement("the single arm in these two", "; ".join(singles)),
        Measurement(
            "ten jobs: to a first kit",
            f"{many / few:.1f} times {few:.1f} s",
            "≤ 5",
            many <= 5 * few and not first.undone,
        ),
    ]
