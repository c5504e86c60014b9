"""What must stay clear on each leg of a motion, and the short lifts that leave a touched obstacle."""

from collections.abc import Iterator

import numpy as np

from modsearch.arrays import Array
from modsearch.collision.scene import Scene
from modsearch.motion.clearance import Clearance
from modsearch.tasks.carrying import carried_shapes
from modsearch.tasks.task import Task

# m. The lengths of lift that are tried, shortest first, and the room that a lift adds where it can.
_LIFTS = 0.002 * 1.5 ** np.arange(13)
_ROOM = 0.005
# m. The lever at which a turn of the tool counts as much as a shift, and the damping near a singular posture.
_LEVER = 0.1
_DAMPING = 0.01
# rad or m. No joint moves farther in a lift.
_MOST_TRAVEL = 1.0


class Passages:
    """One arm's clearances in one task. Goals are given by their numbers, and a move by the two that it joins."""

    def __init__(self, scene: Scene, task: Task) -> None:
        self._scene, self._task = scene, task
        self._clearances: dict[Scene, Clearance] = {}
        self._moves: dict[tuple[int, int], Scene] = {}
        self._lifts: dict[tuple[Scene, bytes], Array | None] = {}

    def along(self, goal: int) -> Clearance:
        """On a goal's path and stroke."""
        return self._clearance(self._scene.at(self._task.goals[goal]))

    def between(self, goals: tuple[int, int]) -> Clearance:
        """On a move, apart from its lifts."""
        return self._clearance(self._moving(goals))

    def lifted(self, goals: tuple[int, int], side: int, q: Array) -> Array | None:
        """Where a move is clear of all obstacles, next to its start (`side` 0) or end (1) in the posture `q` (n,).

        That is `q` itself unless the tool or the payload touches something there. None means that there is no way.
        """
        moving, goal = self._moving(goals), self._task.goals[goals[side]]
        touching = self._touching(goals, side)
        if moving is self._scene.at(goal):
            return q
        if (key := (touching, q.tobytes())) not in self._lifts:
            self._lifts[key] = q if moving.free(q) else self._lift(moving, touching, q) if touching.free(q) else None
        return self._lifts[key]

    def obstruction(self, goals: tuple[int, int], side: int, postures: Array) -> str | None:
        """Why a move can start (`side` 0) or end (1) in none of `postures` (k, n), if so."""
        if any(self.lifted(goals, side, q) is not None for q in postures):
            return None
        names = [self._task.goals[number].name for number in goals]
        if contact := self._touching(goals, side).collision(postures[0]):
            return (
                f"the payload of goal '{names[0]}' is carried to goal '{names[1]}', where {contact}; "
                "give the goal where it is put down the same payload"
            )
        contact = self._moving(goals).collision(postures[0])
        return f"at goal '{names[side]}', {contact}, and no short lift frees it; give the goal a longer `approach`"

    def _moving(self, goals: tuple[int, int]) -> Scene:
        if goals not in self._moves:
            self._moves[goals] = self._scene.holding(carried_shapes(self._task, *goals))
        return self._moves[goals]

    def _touching(self, goals: tuple[int, int], side: int) -> Scene:
        return self._scene.holding(self._moving(goals).carried, self._task.goals[goals[side]].touches)

    def _clearance(self, scene: Scene) -> Clearance:
        if scene not in self._clearances:
            self._clearances[scene] = Clearance(scene)
        return self._clearances[scene]

    def _lift(self, moving: Scene, touching: Scene, q: Array) -> Array | None:
        """The end of the shortest straight move from `q` that is free in `touching` and ends free in `moving`."""
        chain, clearance = moving.assembly.chain, self._clearance(touching)
        lower, upper = chain.figures("lower"), chain.figures("upper")

        def serves(end: Array) -> bool:
            in_range = ((lower <= end) & (end <= upper) & (np.abs(end - q) <= _MOST_TRAVEL)).all()
            return bool(in_range) and moving.free(end) and clearance.clear(np.array([q, end]))

        ways = list(_ways_out(moving, q, self._task))
        for length in _LIFTS:
            for way in ways:
                if serves(end := q + length * way):
                    return end + _ROOM * way if serves(end + _ROOM * way) else end
        return None


def _ways_out(scene: Scene, q: Array, task: Task) -> Iterator[Array]:
    """Joint motions (n,) per metre that the tool moves: back along its z, up, along other axes, or by one joint."""
    chain = scene.assembly.chain
    frames = chain.frames(q, scene.base)
    axes, tool = frames[1:-1, :3, 2], frames[-1]
    turns = np.array([joint.type == "revolute" for joint in chain.joints], bool)[:, None]
    linear = np.where(turns, np.cross(axes, tool[:3, 3] - frames[1:-1, :3, 3]), axes)
    columns = np.hstack([linear, _LEVER * axes * turns])
    inverse = np.linalg.solve(columns @ columns.T + _DAMPING**2 * np.eye(len(q)), linear)
    sides = np.concatenate([np.eye(3)[::-1], tool[:3, :3].T])
    shifts = np.concatenate([[-tool[:3, 2], -task.gravity], sides, -sides])
    for way in (*shifts @ inverse.T, *np.eye(len(q)), *-np.eye(len(q))):
        if (speed := np.linalg.norm(way @ columns)) > 1e-9:
            yield way / speed
