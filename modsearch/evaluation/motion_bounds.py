"""Lower bounds on the cycle time and the energy, which need no plan. See docs/bounds.md."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.problem import Problem
from modsearch.kernels.model.drives import speed_limit
from modsearch.kernels.model.target_packing import enclosure
from modsearch.kernels.protocol import Screen
from modsearch.metrics.ranking import Ranking
from modsearch.robot.module import Module
from modsearch.robot.stand_in import drift_of
from modsearch.tasks.task import Task

# The kernel's postures are those of float32, and the energy is summed over samples: s or J for each stop, and shares.
_ROUNDING, _SHARES = 2e-3, (1.0, 0.98)

# The greatest sum over any arm's modules of a figure, which is given for a module's number.
Greatest = Callable[[Callable[[int], float]], float]


def has_motion_bounds(problem: Problem) -> bool:
    """Whether postures bound the motion in some task: it has goals, and neither a path nor a region for the base."""
    tasks = () if problem.reference else problem.tasks
    return any(t.goals and not t.base_regions and all(len(g.targets[g.core]) == 1 for g in t.goals) for t in tasks)


def motion_bounds(problem: Problem, screen: Screen, rows: Array, to_beat: float) -> Array:
    """Each arm's MOTION_METRICS at best (rows, 2), in a problem of one task; see `Screen`."""
    task = problem.task
    if not (has_motion_bounds(problem) and len(rows)):
        return np.zeros((len(rows), 2))
    stops = tuple(problem.first_sample.spans[stop.goal][-1] for stop in task.itinerary)
    pauses = sum(stop.dwell for stop in task.itinerary)
    rounding = _ROUNDING * len(stops)
    # The kernel stops once a bound is above this, and it must still be above `to_beat` in the end.
    enough = to_beat - pauses + rounding
    found = np.min([screen.motion_bounds(rows, b, stops, enough) for b in range(len(task.bases))], axis=0)
    return np.asarray(np.maximum(found * _SHARES - rounding, 0) + np.array([pauses, 0]))


def time_to_beat(ranking: Ranking, cutoff: Array, hope: Array | None = None) -> float:
    """The cycle time (s) above which no arm can be listed, or none whose other values are at best `hope`."""
    if "cycle_time" not in ranking.built_in or not len(cutoff):
        return math.inf
    hope = np.full(len(ranking.columns), math.nan) if hope is None else hope
    place, keys = ranking.key_names.index("cycle_time"), ranking.keys(hope[None])[0]
    if ranking.pareto:
        return float(cutoff[np.delete(cutoff <= keys, place, axis=1).all(axis=1), place].min(initial=math.inf))
    return float(cutoff[0, place]) if (keys[:place] >= cutoff[0, :place]).all() else math.inf


def least_cycle_time_in(problem: Problem, greatest: Greatest) -> float:
    """s. That of any arm of a space, from how fast the tool of the longest with the fastest joints could go."""
    return max(_least_in_task(each.task, each.modules, greatest) for each in problem.each)


def _least_in_task(task: Task, modules: tuple[Module, ...], greatest: Greatest) -> float:
    def speed_of(kind: str) -> float:
        return greatest(lambda k: sum(speed_limit(joint) for joint in modules[k].joints if joint.type == kind))

    turn_rate, reach = speed_of("revolute"), greatest(lambda k: _length(modules[k]))
    speeds = (
        min(speed_of("prismatic") + (turn_rate and turn_rate * reach), task.max_tool_speed),
        min(turn_rate, task.max_tool_turn_rate),
    )
    passed, time = [], 0.0
    for stop in task.itinerary:
        targets = task.goals[stop.goal].targets
        passed += [targets[0 if stop.at_start else -1]] if stop.again else [targets[0], targets[-1]]
        time += stop.dwell
    for start, end in pairwise(passed):
        shift, _, tilt = np.add(enclosure(start), enclosure(end))
        distance = math.dist(start.pose[:3, 3], end.pose[:3, 3]) - shift
        angle = math.acos(np.clip(start.pose[:3, 2] @ end.pose[:3, 2], -1, 1)) - tilt
        time += max([0.0, *(way / speed for way, speed in zip((distance, angle), speeds, strict=True) if speed)])
    return float(time)


def _length(module: Module) -> float:
    """m. The most that it puts between its inlet and its outlet."""
    travel = sum(max(-joint.lower, joint.upper) for joint in module.joints if joint.type == "prismatic")
    return sum(float(np.linalg.norm(segment.end[:3, 3])) for segment in module.segments) + travel + drift_of(module)
