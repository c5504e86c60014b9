"""Centre of mass and inertia of shapes of uniform density."""

import math
from collections.abc import Sequence

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.geometry.shapes import Shape


def mass_properties(shapes: Sequence[Shape], mass: float) -> tuple[Array, Array]:
    """The centre (3,) and the inertia about it (3, 3) of `mass` kg spread evenly over `shapes`.

    Where shapes overlap, each counts. A mesh that is not closed counts as its convex hull.
    """
    moments = sum((shape.pose @ _moments(shape) @ shape.pose.T for shape in shapes), np.zeros((4, 4)))
    if not moments[3, 3] > 1e-30:
        raise ModsearchError("the shapes have no volume")
    moments /= moments[3, 3]
    centre = moments[:3, 3]
    spread = mass * (moments[:3, :3] - centre[:, None] * centre)
    return centre, spread.trace() * np.eye(3) - spread


def tensor_fault(inertia: Array) -> str:
    """Why dynamics cannot be computed with this inertia (3, 3); empty if it can."""
    slack = _slack(inertia)
    if np.abs(inertia - inertia.T).max() > slack:
        return "it is not symmetric"
    if (least := np.linalg.eigvalsh(inertia)[0]) < -slack:
        return f"a principal moment is negative ({least:.3g})"
    return ""


def inertia_fault(mass: float, inertia: Array) -> str:
    """Why no real body can have this inertia (3, 3) about its centre of mass; empty if one can."""
    if mass == 0 and np.abs(inertia).max() > 1e-9:
        return "the body has no mass"
    if fault := tensor_fault(inertia):
        return fault
    small, middle, large = np.linalg.eigvalsh(inertia)
    if small + middle < large - _slack(inertia):
        return f"the principal moments {small:.3g} and {middle:.3g} add up to less than the third, {large:.3g}"
    return ""


def _slack(inertia: Array) -> float:
    # Figures that were rounded to four digits must pass.
    return float(1e-3 * np.abs(inertia).max() + 1e-15)


def _moments(shape: Shape) -> Array:
    """∫ (x, 1)(x, 1)ᵀ dV in the shape's own frame."""
    if shape.mesh is not None:
        return sum((_mesh_moments(*piece) for piece in shape.mesh.pieces), np.zeros((4, 4)))
    # Closed forms are exact, and spare a database without meshes the import of trimesh.
    if shape.kind == "box":
        volume, squares = math.prod(shape.size), [edge**2 / 12 for edge in shape.size]
    elif shape.kind == "cylinder":
        radius, length = shape.size
        volume, squares = math.pi * radius**2 * length, [radius**2 / 4, radius**2 / 4, length**2 / 12]
    else:
        volume, squares = 4 / 3 * math.pi * shape.size[0] ** 3, [shape.size[0] ** 2 / 5] * 3
    return np.diag([volume * square for square in (*squares, 1.0)])


def _mesh_moments(vertices: Array, faces: Array) -> Array:
    import trimesh

    with np.errstate(all="ignore"):
        solid = trimesh.Trimesh(vertices, faces)
        if not (solid.is_watertight and solid.is_winding_consistent):
            if len(solid.vertices) < 4 or np.linalg.matrix_rank(solid.vertices - solid.vertices[0]) < 3:
                return np.zeros((4, 4))
            solid = solid.convex_hull
        volume, centre, inertia = solid.volume, np.append(solid.center_mass, 1.0), solid.moment_inertia
    moments = volume * np.outer(centre, centre)
    moments[:3, :3] += inertia.trace() / 2 * np.eye(3) - inertia
    # A mesh whose faces point inwards has every integral negated.
    return np.sign(volume) * np.nan_to_num(moments)
