"""The records of a native database file. Every pose is in the module's frame, with its joints at zero."""

import math
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, ValidationError, model_validator

from modsearch.arrays import Array
from modsearch.files.fields import (
    NUMBER_SCHEMA,
    Count,
    Flag,
    FormatVersion,
    Many,
    NonNegative,
    Number,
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
from modsearch.files.values import BadValue, describe
from modsearch.formats.native.part_records import DriveKeys, MaterialName
from modsearch.formats.native.shape_records import MATRIX_SCHEMA, NamePairs, PoseRecord, ShapeRecord, to_rows
from modsearch.formats.native.shorthands import BracketRecord, ServoRecord, TubeRecord
from modsearch.geometry.poses import rotation_with_z

GENDERS = choice("male", "female", "hermaphroditic", m="male", f="female", h="hermaphroditic")
PAIR_RULES = choice("rigid", "via_joint", "rigid_via_joint")
_FIGURES = choice(
    "mass", "com", "inertia", "shapes", "beams", "cost", "range", "peak_torque", "continuous_torque",
    "max_speed", "max_acceleration", "stiffness", "gear_ratio", "motor_inertia", "coulomb_friction",
    "viscous_friction", "max_force", "max_moment", "backlash", "tilt_stiffness", "no_load_speed", "encoder",
)  # fmt: skip


def _inertia(value: Any, names: Any) -> Array:
    if isinstance(value, list) and value and isinstance(value[0], list):
        return np.array(to_rows(value, 3, names))
    if not isinstance(value, list) or len(value) not in (3, 6):
        raise BadValue(f"must be [xx, yy, zz], [xx, yy, zz, xy, xz, yz] or three rows, not {describe(value)}")
    xx, yy, zz, xy, xz, yz, *_ = *to_numbers(value, None, names), 0.0, 0.0, 0.0
    return np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])


def _one_or_more(value: Any, names: Any) -> tuple[float, ...]:
    return to_numbers(value if isinstance(value, list) else [value], None, names)


Inertia = Annotated[Any, Read(_inertia, {"anyOf": [vector(3).schema, vector(6).schema, MATRIX_SCHEMA]})]
OneOrMore = Annotated[tuple[float, ...], Read(_one_or_more, {"anyOf": [NUMBER_SCHEMA, vector(None).schema]})]


class FrameRecord(PoseRecord):
    """A pose, whose orientation may be given by its z axis alone."""

    axis: Vector3 | None = Field(None, description="Where z points, in place of rpy.")

    @model_validator(mode="after")
    def _check_axis(self) -> Self:
        if self.axis and (self.rpy or self.quaternion or self.rotation):
            raise BadValue("give either 'axis' or a full orientation, not both", "axis")
        if self.axis and math.hypot(*self.axis) < 1e-12:
            raise BadValue("an axis must not be zero", "axis")
        return self

    def to_rotation(self) -> Array | None:
        """The 3×3 rotation, or None if the record gives none."""
        return rotation_with_z(self.axis) if self.axis else super().to_rotation()


class ConnectorRecord(FrameRecord):
    """A flange, whose z axis points out of the module. Mated flanges share origin and x axis."""

    type: Text | None = Field(None, description="Only equal types mate. `base` marks a base's inlet.")
    size: OneOrMore | None = Field(None, description="One number or several; only equal sizes mate.")
    gender: Annotated[Any, GENDERS] = Field(None, description="An inlet is female and an outlet male if absent.")
    name: Text = Field("", description="Free text.")
    max_force: PositiveLimit = Field(math.inf, description="The rated force, in N.")
    max_moment: PositiveLimit = Field(math.inf, description="The rated moment, in N·m.")


class BeamRecord(Record):
    """A round tube that bends."""

    start: Vector3 | None = Field(None, description="Its end nearer the base; the inlet or joint if absent.")
    end: Vector3 | None = Field(None, description="Its other end; the next joint or the outlet if absent.")
    diameter: Positive = Field(description="The outer diameter, in m.")
    wall: Positive = Field(description="The wall's thickness, in m; half the diameter for a solid rod.")
    material: MaterialName = Field("", description="Sets the moduli.")
    youngs_modulus: Positive | None = Field(None, description="Pa.")
    shear_modulus: Positive | None = Field(None, description="Pa.")

    @model_validator(mode="after")
    def _check_section(self) -> Self:
        if self.wall > self.diameter / 2:
            raise BadValue(f"the wall, {self.wall:g}, is thicker than half the diameter", "wall")
        if not self.material and not (self.youngs_modulus and self.shear_modulus):
            raise BadValue("a beam needs a 'material', or both 'youngs_modulus' and 'shear_modulus'")
        return self


