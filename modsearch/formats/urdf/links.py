"""The links of a URDF file: their masses, shapes and mesh files."""

import os
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import warn
from modsearch.files.text import resolve_path
from modsearch.formats.urdf.elements import Node
from modsearch.geometry.inertia import tensor_fault
from modsearch.geometry.mesh import Mesh
from modsearch.geometry.mesh_files import SUFFIXES
from modsearch.geometry.poses import make_pose, rotation_from_rpy
from modsearch.geometry.shapes import Shape
from modsearch.robot.parts import Body

_ZERO = (0.0, 0.0, 0.0)


class MeshFinder:
    """Finds the meshes that the URDF file at `path` names, and notes those that it cannot use."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._meshes: dict[tuple[str, tuple[float, ...]], Mesh] = {}
        self._unusable: dict[str, dict[str, str]] = {"collision": {}, "visual": {}}

    def get(self, name: str, scale: tuple[float, float, float], role: str) -> Mesh | None:
        """The mesh of a `collision` or `visual` element, not yet read."""
        file = next((place for place in self._places(name) if os.path.isfile(place)), None)
        if file is None:
            self._unusable[role][name] = "is missing"
        elif file.suffix.lower() not in SUFFIXES:
            self._unusable[role][name] = "has a format that cannot be read"
        elif file.suffix.lower() == ".dae" and not find_spec("collada"):
            self._unusable[role][name] = "needs the package pycollada"
        else:
            return self._meshes.setdefault((name, scale), Mesh(file, scale))
        return None

    def report(self) -> None:
        """Warn once for each role of the meshes that were left out."""
        for role, use in (("collision", "collision checks"), ("visual", "drawings")):
            if faults := self._unusable[role]:
                name, cause = next(iter(faults.items()))
                others = f" and {len(faults) - 1} more" if len(faults) > 1 else ""
                warn(f"{self.path}: the {role} mesh '{name}' {cause}; {use} leave it{others} out")

    def _places(self, name: str) -> list[Path]:
        folder = self.path.absolute().parent
        scheme, separator, rest = name.partition("://")
        if not separator:
            return [resolve_path(folder, name)]
        if scheme == "file":
            return [resolve_path(folder, rest), resolve_path(folder, unquote(rest))]
        if scheme not in ("package", "model"):
            return []
        # The package is a folder above the file, perhaps renamed, or lies beside one of those.
        above = [folder, *folder.parents][:5]
        listed = [Path(entry) for entry in os.environ.get("ROS_PACKAGE_PATH", "").split(os.pathsep) if entry]
        inside = rest.partition("/")[2]
        return [resolve_path(f, rest) for f in (*above, *listed)] + [resolve_path(f, inside) for f in above]


def origin(node: Node) -> Array:
    """The pose in an element's <origin>."""
    found = node.optional("origin")
    if unknown := found.attributes.keys() - {"xyz", "rpy"}:
        raise found.error(f"'{min(unknown)}' is not read; give xyz and rpy")
    return make_pose(found.numbers("xyz", 3, _ZERO), rotation_from_rpy(found.numbers("rpy", 3, _ZERO)))


def read_body(link: Node, meshes: MeshFinder) -> Body:
    """A link, in its own frame."""
    shapes, visuals = (
        tuple(shape for node in link.all(role) if (shape := _shape(node, meshes))) for role in ("collision", "visual")
    )
    inertial = link.first("inertial")
    if inertial is None:
        return Body(link.text("name"), shapes=shapes, visuals=visuals)
    tensor = inertial.optional("inertia")
    inertia = np.array([[tensor.number("i" + "".join(sorted(a + b)), 0.0) for b in "xyz"] for a in "xyz"])
    if fault := tensor_fault(inertia):
        tensor.warn(f"the inertia is impossible: {fault}")
    pose, mass = origin(inertial), inertial.need("mass").number("value", least=0.0)
    turn = pose[:3, :3]
    return Body(link.text("name"), 0, mass, pose[:3, 3], turn @ inertia @ turn.T, shapes, visuals)


def _shape(node: Node, meshes: MeshFinder) -> Shape | None:
    geometry = node.need("geometry")
    if len(geometry.children) != 1:
        raise geometry.error("it needs exactly one of box, cylinder, sphere and mesh")
    (solid,) = geometry.children
    if solid.tag == "mesh":
        x, y, z = solid.numbers("scale", 3, (1.0, 1.0, 1.0))
        mesh = meshes.get(solid.text("filename"), (x, y, z), node.tag) if x * y * z else None
        return Shape("mesh", (), origin(node), mesh) if mesh else None
    if solid.tag == "box":
        shape = Shape("box", solid.numbers("size", 3), origin(node))
    elif solid.tag == "cylinder":
        shape = Shape("cylinder", (solid.number("radius"), solid.number("length")), origin(node))
    elif solid.tag == "sphere":
        shape = Shape("sphere", (solid.number("radius"),), origin(node))
    else:
        raise solid.error("this shape is not read; use box, cylinder, sphere or mesh")
    if min(shape.size) < 0:
        raise solid.error("a size must not be negative")
    return shape if min(shape.size) > 0 else None
