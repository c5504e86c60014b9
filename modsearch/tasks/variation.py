"""The ways in which a goal is more than one pose: a region, an uncertainty, and a straight approach."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from modsearch.arrays import Array
from modsearch.tasks.paths import STEP_LENGTH


@dataclass(frozen=True, eq=False)
class Region:
    """The poses at every one of which a goal must be done, centred on its pose.

    `size` (m) is as for a `Shape`, and `rotation` (3, 3) gives the shape's axes in the world. The tool's z axis may
    lean by up to `tilt`, and the tool turn about it by up to `roll` either way (rad).
    """

    kind: Literal["box", "cylinder", "sphere", "point"]
    size: tuple[float, ...] = ()
    rotation: Array = field(default_factory=lambda: np.eye(3))
    tilt: float = 0.0
    roll: float = 0.0


@dataclass(frozen=True)
class Uncertainty:
    """How far a goal may really be from where it is stated: a distance (m) and an angle (rad)."""

    position: float = 0.0
    orientation: float = 0.0


@dataclass(frozen=True, eq=False)
class Approach:
    """The straight stroke into a goal and back out of it: the tool's `travel` (3,) on the way in, in m."""

    travel: Array
    in_tool: bool

    @property
    def steps(self) -> int:
        """The poses on the stroke, without the goal's own."""
        return max(math.ceil(math.hypot(*self.travel) / STEP_LENGTH - 1e-9), 1)

    def retreat(self, poses: Array) -> Array:
        """For world poses (..., 4, 4), those (..., steps, 4, 4) on the way out, nearest first."""
        travel = poses[..., :3, :3] @ self.travel if self.in_tool else self.travel
        stroke = np.repeat(poses[..., None, :, :], self.steps, axis=-3)
        stroke[..., :3, 3] -= np.arange(1, self.steps + 1)[:, None] / self.steps * travel[..., None, :]
        return stroke

    def around(self, poses: Sequence[Array]) -> list[Array]:
        """A goal's poses, with the way in before them and the way out after them."""
        return [*self.retreat(poses[0])[::-1], *poses, *self.retreat(poses[-1])]
