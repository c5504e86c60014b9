"""The plain path: the kernel's questions answered through Pinocchio, one posture at a time.

It is a thousand times slower, and serves as the kernel's reference. It aims at each target's nominal pose from
many starts, and does not climb in null spaces or tolerances.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.exact_checks import worst_figures
from modsearch.evaluation.explanations import follow, unmet_at_goal
from modsearch.evaluation.problem import Problem
from modsearch.kernels.model import records as layout
from modsearch.kernels.model.records import METRICS, OPEN, POSTURE_METRICS, Postures, Screened
from modsearch.metrics.custom import BUILT_IN
from modsearch.reference.ik import PlainSolver
from modsearch.reference.statics import at_worst, measure_task

_STARTS = 48


class PlainKernel:
    """Stands in for `Kernel`. Collisions are left to coal altogether."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._task = problem, problem.task

    def screen(self, rows: Array, **_: object) -> Screened:
        """As `Kernel.screen`."""
        verdicts, postures, figures = np.zeros(len(rows), layout.VERDICT), [], []
        for number, row in enumerate(rows):
            for base in range(len(self._task.bases)):
                found: list[Postures] = []
                while len(found) < len(self._task.goals) and all(len(at_goal.starts) for at_goal in found):
                    found.append(self.postures(row, base, len(found)))
                if all(len(at_goal.starts) for at_goal in found):
                    verdicts[number] = OPEN, base, 0, 0.0
                    best: list[Any] = [at_goal.follow(0) for at_goal in found]
                    postures.append([q for path, _ in best for q in path])
                    figures.append(worst_figures([at_goal for _, at_goal in best]))
                    break
                verdicts[number] = (found[-1].fault, base, len(found) - 1, len(self._task.goals) - len(found) + 1)
        shape = len(postures), sum(len(goal.targets) for goal in self._task.goals), self._problem.joints
        return Screened(verdicts, np.reshape(postures, shape), np.reshape(figures, (-1, METRICS + 1)))

    def postures(self, row: Array, base: int, goal: int) -> Postures:
        """As `Kernel.postures`."""
        chain, pose, targets = (
            self._problem.assembly(row).chain,
            self._task.bases[base],
            self._task.goals[goal].targets,
        )
        task, solver = replace(self._task, goals=(self._task.goals[goal],)), PlainSolver(chain, pose)
        passing, fault, closest, seen = [], layout.NO_POSTURE, None, set()
        for start in solver.starts(_STARTS, self._problem.seed):
            q, _ = solver.descend(targets[0], start)
            if not targets[0].met_by(solver.pose(q)) or tuple(q.round(3)) in seen:
                continue
            seen.add(tuple(q.round(3)))
            path, closest = follow(chain, pose, targets, q), q
            if len(path) < len(targets):
                fault = layout.PATH
                continue
            (measured,) = measure_task([chain], pose, task, path[None])
            if not measured.held.all() or unmet_at_goal(task, measured):
                fault = layout.REQUIRE if measured.held.all() else layout.TORQUE
                continue
            figures = {name: float(at_worst(name, values[0])) for name, values in measured.metrics.items()}
            best = self._problem.ranking.best or "force"
            score = figures[best] if BUILT_IN[best].higher_is_better else 1 / (figures[best] + 1e-12)
            padded = np.pad(path, ((0, 0), (0, self._problem.joints - chain.dof)))
            passing.append((padded, np.array([*(figures.get(name, math.nan) for name in POSTURE_METRICS), score])))
        passing.sort(key=lambda entry: -entry[1][-1])
        starts = np.reshape([path[0] for path, _ in passing], (len(passing), self._problem.joints))
        return Postures(starts, passing.__getitem__, fault, starts[0] if passing else closest)
