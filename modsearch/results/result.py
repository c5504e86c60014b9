"""One arm's result, and a search's."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

from modsearch.arrays import Array
from modsearch.files.output import jsonable
from modsearch.geometry.poses import rpy_from_rotation
from modsearch.metrics.ranking import Ranking
from modsearch.metrics.text import json_key
from modsearch.results.cautions import Caution, caution_lines
from modsearch.robot.assembly import Assembly
from modsearch.tasks.task import Task

FORMAT = 1
# The metrics that every result has in its JSON, and that a table shows unasked.
USUAL_METRICS = ("dof", "mass", "cost", "force", "stiffness", "cycle_time")
# The keys of a result that its jobs do not repeat.
_OF_THE_ARM = ("format", "rank", "name", "modules", "layout", "variants")


class GoalResult(NamedTuple):
    """An arm at a goal: its posture `q` (n,) and `torque` (n,), with the payload and the goal's force.

    Both are None where no posture was found. For a path they belong to the point of least feasible force, and
    `path` (targets, n) has every point. `problem` says what fails here. With an `approach`, `path` has the
    way in and out. In a region, all belongs to its worst world `pose` (4, 4).
    """

    name: str
    q: Array | None = None
    torque: Array | None = None
    problem: str | None = None
    path: Array | None = None
    pose: Array | None = None


class Trajectory(NamedTuple):
    """Postures `q` (samples, n) at the times `t` (s)."""

    t: Array
    q: Array


@dataclass(frozen=True, eq=False)
class Result:
    """One arm in one task.

    Attributes:
        assembly: The arm, with the task's overrides.
        base: The pose in the world at which it stands, (4, 4).
        metrics: By name, in SI units, for the postures in `goals`. One that is not known is absent, and one that
            nothing limits is infinite.
        goals: Its posture and torques at each goal.
        reason: Why it is not feasible; None if it is.
        rank: Its place in a search's list, from 1.
        trajectory: Its motion, if the task asks for one.
        examine: What gives `cautions`, which are worked out only when they are asked for.
        name: What a search calls an arm that it was asked to compare.
        variants: In a search for distinct layouts, how many other feasible arms of its layout were found.
        jobs: If it was judged in several tasks, its result in each, under the task's `name`. `metrics` are then
            those of the worst task, while `base`, `goals` and `trajectory` are those of the first.
    """

    assembly: Assembly
    base: Array
    metrics: dict[str, float]
    goals: tuple[GoalResult, ...]
    reason: str | None = None
    rank: int | None = None
    trajectory: Trajectory | None = None
    examine: Callable[[], tuple[Caution, ...]] = field(default=tuple, repr=False)
    name: str | None = None
    variants: int | None = None
    jobs: "tuple[Result, ...]" = ()

    @property
    def layout(self) -> str:
        """A short name for the arm's joints and how their axes lie, such as `R⊥R∥R`."""
        return self.assembly.layout

    @property
    def feasible(self) -> bool:
        """Whether the arm does the task."""
        return self.reason is None

    @property
    def estimated(self) -> list[str]:
        """The kinds of figure, such as `stiffness`, that are estimates in some module of this arm."""
        return sorted({key for module in self.assembly.modules for key in module.estimated})

    @property
    def cautions(self) -> tuple[Caution, ...]:
        """What the task left out, and this arm may fail by. Each has a `kind`, a `goal` or None, and a `message`."""
        return self.examine()

    def ranked(self, rank: int, examine: Callable[[], tuple[Caution, ...]] | None = None) -> "Result":
        """The same result at this place in a list, and perhaps with another source of cautions."""
        examine = examine or self.examine
        own = self.assembly, self.base, self.metrics, self.goals, self.reason
        return Result(*own, rank, self.trajectory, examine, jobs=self.jobs)

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON data."""
        goals = [
            {key: value for key, value in goal._asdict().items() if key not in ("path", "pose") or value is not None}
            | ({} if goal.pose is None else {"pose": _pose_data(goal.pose)})
            for goal in self.goals
        ]
        data = {
            "format": FORMAT,
            "rank": self.rank,
            **({} if self.name is None else {"name": self.name}),
            "modules": self.assembly.module_ids,
            "layout": self.layout,
            "variants": self.variants,
            "feasible": self.feasible,
            "reason": self.reason,
            **dict.fromkeys(USUAL_METRICS, math.nan),
            **{json_key(name): value for name, value in self.metrics.items()},
            "estimated": self.estimated,
            "cautions": [caution.to_dict() for caution in self.cautions],
            "base": _pose_data(self.base),
            "goals": goals,
        }
        data = dict(jsonable(data | ({"trajectory": self.trajectory._asdict()} if self.trajectory else {})))
        jobs = [{"task": j.name} | {k: v for k, v in j.to_dict().items() if k not in _OF_THE_ARM} for j in self.jobs]
        return data | {"jobs": jobs} if jobs else data

    def __str__(self) -> str:
        from modsearch.results.tables import result_text

        return result_text(self)

    def __repr__(self) -> str:
        verdict = "feasible" if self.feasible else "not feasible"
        return f"Result({self.assembly!r}, {verdict}" + (f", rank {self.rank})" if self.rank else ")")

    def _repr_html_(self) -> str:
        from modsearch.results.display import result_html

        return result_html(self)


def _pose_data(pose: Array) -> dict[str, Any]:
    return {"position": pose[:3, 3], "rpy": rpy_from_rotation(pose[:3, :3])}


def source_data(task: Task) -> dict[str, Any]:
    """What it takes to read a task again as it was searched, as JSON data."""
    return {**dict(zip_longest(("task", "db"), task.files)), "collisions": task.collisions, "motion": task.motion}


def tasks_data(tasks: Iterable[Task]) -> list[dict[str, Any]]:
    """The same for several, each with its name."""
    return [{"task": task.name, "source": source_data(task)} for task in tasks]


def bound_on(ranking: Ranking, best: float | None, open_bound: float | None) -> float | None:
    """The better of the `best` figure so far and of what an arm without a verdict could have."""
    if best is None or open_bound is None:
        return open_bound
    return max(best, open_bound) if ranking.higher_is_better(ranking.names[0]) else min(best, open_bound)


def gap_between(ranking: Ranking, best: float | None, open_bound: float | None) -> float | None:
    """The distance from the `best` figure to the bound, as a share of that figure."""
    if best is None or (bound := bound_on(ranking, best, open_bound)) is None:
        return None
    return 0.0 if bound == best else abs(best - bound) / abs(best) if best else None


class Rejection(NamedTuple):
    """`assemblies` dropped out for `reason`, at `goal` if it was one goal's doing; `proven` if by a bound."""

    reason: str
    goal: str | None
    assemblies: int
    proven: bool


