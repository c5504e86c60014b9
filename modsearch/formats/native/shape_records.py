"""Poses and shapes as they are written in tasks and databases."""

import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.files.document import Document
from modsearch.files.fields import (
    NUMBER_SCHEMA,
    Positive,
    Read,
    Record,
    Shorthand,
    Text,
    Vector3,
    Vector4,
    choice,
    to_numbers,
    to_text,
    vector,
)
from modsearch.files.text import resolve_path
from modsearch.files.values import BadValue, Location, describe
from modsearch.geometry.mesh import Mesh
from modsearch.geometry.mesh_doubts import is_y_up, scale_doubt
from modsearch.geometry.mesh_files import SUFFIXES
from modsearch.geometry.poses import make_pose, rotation_from_quaternion, rotation_from_rpy
from modsearch.geometry.shapes import Shape

# Admits entries that were rounded to three decimals.
ROTATION_TOLERANCE = 2e-3

_Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])

Rows = tuple[tuple[float, ...], ...]


def to_rows(value: Any, size: int, names: Any = None) -> Rows:
    """A square matrix, written as a list of rows."""
    if not isinstance(value, list) or len(value) != size:
        raise BadValue(f"must be a {size}×{size} matrix, as a list of {size} rows, not {describe(value)}")
    rows: list[tuple[float, ...]] = []
    try:
        for row in value:
            rows.append(to_numbers(row, size, names))
    except BadValue as problem:
        raise BadValue(str(problem), len(rows), *problem.location) from None
    return tuple(rows)


def check_rotation(rows: Rows) -> Rows:
    """Refuse a matrix unless its upper left 3×3 block is a rotation. One with rounded entries is made exact."""
    (a, b, c), (d, e, f), (g, h, i) = (row[:3] for row in rows[:3])
    lengths = a * a + b * b + c * c - 1, d * d + e * e + f * f - 1, g * g + h * h + i * i - 1
    products = a * d + b * e + c * f, a * g + b * h + c * i, d * g + e * h + f * i
    if (worst := max(map(abs, lengths + products))) > ROTATION_TOLERANCE:
        raise BadValue(f"the matrix is not a rotation: its rows are not orthonormal (off by {worst:.2g})")
    if a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) < 0:
        raise BadValue("the matrix is not a rotation: it mirrors, so one of its axes must be reversed")
    if worst < 1e-12:
        return rows
    # The bounds on reach, and tight tolerances, need true rotations; this is the nearest one.
    matrix = np.array(rows)
    left, _, right = np.linalg.svd(matrix[:3, :3])
    matrix[:3, :3] = left @ right
    return tuple(map(tuple, matrix.tolist()))


def _scale(value: Any, names: Any) -> tuple[float, ...]:
    factors = to_numbers(value if isinstance(value, list) else [value] * 3, 3, names)
    if 0 in factors:
        raise BadValue("a scale must not be zero")
    return factors


MATRIX_SCHEMA = {"type": "array", "items": vector(3).schema, "minItems": 3, "maxItems": 3}
Rotation = Annotated[Rows, Read(lambda value, names: check_rotation(to_rows(value, 3, names)), MATRIX_SCHEMA)]
UpAxis = Annotated[str, choice("y", "z")]
Scale = Annotated[tuple[float, float, float], Read(_scale, {"anyOf": [NUMBER_SCHEMA, vector(3).schema]})]


def _name_pairs(value: Any, _: Any) -> tuple[tuple[str, ...], ...]:
    lone = isinstance(value, list) and value and not any(isinstance(item, list) for item in value)
    pairs = value if isinstance(value, list) and not lone else [value]
    for number, pair in enumerate(pairs):
        if not isinstance(pair, list) or len(pair) != 2:
            raise BadValue(f"needs pairs of names, as in [[wrist, hand]], not {describe(pair)}", number)
    return tuple(tuple(map(to_text, pair)) for pair in pairs)


