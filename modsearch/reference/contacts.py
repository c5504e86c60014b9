"""Which samples of a motion's leg are free, with what is carried there and what may be touched."""

from typing import TYPE_CHECKING

import numpy as np

from modsearch.arrays import Array
from modsearch.reference.legs import Leg
from modsearch.tasks.carrying import carried_shapes
from modsearch.tasks.task import Task

if TYPE_CHECKING:
    from modsearch.collision.scene import Scene

# rad or m. A sample this close to the posture at a move's end is that posture.
_SAME = 2e-6


def free_samples(scene: "Scene", task: Task, leg: Leg, q: Array) -> Array:
    """Which postures of `q` (m, n), from the leg's start on, may be on it, (m,).

    On a move, what a goal touches may be touched only in unbroken contact from that goal on, or up to it.
    """
    if leg.kind != "move" or leg.end is None:
        return np.array([scene.at(leg.goal).free(posture) for posture in q])
    after, before = leg.carried
    shapes = carried_shapes(task, task.goals.index(before), task.goals.index(after))
    clear = np.array([scene.holding(shapes).free(posture) for posture in q])
    free, contacts = clear.copy(), np.cumsum(clear)
    for goal, end in ((before, q[0]), (after, leg.end)):
        if goal.touches:
            at_end = ~clear & (np.abs(q - end).max(axis=1) <= _SAME)
            for sample in np.flatnonzero(~free & np.isin(contacts, contacts[at_end])):
                free[sample] = scene.holding(shapes, goal.touches).free(q[sample])
    return free
