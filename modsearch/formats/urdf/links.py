"""The links of a URDF file: their masses, shapes and mesh files."""

import math
import os
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError, warn
from modsearch.files.text import resolve_path
from modsearch.formats.urdf.elements import Node
from modsearch.geometry.inertia import tensor_fault
from modsearch.geometry.mesh import Mesh
from modsearch.geometry.mesh_doubts import PART_SIZES, is_y_up, scale_doubt
from modsearch.geometry.mesh_files import UnusableMesh
from modsearch.geometry.poses import make_pose, rotation_from_quaternion, rotation_from_rpy
from modsearch.geometry.shapes import Shape
from modsearch.robot.parts import Body

_ZERO = (0.0, 0.0, 0.0)


class MeshFinder:
    """Finds the meshes that the URDF file at `path` names, and notes those that it cannot use."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._meshes: dict[tuple[str, tuple[float, ...]], Mesh | ModsearchError] = {}
        self._doubts: dict[str, dict[str, str]] = {}
        self._unusable: dict[str, dict[str, str]] = {"collision": {}, "visual": {}}

    def get(self, name: str, scale: tuple[float, float, float], role: str, offset: float) -> Mesh | None:
        """The mesh of a `collision` or `visual` element, whose origin is `offset` (m) from its link's."""
        if (name, scale) not in self._meshes:
            self._meshes[name, scale] = self._open(name, scale)
        mesh = self._meshes[name, scale]
        if isinstance(mesh, ModsearchError):
            # A damaged mesh that may collide is refused where it is needed.
            if role == "collision" and not isinstance(mesh, UnusableMesh) and not name.lower().endswith(".dae"):
                return Mesh(self._file(name) or Path(name), scale)
            self._unusable[role][name] = str(mesh)
            return None
        if role == "collision":
            if doubt := scale_doubt(mesh, PART_SIZES, offset, 'scale="0.001 0.001 0.001"'):
                self._doubts.setdefault("scale", {})[name] = doubt
            # ROS reads COLLADA in the file's own axes, and published arms count on that.
            if mesh.path.suffix.lower() != ".dae" and is_y_up(mesh):
                turn = 'if it is not placed for that, turn its <origin> by rpy="1.5708 0 0"'
                self._doubts.setdefault("up", {})[name] = f"glTF has y up, and '{name}' is read with z up; {turn}"
        return mesh

    def report(self) -> None:
        """Warn once for each role of the meshes that were left out."""
        for role, use in (("collision", "collision checks"), ("visual", "drawings")):
            if faults := self._unusable[role]:
                name, cause = next(iter(faults.items()))
                others = f" and {len(faults) - 1} more" if len(faults) > 1 else ""
                warn(f"{self.path}: the {role} mesh '{name}' {cause}; {use} leave it{others} out")
        for doubts in self._doubts.values():
            others = f" (likewise {len(doubts) - 1} more)" if len(doubts) > 1 else ""
            warn(f"{self.path}: {next(iter(doubts.values()))}{others}")

    def _open(self, name: str, scale: tuple[float, float, float]) -> Mesh | ModsearchError:
        """The mesh, or its fault in words that follow its name."""
        if (file := self._file(name)) is None:
            return UnusableMesh("is missing")
        mesh = Mesh(file, scale)
        if fault := mesh.fault():
            return type(fault)(f"cannot be used ({str(fault).removeprefix(str(file)).lstrip(':, ')})")
        return mesh

    def _file(self, name: str) -> Path | None:
        return next((place for place in self._places(name) if os.path.isfile(place)), None)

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
    if unknown := found.attributes.keys() - {"xyz", "rpy", "quat_xyzw"}:
        raise found.error(f"'{min(unknown)}' is not read; give xyz, and rpy or quat_xyzw")
    position = found.numbers("xyz", 3, _ZERO)
    if "quat_xyzw" not in found.attributes:
        return make_pose(position, rotation_from_rpy(found.numbers("rpy", 3, _ZERO)))
    if "rpy" in found.attributes:
        raise found.error("give either 'rpy' or 'quat_xyzw', not both")
    if math.hypot(*(quaternion := found.numbers("quat_xyzw", 4))) < 1e-6:
        raise found.error("a quaternion must not be zero; no rotation is '0 0 0 1'")
    return make_pose(position, rotation_from_quaternion(quaternion))


def read_body(link: Node, meshes: MeshFinder) -> Body:
    """A link, in its own frame."""
    shapes, visuals = (
        tuple(shape for node in link.all(role) for shape in _shapes(node, meshes)) for role in ("collision", "visual")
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


def _shapes(node: Node, meshes: MeshFinder) -> list[Shape]:
    """Those of a <collision> or <visual>. A capsule is a cylinder and two spheres."""
    geometry, pose = node.need("geometry"), origin(node)
    if len(geometry.children) != 1:
        raise geometry.error("it needs exactly one of box, cylinder, capsule, sphere and mesh")
    (solid,) = geometry.children
    if solid.tag == "mesh":
        x, y, z = solid.numbers("scale", 3, (1.0, 1.0, 1.0))
        offset = float(np.linalg.norm(pose[:3, 3]))
        mesh = meshes.get(solid.text("filename"), (x, y, z), node.tag, offset) if x * y * z else None
        return [Shape("mesh", (), pose, mesh)] if mesh else []
    if solid.tag == "box":
        shapes = [Shape("box", solid.numbers("size", 3), pose)]
    elif solid.tag in ("cylinder", "capsule"):
        radius, length = solid.number("radius"), solid.number("length")
        ends = (-length / 2, length / 2) if solid.tag == "capsule" else ()
        shapes = [Shape("cylinder", (radius, length), pose)]
        shapes += [Shape("sphere", (radius,), pose @ make_pose((0, 0, z))) for z in ends]
    elif solid.tag == "sphere":
        shapes = [Shape("sphere", (solid.number("radius"),), pose)]
    elif node.tag == "visual":
        solid.warn("this shape is not read; drawings leave it out")
        return []
    else:
        raise solid.error("this shape is not read; use box, cylinder, capsule, sphere or mesh")
    if min(shapes[0].size) < 0:
        raise solid.error("a size must not be negative")
    return [shape for shape in shapes if min(shape.size) > 0]
