"""A result's motion at even steps, with speeds, accelerations and torques."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.files.output import csv_text
from modsearch.motion.dynamics import Dynamics, load_key
from modsearch.reference.samples import Samples
from modsearch.results.result import Result, Trajectory
from modsearch.tasks.task import Goal, Payload, Task

MOST_ROWS = 4_000_000
# rad or m. A sample this close to a reported posture is that posture.
_SAME = 2e-6


class Load(NamedTuple):
    """From the time `start` (s) on, the arm carries `payload`, and exerts the force of `pushing` if that is a goal."""

    start: float
    payload: Payload
    pushing: Goal | None


def trajectory_csv(result: Result, motion: Trajectory, task: Task, step: float) -> str:
    """A row every `step` (s), the last of them at or just after the motion's end."""
    if not (0 < step < math.inf and motion.t[-1] / step < MOST_ROWS):
        raise ModsearchError(f"the step must be a time in s that gives at most {MOST_ROWS:,} rows, not {step:g}")
    t = step * np.arange(math.ceil(motion.t[-1] / step - 1e-9) + 1)
    q, speed, acceleration = states(motion, t)
    torque, mass = np.zeros_like(q), np.zeros(len(t))
    loads = list(_loads(result, motion, task))
    numbers = np.searchsorted([load.start for load in loads], t, "right") - 1
    for number, (_, payload, pushing) in enumerate(loads):
        if (at := numbers == number).any():
            dynamics = Dynamics(result.assembly.chain, task, result.base, [payload], pushing)
            torque[at] = dynamics.driving(q[at], speed[at], acceleration[at])[-1] + dynamics.friction(speed[at])
            mass[at] = payload.mass
    names = [f"{name}{joint + 1}" for name in ("q", "qd", "qdd", "torque") for joint in range(q.shape[1])]
    table = np.column_stack([t, q, speed, acceleration, torque, mass]).round(12) + 0.0
    return csv_text(["t", *names, "payload"], table.tolist())


def states(motion: Trajectory, t: Array) -> tuple[Array, Array, Array]:
    """Postures, speeds and accelerations (len(t), n) at the times `t` (s).

    The rates are the finite differences on which the limits were checked, interpolated linearly. Those of the spline
    through the postures would overshoot wherever the acceleration jumps.
    """
    from scipy.interpolate import CubicHermiteSpline, make_interp_spline

    if len(motion.t) < 2:
        q = np.tile(motion.q[0], (len(t), 1))
        return q, 0 * q, 0 * q
    steps = np.pad(np.diff(motion.t), 1, "edge")[:, None]
    slopes = np.pad(np.diff(motion.q, axis=0) / steps[1:-1], ((1, 1), (0, 0)))
    acceleration = 2 * np.diff(slopes, axis=0) / (steps[1:] + steps[:-1])
    speed = slopes[:-1] + acceleration * steps[:-1] / 2
    # So that no joint overshoots a sample, which may be at its limit or in a pause.
    most = 3 * np.minimum(np.abs(slopes[:-1]), np.abs(slopes[1:])) * (slopes[:-1] * slopes[1:] > 0)
    speed = np.clip(speed, -most, most)
    within, moving = np.minimum(t, motion.t[-1]), (t < motion.t[-1])[:, None]
    rates = (make_interp_spline(motion.t, values, 1)(within) * moving for values in (speed, acceleration))
    return CubicHermiteSpline(motion.t, motion.q, speed)(within), next(rates), next(rates)


def _loads(result: Result, motion: Trajectory, task: Task) -> Iterator[Load]:
    """A payload is taken up at the first goal in a row that has it. At the last it is put down, if the next has less.

    A goal's force acts along its stroke, its path and its pause.
    """
    stops, finder = task.itinerary, _Finder(result, motion, task)
    goals = [task.goals[stop.goal] for stop in stops]
    held = goals[0].payload if goals else Payload()
    yield Load(0.0, held, None)
    for number, (stop, goal) in enumerate(zip(stops, goals, strict=True)):
        last = len(goal.targets) - 1
        marks = [0 if stop.at_start else last] * 4 if stop.again else [0, goal.core.start, goal.core.stop - 1, last]
        enters, arrives = (finder.next(stop.goal, [mark]) for mark in marks[:2])
        done = finder.next(stop.goal, range(marks[1], marks[2] + 1), stop.dwell)
        leaves = finder.next(stop.goal, [marks[3]])
        brought = number > 0 and load_key(goals[number - 1].payload) == load_key(goal.payload)
        following = goals[min(number + 1, len(goals) - 1)].payload
        kept = following if brought and following.mass < goal.payload.mass else goal.payload
        yield from (Load(enters, held, goal), Load(arrives, goal.payload, goal), Load(done, kept, goal))
        yield Load(leaves, held := kept, None)


class _Finder:
    """Goes through a motion, from one target of a goal to the next."""

    def __init__(self, result: Result, motion: Trajectory, task: Task) -> None:
        self._result, self._motion, self._task, self._at = result, motion, task, 0
        self._tool = Samples(result.assembly.chain, task, result.base, *motion).tool

    def next(self, number: int, targets: "range | list[int]", pause: float = 0.0) -> float:
        """The time (s) at which the arm has passed these targets of goal `number`, and has then paused."""
        goal, found, (t, q) = self._task.goals[number], self._result.goals[number], self._motion
        for target in targets:
            if goal.region is None:
                posture = found.q if found.path is None else found.path[target]
                self._at += int(np.argmax(np.abs(q[self._at :] - posture).max(axis=1, initial=0.0) <= _SAME))
                continue
            # The result has no posture for a region's centre. It is the slowest of those that first meet it.
            met = np.append(goal.targets[target].met_by(self._tool[self._at :]), False)
            first = self._at + int(met.argmax())
            speeds = np.pad(np.abs(np.diff(q, axis=0)).sum(axis=1) / np.diff(t), 1)
            run = np.maximum(speeds[1:], speeds[:-1])[first : first + max(int(met[met.argmax() :].argmin()), 1)]
            self._at = first + int(run.argmin())
        self._at = max(self._at, min(int(np.searchsorted(t, t[self._at] + pause - 1e-6)), len(t) - 1))
        return float(t[self._at])
