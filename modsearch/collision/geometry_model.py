"""An arm's self-collision test for other programs: Pinocchio's `GeometryModel`, and pairs of whole links."""

from dataclasses import replace
from functools import lru_cache
from itertools import combinations
from typing import Any

import coal
import numpy as np
import pinocchio as pin

from modsearch.collision.scene import Cell, Scene
from modsearch.robot.assembly import Assembly

# A prism of so many sides is within 7 µm of a cylinder of radius 5 cm. coal allows a corner 255 neighbours.
_SIDES = 200


def build_geometry(assembly: Assembly) -> pin.GeometryModel:
    """For the model of `to_pinocchio`, in which link `k` rides on joint `k`, and frame `k` is that joint's."""
    scene, geometry = Scene(assembly, Cell()), pin.GeometryModel()
    for number, (solid, link, pose) in enumerate(zip(scene.solids, scene.links.tolist(), scene.poses, strict=True)):
        # A copy, since every arm with this module shares the solid.
        shape = (_prism(*solid.half[1:].tolist()) if solid.kind == "cylinder" else solid.geometry).clone()
        shape.computeLocalAABB()
        geometry.addGeometryObject(pin.GeometryObject(f"link{link}_{number}", link, link, pin.SE3(pose), shape))
    for first, second in np.argwhere(scene.tested).tolist():
        geometry.addCollisionPair(pin.CollisionPair(first, second))
    return geometry


@lru_cache(maxsize=256)
def _prism(radius: float, half_length: float) -> Any:
    """Pinocchio asks coal with no margin, and then misses some deep overlaps of cylinders; see `request_for`."""
    angles = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)
    points = coal.StdVec_Vec3s()
    for z in (-max(half_length, 1e-7), max(half_length, 1e-7)):
        points.extend([np.array([*(max(radius, 1e-6) * np.array([np.cos(a), np.sin(a)])), z]) for a in angles])
    return coal.Convex.convexHull(points, True, "Qt")


def untested_links(assembly: Assembly) -> list[tuple[int, int]]:
    """The pairs of links to leave out: neighbours that cannot meet, and any whose shapes may overlap by design."""
    scene, found = Scene(assembly, Cell()), []
    strict = Scene(replace(assembly, ignore_collisions="rigid"), Cell())
    for first, second in combinations(range(assembly.dof + 1), 2):
        pairs = np.ix_(scene.links == first, scene.links == second)
        tested = scene.tested[pairs]
        if not tested.all() if second > first + 1 else not tested.any() or (strict.tested[pairs] & ~tested).any():
            found.append((first, second))
    return found
