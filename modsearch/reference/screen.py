"""The reference screen, which `--plain` selects: the compiled screen's questions answered through Pinocchio.

It is a thousand times slower. It aims at each target's nominal pose from many starts, and does not climb in null
spaces or tolerances. Collisions are left to coal altogether.
"""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.protocol import (
    SLOTS,
    VERDICT,
    Cells,
    Followed,
    Near,
    Postures,
    Reason,
    Screened,
    Slot,
    passes,
    worst_values,
)
from modsearch.metrics.registry import BUILT_IN, SCORE, SCREEN_COLUMNS, score_of
from modsearch.reference.ik import ReferenceSolver, follow
from modsearch.reference.statics import at_worst, measure_task, too_poor
from modsearch.robot.chain import build_chain
from modsearch.robot.module import Module
from modsearch.tasks.base_region import placed_bases
from modsearch.tasks.task import Task

_STARTS, _FEW = 48, 4


class ReferenceScreen:
    """A `Screen`, with the arguments of `CompiledScreen`."""

    def __init__(
        self,
        modules: Sequence[Module],
        task: Task,
        *,
        best: str | None,
        joints: int,
        seed: int,
        ranked: Collection[str] = (),
        lookup: Callable[[int], Module] | None = None,
    ) -> None:
        self._module = lookup or modules.__getitem__
        self._task, self._best, self._joints, self._seed = task, best or "force", joints, seed
        self._asked = task.posture_metrics({self._best, *ranked})

    def screen(
        self, rows: Array, *, to_beat: float = -math.inf, every_goal: bool = False, coverage: float = 0.0,
        goes_on: bool = False, cells: Cells | None = None,
    ) -> Screened:  # fmt: skip
        """See `Screen`. An arm gets its best postures, and is not tried past a failing goal or where it may miss.

        Of a cell, it takes only the lowest place.
        """
        goals = [number for number, goal in enumerate(self._task.goals) if not getattr(goal, "share", 0)]
        verdicts, values = np.zeros(len(rows), VERDICT), []
        postures = np.zeros((len(rows), self._task.target_count, self._joints))
        for number, row in enumerate(rows):
            for base in placed_bases(cells.base, cells.low[[number]]) if cells else range(len(self._task.bases)):
                found: list[Postures] = []
                while len(found) < len(goals) and all(len(at_goal.starts) for at_goal in found):
                    found.append(self.postures(row, base, goals[len(found)]))
                if all(len(at_goal.starts) for at_goal in found):
                    verdicts[number] = Reason.OPEN, base, 0, 0.0
                    best: list[Any] = [at_goal.follow(0) for at_goal in found]
                    for goal, followed in zip(goals, best, strict=True):
                        postures[number, self._task.target_spans[goal]] = followed.q
                    values.append(worst_values([followed.values for followed in best]))
                    break
                verdicts[number] = found[-1].fault, base, goals[len(found) - 1], len(goals) - len(found) + 1
        return Screened(verdicts, postures[passes(verdicts["reason"])], np.reshape(values, (-1, SLOTS)))

    def motion_bounds(self, rows: Array, base: int, stops: tuple[int, ...], to_beat: float) -> Array:
        """See `Screen`. It uses no bounds."""
        return np.zeros((len(rows), 2))

    def connected(self, row: Array, base: int, stops: tuple[int, ...], near: Near | None = None) -> dict[int, Array]:
        """See `Screen`. It searches no null space."""
        return {}

    def postures(self, row: Array, base: int, goal: int, *, few: bool = False, given: Array | None = None) -> Postures:
        """See `Screen`."""
        chain = build_chain([self._module(entry) for entry in row.tolist() if entry >= 0])
        pose, targets = self._task.base_pose(base), self._task.goals[goal].targets
        task, solver = self._task.only(self._task.goals[goal]), ReferenceSolver(chain, pose)
        passing: list[Followed] = []
        fault, closest, seen = Reason.NO_POSTURE, None, set()
        for start in solver.starts(_STARTS, self._seed) if given is None else given[:, : chain.dof]:
            q, _ = solver.descend(targets[0], start)
            if not targets[0].met_by(solver.pose(q)) or tuple(q.round(3)) in seen:
                continue
            seen.add(tuple(q.round(3)))
            path, closest = follow(chain, pose, targets, q), q
            if len(path) < len(targets):
                fault = Reason.PATH
                continue
            (measured,) = measure_task([chain], pose, task, path[None], self._asked)
            if not measured.held.all() or too_poor(task, measured):
                overload = Reason.CONNECTOR if measured.driven.all() else Reason.TORQUE
                fault = Reason.REQUIRE if measured.held.all() else overload
                continue
            values = {name: float(at_worst(name, along[0])) for name, along in measured.metrics.items()}
            values[SCORE] = score_of(values[self._best], BUILT_IN[self._best].higher_is_better)
            padded = np.pad(path, ((0, 0), (0, self._joints - chain.dof)))
            along = [measured.metrics.get(self._best if n == SCORE else n, np.zeros((1, 1)))[0] for n in SCREEN_COLUMNS]
            worst_at = [
                (each == at_worst(self._best if n == SCORE else n, each)).argmax()
                for n, each in zip(SCREEN_COLUMNS, along, strict=True)
            ]
            row_of_values = np.array([values.get(name, math.nan) for name in SCREEN_COLUMNS])
            passing.append(Followed(padded, row_of_values, np.array(worst_at), np.arange(len(path))))
            if few and len(passing) == _FEW:
                break
        passing.sort(key=lambda followed: -followed.values[Slot.score])
        starts = np.reshape([followed.q[0] for followed in passing], (len(passing), self._joints))
        return Postures(starts, passing.__getitem__, fault, starts[0] if passing else closest, len(targets))
