"""The records of a CoBRA module set."""

import math
from collections.abc import Callable, Iterator
from typing import Annotated, Any

import numpy as np
from pydantic import ConfigDict, Field

from modsearch.errors import suggest
from modsearch.files.fields import (
    Flag,
    Many,
    NonNegative,
    Read,
    Record,
    Text,
    Vector3,
    choice,
    non_negative,
    positive,
    to_flag,
    to_limit,
    to_number,
    to_text,
)
from modsearch.files.values import BadValue, describe
from modsearch.formats.cobra.shape_records import CobraPose, GeometryRecord, to_pose
from modsearch.formats.native.database_records import GENDERS, PAIR_RULES, Inertia, OneOrMore
from modsearch.formats.native.part_records import check_range

_TYPES = choice(
    "revolute", "prismatic", "fixed", "continuous", revolute_active="revolute", prismatic_active="prismatic"
)


def _figure(value: Any) -> float:
    return non_negative(to_number(value))


def _limit(value: Any) -> float:
    return non_negative(to_limit(value))


def _passive(value: Any) -> None:
    if to_flag(value):
        raise BadValue("a passive joint is not supported")


# Each figure of a joint under our name: how it is read, and its spellings.
_JOINT_KEYS: dict[str, tuple[Callable[[Any], Any], tuple[str, ...]]] = {
    "name": (to_text, ("ID",)),
    "parent": (to_text, ("parent",)),
    "child": (to_text, ("child",)),
    "type": (lambda value: _TYPES.convert(value, None), ("type",)),
    "passive": (_passive, ("passive",)),
    "in_parent": (to_pose, ("poseParent", "parent2joint")),
    "to_child": (to_pose, ("poseChild", "joint2child")),
    "lower": (to_limit, ("positionLower", "lower")),
    "upper": (to_limit, ("positionUpper", "upper")),
    "peak_torque": (_limit, ("peakTorque", "peak_torque", "torque_limit")),
    "max_speed": (_limit, ("velocity", "velocity_limit")),
    "max_acceleration": (_limit, ("acceleration", "acceleration_limit")),
    "gear_ratio": (to_number, ("gearRatio", "gear_ratio")),
    "motor_inertia": (_figure, ("motorInertia", "motor_inertia")),
    "coulomb_friction": (_figure, ("frictionCoulomb", "friction_coulomb")),
    "viscous_friction": (_figure, ("frictionViscous", "friction_viscous")),
    # CoBRA has no such keys, and its reader skips them.
    "stiffness": (lambda value: positive(to_number(value)), ("stiffness",)),
    "continuous_torque": (_figure, ("continuousTorque", "continuous_torque")),
}
_SPELLINGS = {spelling: name for name, (_, spellings) in _JOINT_KEYS.items() for spelling in spellings}
_BY_LOWER = {spelling.lower(): name for spelling, name in _SPELLINGS.items()}


def _entries(joint: Any, *location: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    if not isinstance(joint, dict):
        raise BadValue(f"must be a mapping of keys to values, not {describe(joint)}", *location)
    for key, value in joint.items():
        if key.lower() == "limits" and not location:
            yield from _entries(value, key)
        else:
            yield (*location, key), value


def _joint(joint: Any, _: Any) -> dict[str, Any]:
    """A joint's figures by our names. Its keys come in any case, in the joint or in its `limits`."""
    figures: dict[str, Any] = {}
    places: dict[str, tuple[str, ...]] = {}
    for location, value in _entries(joint):
        key = location[-1]
        if (name := _BY_LOWER.get(key.lower())) is None:
            raise BadValue(f"unknown key '{key}'; {suggest(key, [*_SPELLINGS, 'limits'])}", *location)
        if name in places:
            raise BadValue(f"'{key}' repeats '{places[name][-1]}'", *location)
        places[name] = location
        try:
            if value is not None:
                figures[name] = _JOINT_KEYS[name][0](value)
        except BadValue as problem:
            raise BadValue(str(problem), *location, *problem.location) from None
    ranged = figures.get("type") in ("revolute", "prismatic")
    for name in ("name", "parent", "child", "type", *(("lower", "upper") if ranged else ())):
        if name not in (places if name in ("lower", "upper") else figures):
            raise BadValue(f"the key '{_JOINT_KEYS[name][1][0]}' is missing")
    lower, upper = figures.get("lower", -math.inf), figures.get("upper", math.inf)
    if figures["type"] != "fixed":
        check_range(lower, upper, *places.get("lower", ()))
    if figures["type"] == "continuous":
        if math.isfinite(lower) or math.isfinite(upper):
            raise BadValue("a continuous joint has no position limits; use the type 'revolute'", "type")
        figures["type"] = "revolute"
    figures.pop("passive", None)
    return {"in_parent": np.eye(4), "to_child": np.eye(4)} | figures


class CobraConnectorRecord(Record):
    """A connector. CoBRA's reader skips unknown keys here, so they only warn."""

    model_config = ConfigDict(extra="allow")

    ID: Text
    pose: CobraPose
    gender: Annotated[Any, GENDERS] = "hermaphroditic"
    type: Text = ""
    size: OneOrMore = ()


class CobraBodyRecord(Record):
    """A body, with everything in its own frame."""

    ID: Text
    mass: NonNegative
    r_com: Vector3
    inertia: Inertia
    connectors: Many[CobraConnectorRecord] = Field(default_factory=list)
    collision: Many[GeometryRecord] = Field(default_factory=list)
    visual: Many[GeometryRecord] = Field(default_factory=list)


class CobraDatabaseHeader(Record):
    """What names a module."""

    ID: Text
    name: Text = ""
    cost: NonNegative = 0.0
    date: Any = None
    author: Any = None
    email: Any = None
    affiliation: Any = None


class CobraModuleRecord(Record):
    """A module."""

    header: CobraDatabaseHeader
    bodies: Many[CobraBodyRecord] = Field(default_factory=list)
    joints: Many[Annotated[Any, Read(_joint, {"type": "object"})]] = Field(default_factory=list)


class ModuleSetRecord(Record):
    """The content of `modules.json`."""

    modules: list[CobraModuleRecord]
    ignore_collisions: Annotated[Any, PAIR_RULES] = "via_joint"
    base_placement: CobraPose | None = None
    add_com_frames: Flag = False