class BodyKeys(Record):
    """What a rigid body is made of."""

    mass: NonNegative = Field(0.0, description="kg.")
    com: Vector3 | None = Field(None, description="The centre of mass, in m; that of the shapes if absent.")
    inertia: Inertia = Field(
        None, description="kg·m² about the centre of mass: [xx, yy, zz, xy, xz, yz]; from the shapes if absent."
    )
    shapes: Many[ShapeRecord] = Field([], description="What collides.")
    visuals: Many[ShapeRecord] = Field([], description="What is drawn in place of the shapes.")
    beams: Many[BeamRecord] = Field([], description="What bends; without them the body is rigid.")


class BodyRecord(BodyKeys):
    """A further body of a module."""

    name: Text = Field(description="Distinct within the module.")
    segment: Count = Field(0, description="How many of the module's joints lie between the inlet and it.")


class JointRecord(DriveKeys, BodyKeys, FrameRecord):
    """A joint about or along its z axis, and the body that it moves. Prismatic joints use m and N."""

    name: Text | None = Field(None, description="joint1, joint2, … if absent.")
    type: Annotated[Any, choice("revolute", "prismatic")] = Field("revolute", description="Turns or slides.")
    parent: Text | None = Field(None, description="The body that holds the joint, if there are several.")
    child: Text | None = Field(None, description="The body that the joint holds, if there are several.")


class OutletRecord(ConnectorRecord):
    """The flange towards the tool."""

    angles: OneOrMore | None = Field(None, description="The turns about z at which the next module can be bolted on.")

    @model_validator(mode="after")
    def _check_angles(self) -> Self:
        turns = [round(math.degrees(angle), 4) % 360 for angle in self.angles or ()]
        if self.angles == ():
            raise BadValue("needs an angle; leave 'angles' out for just one", "angles")
        if len(set(turns)) < len(turns):
            raise BadValue(f"the angle of {max(turns, key=turns.count):g}° is repeated", "angles")
        return self


_BY_TYPE = Shorthand(lambda value: value if isinstance(value, dict) else {"type": value}, {"type": "string"})
_SHORTHANDS = ("servo", "bracket", "tube")
_FLANGE = "flange"  # the type of a shorthand's connectors, if it states none


