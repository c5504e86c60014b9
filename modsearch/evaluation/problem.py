"""All that a worker needs to judge assemblies, given as rows of module numbers."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError, expect
from modsearch.kernels.model.records import MAX_BEAMS
from modsearch.metrics.custom import MOTION_METRICS
from modsearch.metrics.ranking import SUMS, Ranking
from modsearch.robot.assembly import Assembly, PairRule
from modsearch.robot.module import Module
from modsearch.space.options import MAX_DOF
from modsearch.tasks.task import Goal, Task

MAX_MODULES = 32_000


@dataclass(frozen=True, eq=False)
class Problem:
    """`modules` are adjusted by the task and sorted by id. A row is int16, base first, and padded with -1.

    An arm has at most `joints` joints, and `size` arms may come. `plain` bypasses the kernel. A job
    returns only its best `most_finds` arms, if no stored run wants them all.
    """

    task: Task
    modules: tuple[Module, ...]
    ranking: Ranking
    rule: PairRule
    database_name: str
    joints: int
    size: int = 1
    seed: int = 0
    exhaustive: bool = False
    plain: bool = False
    most_finds: int | None = None

    def assembly(self, row: Array | Sequence[int]) -> Assembly:
        """The arm that a row stands for."""
        numbers = row.tolist() if isinstance(row, np.ndarray) else row
        return Assembly(tuple([self.modules[k] for k in numbers if k >= 0]), self.rule, self.database_name)

    def blank_figures(self, rows: Array) -> Array:
        """A table of figures that has only the sums."""
        figures = np.full((len(rows), len(self.ranking.columns)), math.nan)
        figures[:, : len(SUMS)] = self.module_sums[rows].sum(axis=1).round(9)
        return figures

    def meets_requirements(self, figures: Array) -> Array:
        """For each arm, whether no figure that is known breaks `require`."""
        met = np.ones(len(figures), bool)
        for requirement in self.task.require:
            values = figures[:, self.ranking.columns.index(requirement.metric)]
            met &= ~((values < requirement.low) | (values > requirement.high))
        return met

    @cached_property
    def module_sums(self) -> Array:
        """Mass, cost and joints (modules + 1, 3); the last row, of zeros, is for the padding."""
        return np.array([*((module.mass, module.cost, module.dof) for module in self.modules), (0, 0, 0)], float)

    @property
    def lists_all(self) -> bool:
        """Whether every feasible arm must be found, so that no bound on the ranking applies."""
        return self.exhaustive or (self.ranking.top is None and not self.ranking.pareto)

    def portable(self) -> "Problem":
        """The problem without the database and the visual meshes, which are large and decide nothing."""
        modules = tuple(
            replace(module, bodies=tuple(replace(b, visuals=()) if b.shapes else b for b in module.bodies))
            for module in self.modules
        )
        obstacles = tuple(replace(obstacle, visuals=()) for obstacle in self.task.obstacles)
        return replace(self, modules=modules, task=replace(self.task, database=None, obstacles=obstacles))


def check_task(task: Task) -> None:
    """Refuse what is not a task."""
    expect(task, Task, "the task", "a Task from load_task or make_task")
    for goal in task.goals:
        expect(goal, Goal, "a goal", "made by make_task, which takes goals as dicts")


def fit_task(task: Task, ranking: Ranking) -> Task:
    """Check that the task defines the metrics asked of it; those of a motion turn `motion` on."""
    asked = {*ranking.names, *(requirement.metric for requirement in task.require)}
    needs = {"force_along": "direction", "stiffness_along": "direction", "stiffness_mismatch": "wanted_stiffness"}
    for name in sorted(asked & set(needs)):
        for goal in task.goals:
            if getattr(goal, needs[name]) is None:
                raise ModsearchError(
                    f"the task '{task.name}': {name} needs `{needs[name]}` in the task or in goal '{goal.name}'"
                )
    return replace(task, motion=True) if asked & set(MOTION_METRICS) else task


def check_arm_size(joints: int, beams: int) -> None:
    """Refuse arms that the kernel's records cannot hold."""
    for count, most, what in ((joints, MAX_DOF, "joints"), (beams, MAX_BEAMS, "elastic beams")):
        if count > most:
            raise ModsearchError(f"an arm may have at most {most} {what}, and here one has {count}")


def beam_count(modules: Iterable[Module]) -> int:
    """The elastic beams in these modules."""
    return sum(len(body.beams) for module in modules for body in module.bodies)
