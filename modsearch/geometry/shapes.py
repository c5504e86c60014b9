"""Collision and visual shapes."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from modsearch.arrays import Array
from modsearch.geometry.mesh import Mesh


@dataclass(frozen=True, eq=False)
class Shape:
    """A shape centred on `pose`, which is given in the frame of whatever holds the shape.

    `size` (m) is a box's three full edges, a cylinder's radius and full length along z, a sphere's radius,
    or empty for a mesh.
    """

    kind: Literal["box", "cylinder", "sphere", "mesh"]
    size: tuple[float, ...] = ()
    pose: Array = field(default_factory=lambda: np.eye(4))
    mesh: Mesh | None = None

    def moved(self, pose: Array) -> "Shape":
        """The same shape in the parent frame of `pose`."""
        return replace(self, pose=pose @ self.pose)
