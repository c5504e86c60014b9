"""Reading an arm from a Denavit-Hartenberg table."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from modsearch.arrays import Array
from modsearch.files.document import Document
from modsearch.files.fields import (
    FormatVersion,
    Many,
    NonNegative,
    Number,
    Positive,
    PositiveLimit,
    Record,
    Text,
    Vector3,
    choice,
)
from modsearch.files.units import check_units
from modsearch.files.values import BadValue, Location
from modsearch.formats.fixed_chain import FixedArm
from modsearch.formats.native.database_records import Inertia
from modsearch.formats.native.part_records import Limits
from modsearch.formats.native.shape_records import MeshFiles, PoseRecord, ShapeRecord, read_shapes
from modsearch.geometry.inertia import tensor_fault
from modsearch.geometry.mesh_doubts import PART_SIZES
from modsearch.geometry.poses import make_pose, moved_points, rotation_from_rpy
from modsearch.geometry.shapes import Shape
from modsearch.geometry.skeleton import link_capsules
from modsearch.robot.parts import Body, Joint

# rad. No table has an angle of more than a turn; such a figure is in degrees.
_LARGEST_ANGLE = 2 * math.pi + 1e-2


class LinkRecord(Record):
    """A rigid link, in its own frame."""

    mass: NonNegative = Field(0.0, description="kg.")
    com: Vector3 | None = Field(None, description="The centre of mass, in m; the link's middle if absent.")
    inertia: Inertia = Field(None, description="kg·m² about the centre of mass, as in a database.")
    shapes: Many[ShapeRecord] = Field([], description="What collides.")

    @model_validator(mode="after")
    def _check_inertia(self) -> Self:
        if self.inertia is not None and (fault := tensor_fault(self.inertia)):
            raise BadValue(f"the inertia is impossible: {fault}", "inertia")
        return self


class BaseRecord(LinkRecord, PoseRecord):
    """The pose of frame 0 on the mount, and the link that is fixed to the world, in frame 0."""


class RowRecord(LinkRecord):
    """A joint and the link that it moves. A prismatic joint has m and N in place of rad and N·m."""

    name: Text = Field("", description="joint1, joint2… if absent.")
    type: Annotated[Literal["revolute", "prismatic"], choice("revolute", "prismatic", r="revolute", p="prismatic")] = (
        "revolute"
    )
    a: Number = Field(0.0, description="m, along x.")
    alpha: Number = Field(0.0, description="rad, about x.")
    d: Number = Field(0.0, description="m, along z; a prismatic joint's value is added to it.")
    theta: Number = Field(0.0, description="rad, about z; a revolute joint's value is added to it.")
    range: Limits = Field((-math.inf, math.inf), description="[lower, upper], in rad.")
    peak_torque: PositiveLimit = Field(math.inf, description="N·m.")
    continuous_torque: Positive | None = Field(None, description="N·m.")
    max_speed: PositiveLimit = Field(math.inf, description="rad/s.")
    max_acceleration: PositiveLimit = Field(math.inf, description="rad/s².")
    stiffness: Positive | None = Field(None, description="N·m/rad.")

    @model_validator(mode="after")
    def _check_figures(self) -> Self:
        for key in ("alpha", "theta"):
            if abs(angle := getattr(self, key)) > _LARGEST_ANGLE:
                raise BadValue(f"angles are in rad; for degrees write '{angle:g} deg'", key)
        if (self.continuous_torque or 0) > self.peak_torque:
            raise BadValue(f"must not be above the peak torque, {self.peak_torque:g}", "continuous_torque")
        return self


class TableRecord(Record):
    """A serial arm as a Denavit-Hartenberg table."""

    format: FormatVersion = 1
    name: Text = ""
    source: Text = Field("", description="Where the figures come from.")
    convention: Annotated[
        Literal["standard", "modified"], choice("standard", "modified", classic="standard", craig="modified")
    ] = Field(description="A row is Rz(theta) Tz(d) Tx(a) Rx(alpha); if modified, Rx(alpha) Tx(a) Rz(theta) Tz(d).")
    cost: NonNegative = 0.0
    link_radius: Positive | None = Field(
        None, description="m. Moving links without shapes get capsules of this radius."
    )
    base: BaseRecord | None = None
    joints: list[RowRecord] = Field(description="One row per joint, base first.")
    tool: PoseRecord | None = Field(None, description="The TCP in the last frame.")


def read_dh_table(document: Document, link_radius: float | None = None) -> FixedArm:
    """The arm that the table describes. `link_radius` (m) replaces the table's own."""
    if isinstance(document.data, dict) and {"goals", "modules", "header"} & {*document.data}:
        raise document.error((), "this is a task or a database, not a DH table with 'convention' and 'joints'")
    table = document.parse(TableRecord)
    check_units(document)
    if not table.joints:
        raise document.error(("joints",), "the table has no rows")
    base = table.base or BaseRecord.model_validate({})
    frames, joints, standard = [base.to_pose()], [], table.convention == "standard"
    corners = [np.zeros(3), frames[0][:3, 3]]
    for number, row in enumerate(table.joints):
        along_z = make_pose((0, 0, row.d), rotation_from_rpy((0, 0, row.theta)))
        along_x = make_pose((row.a, 0, 0), rotation_from_rpy((row.alpha, 0, 0)))
        corners.append((frames[-1] @ (along_z if standard else along_x))[:3, 3])
        frames.append(frames[-1] @ (along_z @ along_x if standard else along_x @ along_z))
        corners.append(frames[-1][:3, 3])
        joints.append(_joint(number, row, frames[-2 if standard else -1]))
    tool = frames[-1] @ (table.tool.to_pose() if table.tool else np.eye(4))
    capsules = _capsules(document, table, np.array([*corners, tool[:3, 3]]), link_radius or table.link_radius)

    meshes = MeshFiles(document.folder)
    ends = np.array([np.eye(4), *(joint.pose for joint in joints), tool])[:, :3, 3]
    records = [base, *table.joints]
    places: list[Location] = [("base",), *(("joints", number) for number in range(len(joints)))]
    links = []
    for number, (record, place, frame) in enumerate(zip(records, places, frames, strict=True)):
        middle = moved_points(np.linalg.inv(frame), ends[number : number + 2].mean(axis=0))
        body = Body(
            f"link{number}",
            mass=record.mass,
            com=np.array(record.com or middle),
            inertia=np.zeros((3, 3)) if record.inertia is None else record.inertia,
            shapes=read_shapes(document, (*place, "shapes"), record.shapes, meshes, sizes=PART_SIZES),
        )
        body = body.moved(frame)
        links.append((replace(body, shapes=body.shapes or capsules[number]),))
    estimated = tuple(
        ("com",) * bool(record.mass and not record.com) + ("shapes",) * bool(shapes)
        for record, shapes in zip(records, capsules, strict=True)
    )
    return FixedArm(table.name, tuple(joints), tuple(links), tool, table.cost, table.source, estimated)