_PAIR_SCHEMA = {"type": "array", "items": {"type": ["string", "number"]}, "minItems": 2, "maxItems": 2}
NamePairs = Annotated[
    tuple[tuple[str, str], ...], Read(_name_pairs, {"anyOf": [_PAIR_SCHEMA, {"type": "array", "items": _PAIR_SCHEMA}]})
]


class MeshFiles:
    """The meshes that one document names, from `folder`. Equal paths and scales share one `Mesh`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._meshes: dict[tuple[str, tuple[float, ...]], Mesh] = {}

    def get(self, file: str, scale: tuple[float, float, float] = (1.0, 1.0, 1.0)) -> Mesh:
        """The mesh, not yet read. Raises `MissingMesh` if there is no such file."""
        path = resolve_path(self.folder, file)
        if not os.path.isfile(path):
            raise MissingMesh(f"the mesh file '{file}' is missing (looked for {path})")
        real = os.path.realpath(path)
        return self._meshes.setdefault((real, scale), Mesh(path, scale))


class MissingMesh(BadValue):
    """A mesh file that is not there: an error for a collision shape, a warning for a visual one."""


class PoseRecord(Record):
    """A position, with at most one way of giving the orientation."""

    position: Vector3 = Field((0.0, 0.0, 0.0), description="x, y, z in m.")
    rpy: Vector3 | None = Field(None, description="Roll, pitch and yaw as in URDF; rad, or `90 deg`.")
    quaternion: Vector4 | None = Field(None, description="x, y, z, w.")
    rotation: Rotation | None = Field(None, description="A rotation matrix, as three rows.")

    @model_validator(mode="after")
    def _check_orientation(self) -> Self:
        given = [key for key in ("rpy", "quaternion", "rotation") if getattr(self, key)]
        if len(given) > 1:
            raise BadValue(f"give either '{given[0]}' or '{given[1]}', not both", given[1])
        if self.quaternion and math.hypot(*self.quaternion) < 1e-6:
            raise BadValue("a quaternion must not be zero; no rotation is [0, 0, 0, 1]", "quaternion")
        return self

    def to_rotation(self) -> Array | None:
        """The 3×3 rotation, or None if the record gives none."""
        if self.rpy:
            return rotation_from_rpy(self.rpy)
        if self.quaternion:
            return rotation_from_quaternion(self.quaternion)
        return np.array(self.rotation) if self.rotation else None

    def to_pose(self) -> Array:
        """The 4×4 pose."""
        return make_pose(self.position, self.to_rotation())


class CylinderRecord(Record):
    """A cylinder along z, centred on its position."""

    radius: Positive = Field(description="m.")
    length: Positive = Field(description="The full length, in m.")


class SphereRecord(Record):
    """A sphere."""

    radius: Positive = Field(description="m.")


class MeshRecord(Record):
    """A mesh file."""

    file: Text = Field(description="A path, relative to this file.")
    scale: Scale | None = Field(None, description="One factor or three; 0.001 for a mesh in mm.")
    up: UpAxis | None = Field(None, description="The file's axis that points up; z if absent.")


def _cylinder(value: Any) -> Any:
    if isinstance(value, list) and len(value) != 2:
        to_numbers(value, 2)
    return dict(zip(("radius", "length"), value, strict=True)) if isinstance(value, list) else value


def _keyed(key: str, schema: dict[str, Any]) -> Shorthand:
    return Shorthand(lambda value: value if isinstance(value, dict) else {key: value}, schema)


CylinderField = Annotated[CylinderRecord, Shorthand(_cylinder, vector(2).schema)]
SphereField = Annotated[SphereRecord, _keyed("radius", NUMBER_SCHEMA)]


class ShapeRecord(PoseRecord):
    """One box, cylinder, sphere or mesh, centred on its pose."""

    box: Vector3 | None = Field(None, description="The full edge lengths, in m.")
    cylinder: CylinderField | None = Field(None, description="[radius, length] or {radius, length}, in m; along z.")
    sphere: SphereField | None = Field(None, description="The radius, in m.")
    mesh: Annotated[MeshRecord, _keyed("file", {"type": "string"})] | None = Field(
        None, description="A path relative to this file, or {file, scale, up}."
    )
    scale: Scale | None = Field(None, description="A mesh's scale: one factor or three.")
    up: UpAxis | None = Field(None, description="The axis that points up in a mesh's file; z if absent.")

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        given = [key for key in ("box", "cylinder", "sphere", "mesh") if getattr(self, key)]
        if len(given) != 1:
            found = f", not {' and '.join(given)}" if given else ""
            raise BadValue(f"a shape needs exactly one of box, cylinder, sphere and mesh{found}")
        if self.box and min(self.box) <= 0:
            raise BadValue(f"a box's edges must be positive, not {min(self.box):g}", "box")
        if self.scale and (not self.mesh or self.mesh.scale):
            raise BadValue("only a mesh has a scale, and only one", "scale")
        if self.up and (not self.mesh or self.mesh.up):
            raise BadValue("only a mesh has an axis that is up, and only one", "up")
        return self

    @property
    def up_axis(self) -> str | None:
        """The mesh's `up`, wherever it is written."""
        return self.up or (self.mesh.up if self.mesh else None)

    def to_shape(self, meshes: MeshFiles) -> Shape:
        """The shape, in the frame that the record is written in. Call it inside `Document.at`."""
        if self.mesh:
            mesh = meshes.get(self.mesh.file, self.mesh.scale or self.scale or (1.0, 1.0, 1.0))
            return Shape("mesh", (), self.to_pose() @ _Y_UP if self.up_axis == "y" else self.to_pose(), mesh)
        if self.cylinder:
            return Shape("cylinder", (self.cylinder.radius, self.cylinder.length), self.to_pose())
        if self.sphere:
            return Shape("sphere", (self.sphere.radius,), self.to_pose())
        return Shape("box", self.box or (), self.to_pose())


