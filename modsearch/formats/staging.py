"""What an export with a scene holds besides the arm."""

from typing import NamedTuple

from modsearch.arrays import Array
from modsearch.tasks.task import Payload, Task


class Keyframe(NamedTuple):
    """A named posture `q` (n,), and the `torque` (n,) that holds the arm and the staged payload there."""

    name: str
    q: Array
    torque: Array


class Staging(NamedTuple):
    """An arm at `base` (4, 4) in the cell of `task`, with one `payload`.

    `inertias` (n,) is the most that each joint moves in a keyframe, without its motor. The payload's shapes collide
    only if it is `always_carried`. `moving` (n,) is the most torque that the motion needs, and `tool_speed`
    (m/s) its highest speed; both are 0 without one.
    """

    task: Task
    base: Array
    payload: Payload
    always_carried: bool
    keyframes: tuple[Keyframe, ...]
    inertias: Array
    moving: Array
    tool_speed: float

    @property
    def touched(self) -> set[str]:
        """The names of the obstacles that the tool may touch at some goal."""
        return {name for goal in self.task.goals for name in goal.touches}
