"""Lower bounds on the time of a motion, which need no planning."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from modsearch.arrays import Array
from modsearch.motion.estimates import Timing
from modsearch.motion.limits import JointLimits
from modsearch.tasks.task import Goal, Stop, Task


class TimeBounds:
    """For each stop, the least time (k,) that each alternative `stays` there, without a pause.

    `moves` has the least time (k, k') from each to each of the next stop's. The planner raises those as it learns more.
    """

    def __init__(self, timing: Timing, limits: JointLimits, task: Task, postures: Sequence[Array]) -> None:
        self._stops, options = task.itinerary, [np.asarray(postures[stop.goal], float) for stop in task.itinerary]
        self.stays = [
            least_stay(limits, task.goals[s.goal], s, own) for s, own in zip(self._stops, options, strict=True)
        ]
        self.moves = [
            timing.least_times((before.goal, stop.goal), left[:, ends(before)[1]], entered[:, ends(stop)[0]])
            for (before, left), (stop, entered) in pairwise(zip(self._stops, options, strict=True))
        ]

    def to_go(self) -> list[Array]:
        """For each stop, the least time (k,) from arriving there in each alternative to the end of the motion."""
        times = [self._stops[-1].dwell + self.stays[-1]]
        for stop, stays, moves in zip(self._stops[-2::-1], self.stays[-2::-1], self.moves[::-1], strict=True):
            times.append(stop.dwell + stays + (moves + times[-1]).min(axis=1, initial=np.inf))
        return times[::-1]

    def through(self) -> list[Array]:
        """For each of the `moves`, the least time (k, k') of a whole motion that has it."""
        times, arrival = [], np.zeros(len(self.stays[0]))
        for stop, stays, moves, later in zip(self._stops, self.stays, self.moves, self.to_go()[1:], strict=False):
            entered = (arrival + stop.dwell + stays)[:, None] + moves
            times.append(entered + later)
            arrival = entered.min(axis=0)
        return times

    def quickest(self) -> tuple[float, list[int]]:
        """The least time of all, and the alternative at each stop that has it. A goal may differ between its stops."""
        times = self.to_go()
        options = [int(times[0].argmin())]
        for moves, later in zip(self.moves, times[1:], strict=True):
            options.append(int((moves[options[-1]] + later).argmin()))
        return float(times[0].min()), options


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
