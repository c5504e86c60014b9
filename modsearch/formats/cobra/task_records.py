"""A task as CoBRA writes it."""

import math
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AliasChoices, ConfigDict, Field, model_validator

from modsearch.files.fields import (
    Limit,
    Many,
    NonNegative,
    NonNegativeLimit,
    Numbers,
    Record,
    Shorthand,
    Text,
    Vector3,
    choice,
)
from modsearch.files.values import BadValue
from modsearch.formats.cobra.shape_records import CobraPose, GeometryRecord

# The values that each projection can take.
_ANY, _SIGNED_ANGLE = (-math.inf, math.inf), (-math.pi, math.pi)
PROJECTION_RANGES = {
    "x": _ANY, "y": _ANY, "z": _ANY, "r_cyl": (0, math.inf), "r_sph": (0, math.inf),
    "phi_cyl": _SIGNED_ANGLE, "phi_sph": _SIGNED_ANGLE, "theta": (0, math.pi),
    "N_x": _SIGNED_ANGLE, "N_y": _SIGNED_ANGLE, "N_z": _SIGNED_ANGLE, "Theta_R": (0, math.pi),
}  # fmt: skip

# Each type of constraint and goal, with the keys that it takes.
CONSTRAINT_KEYS = {
    "joint": ("parts",),
    "selfCollisionFree": (),
    "collisionFree": ("safety_margin",),
    "basePlacement": ("pose",),
    "endEffector": ("pose", "v_min", "v_max", "o_min", "o_max"),
    "allGoalsFulfilled": (),
    "allGoalsFulfilledInOrder": ("order",),
    "validAssembly": (),
    "alwaysTrue": (),
    "goalsBySameRobot": (),
}
_LOADS = ("externalForce", "externalTorque", "forceTorqueReferenceFrame")
_GOAL_KEYS = {
    "at": ("goalPose", *_LOADS),
    "reach": ("goalPose", *_LOADS),
    "follow": ("trajectory", *_LOADS),
    "pause": ("duration",),
    "returnTo": ("returnToGoal",),
}


def _check_keys(record: Record, kind: str, taken: tuple[str, ...], needed: str | None) -> None:
    given = [key for key in type(record).model_fields if key in record.model_fields_set]
    for key in given:
        if key not in (*taken, "type", "ID", "constraints") and getattr(record, key) is not None:
            raise BadValue(f"the type '{kind}' takes no '{key}', so it would not be honoured", key)
    if needed and getattr(record, needed) is None:
        raise BadValue(f"the type '{kind}' needs the key '{needed}'")


class TolerancedPoseRecord(Record):
    """A nominal pose, with intervals for projections of the offset from it."""

    nominal: CobraPose
    nominalParent: Text = "world"
    toleranceProjection: list[Annotated[str, choice(*PROJECTION_RANGES)]] = Field([])
    tolerance: list[Annotated[list[Limit], Field(min_length=2, max_length=2)]] = Field([])
    toleranceFrame: list[Text] = Field([], validation_alias=AliasChoices("toleranceFrame", "frame"))  # Timor's name

    @model_validator(mode="after")
    def _check_tolerances(self) -> Self:
        count = len(self.toleranceProjection)
        if len(self.tolerance) != count:
            raise BadValue(f"needs one interval for each of the {count} projection(s)", "tolerance")
        if len(self.toleranceFrame) not in (0, count):
            raise BadValue(f"needs one frame for each of the {count} projection(s)", "toleranceFrame")
        for number, (name, (low, high)) in enumerate(zip(self.toleranceProjection, self.tolerance, strict=True)):
            least, most = PROJECTION_RANGES[name]
            if low > high:
                raise BadValue(f"the lower end, {low:g}, is above the upper end, {high:g}", "tolerance", number)
            if low > most or high < least or low == math.inf or high == -math.inf:
                raise BadValue(f"{name} can never lie from {low:g} to {high:g}", "tolerance", number)
        return self


