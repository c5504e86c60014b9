"""Whether feasible arms still do their goals once those are moved a little."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.cautions.fragile import CAUSES, Move, moved, moves_of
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


class _Fault(NamedTuple):
    """Why an arm `failed` at these moves, and the moves of which nothing is known."""

    arm: int
    reason: Reason
    failed: tuple[int, ...]
    untried: tuple[int, ...]


class MovedGoals:
    """The arms in `rows`, at this `base`, each judged afresh at each moved goal.

    Only `Screen.screen` is asked, since every search has compiled it.
    """

    def __init__(self, problem: Problem, rows: Array, assemblies: Sequence[Assembly], base: int) -> None:
        used = np.unique(rows[rows >= 0])
        self._rows = np.where(rows < 0, -1, np.searchsorted(used, rows)).astype(np.int16)
        self._problem, self._assemblies, self._base = problem, assemblies, base
        modules = problem.assembly(used).modules
        self._screened = replace(
            problem, modules=modules, ranking=make_ranking("mass", None), size=len(rows), members={}
        )
        self._task = replace(problem.task.mounted_at([problem.task.base_pose(base)]), motion=False, stops=())
        self._scene = cache(lambda arm: problem.scene(assemblies[arm], base))

    def cautions(self, goal: Goal, postures: Sequence[Array]) -> Iterator[tuple[int, Caution]]:
        """The arms that fail, each at one move. `postures` are each arm's at the goal's targets."""
        if not (moves := moves_of(goal)):
            return
        excused = cache(lambda arm, move: self._excused(arm, goal, moves[move], postures[arm]))
        # The arms, by the numbers of the moves that they have yet to do.
        left: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for arm in self._at_centre(goal) if goal.region and self._problem.may_miss else range(len(self._rows)):
            # The reference screen is slow, so there the arm's own posture is tried first.
            left[tuple(k for k in range(len(moves)) if not (self._problem.reference and excused(arm, k)))].append(arm)
        while left:
            numbers, arms = left.popitem()
            doubted = defaultdict(list)
            for arm, reason, failed, untried in self._faults(goal, {k: moves[k].goal for k in numbers}, arms):
                if reason not in CAUSES:
                    yield arm, moves[failed[0]].caution(reason)
                elif (move := next((k for k in failed if not excused(arm, k)), None)) is not None:
                    doubted[move].append((arm, reason, (*failed[failed.index(move) + 1 :], *untried)))
                else:
                    left[untried].append(arm)
            for move, doubts in doubted.items():
                # Where postures abound, other starts now and then find one that passes.
                again = self._faults(goal, {move: moves[move].goal}, [arm for arm, _, _ in doubts], other_starts=True)
                failing = {fault.arm for fault in again}
                for arm, reason, rest in doubts:
                    if arm in failing:
                        yield arm, moves[move].caution(reason)
                    else:
                        left[rest].append(arm)

    def _at_centre(self, goal: Goal) -> list[int]:
        """The arms that do a region's centre, which those that may miss some of it need not."""
        arms = list(range(len(self._rows)))
        missing = {fault.arm for fault in self._faults(goal, {0: moved(goal, goal.core.start, np.zeros(3))}, arms)}
        return [arm for arm in arms if arm not in missing]

    def _faults(
        self, goal: Goal, plain: dict[int, Goal], arms: list[int], *, other_starts: bool = False
    ) -> Iterator[_Fault]:
        """Those of `arms` that do not do all these `plain` versions of `goal`, which come by their numbers."""
        if not plain:
            return
        problem = replace(self._screened, seed=self._screened.seed + other_starts)
        screen = make_screen(problem, replace(self._task, goals=tuple(plain.values())))
        # With every goal tried, the one that is blamed does not depend on the other arms.
        verdicts, postures, _ = screen.screen(self._rows[arms], every_goal=True)
        numbers, passed = list(plain), iter(postures)
        for arm, reason, place in zip(arms, verdicts["reason"].tolist(), verdicts["goal"].tolist(), strict=True):
            if not passes(reason):
                yield _Fault(arm, Reason(reason), (numbers[place],), (*numbers[:place], *numbers[place + 1 :]))
                continue
            found = next(passed)[:, : self._assemblies[arm].chain.dof]
            if reason == Reason.OPEN and (scene := self._scene(arm)):
                hits = tuple(k for k, q in zip(numbers, found, strict=True) if not scene.at(goal).free(q))
                yield from [_Fault(arm, Reason.COLLISION, hits, ())] if hits else []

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
