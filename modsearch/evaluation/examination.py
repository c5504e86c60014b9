"""Examining confirmed arms for cautions, a batch at a time and only when asked, since thousands may be listed."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.cautions.at_goal import ArmsAtGoal, cautions_at_goal
from modsearch.cautions.hollow_meshes import cautions_in_meshes
from modsearch.cautions.missing_figures import cautions_on_modules, cautions_on_payload
from modsearch.evaluation.confirmation import alike_groups
from modsearch.evaluation.moved_goals import MovedGoals
from modsearch.evaluation.outcome import Finds
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.witnesses import witnessed
from modsearch.reference.statics import hold_still, joint_figures, measure_goal
from modsearch.results.cautions import Caution
from modsearch.results.jobs import with_jobs
from modsearch.results.result import Result
from modsearch.robot.assembly import Assembly

# The best arms are a batch of their own, so that asking for the winner's cautions is quick.
_FIRST_BATCH, _BATCH = 16, 1024


def examined(problem: Problem, finds: Finds, results: Sequence[Result], most_goals: int | None = None) -> list[Result]:
    """The confirmed `results` of `finds`, ranked in this order, and each with the means to its cautions."""
    later = [Examination(*pair, most_goals).later for pair in zip(problem.each, finds.each, strict=True)]
    if not problem.others:
        return [result.ranked(arm + 1, later[0](arm)) for arm, result in enumerate(results)]
    ranked = []
    for arm, result in enumerate(results):
        jobs = [replace(job, examine=of_arm(arm)) for job, of_arm in zip(result.jobs, later, strict=True)]
        ranked.append(with_jobs(result.ranked(arm + 1), jobs))
    return ranked


class Examination:
    """The cautions of `finds`, which are confirmed; at the first `most_goals` goals, or at all if that is None."""

    def __init__(self, problem: Problem, finds: Finds, most_goals: int | None = None) -> None:
        self._problem, self._finds, self._most_goals = problem, finds, most_goals
        self._found: dict[int, tuple[Caution, ...]] = {}

    def later(self, arm: int) -> Callable[[], tuple[Caution, ...]]:
        """What gives the cautions of arm number `arm`, when it is called."""
        return _Deferred(self, arm)

    def cautions(self, arm: int) -> tuple[Caution, ...]:
        """Those of arm number `arm`, the gravest kind first."""
        if arm not in self._found:
            start = 0 if arm < _FIRST_BATCH else arm - (arm - _FIRST_BATCH) % _BATCH
            finds = self._finds.take(slice(start, start + _BATCH if start else _FIRST_BATCH))
            for number, found in enumerate(self._examine(finds), start):
                self._found[number] = tuple(sorted(found, key=lambda caution: caution.topic.place))
        return self._found[arm]

    @cached_property
    def _on_payload(self) -> list[Caution]:
        return list(cautions_on_payload(self._problem.task))

    def _examine(self, finds: Finds) -> list[list[Caution]]:
        problem = self._problem
        assemblies = [problem.assembly(row) for row in finds.rows.tolist()]
        found = [[*cautions_on_modules(assembly, problem.task), *self._on_payload] for assembly in assemblies]
        # For each arm and goal, its postures at the goal's targets and then at its witnesses.
        postures: list[list[Array]] = [[] for _ in assemblies]
        for arms in alike_groups(problem, assemblies, finds):
            at_goals = _at_goals(problem, [assemblies[arm] for arm in arms], finds.take(np.array(arms)))
            for at_goal in islice(at_goals, self._most_goals):
                for arm, q in zip(arms, at_goal.postures, strict=True):
                    postures[arm].append(q)
                for place, caution in (*cautions_at_goal(at_goal), *cautions_in_meshes(at_goal)):
                    found[arms[place]].append(caution)
        by_base = defaultdict(list)
        for arm, base in enumerate(finds.bases.tolist()):
            by_base[base].append(arm)
        for base, arms in by_base.items():
            moved = MovedGoals(problem, finds.rows[arms], [assemblies[arm] for arm in arms], base)
            for number, goal in enumerate(problem.task.goals[: self._most_goals]):
                for place, caution in moved.cautions(goal, [postures[arm][number] for arm in arms]):
                    found[arms[place]].append(caution)
        return found


class _Deferred:
    __slots__ = ("_arm", "_examination")

    def __init__(self, examination: Examination, arm: int) -> None:
        self._examination, self._arm = examination, arm

    def __call__(self) -> tuple[Caution, ...]:
        return self._examination.cautions(self._arm)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has the cautions themselves, and not the whole search."""
        return partial, (tuple, self())


def _at_goals(problem: Problem, assemblies: list[Assembly], finds: Finds) -> Iterator[ArmsAtGoal]:
    """For one of `alike_groups`, in all the postures that were confirmed."""
    task, base = problem.task, problem.task.base_pose(int(finds.bases[0]))
    chains, postures = [assembly.chain for assembly in assemblies], finds.postures[:, :, : assemblies[0].dof]
    if finds.witnesses[0] is not None:
        task, everywhere = witnessed(task, postures[0], finds.witnesses[0])
        postures = everywhere[None]
    still, joints = hold_still(chains, base, task.gravity, postures), joint_figures(chains, task)
    for goal, span in zip(task.goals, task.target_spans, strict=True):
        measured = measure_goal(still.at(span), joints, postures[:, span], goal, task.gravity)
        yield ArmsAtGoal(task, goal, assemblies, base, postures[:, span], still.jacobians[:, span], measured)
