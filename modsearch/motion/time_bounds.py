"""Lower bounds on the time of a motion, which need no planning."""

from collections.abc import Sequence

import numpy as np

from modsearch.arrays import Array
from modsearch.motion.limits import JointLimits, joint_limits
from modsearch.robot.assembly import Assembly
from modsearch.tasks.task import Goal, Stop, Task


def least_cycle_time(assembly: Assembly, task: Task, postures: Sequence[Array]) -> float:
    """A time (s) that no motion from `plan_motion` through these `postures` can beat."""
    if not task.itinerary:
        return 0.0
    times = times_to_go(joint_limits(assembly.chain), task, postures)[0]
    # Postures within rounding of each other are joined in no time.
    return max(float(times.min(initial=np.inf)) - 1e-4 * len(task.itinerary), 0.0)


def times_to_go(limits: JointLimits, task: Task, postures: Sequence[Array]) -> list[Array]:
    """For each stop, the least time (k,) from arriving there in each alternative to the end of the motion."""
    times: list[Array] = []
    following = None
    for stop in reversed(task.itinerary):
        options = np.asarray(postures[stop.goal], float)
        time = stop.dwell + least_stay(limits, task.goals[stop.goal], stop, options)
        arrive, leave = ends(stop)
        if following is not None:
            moves = limits.least_time(limits.short_way(following - options[:, None, leave]))
            time = time + (moves + times[-1]).min(axis=1, initial=np.inf)
        times.append(time)
        following = options[:, arrive]
    return times[::-1]


def ends(stop: Stop) -> tuple[int, int]:
    """Which of its goal's postures a stop is entered in, and left in."""
    if not stop.again:
        return 0, -1
    return (0, 0) if stop.at_start else (-1, -1)


def least_stay(limits: JointLimits, goal: Goal, stop: Stop, options: Array) -> Array:
    """The least time (k,) along a goal's path in each of the `options` (k, m, n)."""
    times = np.zeros(len(options))
    if stop.again or options.shape[1] == 1:
        return times
    if goal.times is not None:
        return times + (goal.times[-1] - goal.times[0])
    for number, path in enumerate(options):
        for part in parts(goal, len(path)).values():
            passed = path[part][~near_repeats(path[part])[0]]
            steps = np.abs(np.diff(passed, axis=0))
            at_full_speed = (steps / limits.speed).max(axis=1, initial=0.0).sum()
            times[number] += max(at_full_speed, limits.least_time(np.ptp(passed, axis=0)))
    return times


def parts(goal: Goal, count: int) -> dict[str, slice]:
    """Those of the way in, the goal's own path and the way out that it has, among its `count` postures."""
    steps = goal.core.start
    spans = {"in": slice(0, steps + 1), "own": slice(steps, count - steps), "out": slice(count - steps - 1, count)}
    return {name: span for name, span in spans.items() if span.stop - span.start > 1}


def near_repeats(path: Array) -> tuple[Array, float]:
    """Which inner postures of a path (m ≥ 2, n) are far nearer than usual to the one before, and how near."""
    steps = np.linalg.norm(np.diff(path, axis=0), axis=1)
    radius = max(0.1 * float(steps.mean()), 1e-9)
    return np.concatenate([[False], steps[:-1] <= radius, [False]]), radius
