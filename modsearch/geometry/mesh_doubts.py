"""What suggests that a mesh is not placed as its author meant: an absurd size, or another axis up."""

import re

import numpy as np

from modsearch.geometry.mesh import Mesh

# m. The sizes between which a mesh draws no warning.
OBSTACLE_SIZES = (0.005, 30.0)
PART_SIZES = (0.001, 10.0)


def scale_doubt(mesh: Mesh, sizes: tuple[float, float], offset: float = 0.0, fix: str = "`scale: 0.001`") -> str | None:
    """Why the mesh seems to be in another unit. Its holder is `offset` (m) from its origin; `fix` scales it to mm."""
    if mesh.fault():
        return None  # it is refused where it is needed
    size, distance = np.ptp(mesh.bounds, axis=0).max(), np.abs(mesh.bounds).max()
    name = f"the mesh '{mesh.path.name}'"
    if size > sizes[1]:
        return f"{name} is {size:,.0f} m across; if the file is in mm, give it {fix}"
    if distance > sizes[1] + offset:
        return f"{name} lies {distance:,.0f} m from its origin; if the file is in mm, give it {fix}"
    if size < sizes[0]:
        scaled = "; it may be in m already, and need no scale" if np.abs(mesh.scale).max() < 1 else ""
        return f"{name} is only {size * 1000:.2g} mm across{scaled}"
    return None


def is_y_up(mesh: Mesh) -> bool:
    """Whether its format, or the file itself, says that y is up."""
    suffix = mesh.path.suffix.lower()
    if suffix != ".dae":
        return suffix in (".glb", ".gltf")
    try:
        with open(mesh.path, "rb") as file:
            return bool(re.search(rb"<up_axis>\s*Y_UP", file.read(20_000).replace(b"\0", b"")))
    except OSError:
        return False