@dataclass(frozen=True)
class Summary:
    """What became of a space: `checked`, `ruled_out` and `not_visited` add up to `space_size`.

    `evaluated` counts verdicts: the assemblies checked and, where no bound on the ranking is in use, those that a
    bound proved infeasible. `resumed` of them came from a stored run. No arm that was not visited can beat
    `open_bound` in the first metric.
    """

    space_size: int
    checked: int = 0
    ruled_out: int = 0
    evaluated: int = 0
    feasible: int = 0
    resumed: int = 0
    rejections: tuple[Rejection, ...] = ()
    open_bound: float | None = None

    @property
    def not_visited(self) -> int:
        """The assemblies of which nothing is known."""
        return self.space_size - self.checked - self.ruled_out

    def without_ranking_cuts(self) -> "Summary":
        """The account in which arms that were left out for their rank count as not visited."""
        void = [r for r in self.rejections if r.reason in ("ranking", "bounds")]
        checked = self.checked - sum(r.assemblies for r in void if not r.proven)
        ruled_out = self.ruled_out - sum(r.assemblies for r in void if r.proven)
        evaluated = min(self.evaluated, checked if self.evaluated == self.checked else checked + ruled_out)
        kept = tuple(r for r in self.rejections if r not in void)
        return Summary(
            self.space_size, checked, ruled_out, evaluated, self.feasible, min(self.resumed, evaluated), kept
        )


