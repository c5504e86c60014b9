"""One arm as the compiled planner reads it, and that planner's quick figures for moves."""

from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.model.drives import drive_figures
from modsearch.kernels.model.record import HUGE
from modsearch.kernels.motion.durations import SURE_SHARE, Timer, time_moves
from modsearch.robot.chain import Chain, Link, body_moments
from modsearch.tasks.task import Goal, Task


class Ease(IntEnum):
    """How an arm can hold itself along a straight move."""

    NOT_AT_ALL = 0
    BARELY = 1
    FREELY = 2


class Straight(NamedTuple):
    """One move, along its straight line."""

    floor: float  # s that it takes at least, on any curve
    ease: Ease
    creeping: float  # s that the line itself takes at least, if it is barely held


class Timing:
    """For an arm mounted at `base` (4, 4). Goals are given by their numbers, and a move by the two that it joins."""

    def __init__(self, chain: Chain, task: Task, base: Array | None) -> None:
        self._timers, n = np.zeros(1, Timer.layout), chain.dof
        mover = self._timers["mover"][0]
        mover["n"], mover["gravity"] = n, task.gravity if base is None else task.gravity @ base[:3, :3]
        mover["place"][: 12 * n + 12] = np.array([link.end[:3].T for link in chain.links]).ravel()
        mover["prismatic"][:n] = [joint.type == "prismatic" for joint in chain.joints]
        mover["lower"][:n], mover["upper"][:n] = chain.figures("lower"), chain.figures("upper")
        mover["drives"][:n] = drive_figures(chain.joints, task)
        mover["tool_limits"] = min(task.max_tool_speed, HUGE), min(task.max_tool_turn_rate, HUGE)
        mover["bodies"][: n + 1] = list(map(_body, chain.links))
        self._task = task

    def least_times(self, goals: tuple[int, int], starts: Array, ends: Array) -> Array:
        """s (starts, ends). No move that the planner makes is quicker, whichever way round the joints go."""
        return self._time(goals, starts, ends, short=True)[0]

    def straight(self, goals: tuple[int, int], start: Array, end: Array) -> Straight:
        """The same for just this move, and what is known if it goes straight."""
        times, (ease, time) = self._time(goals, start[None], end[None], short=False)
        return Straight(float(times[0, 0]), Ease(ease), SURE_SHARE * time if time < HUGE else 0.0)

    def holds(self, goals: tuple[int, int], q: Array) -> bool:
        """Whether a move between these goals can begin or end in the posture `q` (n,)."""
        return self.straight(goals, q, q).ease != Ease.NOT_AT_ALL

    def timers(self, goals: tuple[int, int]) -> Array:
        """The kernel's record, with the loads of this move."""
        self._time(goals, np.zeros((0, 0)), np.zeros((0, 0)), short=False)
        return self._timers

    def _time(
        self, goals: tuple[int, int], starts: Array, ends: Array, *, short: bool
    ) -> tuple[Array, tuple[int, float]]:
        loads, times = _loads(*(self._task.goals[goal] for goal in goals)), np.zeros((len(starts), len(ends)))
        return times, time_moves(
            self._timers, loads, np.array(starts, order="C"), np.array(ends, order="C"), short, times
        )


@lru_cache(maxsize=4096)
def _body(link: Link) -> Array:
    """As a row of `Mover.bodies`."""
    inertia = link.inertia + link.mass * (link.com @ link.com * np.eye(3) - np.outer(link.com, link.com))
    return np.array([link.mass, *link.mass * link.com, *inertia.flat[[0, 4, 8, 1, 5, 6]]])


@lru_cache(maxsize=4096)
def _loads(before: Goal, after: Goal) -> Array:
    """The moments (1 or 2, 4, 4) of the payloads that the move between two goals must bear."""
    first, second = (body_moments(g.payload.mass, g.payload.com, g.payload.inertia) for g in (before, after))
    return np.array([first] if (first == second).all() else [first, second])