def warn_of_mesh(
    document: Document, location: Location, record: Any, shape: Shape | None, sizes: tuple[float, float] | None = None
) -> None:
    """Warn of a mesh that seems to lie on its side and, given the usual `sizes` (m), of one in another unit."""
    if shape is None or shape.mesh is None:
        return
    if isinstance(record, ShapeRecord) and not record.up_axis and is_y_up(shape.mesh):
        cause = f"'{shape.mesh.path.name}' has y up, and is read with z up"
        document.warn(location, f"{cause}; add `up: y` to stand it up, or `up: z` to keep it so", "unit")
    if sizes and (doubt := scale_doubt(shape.mesh, sizes, float(np.linalg.norm(shape.pose[:3, 3])))):
        document.warn(location, doubt, "unit")


def _plain_fault(mesh: Mesh) -> ModsearchError | None:
    """What is wrong with a mesh, if that shows without reading a large file."""
    return mesh.fault() if mesh.path.suffix.lower() not in SUFFIXES or mesh.path.stat().st_size < 10_000 else None


def read_shapes(
    document: Document,
    location: Location,
    records: Iterable[Any],
    meshes: MeshFiles,
    *,
    visual: bool = False,
    sizes: tuple[float, float] | None = None,
) -> tuple[Shape, ...]:
    """The shapes of the native or CoBRA `records` at `location`. An unusable `visual` mesh only warns.

    For `sizes`, see `warn_of_mesh`.
    """
    shapes = []
    for index, record in enumerate(records):
        try:
            shape = record.to_shape(meshes)
            if visual and shape and shape.mesh and (fault := _plain_fault(shape.mesh)):
                raise MissingMesh(str(fault))
            shapes.append(shape)
            warn_of_mesh(document, (*location, index), record, shape, sizes)
        except MissingMesh as missing:
            if visual:
                document.warn((*location, index), f"{missing}; it is left out of drawings", "visual_mesh")
            elif document.doubts is not None:
                document.warn((*location, index), str(missing), "mesh")
            else:
                raise document.error((*location, index), str(missing)) from None
    return tuple(shape for shape in shapes if shape is not None)