@dataclass(frozen=True, eq=False)
class SearchResult:
    """What a search found.

    Attributes:
        task: The task as it was searched.
        ranking: The metrics by which arms were compared.
        summary: What became of the space, in counts.
        results: The best arms, first to last.
        closest: If there is none, up to three arms that came nearest.
        notes: Sentences on what the ranking rests on.
        compared: The arms that were given to `compare`, feasible or not.
        others: The further tasks that each arm had to do, if any.
    """

    task: Task
    ranking: Ranking
    summary: Summary
    results: tuple[Result, ...]
    closest: tuple[Result, ...] = ()
    notes: tuple[str, ...] = field(default=())
    compared: tuple[Result, ...] = ()
    others: tuple[Task, ...] = ()

    @property
    def tasks(self) -> tuple[Task, ...]:
        """The first task and the others."""
        return self.task, *self.others

    @property
    def complete(self) -> bool:
        """Whether every assembly was checked or ruled out by a bound."""
        return not self.summary.not_visited

    @property
    def bound(self) -> float | None:
        """No arm in the space does better in the first metric. None if no such figure is known."""
        return bound_on(self.ranking, *self._best_and_open())

    @property
    def gap(self) -> float | None:
        """How far the first arm's figure is from the `bound`, as a share of that figure; 0 if it is proven best."""
        return gap_between(self.ranking, *self._best_and_open())

    def _best_and_open(self) -> tuple[float | None, float | None]:
        best = self.results[0].metrics.get(self.ranking.names[0]) if self.results else None
        # For such a metric only a few bases of a region are compared.
        sampled = any(t.base_regions for t in self.tasks) and self.ranking.needs_exact_checks(self.ranking.names[0])
        return best, best if self.complete and not sampled else self.summary.open_bound

    @property
    def caution_lines(self) -> list[str]:
        """Each kind of caution once, with the ranks that drew it and its remedy."""
        return caution_lines((result.rank or place, result.cautions) for place, result in enumerate(self.results, 1))

    def to_dict(self) -> dict[str, Any]:
        """The search as strict JSON data."""
        counts = ("space_size", "evaluated", "feasible", "resumed", "checked", "ruled_out", "not_visited")
        return {
            "format": FORMAT,
            "task": self.task.name,
            "source": source_data(self.task),
            **({"tasks": tasks_data(self.tasks)} if self.others else {}),
            "pareto" if self.ranking.pareto else "rank_by": list(self.ranking.names),
            "distinct": "layout" if self.ranking.distinct else None,
            **{name: getattr(self.summary, name) for name in counts},
            "complete": self.complete,
            **jsonable({"bound": self.bound, "gap": self.gap}),
            "rejections": [rejection._asdict() for rejection in self.summary.rejections],
            "notes": list(self.notes),
            "results": [result.to_dict() for result in self.results],
            "closest": [result.to_dict() for result in self.closest],
            "compared": [result.to_dict() for result in self.compared],
        }

    def to_csv(self) -> str:
        """The results as CSV, one arm a row."""
        from modsearch.results.tables import search_csv

        return search_csv(self)

    def _repr_html_(self) -> str:
        from modsearch.results.tables import search_html

        return search_html(self)

    def __str__(self) -> str:
        from modsearch.results.tables import search_text

        return search_text(self)

    def __repr__(self) -> str:
        return f"SearchResult({self.task.name!r}, {len(self.results)} results, complete={self.complete})"
