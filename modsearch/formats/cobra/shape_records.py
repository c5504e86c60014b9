"""CoBRA's poses and geometries, as its module sets and tasks write them."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import AliasChoices, Field, model_validator

from modsearch.arrays import Array
from modsearch.files.fields import NonNegative, Read, Record, Text, choice
from modsearch.files.values import BadValue
from modsearch.formats.native.shape_records import MeshFiles, Scale, check_rotation, to_rows
from modsearch.geometry.shapes import Shape

# Each type's required parameters, and the others that it takes.
_PARAMETERS = {
    "box": (("x", "y", "z"), ()),
    "cylinder": (("r", "z"), ()),
    "sphere": (("r",), ()),
    "mesh": (("file",), ("scale", "package_dir")),
    "empty": ((), ()),
}


def to_pose(value: Any, names: Any = None) -> Array:
    """A 4×4 matrix, or the product of a list of them."""
    first = value[0] if isinstance(value, list) and value else None
    if not (isinstance(first, list) and first and isinstance(first[0], list)):
        return _matrix(value)
    pose = np.eye(4)
    for index, factor in enumerate(value):
        try:
            pose = pose @ _matrix(factor)
        except BadValue as problem:
            raise BadValue(str(problem), index, *problem.location) from None
    return pose


def _matrix(value: Any) -> Array:
    rows = to_rows(value, 4)
    x, y, z, one = rows[3]
    if max(abs(x), abs(y), abs(z), abs(one - 1)) > 1e-9:
        raise BadValue("the last row of a pose must be [0, 0, 0, 1]; is the matrix transposed?", 3)
    return np.array([*check_rotation(rows[:3]), (0.0, 0.0, 0.0, 1.0)])


CobraPose = Annotated[Array, Read(to_pose, {"type": "array"})]


class ParametersRecord(Record):
    """The sizes of a CoBRA geometry, in m, or its mesh file."""

    x: NonNegative = 0.0
    y: NonNegative = 0.0
    z: NonNegative = Field(0.0, validation_alias=AliasChoices("z", "length"))
    r: NonNegative = Field(0.0, validation_alias=AliasChoices("r", "radius"))
    file: Text = ""
    scale: Scale = (1.0, 1.0, 1.0)
    package_dir: Text = ""


class GeometryRecord(Record):
    """One CoBRA geometry. Turn a list of them into shapes with `records.read_shapes`."""

    type: Annotated[str, choice(*_PARAMETERS)]
    parameters: ParametersRecord | None = None
    pose: CobraPose = Field(default_factory=lambda: np.eye(4))

    @model_validator(mode="after")
    def _check_parameters(self) -> Self:
        required, optional = _PARAMETERS[self.type]
        given = self.parameters.model_fields_set if self.parameters else set()
        if missing := [key for key in required if key not in given]:
            raise BadValue(f"a {self.type} needs the parameter '{missing[0]}'", "parameters")
        if extra := sorted(given - {*required, *optional}):
            raise BadValue(f"a {self.type} has no parameter '{extra[0]}'", "parameters", extra[0])
        return self

    def to_shape(self, meshes: MeshFiles) -> Shape | None:
        """The shape, in the frame of the body or the world; None for the type `empty`."""
        given = self.parameters
        if self.type == "empty" or given is None:
            return None
        if self.type == "mesh":
            file = given.file.removeprefix("package://")
            file = f"{given.package_dir}/{file}" if given.package_dir else file
            # CoBRA's reader does not scale VRML.
            scale = (1.0, 1.0, 1.0) if file.lower().endswith(".wrl") else given.scale
            return Shape("mesh", (), self.pose, meshes.get(file, scale))
        size = tuple(getattr(given, key) for key in _PARAMETERS[self.type][0])
        return Shape(self.type, size, self.pose)  # type: ignore[arg-type]
