"""What is wrong or suspicious in a task, as far as that shows without a search."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.checking.database import Fault, Finding, database_faults, findings_of
from modsearch.errors import ModsearchError, ModsearchWarning
from modsearch.files.document import Document, Doubt
from modsearch.files.fields import FORMAT
from modsearch.formats.load_database import find_db, read_db
from modsearch.formats.load_task import read_task
from modsearch.robot.module import Module
from modsearch.robot.stand_in import drift_of
from modsearch.space.decisions import ends_first
from modsearch.tasks.base_region import BaseRegion
from modsearch.tasks.buried import buried_goals
from modsearch.tasks.targets import Target
from modsearch.tasks.task import Task


@dataclass(frozen=True)
class CheckedTask:
    """A task, and the findings in it and in its database, errors first."""

    task: Task
    findings: tuple[Finding, ...]

    def to_dict(self) -> dict[str, Any]:
        """What `modsearch check --json` prints."""
        db, findings = self.task.database, [asdict(finding) for finding in self.findings]
        about = {"database": None if db is None else db.name, "modules": 0 if db is None else len(db)}
        return {"format": FORMAT, "task": self.task.name, **about, "goals": len(self.task.goals), "findings": findings}


def check_task_file(document: Document, db: str | None = None, *, base_region: bool = False) -> CheckedTask:
    """The findings in the task of `document`. `db` and `base_region` are as for `load_task`."""
    doubts: list[Doubt] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ModsearchWarning)
        database = None if db is None else read_db(find_db(db), doubts)
        task = read_task(replace(document, doubts=doubts), db=database, base_region=base_region)
        faults: list[Fault] = [*_mesh_faults(task), *_goal_faults(task)]
        if task.database is None:
            faults += [*doubts, ("unstated", None, "it names no modules; give a database with --db to check it too")]
        else:
            faults += [*database_faults(task.database, doubts), *_space_faults(task)]
    faults += [("file", None, str(each.message)) for each in caught if each.category is ModsearchWarning]
    return CheckedTask(task, findings_of(faults))


def _mesh_faults(task: Task) -> Iterator[Fault]:
    holders = [(obstacle.name, obstacle.shapes) for obstacle in task.obstacles]
    for name, shapes in [*holders, *dict.fromkeys(("payload", goal.payload.shapes) for goal in task.goals)]:
        try:
            for shape in shapes:
                _ = shape.mesh and shape.mesh.pieces
        except ModsearchError as error:
            yield "mesh", name, str(error)


def _goal_faults(task: Task) -> Iterator[Fault]:
    if not task.goals:
        yield "unstated", None, "it has no goals, so every arm does it"
    may_miss = "coverage" in task.rank_by or any(r.metric == "coverage" and r.low < 1 for r in task.require)
    for buried in buried_goals(task, regions=not may_miss):
        advice = "if the tool may enter that, name it in `touches`"
        yield "blocked", task.goals[buried.goal].name, f"{buried.finding}; {advice}"


def _space_faults(task: Task) -> Iterator[Fault]:
    try:
        space = task.space
        task.adjust_modules(list({m: None for edges in space.automaton.edges for m in edges}), space.db.known_ids)
    except ModsearchError as error:
        yield "space", None, str(error)
        return
    if not space.size:
        yield "space", None, "the space is empty: no modules mate into an arm under these options and this stock"
        return
    if any(figure.key in ("range", "lower", "upper") for override in task.overrides for figure in override.figures):
        return  # a slide may then be longer than its module says
    reach = ends_first(space.automaton).totals(max, _span)[0] / 1000
    for goal in (goal for goal in task.goals if goal.region is None):
        away = min(
            max(_least_distance(target, _nearest(base, region, target)) for target in goal.targets)
            for base, region in zip_longest(task.bases, task.base_regions)
        )
        if away > reach:
            yield "reach", goal.name, f"it lies {away:.3g} m from the base, and no arm is longer than {reach:.3g} m"


def _span(module: Module) -> int:
    """The most that its ends can lie apart, in mm; a base's from the mount."""
    frames = [module.inlet.pose, *(joint.pose for joint in module.joints), module.outlet.pose]
    span = sum(math.dist(a[:3, 3], b[:3, 3]) for a, b in pairwise(frames))
    span += sum(max(abs(joint.lower), abs(joint.upper)) for joint in module.joints if joint.type == "prismatic")
    return math.ceil(1000 * min(span + drift_of(module), 1e9))


def _nearest(base: Array, region: BaseRegion | None, target: Target) -> Array:
    """The position (3,) nearest to the target in the box about the base's region."""
    if region is None:
        return base[:3, 3]
    axes, halves = region.region.rotation, region.halves[:3]
    return np.asarray(base[:3, 3] + axes @ np.clip((target.pose[:3, 3] - base[:3, 3]) @ axes, -halves, halves))


def _least_distance(target: Target, base: Array) -> float:
    """From the base (3,) to any position inside the target's tolerance, in m; 0 unless that is a ball or a box."""
    widths: dict[str, float] = {t.projection: max(abs(t.low), abs(t.high)) for t in target.tolerances}
    slack = min(widths.get("r_sph", math.inf), math.hypot(*(widths.get(axis, math.inf) for axis in "xyz")))
    return max(math.dist(target.pose[:3, 3], base) - slack, 0.0)
