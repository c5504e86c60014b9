"""Which payload's shapes ride on the move between two goals."""

from itertools import pairwise

import numpy as np

from modsearch.geometry.shapes import Shape
from modsearch.tasks.task import Task


def carried_shapes(task: Task, before: int, after: int) -> tuple[Shape, ...]:
    """The shapes in the tool's frame on the move from goal number `before` to goal number `after`.

    An object is taken up at the first of the goals in a row that have it, and put down at the last of them. If only
    one goal has it, that is where it is taken up, and it is put down at the next.
    """
    shapes = task.goals[before].payload.shapes
    if not shapes or same_shapes(shapes, task.goals[after].payload.shapes):
        return shapes
    # A closed cycle begins afresh, so its return brings nothing to the first goal.
    stops = task.itinerary[:-1] if task.closed else task.itinerary
    earlier = (one.goal for one, two in pairwise(stops) if two.goal == before != one.goal)
    return () if any(same_shapes(shapes, task.goals[goal].payload.shapes) for goal in earlier) else shapes


def same_shapes(first: tuple[Shape, ...], second: tuple[Shape, ...]) -> bool:
    """Whether two payloads are one object."""
    return first is second or (len(first) == len(second) and all(map(_same_shape, first, second)))


def _same_shape(first: Shape, second: Shape) -> bool:
    if (first.kind, first.size) != (second.kind, second.size) or not np.allclose(first.pose, second.pose, 0, 1e-9):
        return False
    # A stored run has a copy of a mesh for each goal.
    one, two = ([piece.vertices for piece in shape.mesh.pieces] if shape.mesh else [] for shape in (first, second))
    return len(one) == len(two) and all(map(np.array_equal, one, two))
