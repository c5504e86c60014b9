"""All that a worker needs to judge assemblies, given as rows of module numbers."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.evaluation.outcome import Finds
from modsearch.kernels.model.target_packing import room_in
from modsearch.kernels.protocol import MAX_BEAMS
from modsearch.metrics.ranking import LAYOUT, Ranking
from modsearch.metrics.registry import BUILT_IN, MOTION_METRICS, SUMS
from modsearch.robot.assembly import Assembly, PairRule
from modsearch.robot.layout import LayoutCodes
from modsearch.robot.module import Module
from modsearch.robot.numbering import Numbering, numbers_in
from modsearch.robot.owned import Savings
from modsearch.space.options import MAX_DOF
from modsearch.tasks.cases import Sample, is_varied, sample_task
from modsearch.tasks.jobs import goal_of_job
from modsearch.tasks.overrides import adjusted_member
from modsearch.tasks.task import Task

if TYPE_CHECKING:
    from modsearch.collision.scene import Cell, Scene

MAX_MODULES = 32_000
# The places in SUMS of those that differ among the members of a range.
STEPPED = [SUMS.index("mass"), SUMS.index("cost"), SUMS.index("to_buy")]
TO_BUY = STEPPED[-1]
_TIGHT = 0.011  # rad


class AdjustedTask(NamedTuple):
    """What differs among the tasks of one problem; see `Problem`."""

    task: Task
    modules: tuple[Module, ...]
    members: dict[int, Module]


@dataclass(frozen=True, eq=False)
class Problem:
    """`modules` are adjusted by the task and sorted by id. For rows, see `robot/numbering.py`.

    An arm has at most `joints` joints, and `size` arms may come. `reference` takes the reference screen. A job
    returns only its best `most_finds` arms, if no stored run wants them all. With `confirm_each`, an arm counts as
    feasible only once it is confirmed. A problem that `sifts` tries arms on a relaxed one first, and whole sets of them
    if it has `twins`: groups of module numbers. For the `ceilings`, see `find_ceilings`. A stored run has the
    `members` of ranges that it names, by their entries in a row.

    An arm must do the `others` too. The first task then gives the sums, and `each` has a problem for every task alone.
    With `defers_checks`, arms wait on the shortlist even where the exact checks are cheap.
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
    reference: bool = False
    most_finds: int | None = None
    confirm_each: bool = False
    sifts: bool = False
    twins: tuple[tuple[int, ...], ...] = ()
    ceilings: dict[str, Array] = field(default_factory=dict)
    members: dict[int, Module] = field(default_factory=dict)
    others: tuple[AdjustedTask, ...] = ()
    defers_checks: bool = False

    @property
    def each(self) -> tuple["Problem", ...]:
        """The problem of each task alone, in which rows mean the same."""
        return self._apart if self.others else (self,)

    @cached_property
    def _apart(self) -> tuple["Problem", ...]:
        return replace(self, others=()), *(replace(self, **other._asdict(), others=()) for other in self.others)

    @property
    def tasks(self) -> tuple[Task, ...]:
        """The first task and the others."""
        return self.task, *(other.task for other in self.others)

    def with_tasks(self, change: Callable[[Task], Task]) -> "Problem":
        """The problem with every task changed so."""
        others = tuple(other._replace(task=change(other.task)) for other in self.others)
        return replace(self, task=change(self.task), others=others)

    @cached_property
    def goal_names(self) -> list[str]:
        """What a goal's number stands for. Of several tasks, each has a number of its own before those of its goals."""
        if not self.others:
            return [goal.name for goal in self.task.goals]
        return [goal_of_job(task.name, name) for task in self.tasks for name in (None, *(g.name for g in task.goals))]

    def first_goal(self, task: int) -> int:
        """What is added to the number of a goal, or to NO_GOAL, in the task of this number."""
        return sum(len(earlier.goals) + 1 for earlier in self.tasks[:task]) + bool(self.others)

    @property
    def has_base_region(self) -> bool:
        """Whether some task's base has a region."""
        return any(task.base_regions for task in self.tasks)

    @cached_property
    def numbering(self) -> Numbering:
        """What the entries of its rows stand for."""
        return Numbering(self.modules, partial(adjusted_member, self.task), self.members)

    @property
    def is_continuous(self) -> bool:
        """Whether lengths or the base come from ranges, which are searched from coarse to fine."""
        return self.numbering.has_ranges or self.has_base_region

    @property
    def samples_bases(self) -> bool:
        """Whether the base has a region, and the ranking a metric that only the exact checks know."""
        return self.has_base_region and any(map(self.ranking.needs_exact_checks, self.ranking.names))

    def __getstate__(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if key not in ("numbering", "stands_freely", "_apart")}

    def assembly(self, row: Array | Sequence[int]) -> Assembly:
        """The arm that a row stands for."""
        entries = row.tolist() if isinstance(row, np.ndarray) else row
        module = self.numbering.module if self.numbering.has_ranges else self.modules.__getitem__
        return Assembly(tuple([module(k) for k in entries if k >= 0]), self.rule, self.database_name)

    def dofs(self, rows: Array) -> Array:
        """The joints of each module of these rows."""
        return np.asarray(self.module_sums[numbers_in(rows), SUMS.index("dof")])

    def joints_with_virtual(self, rows: Array) -> Array:
        """The joints of each row, with one for each entry that holds several members of a range."""
        return np.asarray((self.dofs(rows) + (self.numbering.spans(rows)[1] > 1)).sum(axis=1))

    def heads_of(self, rows: Array) -> list[tuple[int, ...]]:
        """Each row up to its first joint: what is fixed to the world."""
        joints = self.dofs(rows) > 0
        ends = np.where(joints.any(axis=1), joints.argmax(axis=1) + 1, (rows >= 0).sum(axis=1))
        return [tuple(row[:end]) for row, end in zip(rows.tolist(), ends.tolist(), strict=True)]

    def order(self, values: Array, rows: Array) -> Array:
        """The indices that sort arms, best first."""
        return self.ranking.order(values, self.numbering.in_order_of_ids(rows))

    def blank_values(self, rows: Array) -> Array:
        """A table of values that has only the sums, and the layouts if the ranking tells them apart."""
        values = np.full((len(rows), len(self.ranking.columns)), math.nan)
        sums = np.einsum("ijk->ik", self.module_sums.take(numbers_in(rows), 0))
        if self.numbering.has_ranges:
            sums[:, STEPPED] += self.numbering.surplus(rows).sum(axis=1)[:, [0, 1, 1]]
        if self.task.owned:
            sums[:, TO_BUY] = np.maximum(sums[:, TO_BUY] - self.savings.on(numbers_in(rows), self.costs(rows)), 0)
        values[:, self.ranking.sum_columns] = sums.round(9)
        if self.ranking.distinct:
            values[:, self.ranking.column(LAYOUT)] = self._layouts.of(numbers_in(rows))
        return values

    def costs(self, rows: Array) -> Array:
        """The least cost of each entry."""
        costs = self.module_sums[numbers_in(rows), TO_BUY]
        return np.asarray(costs + self.numbering.surplus(rows)[..., 1] if self.numbering.has_ranges else costs)

    @cached_property
    def savings(self) -> Savings:
        """What the task's `owned` saves."""
        return Savings(self.modules, self.task.owned)

    def asks_for(self, name: str) -> bool:
        """Whether a built-in metric is ranked by, or limited."""
        return name in self.ranking.built_in or any(r.metric == name for task in self.tasks for r in task.require)

    @cached_property
    def _layouts(self) -> LayoutCodes:
        return LayoutCodes(self.modules)

    def blank_finds(self, rows: Array) -> Finds:
        """Arms of which only the sums are known."""
        if self.others:
            return self.in_all([each.blank_finds(rows) for each in self.each])
        postures, nothing = np.zeros((len(rows), self.task.target_count, self.joints)), np.full(len(rows), None)
        return Finds(rows, np.full(len(rows), -1), postures, self.blank_values(rows), nothing, nothing.copy())

    def in_all(self, by_task: Sequence[Finds]) -> Finds:
        """The same arms in each task as one, with the values of the worst task."""
        if not self.others:
            return by_task[0]
        values = self.ranking.worst_of([finds.values for finds in by_task])
        return by_task[0]._replace(values=values, by_task=tuple(by_task))

    @cached_property
    def is_varied(self) -> bool:
        """Whether some goal has a region, an uncertainty or a stroke."""
        return any(is_varied(goal) for task in self.tasks for goal in task.goals)

    @cached_property
    def needed_joints(self) -> int:
        """An arm with more joints has some to spare at a goal."""
        goals = (goal for task in self.tasks for goal in task.goals)
        return min((6 - room_in(list(goal.targets[0].tolerances))[0] for goal in goals), default=MAX_DOF)

    @cached_property
    def may_miss(self) -> bool:
        """Whether an arm may miss some of a region."""
        limits = [requirement.low for requirement in self.task.require if requirement.metric == "coverage"]
        ranked = "coverage" in self.ranking.built_in and any(goal.region for goal in self.task.goals)
        return limits[0] < 1 if limits else ranked

    @cached_property
    def first_sample(self) -> Sample:
        """The cases that the bounds and the screen try on every arm."""
        return sample_task(self.task, dense=False, partial=self.may_miss)

    @cached_property
    def optimism(self) -> float:
        """The factor by which the full search for an arm's postures can beat the screen's."""
        if self.others:
            return max(each.optimism for each in self.each)
        if self.sifts and not (self.is_varied or self.is_continuous):
            rooms = [room_in(list(goal.targets[0].tolerances)) for goal in self.task.goals]
            # Isolated postures differ only within a tight tolerance, with no null space to climb in.
            if all(self.joints + freedom <= 6 and slack <= _TIGHT for freedom, slack in rooms):
                return 1.005
        return 1.02

    def meets_requirements(self, values: Array) -> Array:
        """For each arm, whether no value that is known breaks `require`."""
        met = np.ones(len(values), bool)
        for requirement in self.task.require:
            column = values[:, self.ranking.column(requirement.metric)]
            met &= ~((column < requirement.low) | (column > requirement.high))
        return met

    @cached_property
    def module_sums(self) -> Array:
        """What each module adds to each of SUMS (modules + 1, sums); the last row, of zeros, is for the padding."""
        keys = [BUILT_IN[name].key for name in SUMS]
        return np.array([*([getattr(module, key) for key in keys] for module in self.modules), [0] * len(SUMS)], float)

    def scene(self, assembly: Assembly, base: int) -> "Scene | None":
        """The arm in its cell at this `base`, or None where collisions are off."""
        if not self.task.collisions:
            return None
        from modsearch.collision.scene import Scene

        return Scene(assembly, self._cell, self.task.base_pose(base))

    def mounted_freely(self, row: Array | Sequence[int], base: int) -> bool:
        """Whether the part of an arm that is fixed to the world stays out of the obstacles."""
        scene = self.scene(self.assembly(row), base)
        return scene is None or scene.mounted_freely

    @cached_property
    def stands_freely(self) -> Callable[[tuple[int, ...], int], bool]:
        """`mounted_freely` for one of `heads_of`, which many arms share."""
        return lru_cache(16_384)(self.mounted_freely)

    @cached_property
    def _cell(self) -> "Cell":
        from modsearch.collision.scene import Cell

        return Cell.of(self.task)

    @property
    def lists_all(self) -> bool:
        """Whether every feasible arm must be found, so that no bound on the ranking applies."""
        return self.exhaustive or (self.ranking.top is None and not self.ranking.pareto)

    def portable(self) -> "Problem":
        """The problem without the database and the visual meshes, which are large and decide nothing."""
        first, *others = (each._portable() for each in self.each)
        return replace(self, **first._asdict(), others=tuple(others))

    def _portable(self) -> AdjustedTask:
        modules = tuple(
            replace(module, bodies=tuple(replace(b, visuals=()) if b.shapes else b for b in module.bodies))
            for module in self.modules
        )
        obstacles = tuple(replace(obstacle, visuals=()) for obstacle in self.task.obstacles)
        return AdjustedTask(replace(self.task, database=None, obstacles=obstacles), modules, self.members)


def fit_task(task: Task, ranking: Ranking, others: Sequence[Task] = ()) -> Task:
    """Check that the task defines the metrics asked of it; those of a motion turn `motion` on.

    For coverage it is enough that one of the `others`, which the same arm must do, has a region.
    """
    covered = {"coverage" for other in others for goal in other.goals if goal.region}
    asked = {*ranking.built_in} - covered | {requirement.metric for requirement in task.require}
    limited = {r.metric for require in (task.require, *(goal.require for goal in task.goals)) for r in require}
    for name in limited & {metric.name for metric in ranking.own}:
        raise ModsearchError(f"the task '{task.name}' limits the built-in {name}, so your metric needs another name")
    if "coverage" in asked and not any(goal.region for goal in task.goals):
        raise ModsearchError(f"the task '{task.name}': coverage needs a goal with a `region`")
    for name in sorted({r.metric for goal in task.goals for r in goal.require} | asked & set(BUILT_IN)):
        for key, goal in product(BUILT_IN[name].needs, task.goals):
            if getattr(goal, key) is None and (name in asked or any(r.metric == name for r in goal.require)):
                raise ModsearchError(
                    f"the task '{task.name}': {name} needs `{key}` in the task or in goal '{goal.name}'"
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
