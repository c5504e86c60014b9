"""A goal as a task file writes it."""

import math
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from modsearch.arrays import Array
from modsearch.files.document import Document
from modsearch.files.fields import (
    NUMBER_SCHEMA,
    Many,
    NonNegative,
    Positive,
    PositiveLimit,
    Read,
    Record,
    Shorthand,
    Text,
    Vector3,
    choice,
    to_numbers,
    vector,
)
from modsearch.files.values import BadValue, Location
from modsearch.formats.native.requirement_records import Requirements
from modsearch.formats.native.shape_records import (
    MATRIX_SCHEMA,
    MeshFiles,
    PoseRecord,
    Rows,
    ShapeRecord,
    read_shapes,
    to_rows,
)
from modsearch.formats.native.variation_records import RegionRecord, Stroke, UncertaintyRecord
from modsearch.geometry.mesh_doubts import PART_SIZES
from modsearch.geometry.poses import rotation_with_z
from modsearch.tasks.task import Payload

Orientation = Literal["full", "axis", "free"]


def _unit(value: Any, names: Any) -> tuple[float, ...]:
    numbers = to_numbers(value, 3, names)
    length = math.hypot(*numbers)
    if length < 1e-9:
        raise BadValue("a direction must not have zero length")
    return tuple(number / length for number in numbers)


def _semidefinite(value: Any, names: Any) -> Rows:
    if isinstance(value, list) and not any(isinstance(item, list) for item in value):
        matrix = np.diag(to_numbers(value, 3, names))
    else:
        matrix = np.array(to_rows(value, 3, names))
    rounding = 1e-6 * np.abs(matrix).max()
    if np.abs(matrix - matrix.T).max() > rounding:
        raise BadValue("the matrix must be symmetric")
    if (least := np.linalg.eigvalsh(matrix)[0]) < -rounding:
        raise BadValue(f"the matrix must be positive semidefinite, but has the eigenvalue {least:.3g}")
    return tuple(map(tuple, ((matrix + matrix.T) / 2).tolist()))


def _stiffness(value: Any, names: Any) -> Rows:
    rows = _semidefinite(value, names)
    if not np.any(rows):
        raise BadValue("a wanted stiffness must not be zero in every direction")
    return rows


_SYMMETRIC_SCHEMA = {"anyOf": [MATRIX_SCHEMA, vector(3).schema]}
Direction = Annotated[tuple[float, float, float], Read(_unit, vector(3).schema)]
Stiffness = Annotated[Rows, Read(_stiffness, _SYMMETRIC_SCHEMA)]


class PayloadRecord(Record):
    """What the tool carries, in the tool's frame."""

    mass: NonNegative = Field(description="kg.")
    com: Vector3 = Field((0.0, 0.0, 0.0), description="The centre of mass, in m.")
    inertia: Annotated[Rows, Read(_semidefinite, _SYMMETRIC_SCHEMA)] | None = Field(
        None, description="kg·m² about the centre of mass: three rows, or the diagonal."
    )
    shapes: Many[ShapeRecord] = Field([], description="The carried object, which collides.")

    def to_payload(self, document: Document, location: Location, meshes: MeshFiles) -> Payload:
        """The payload, which stands at `location`."""
        shapes = read_shapes(document, (*location, "shapes"), self.shapes, meshes, sizes=PART_SIZES)
        return Payload(self.mass, np.array(self.com), np.array(self.inertia or np.zeros((3, 3))), shapes)


PayloadField = Annotated[PayloadRecord, Shorthand(lambda v: v if isinstance(v, dict) else {"mass": v}, NUMBER_SCHEMA)]


class ToleranceRecord(Record):
    """How near the tool must come."""

    position: Positive | None = Field(None, description="A distance in m; 0.001 if absent.")
    orientation: Positive | None = Field(None, description="An angle in rad, or `1 deg`; 0.01 if absent.")


class ToolPoseRecord(PoseRecord):
    """Where the tool must be. Without rpy, quaternion, rotation or axis, any orientation will do."""

    axis: Direction | None = Field(None, description="The direction of the tool's z axis; roll is free.")

    @model_validator(mode="after")
    def _check_axis(self) -> Self:
        if self.axis and (self.rpy or self.quaternion or self.rotation):
            raise BadValue("give either 'axis' or a full orientation, not both", "axis")
        return self

    def orientation(self) -> tuple[Orientation, Array | None]:
        """How much of the orientation is given, and a rotation (3, 3) that meets it."""
        if self.axis:
            return "axis", rotation_with_z(self.axis)
        rotation = self.to_rotation()
        return ("free", None) if rotation is None else ("full", rotation)


class WaypointRecord(ToolPoseRecord):
    """A pose of a path. Without an orientation it takes the goal's."""

    position: Vector3 = Field(description="x, y, z in m.")


Waypoint = Annotated[
    WaypointRecord, Shorthand(lambda v: {"position": v} if isinstance(v, list) else v, vector(3).schema)
]


class GoalRecord(ToolPoseRecord):
    """A pose to reach, or a path to follow."""

    name: Text = Field("", description="Names the goal in results; `goal 1`, `goal 2`… if absent.")
    path: list[Waypoint] | None = Field(
        None, description="In place of `position`: two or more poses, joined by straight lines."
    )
    force: Vector3 = Field((0.0, 0.0, 0.0), description="What the tool exerts on its surroundings, in N.")
    moment: Vector3 = Field((0.0, 0.0, 0.0), description="What the tool exerts on its surroundings, in N·m.")
    frame: Annotated[Literal["world", "tool"], choice("world", "tool")] = Field(
        "world", description="The axes of this goal's force, moment and direction."
    )
    direction: Direction | None = Field(
        None, description="For force_along and stiffness_along; the task's, or else the force's, if absent."
    )
    wanted_stiffness: Stiffness | None = Field(None, description="Replaces the task's.")
    payload: PayloadField | None = Field(None, description="Replaces the task's.")
    tolerance: ToleranceRecord | None = Field(None, description="Replaces the task's, key by key.")
    dwell: NonNegative = Field(0.0, description="Seconds of rest after the goal.")
    max_tool_speed: PositiveLimit | None = Field(None, description="m/s, along this goal's path.")
    region: RegionRecord | None = Field(None, description="The goal must be done at every pose in it.")
    uncertainty: UncertaintyRecord | None = Field(None, description="Replaces the task's, key by key.")
    approach: Stroke | None = Field(
        None, description="The straight way in, and out again: a length along the tool's z, or a world vector, in m."
    )
    require: Requirements = Field({}, description="Metric of posture → {min, max}, at this goal alone.")
    touches: Many[Text] = Field([], description="The names of obstacles that the tool and the payload may touch here.")

    @model_validator(mode="after")
    def _check_place(self) -> Self:
        placed = "position" in self.model_fields_set
        if self.path is None and not placed:
            raise BadValue("a goal needs a 'position' or a 'path'")
        if self.path is not None and placed:
            raise BadValue("give either 'position' or 'path', not both; a path lists its own start", "path")
        if self.path is not None and len(self.path) < 2:
            raise BadValue("a path needs two poses or more", "path")
        if self.path is not None and self.region:
            raise BadValue("a path cannot have a region; give it an `uncertainty`", "region")
        if self.path is None and self.approach is None and self.max_tool_speed is not None:
            raise BadValue("only a path or an approach has its own speed limit; give the task one", "max_tool_speed")
        return self