def _capsules(document: Document, table: TableRecord, corners: Array, radius: float | None) -> list[tuple[Shape, ...]]:
    """The estimated shapes of each link. `corners` are the mount, frame 0, two for each row, and the TCP."""
    rows = table.joints
    if radius is None:
        return [()] * (len(rows) + 1)
    if 4 * radius > (length := np.linalg.norm(np.diff(corners, axis=0), axis=1).sum()):
        raise document.error(("link_radius",), f"links of radius {radius:g} m do not fit an arm {length:.3g} m long")
    for number, row in enumerate(rows):
        if row.type == "prismatic" and not row.shapes:
            document.warn(("joints", number, "type"), "`link_radius` does not cover a slide's travel; give it `shapes`")
    first = 1 if table.convention == "standard" else 3
    cuts = [0, *range(first, first + 2 * len(rows), 2), len(corners) - 1]
    shapes = link_capsules([corners[start : end + 1] for start, end in pairwise(cuts)], radius)
    return [(), *(() if row.shapes else own for row, own in zip(rows, shapes[1:], strict=True))]


def _joint(number: int, row: RowRecord, pose: Array) -> Joint:
    lower, upper = row.range
    keys = ("peak_torque", "continuous_torque", "max_speed", "max_acceleration", "stiffness")
    figures = {key: getattr(row, key) for key in keys}
    return Joint(row.name or f"joint{number + 1}", row.type, pose, lower=lower, upper=upper, **figures)
