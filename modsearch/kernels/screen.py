"""The compiled screen for one set of modules and one task, as Python sees it."""

import math
from collections.abc import Sequence

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.model import records as layout
from modsearch.kernels.model.packing import pack_goals, pack_modules, pack_obstacles
from modsearch.kernels.model.records import DEFLECTION, METRICS, POSTURE_METRICS, Postures, Screened
from modsearch.kernels.model.target_packing import pack_targets
from modsearch.kernels.postures.arms import follow_path, list_postures, screen_rows
from modsearch.kernels.simd.lanes import WIDTH
from modsearch.robot.assembly import PairRule
from modsearch.robot.module import Module
from modsearch.space.options import MAX_DOF
from modsearch.tasks.task import Task

# With the ring of postures this comes to about 30 MB. A larger memory gains little.
_MOST_REMEMBERED = 1 << 19


class Kernel:
    """Screens rows of numbers into `modules`, which the task has adjusted. It serves one thread at a time.

    `best` names the metric for which postures are made best, `joints` is the most that an arm has, and `arms`
    about how many will come, which sizes the memory of solved kinematics.
    """

    def __init__(
        self,
        modules: Sequence[Module],
        task: Task,
        rule: PairRule,
        *,
        best: str | None,
        joints: int,
        arms: int,
        seed: int,
    ) -> None:
        slots = min(_MOST_REMEMBERED, 1 << (arms + 255).bit_length())
        self.tables = layout.Tables(
            *pack_modules(modules, task),
            pack_goals(task),
            *pack_targets(task),
            pack_obstacles(task),
            _aligned((layout.START_ROWS * MAX_DOF, WIDTH), np.dtype(np.float32)),
            np.zeros(slots, layout.MEMO),
            np.zeros(8 * slots, np.float32),
        )
        np.random.default_rng(seed % 2**64).random(dtype=np.float32, out=self.tables.starts)
        self._joints = joints
        self._path_lengths = [len(goal.targets) for goal in task.goals]
        self.work = _aligned((1,), layout.WORK)
        for state in ("fast", "exact"):
            axes = self.work[state][0]
            axes["x"][0, 0] = axes["y"][0, 1] = axes["z"][0, 2] = 1  # link 0 never moves
        _fill_settings(self.work["aim"]["settings"][0], task, rule, best)

    def screen(self, rows: Array, *, to_beat: float = -math.inf, every_goal: bool = False) -> Screened:
        """Screen int16 `rows`, each ending with -1. The verdicts depend on nothing but the rows and options."""
        verdicts = np.zeros(len(rows), layout.VERDICT)
        postures = np.zeros((len(rows) + 1, sum(self._path_lengths), self._joints))
        figures = np.zeros((len(rows) + 1, METRICS + 1))
        order = np.arange(len(self._path_lengths))
        passed = screen_rows(
            self.tables, self.work, rows, order, float(to_beat), every_goal, verdicts, postures, figures
        )
        return Screened(verdicts, postures[:passed].copy(), figures[:passed].copy())

    def postures(self, row: Array, base: int, goal: int) -> Postures:
        """All that can be found for one arm at one goal."""
        length, most = self._path_lengths[goal], layout.POOL_SIZE
        reasons, q, figures = (np.empty(most, int), np.zeros((most, 1, self._joints)), np.empty((most, METRICS + 1)))
        count = list_postures(self.tables, self.work, row, base, goal, reasons, q, figures)

        def follow(start: int) -> tuple[Array, Array] | None:
            if length == 1:
                return q[start], figures[start]
            path = np.repeat(q[start], length, axis=0)
            if follow_path(self.tables, self.work, row, base, goal, path) > layout.OPEN:
                return None
            return path, self.work["figures"][0].copy()

        return Postures(q[:count, 0], follow, int(reasons[0]), None if reasons[0] == layout.NO_POSTURE else q[0, 0])


def _fill_settings(settings: np.void, task: Task, rule: PairRule, best: str | None) -> None:
    needed = {best}
    for requirement in task.require:
        if requirement.metric in POSTURE_METRICS:
            number = POSTURE_METRICS.index(requirement.metric)
            limit = max(requirement.high, 1e-30) if number >= DEFLECTION else requirement.low
            if 0 < limit < math.inf:
                settings["limit"][number] = limit
                needed.add(requirement.metric)
    settings["needed"] = sum(1 << k for k, name in enumerate(POSTURE_METRICS) if name in needed)
    wanted = all(goal.wanted_stiffness is not None for goal in task.goals)
    settings["known"] = (1 << (METRICS if wanted else layout.MISMATCH)) - 1
    settings["rank"] = -1 if best is None else POSTURE_METRICS.index(best)
    settings["collisions"], settings["margin"] = task.collisions, task.margin
    settings["skip_adjacent"], settings["skip_jointed"] = rule == "rigid_via_joint", rule == "via_joint"


def _aligned(shape: tuple[int, ...], dtype: np.dtype) -> Array:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * dtype.itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)