class ConstraintRecord(Record):
    """A constraint of the task or of one goal; `{}` always holds."""

    type: Annotated[str, choice(*CONSTRAINT_KEYS)] = "alwaysTrue"
    parts: Many[Annotated[str, choice("q", "dq", "ddq", "tau")]] | None = None
    safety_margin: NonNegative = 0.0
    pose: TolerancedPoseRecord | None = None
    v_min: Limit = 0.0
    v_max: NonNegativeLimit = math.inf
    o_min: Limit = 0.0
    o_max: NonNegativeLimit = math.inf
    order: list[Text] | None = None

    @model_validator(mode="after")
    def _check_type(self) -> Self:
        if self.type == "goalsBySameRobot":
            raise BadValue("goalsBySameRobot is for several robots, and cannot be honoured", "type")
        needed = {"basePlacement": "pose", "allGoalsFulfilledInOrder": "order"}.get(self.type)
        _check_keys(self, self.type, CONSTRAINT_KEYS[self.type], needed)
        for key in ("v_min", "o_min"):
            if getattr(self, key) > 0:
                raise BadValue(f"{key} above 0 cannot be honoured, since every motion starts from rest", key)
        for key in ("v_max", "o_max"):
            if getattr(self, key) == 0:
                raise BadValue(f"{key} of 0 cannot be honoured, since no timed motion meets it exactly", key)
        return self


class TrajectoryRecord(Record):
    """The poses of a path, and perhaps their times in s."""

    pose: list[TolerancedPoseRecord] = Field(min_length=1)
    t: Numbers | None = None

    @model_validator(mode="after")
    def _check_times(self) -> Self:
        if self.t and len(self.t) != len(self.pose):
            raise BadValue(f"needs one time for each of the {len(self.pose)} poses, not {len(self.t)}", "t")
        if (stalls := np.flatnonzero(np.diff(self.t or ()) <= 0)).size:
            raise BadValue("each time must be later than the one before", "t", int(stalls[0]) + 1)
        return self


class CobraGoalRecord(Record):
    """A goal. CoBRA allows keys that it does not define; they end up in `model_extra`."""

    model_config = ConfigDict(extra="allow")

    ID: Text
    type: Annotated[str, choice(*_GOAL_KEYS)]
    constraints: Many[ConstraintRecord] = Field([])
    goalPose: TolerancedPoseRecord | None = None
    trajectory: TrajectoryRecord | None = None
    externalForce: Vector3 | None = None
    externalTorque: Vector3 | None = None
    forceTorqueReferenceFrame: Annotated[str, choice("world")] | None = None
    duration: NonNegative | None = None
    returnToGoal: Text | None = None

    @model_validator(mode="after")
    def _check_type(self) -> Self:
        keys = _GOAL_KEYS[self.type]
        _check_keys(self, self.type, keys, None if self.type == "returnTo" else keys[0])
        return self


class CobraObstacleRecord(Record):
    """An obstacle. Its geometries carry world poses, so CoBRA gives no meaning to its own `pose`."""

    model_config = ConfigDict(extra="ignore")

    ID: Text
    name: Text = ""
    collision: Many[GeometryRecord]
    visual: Many[GeometryRecord] = Field([])


class CobraFrameRecord(Record):
    """A named frame."""

    parent: Text = "world"
    transformation: CobraPose = Field(default_factory=lambda: np.eye(4))


class CobraTaskHeader(Record):
    """A task's name and gravity; the other keys only describe it."""

    ID: Text
    taskName: Text = ""
    gravity: Vector3 = (0.0, 0.0, -9.81)
    version: Any = None
    tags: Any = None
    date: Any = None
    timeStepSize: Any = None
    author: Any = None
    email: Any = None
    affiliation: Any = None


class CobraTaskRecord(Record):
    """A whole task file."""

    header: CobraTaskHeader
    obstacles: Many[CobraObstacleRecord] = Field([])
    goals: Many[CobraGoalRecord] = Field([])
    constraints: Many[ConstraintRecord] = Field([])
    frames: Annotated[dict[str, CobraFrameRecord], Shorthand(lambda value: {} if value == [] else value)] = Field({})
    objects: Any = None
