"""Whether feasible arms still do their goals once those are moved a little."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.cautions.fragile import Move, moved, moves_of
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.screens import make_screen
from modsearch.geometry.shapes import Shape
from modsearch.kernels.protocol import Reason, passes
from modsearch.metrics.ranking import make_ranking
from modsearch.reference.ik import ReferenceSolver
from modsearch.reference.statics import measure_task, too_poor
from modsearch.results.cautions import Caution
from modsearch.robot.assembly import Assembly
from modsearch.robot.parts import Body
from modsearch.tasks.task import Goal

# m. The radius of a ball that stands for the tip of a tool, which may have no shape.
_TIP = 0.002


class MovedGoals:
    """The arms in `rows`, at base pose number `base`, each judged afresh at each moved goal.

    Only `Screen.screen` is asked, since every search has compiled it.
    """

    def __init__(self, problem: Problem, rows: Array, assemblies: Sequence[Assembly], base: int) -> None:
        used = np.unique(rows[rows >= 0])
        self._rows = np.where(rows < 0, -1, np.searchsorted(used, rows)).astype(np.int16)
        self._problem, self._assemblies, self._base = problem, assemblies, base
        modules = tuple(problem.modules[number] for number in used)
        self._screened = replace(problem, modules=modules, ranking=make_ranking("mass", None), size=len(rows))
        self._task = replace(problem.task, bases=(problem.task.bases[base],), motion=False, stops=())
        self._scene = cache(lambda arm: problem.scene(assemblies[arm], base))

    def cautions(self, goal: Goal, postures: Sequence[Array]) -> Iterator[tuple[int, Caution]]:
        """The arms that fail, each at its first move. `postures` are each arm's at the goal's targets."""
        if not (moves := moves_of(goal)):
            return
        left = list(range(len(self._rows)))
        if goal.region and self._problem.may_miss:
            missed = self._faults(goal, [moved(goal, moves[0].target, np.zeros(3))], left)
            left = [arm for arm in left if arm not in missed]
        if not self._problem.reference:
            left = list(self._faults(goal, [move.goal for move in moves], left))
        for move in moves:
            # The reference screen is slow, so there the arm's own posture is tried first.
            doubtful = [
                arm for arm in left if not (self._problem.reference and self._excused(arm, goal, move, postures[arm]))
            ]
            for arm, reason in self._faults(goal, [move.goal], doubtful).items():
                if reason not in (Reason.TORQUE, Reason.REQUIRE, Reason.COLLISION) or not self._excused(
                    arm, goal, move, postures[arm]
                ):
                    left.remove(arm)
                    yield arm, move.caution(reason)

    def _faults(self, goal: Goal, plain: list[Goal], arms: list[int]) -> dict[int, Reason]:
        """Why some of `arms` do not do all these `plain` versions of `goal`."""
        if not arms:
            return {}
        screen = make_screen(self._screened, replace(self._task, goals=tuple(plain)))
        verdicts, postures, _ = screen.screen(self._rows[arms])
        faults, passed = {}, iter(postures)
        for arm, reason in zip(arms, map(Reason, verdicts["reason"].tolist()), strict=True):
            if not passes(reason):
                faults[arm] = reason
                continue
            q = next(passed)[:, : self._assemblies[arm].chain.dof]
            if reason == Reason.OPEN and (scene := self._scene(arm)) and not all(map(scene.at(goal).free, q)):
                faults[arm] = Reason.COLLISION
        return faults

    def _excused(self, arm: int, goal: Goal, move: Move, postures: Array) -> bool:
        """Whether the arm gets there from its own posture after all, or an obstacle leaves no room for its hand."""
        assembly, base, (target,) = self._assemblies[arm], self._task.bases[0], move.goal.targets
        solver = ReferenceSolver(assembly.chain, base)
        q, _ = solver.descend(target, postures[move.target])
        if not target.met_by(solver.pose(q)):
            return False
        if (scene := self._scene(arm)) and not scene.at(goal).free(q):
            hand: Any = self._problem.scene(_hand(assembly), self._base)
            return not hand.at(goal).free(q)
        task = self._task.only(move.goal)
        (measured,) = measure_task([assembly.chain], base, task, q[None, None])
        return bool(measured.held.all()) and not too_poor(task, measured)


def _hand(assembly: Assembly) -> Assembly:
    """The arm with no shapes before its last joint module, and with a ball at the TCP."""
    modules = assembly.modules
    wrist = max((place for place, module in enumerate(modules) if module.dof), default=0)
    tool = modules[-1]
    tip = Body("tip", tool.dof, shapes=(Shape("sphere", (_TIP,), tool.outlet.pose),))
    bare = [replace(module, bodies=()) for module in modules[:wrist]]
    kept = (*bare, *modules[wrist:-1], replace(tool, bodies=(*tool.bodies, tip)))
    return replace(assembly, modules=kept, ignore_collisions="rigid_via_joint")