class ModuleRecord(BodyKeys):
    """One orderable part, or a family of them. Its body keys describe what is fixed to the inlet."""

    id: Text = Field(description="Distinct in the database. In a family, a template such as `tube-{length:mm}`.")
    name: Text = Field("", description="Free text.")
    family: dict[str, Any] = Field(
        {}, description="Names with lists of values, or with {from, to, step}: a module for each combination."
    )
    inlet: Annotated[ConnectorRecord, _BY_TYPE] | None = Field(
        None, description="The flange towards the base, or just its type; `base` for a base."
    )
    outlet: Annotated[OutletRecord, _BY_TYPE] | None = Field(
        None, description="The flange towards the tool; of the inlet's type if not said."
    )
    reversible: Flag = Field(False, description="Whether it can also be mounted outlet first.")
    servo: ServoRecord | None = Field(None, description="Works out the frames, the shape and the joint of a servo.")
    bracket: BracketRecord | None = Field(None, description="Works out the frames, shapes and mass of a bracket.")
    tube: TubeRecord | None = Field(None, description="Works out the frames, shape, mass and beam of a tube.")
    tcp: FrameRecord | None = Field(None, description="An end effector's tool frame, in place of an outlet.")
    joints: Many[JointRecord] = Field([], description="From the inlet to the outlet.")
    bodies: Many[BodyRecord] = Field([], description="Further bodies.")
    may_touch: NamePairs = Field((), description="Pairs of one of its bodies and a module or body that it may touch.")
    cost: NonNegative = Field(0.0, description="In the database's currency.")
    part: Text = Field("", description="What is bought; the id if absent. All twists of one piece share it.")
    part_number: Text = Field("", description="The maker's number.")
    cut_length: Positive | None = Field(None, description="For the order: the length to which it is cut, in m.")
    twist: Number | None = Field(None, description="For the order of assembly: the angle to set, in rad.")
    mounting: Text = Field("", description="For the order of assembly: which way round it goes, in words.")
    source: Text = Field("", description="Where the figures come from.")
    estimated: Many[Annotated[str, _FIGURES]] = Field([], description="The keys whose figures are estimates.")
    hrdf: dict[str, Text] = Field({}, description="For HEBI's parts: the HRDF `element` and its attributes.")

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        given = [key for key in _SHORTHANDS if getattr(self, key)]
        if len(given) > 1:
            raise BadValue(f"a module is a {given[0]} or a {given[1]}, not both", given[1])
        if not (given or self.inlet):
            raise BadValue("the key 'inlet' is missing")
        if self.inlet and given and self.inlet.model_fields_set & FrameRecord.model_fields.keys():
            raise BadValue(f"the inlet of a {given[0]} is its origin, and takes no pose", "inlet")
        if self.servo and self.joints:
            raise BadValue("a servo makes its own joint; give the joint's figures under 'servo'", "joints")
        if self.servo and "mass" in self.model_fields_set:
            raise BadValue("the mass is given under 'servo' already", "mass")
        return self

    def spelt_out(self) -> "ModuleRecord":
        """The record with the keys that follow from its shorthand. Those that it states itself stay."""
        shorthand = self.servo or self.bracket or self.tube
        if shorthand is None:
            return self
        try:
            derived = ModuleRecord.model_validate({"id": self.id, "inlet": _FLANGE} | shorthand.module_keys())
        except ValidationError:
            raise BadValue("its figures are too large or too small for any real part") from None
        keys = {key: getattr(derived, key) for key in derived.model_fields_set - self.model_fields_set}
        if self.inlet and self.inlet.type is None:
            keys["inlet"] = self.inlet.model_copy(update={"type": _FLANGE})
        if "inertia" in keys and "mass" not in keys and derived.mass:
            keys["inertia"] = derived.inertia * self.mass / derived.mass
        if (end := self.tcp or self.outlet) and derived.outlet:
            pose: dict[str, Any] = {} if "position" in end.model_fields_set else {"position": derived.outlet.position}
            pose |= {"rotation": derived.outlet.rotation} if end.to_rotation() is None else {}
            keys.pop("outlet", None)
            keys["tcp" if self.tcp else "outlet"] = end.model_copy(update=pose)
        if self.inlet and self.inlet.type == "base" and (outlet := keys.get("outlet")) and outlet.type is None:
            keys["outlet"] = outlet.model_copy(update={"type": _FLANGE})
        return self.model_copy(update=keys)


class HeadKeys(Record):
    """The keys of a database other than its modules."""

    format: FormatVersion = Field(1, description="The version of this format.")
    schema_: Text = Field("", alias="$schema", description="For editors.")
    name: Text = Field("", description="The file's name if absent.")
    description: Text = Field("", description="Free text.")
    currency: Text = Field("", description="That of all costs, such as EUR. Inherited if absent.")
    extends: Many[Any] = Field([], description="Databases whose modules are included: built-in names or paths.")
    ignore_collisions: Annotated[Any, PAIR_RULES] = Field(
        None, description="Which neighbouring shapes may overlap; `via_joint` if absent and not inherited."
    )
    reversible: Flag = Field(
        False, description="Whether `ID@reversed` names any link or joint module outlet first, as in a CoBRA set."
    )
    templates: Any = Field(None, description="Not read: a place for YAML anchors.")


class OutlineRecord(HeadKeys):
    """A database whose modules are not yet read, since a family's formulas need its names."""

    modules: Many[dict[str, Any]] = Field([])


class DatabaseRecord(HeadKeys):
    """A modsearch module database."""

    modules: Many[ModuleRecord] = Field([], description="The modules. One with an inherited id replaces it.")
