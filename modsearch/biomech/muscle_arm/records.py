"""The keys of a muscle-arm file."""

from itertools import pairwise
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field, TypeAdapter, model_validator

from modsearch.files.fields import (
    NUMBER_SCHEMA,
    Flag,
    FormatVersion,
    Limit,
    Many,
    NonNegative,
    Number,
    Numbers,
    Positive,
    Read,
    Record,
    Text,
    Vector3,
    choice,
    to_number,
    to_numbers,
    to_text,
    vector,
)
from modsearch.files.values import BadValue, describe
from modsearch.formats.native.shape_records import MATRIX_SCHEMA, to_rows
from modsearch.geometry.inertia import tensor_fault

MAX_JOINTS = 30
MAX_MUSCLES = 300
MAX_PATH_POINTS = 30
MAX_SECONDS = 60.0


class PathPoint(NamedTuple):
    """A point (m) in the frame of a segment, or of `ground`."""

    segment: str
    position: tuple[float, ...]


def _place(value: Any, names: Any) -> tuple[float, ...]:
    return to_numbers(value, 3, names) if isinstance(value, list) else (to_number(value, names), 0.0, 0.0)


def _path_point(value: Any, names: Any) -> PathPoint:
    if isinstance(value, list) and len(value) in (2, 4):
        return PathPoint(to_text(value[0]), _place(value[1] if len(value) == 2 else value[1:], names))
    raise BadValue(f"must be [segment, distance along it] or [segment, x, y, z], not {describe(value)}")


def _axis(value: Any, names: Any) -> tuple[float, ...]:
    if isinstance(value, str) and (word := value.strip().lower()) in ("x", "y", "z", "-x", "-y", "-z"):
        return tuple(np.eye(3)["xyz".index(word[-1])] * (-1 if word[0] == "-" else 1))
    if not isinstance(value, list):
        raise BadValue(f"must be x, y, z or a list of 3 numbers, not {describe(value)}")
    axis = np.array(to_numbers(value, 3, names))
    if not np.linalg.norm(axis):
        raise BadValue("an axis must not be zero")
    return tuple(axis / np.linalg.norm(axis))


def _inertia(value: Any, names: Any) -> Any:
    if not isinstance(value, list):
        matrix = to_number(value, names) * np.eye(3)
    elif value and isinstance(value[0], list):
        matrix = np.array(to_rows(value, 3, names))
    else:
        matrix = np.diag(to_numbers(value, 3, names))
    if fault := tensor_fault(matrix):
        raise BadValue(f"the inertia is impossible: {fault}")
    return (matrix + matrix.T) / 2


def _gravity(value: Any, names: Any) -> Any:
    try:
        return to_numbers(value, 3, names) if isinstance(value, list) else TypeAdapter(Flag).validate_python(value)
    except ValueError:
        raise BadValue(f"must be true, false or a list of 3 numbers, not {describe(value)}") from None


_VECTOR = vector(3).schema
Gravity = Annotated[Any, Read(_gravity, {"anyOf": [{"type": "boolean"}, _VECTOR]})]
Place = Annotated[tuple[float, ...], Read(_place, {"anyOf": [NUMBER_SCHEMA, _VECTOR]})]
Axis = Annotated[tuple[float, ...], Read(_axis, {"anyOf": [{"type": "string"}, _VECTOR]})]
Inertia = Annotated[Any, Read(_inertia, {"anyOf": [NUMBER_SCHEMA, _VECTOR, MATRIX_SCHEMA]})]
Point = Annotated[PathPoint, Read(_path_point, {"type": "array", "minItems": 2, "maxItems": 4})]
Pair = Annotated[tuple[float, float], vector(2)]


class PassiveRecord(Record):
    """An added torque on a joint."""

    rest: Number = 0.0
    stiffness: Number = 0.0
    polynomial: Numbers = ()
    table: list[Pair] = Field(default=[], min_length=2)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for row, (before, after) in enumerate(pairwise(self.table), 1):
            if after[0] <= before[0]:
                raise BadValue("the angles of a table must rise from row to row", "table", row)
        if len(self.polynomial) > 10:
            raise BadValue("a polynomial has at most 10 coefficients", "polynomial")
        return self


