"""Sentences that say why a posture, or an arm, fails and by how much."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from modsearch.arrays import Array
from modsearch.mechanics.loads import share_used
from modsearch.metrics.text import format_figure
from modsearch.reference.ik import ReferenceSolver
from modsearch.reference.sections import rated_connectors
from modsearch.reference.statics import GoalStatics, at_worst, too_poor
from modsearch.robot.chain import Chain
from modsearch.tasks.targets import ORIENTATION_PROJECTIONS, Target
from modsearch.tasks.task import Task

_STARTS = 24


def out_of_reach(chain: Chain, base: Array, targets: Sequence[Target]) -> str:
    """How far the nearest posture found is from a goal's target, or from a point of its path, that none meets."""
    solver = ReferenceSolver(chain, base)
    for number in sorted({(len(targets) - 1) * quarter // 4 for quarter in range(5)}):
        if miss := _miss(solver, targets[number]):
            return miss if len(targets) == 1 else f"point {number + 1} of {len(targets)}: {miss}"
    return "no posture was found inside the tolerance"


def _miss(solver: ReferenceSolver, target: Target) -> str | None:
    def nearest(turned: bool) -> tuple[float, float]:
        tries = (solver.descend(target, start, turned=turned) for start in solver.starts(_STARTS, 0))
        pose = solver.pose(min(tries, key=lambda found: found[1])[0])
        misses = [0.0, 0.0]
        for tolerance in target.tolerances:
            if tolerance.projection not in ("phi", "theta"):
                turns = tolerance.projection in ORIENTATION_PROJECTIONS
                misses[turns] = max(misses[turns], float(tolerance.excess(pose)))
        return misses[0], misses[1]

    if distance := nearest(False)[0]:
        return f"{_length(distance)} out of reach"
    distance, angle = nearest(True)
    misses = [*([_length(distance)] if distance else []), *([f"{math.degrees(angle):.2g}°"] if angle else [])]
    if not misses:
        return None
    return f"the position is in reach, but not with this orientation: the nearest posture is {' and '.join(misses)} off"


def overload(chain: Chain, task: Task, measured: GoalStatics) -> str | None:
    """The joint, or else the connector, that is overloaded most, for one arm at one goal; None if none is."""
    if measured.held.all():
        return None
    if measured.driven.all():
        return _past_rating(chain, measured.connector_loads[0].max(axis=0))
    limits = task.torque_limits(chain.joints)
    needs = np.maximum(abs(measured.holding[0]), abs(measured.working[0])).max(axis=0)
    joint = int(np.argmax(needs / np.maximum(limits, 1e-300)))
    unit = "N·m" if chain.joints[joint].type == "revolute" else "N"
    need, limit = _told_apart(needs[joint], limits[joint])
    return f"joint {joint + 1} needs {need} {unit} and has {limit}"


def _past_rating(chain: Chain, loads: Array) -> str:
    connectors = [c for number, link in enumerate(chain.links) for c in rated_connectors(link, number == chain.dof)]
    use = share_used(loads, np.array([connector.ratings for connector in connectors]))
    number, kind = divmod(int(use.argmax()), 2)
    load, rating = _told_apart(loads[number, kind], connectors[number].ratings[kind])
    return f"the connector {connectors[number].name} carries {load} {('N', 'N·m')[kind]} and is rated for {rating}"


def _told_apart(need: float, limit: float) -> tuple[str, str]:
    digits = next(
        d for d in range(3, 18) if (f"{need:.{d}g}" != f"{limit:.{d}g}" and "e+" not in f"{need:.{d}g}") or d == 17
    )
    return f"{need:.{digits}g}", f"{limit:.{digits}g}"


def unmet_at_goal(task: Task, measured: GoalStatics) -> str | None:
    """A requirement that one arm's posture at one goal is too poor for, if any."""
    name = too_poor(task, measured)
    return name and unmet(task, {name: float(at_worst(name, measured.metrics[name][0]))})


def unmet(task: Task, values: Mapping[str, float]) -> str | None:
    """The first requirement that these values break, if any. Values that are absent break none."""
    for requirement in task.require:
        name, value = requirement.metric, values.get(requirement.metric, math.nan)
        if value < requirement.low:
            return f"{name} is {format_figure(name, value)} and must be at least {format_figure(name, requirement.low)}"
        if value > requirement.high:
            return f"{name} is {format_figure(name, value)} and must be at most {format_figure(name, requirement.high)}"
    return None


def _length(metres: float) -> str:
    return (
        f"{metres:.3g} m" if metres >= 1 else f"{metres * 100:.2g} cm" if metres >= 0.01 else f"{metres * 1000:.2g} mm"
    )
