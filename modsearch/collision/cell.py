"""A task's obstacles as coal objects, and the test of what is fixed to the world against them."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

import coal
import numpy as np

from modsearch.arrays import Array
from modsearch.collision.pairs import SINK
from modsearch.collision.queries import ROUNDING, TOUCH, placed, request_for
from modsearch.collision.solids import Solid, link_solids, shape_solids
from modsearch.errors import ModsearchError
from modsearch.geometry.enclosure import inside_mesh, is_closed
from modsearch.geometry.poses import moved_points
from modsearch.geometry.shapes import Shape
from modsearch.robot.chain import Link

if TYPE_CHECKING:
    from modsearch.tasks.task import Task

_MOST_MOUNTS = 4096
_SUNK = request_for(-SINK - ROUNDING)


class Cell:
    """Named obstacles in the world, which moving shapes must clear by `margin` (m).

    Meshes stay concave. They are surfaces, but for those of the obstacles whose numbers are in `solid`.
    `names` and `places` go with `solids`, and `filled` has each solid mesh with its obstacle's name.
    """

    def __init__(
        self, obstacles: Sequence[tuple[str, Sequence[Shape]]] = (), margin: float = 0.0, solid: Collection[int] = ()
    ) -> None:
        self.obstacles, self.margin, self._solid = tuple(obstacles), margin, tuple(solid)
        named = [
            (name, piece)
            for name, shapes in self.obstacles
            for shape in shapes
            for piece in shape_solids(shape, hulls=False)
        ]
        self.solids = [piece for _, piece in named]
        self.names = [name for name, _ in named]
        self.places = [placed(piece.pose) for piece in self.solids]
        self.request = request_for(margin)
        self.filled = [(obstacles[k][0], shape) for k in solid for shape in obstacles[k][1] if shape.mesh]
        for name, shape in self.filled:
            if shape.mesh and not is_closed(shape.mesh):
                raise ModsearchError(f"the obstacle '{name}' cannot be solid, since its mesh is not closed")
        # A world point (x, y, z, 1) times this gives its coordinates in every obstacle's bounding box.
        poses = np.reshape([piece.pose for piece in self.solids], (-1, 4, 4))
        self.into_boxes = np.linalg.inv(poses)[:, :3].reshape(-1, 4).T.copy()
        self.halves = np.reshape([piece.half for piece in self.solids], -1)
        self._mounts: dict[tuple[Link, bytes], tuple[int, str] | None] = {}

    @classmethod
    def of(cls, task: "Task") -> "Cell":
        """The task's obstacles and margin."""
        solid = [number for number, obstacle in enumerate(task.obstacles) if obstacle.solid]
        return cls([(obstacle.name, obstacle.shapes) for obstacle in task.obstacles], task.margin, solid)

    def __reduce__(self) -> tuple[Any, ...]:
        return Cell, (self.obstacles, self.margin, self._solid)

    def mount_contact(self, link: Link, base: Array) -> tuple[int, str] | None:
        """The first solid of a fixed link that lies too deep in an obstacle, and the obstacle's name."""
        key = link, base.tobytes()
        if key not in self._mounts:
            if len(self._mounts) >= _MOST_MOUNTS:
                self._mounts.clear()
            solids, poses, _ = link_solids(link)
            contacts = (
                (number, name)
                for number, solid in enumerate(solids)
                for name, obstacle in zip(self.names, self.solids, strict=True)
                if self._too_deep(solid, base @ poses[number], name, obstacle, base)
            )
            self._mounts[key] = next(contacts, None)
        return self._mounts[key]

    def _too_deep(self, solid: Solid, pose: Array, name: str, obstacle: Solid, base: Array) -> bool:
        """Whether a fixed solid at the world `pose` lies more than `SINK` in one piece of an obstacle."""
        filled = [shape for owner, shape in self.filled if owner == name and obstacle.kind == "surface"]
        place = placed(obstacle.pose)

        def hits(request: Any, lift: Array) -> bool:
            lifted = coal.Transform3s(pose[:3, :3], pose[:3, 3] + lift)
            if coal.collide(obstacle.geometry, place, solid.geometry, lifted, request, coal.CollisionResult()):
                return True
            return any(inside_mesh(shape, moved_points(pose, solid.points()) + lift).any() for shape in filled)

        if not hits(TOUCH, np.zeros(3)):
            return False
        if "surface" not in (solid.kind, obstacle.kind):
            return hits(_SUNK, np.zeros(3))
        # Triangles have no depth to measure, so see whether a short lift along some axis frees the solid.
        axes = np.concatenate([base[:3, :3].T, np.eye(3), obstacle.pose[:3, :3].T])
        return all(hits(TOUCH, (SINK + 2 * ROUNDING) * axis) for axis in (*axes, *-axes))