class ArmJointRecord(Record):
    """One degree of freedom. What it leaves out of the last four keys comes from the top of the file."""

    name: Text | None = None
    type: Annotated[str, choice("revolute", "prismatic")] = "revolute"
    axis: Axis = (0.0, 0.0, 1.0)
    limits: list[Limit] = Field(default=[-np.inf, np.inf], min_length=2, max_length=2)
    start: Number = 0.0
    reference: Number | None = None
    passive: Many[PassiveRecord] = Field(default=[])
    viscosity: NonNegative | None = None
    friction: NonNegative | None = None
    limit_torque: NonNegative | None = None
    limit_sharpness: Positive | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        lower, upper = self.limits
        if not lower < upper:
            raise BadValue(f"the lower limit {lower:g} must be below the upper limit {upper:g}", "limits")
        if not lower <= self.start <= upper:
            raise BadValue(
                f"the start {self.start:g} is outside the limits {lower:g} to {upper:g} "
                "(a bare angle is in radians; write degrees as `45 deg`)",
                "start",
            )
        return self


class SegmentRecord(Record):
    """A rigid body, and the joints that lead to it from the segment before."""

    name: Text
    position: Place | None = None
    rpy: Vector3 = (0.0, 0.0, 0.0)
    joints: Many[ArmJointRecord] = Field(default_factory=lambda: [ArmJointRecord()])
    length: NonNegative = 0.0
    mass: NonNegative
    centre_of_mass: Place | None = None
    inertia: Inertia = None


class MuscleRecord(Record):
    """A muscle or a cable."""

    name: Text | None = None
    path: list[Point] = Field(min_length=2, max_length=MAX_PATH_POINTS)
    max_force: Positive
    min_force: NonNegative = 0.0
    optimal_length: Positive | None = None
    stiffness: NonNegative | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.min_force > self.max_force:
            raise BadValue(f"min_force {self.min_force:g} is above max_force {self.max_force:g}", "min_force")
        return self


class HandRecord(Record):
    """The point of the last segment that is controlled."""

    position: Place | None = None
    axes: Annotated[str, choice("x", "y", "z", "xy", "xz", "yz", "xyz")] | None = None


class MovementRecord(Record):
    """The fields of `Reaching`, where they differ from its defaults."""

    gamma: Number | None = None
    distance: NonNegative | None = None
    goal: Numbers | None = None
    duration: Positive | None = None
    kp: NonNegative | None = None
    kd: NonNegative | None = None
    null_space: Annotated[str, choice("free", "hold")] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.goal is not None and (self.gamma is not None or self.distance is not None):
            raise BadValue("give either a goal, or gamma and distance, but not both", "goal")
        if self.duration is not None and not 0.01 <= self.duration <= MAX_SECONDS:
            raise BadValue(f"must be from 0.01 to {MAX_SECONDS:g} s, not {self.duration:g}", "duration")
        return self

    def changes(self) -> dict[str, Any]:
        """What to replace in a `Reaching`. A direction or a distance takes the place of an earlier goal."""
        given = {key: value for key, value in self if value is not None}
        return {"goal": None, **given} if given.keys() & {"gamma", "distance"} else given


class ArmRecord(Record):
    """The whole file."""

    format: FormatVersion = 1
    name: Text | None = None
    gravity: Gravity = False
    short_range_stiffness: NonNegative = 23.5
    viscosity: NonNegative = 0.0
    friction: NonNegative = 0.0
    limit_torque: NonNegative = 5.0
    limit_sharpness: Positive = 50.0
    segments: list[SegmentRecord] = Field(min_length=1, max_length=2 * MAX_JOINTS)
    muscles: list[MuscleRecord] = Field(min_length=1, max_length=MAX_MUSCLES)
    hand: HandRecord = Field(default_factory=HandRecord)
    movement: MovementRecord = Field(default_factory=MovementRecord)
