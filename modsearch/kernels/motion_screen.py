"""What the compiled screen knows of motions. It is compiled, and loaded, only for tasks that have one."""

from collections.abc import Sequence

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.model.record import HUGE
from modsearch.kernels.model.tables import Tables
from modsearch.kernels.motion.durations import Timer
from modsearch.kernels.postures.choices import MOST_CHOICES, Chains
from modsearch.kernels.postures.least_times import Asked, Routes, bound_motions
from modsearch.kernels.protocol import Near
from modsearch.kernels.simd.lanes import WIDTH
from modsearch.space.options import MAX_DOF
from modsearch.tasks.task import Task


class MotionScreen:
    """For a motion of `task` through these goals, one for each stop, by arms of up to so many `joints`."""

    def __init__(self, task: Task, stops: Sequence[int], joints: int) -> None:
        goals, places = np.unique(stops, return_inverse=True)
        count, by_choice = len(goals), (len(stops), MOST_CHOICES)
        self._chains = Chains(
            goals, places, np.zeros((count, MOST_CHOICES, joints)), np.zeros(count, int), np.zeros(count, int),
            np.zeros((count, MAX_DOF + 1, WIDTH), np.float32), np.zeros(MAX_DOF),
        )  # fmt: skip
        by_pair = (*by_choice, MOST_CHOICES)
        self._routes = Routes(np.zeros(by_pair), np.zeros(by_pair, bool), np.zeros(by_choice), np.zeros(by_choice, int))
        self._timers = np.zeros(1, Timer.layout)
        self._timers["mover"]["tool_limits"] = min(task.max_tool_speed, HUGE), min(task.max_tool_turn_rate, HUGE)

    def bounds(self, tables: Tables, work: Array, rows: Array, base: int, to_beat: float) -> Array:
        """See `bound_motions`."""
        return self._run(tables, work, rows, base, Asked.BOUNDS, to_beat=to_beat)

    def connected(self, tables: Tables, work: Array, row: Array, base: int, near: Near | None) -> dict[int, Array]:
        """See `Screen`."""
        chains = self._chains
        if near is None:
            self._run(tables, work, row[None], base, Asked.ALL_CHOICES)
        else:
            starts = np.array([near.starts[goal] for goal in chains.goals.tolist()])
            chains.choices[:, 0, : starts.shape[1]], chains.counts[:] = starts, 1
            chains.spare[:] = np.isin(chains.goals, near.movable)
            self._run(tables, work, row[None], base, Asked.NEAR_CHOICES, size=near.size)
        places = np.flatnonzero(chains.spare * chains.counts.all())
        return {int(chains.goals[k]): chains.choices[k, bool(near) : chains.counts[k]].copy() for k in places}

    def _run(
        self, tables: Tables, work: Array, rows: Array, base: int, asked: Asked, to_beat: float = 0.0, size: float = 0.0
    ) -> Array:
        bounds, room = np.zeros((len(rows), 2)), (self._chains, self._routes)
        bound_motions(tables, work, self._timers, rows, base, *room, int(asked), to_beat, size, bounds)
        return bounds
