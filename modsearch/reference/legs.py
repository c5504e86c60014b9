"""The legs that a task's motion must consist of, each from rest to rest."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from modsearch.arrays import Array
from modsearch.tasks.targets import Target
from modsearch.tasks.task import Goal, Task


class Leg(NamedTuple):
    """A move to `goal`, a path or stroke of it, or a pause there.

    It passes the targets `between` in order and ends in the posture `end` (n,), or anywhere if that is None. The arm
    may be carrying the payload of any goal in `carried`, of which `goal` is the first. A pause lasts `dwell` seconds.
    """

    kind: Literal["move", "path", "pause"]
    goal: Goal
    carried: tuple[Goal, ...]
    end: Array | None
    between: tuple[Target, ...] = ()
    dwell: float = 0.0


def legs_of(task: Task, postures: Array) -> Iterator[Leg]:
    """The legs through `postures` (all goals' targets, n). The last is whatever follows the last stop."""
    stops = task.itinerary
    goals = [task.goals[stop.goal] for stop in stops]
    for number, (stop, goal) in enumerate(zip(stops, goals, strict=True)):
        path = postures[task.target_spans[stop.goal]]
        before, after = goals[max(number - 1, 0)], goals[min(number + 1, len(goals) - 1)]
        first, last = goal.core.start, goal.core.stop - 1
        if stop.again:
            # A return does none of the goal's path.
            path, first, last = path[[0 if stop.at_start else -1]], 0, 0
        yield Leg("move", goal, (goal, before), path[0])
        if first:
            # A closed motion comes to its first goal from its last.
            before = goals[-2] if task.closed and not number else before
            yield Leg("path", goal, (goal, before), path[first], goal.targets[1:first])
        if last > first:
            yield Leg("path", goal, (goal,), path[last], goal.targets[first + 1 : last])
        if stop.dwell:
            yield Leg("pause", goal, (goal,), path[last], dwell=stop.dwell)
        if first:
            yield Leg("path", goal, (goal, after), path[-1], goal.targets[last + 1 : -1])
    if goals:
        yield Leg("move", goals[-1], (goals[-1],), None)
