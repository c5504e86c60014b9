"""Reading one module of a native database."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError, suggest
from modsearch.files.document import Document
from modsearch.files.values import Location
from modsearch.formats.native.database_records import BeamRecord, BodyKeys, ConnectorRecord, JointRecord, ModuleRecord
from modsearch.formats.native.part_records import MATERIALS
from modsearch.formats.native.shape_records import MeshFiles, read_shapes
from modsearch.geometry.inertia import inertia_fault, mass_properties
from modsearch.geometry.mesh_doubts import PART_SIZES
from modsearch.geometry.poses import FLIP, make_pose
from modsearch.robot.module import Module, Purchase
from modsearch.robot.parts import Beam, Body, Connector, Joint

MAX_JOINTS = 100

# The fields that a joint and its record have in common.
JOINT_FIGURES = (
    "peak_torque", "continuous_torque", "max_speed", "max_acceleration", "stiffness", "gear_ratio",
    "motor_inertia", "coulomb_friction", "viscous_friction", "backlash", "tilt_stiffness", "no_load_speed", "encoder",
)  # fmt: skip
_BODY_KEYS = frozenset(BodyKeys.model_fields)


def refuse_repeats(document: Document, places: Iterable[tuple[str, Location]], what: str) -> None:
    """Raise if two of the names at these places are equal."""
    seen: dict[str, Location] = {}
    for name, location in places:
        if seen.get(name) == location:
            cause = f"the family repeats the {what} '{name}'; use a template, as in 'tube-{{length}}'"
            raise document.error(location, cause)
        if name in seen:
            line = document.line(seen[name])
            also = f"; it is also on line {line}" if line else ""
            raise document.error(location, f"the {what} '{name}' is repeated{also}")
        seen[name] = location


def check_module(document: Document, location: Location, id_: str, joint_count: int) -> None:
    """What holds for a module in every format."""
    if not id_.strip() or "," in id_:
        raise document.error(location, "an id must not be empty, nor hold a comma, which joins ids")
    if joint_count > MAX_JOINTS:
        raise document.error(location, f"a module has more joints than the limit of {MAX_JOINTS}")


def warn_of_inertia(document: Document, location: Location, body: Body) -> None:
    """Warn if no real body has this one's inertia."""
    if fault := inertia_fault(body.mass, body.inertia):
        document.warn((*location, "inertia"), f"is impossible: {fault}", "inertia")


def read_module(document: Document, location: Location, record: ModuleRecord, meshes: MeshFiles) -> Module:
    """The module as it is sold, of the `record` at `location`."""
    with document.at(*location):
        record = record.spelt_out()
    check_module(document, location, record.id, len(record.joints))
    if record.hrdf and "element" not in record.hrdf:
        raise document.error((*location, "hrdf"), "the key 'element' is missing")
    inlet, outlet = _connectors(document, location, record)
    points = [inlet.pose[:3, 3], *(np.array(joint.position) for joint in record.joints), outlet.pose[:3, 3]]
    bodies, places = [], []
    for place, keys, name, segment in _body_records(location, record):
        if segment > len(record.joints):
            raise document.error((*place, "segment"), f"the module has only {len(record.joints)} joints")
        bodies.append(_body(document, place, keys, name, segment, points, meshes))
        places.append((name, place))
    refuse_repeats(document, places, "body name")
    joints = [
        _joint(document, (*location, "joints", index), joint, index, bodies)
        for index, joint in enumerate(record.joints)
    ]
    refuse_repeats(document, ((joint.name, (*location, "joints", i)) for i, joint in enumerate(joints)), "name")
    hrdf = tuple(sorted(record.hrdf.items(), key=lambda item: item[0] != "element"))
    module = Module(
        record.id, inlet, outlet, tuple(bodies), tuple(joints),
        record.cost, record.name, record.source, tuple(record.estimated), hrdf, may_touch=record.may_touch,
        purchase=Purchase(record.part, record.part_number, record.cut_length, record.twist, mounting=record.mounting),
    )  # fmt: skip
    own = {record.id, *(name for body in bodies for name in module.body_names(body))}
    for name in [name for name, _ in record.may_touch if name not in own]:
        raise document.error(
            (*location, "may_touch"), f"a pair starts with a body of this module; {suggest(name, own)}"
        )
    return module


def _connectors(document: Document, location: Location, record: ModuleRecord) -> tuple[Connector, Connector]:
    def connector(given: ConnectorRecord, type_: str, size: Any, gender: Any, rotation: Any) -> Connector:
        turned = given.to_rotation()
        pose = make_pose(given.position, rotation if turned is None else turned)
        size = size if given.size is None else given.size
        return Connector(type_, given.gender or gender, pose, size, given.name, given.max_force, given.max_moment)

    if record.inlet is None or record.inlet.type is None or record.inlet.type == "eef":
        raise document.error((*location, "inlet"), "needs a 'type' other than 'eef'; a base has 'inlet: base'")
    inlet = connector(record.inlet, record.inlet.type, (), "female", FLIP[:3, :3])
    if record.tcp and not record.outlet:
        return inlet, Connector("eef", "male", record.tcp.to_pose())
    if record.tcp or not record.outlet:
        raise document.error(location, "a module needs either an 'outlet' or, as an end effector, a 'tcp'")
    type_, size = (inlet.type, inlet.size) if record.outlet.type is None else (record.outlet.type, ())
    if type_ == "base":
        raise document.error((*location, "outlet"), "needs a 'type' other than 'base'")
    return inlet, connector(record.outlet, type_, size, "male", None)


def _body_records(location: Location, record: ModuleRecord) -> Iterator[tuple[Location, BodyKeys, str, int]]:
    """The place, keys, name and segment of every body."""
    if record.model_fields_set & _BODY_KEYS:
        yield location, record, "body", 0
    for index, joint in enumerate(record.joints):
        if joint.model_fields_set & _BODY_KEYS:
            yield (*location, "joints", index), joint, f"body{index + 1}", index + 1
    for index, body in enumerate(record.bodies):
        yield (*location, "bodies", index), body, body.name, body.segment


def _body(
    document: Document,
    location: Location,
    keys: BodyKeys,
    name: str,
    segment: int,
    points: list[Array],
    meshes: MeshFiles,
) -> Body:
    start, end = points[segment : segment + 2]
    sizes = PART_SIZES if document.doubts is None else None  # a check judges each body's size itself
    shapes = read_shapes(document, (*location, "shapes"), keys.shapes, meshes, sizes=sizes)
    visuals = read_shapes(document, (*location, "visuals"), keys.visuals, meshes, visual=True)
    if keys.mass and (shapes or visuals) and (keys.com is None or keys.inertia is None):
        try:
            com, inertia = mass_properties(shapes or visuals, keys.mass)
        except ModsearchError as error:
            raise document.error(location, f"needs 'com' and 'inertia', since {error}") from None
    else:
        com, inertia = (start + end) / 2, np.zeros((3, 3))
    beams = tuple(_beam(beam, start, end) for beam in keys.beams)
    for index, beam in enumerate(beams):
        if beam.start.tolist() == beam.end.tolist():
            raise document.error((*location, "beams", index), "the beam has no length; give 'start' and 'end'")
    com = com if keys.com is None else np.array(keys.com)
    body = Body(name, segment, keys.mass, com, inertia, shapes, visuals, beams)
    if keys.inertia is not None:
        body = replace(body, inertia=keys.inertia)
        warn_of_inertia(document, location, body)
    return body


def _beam(record: BeamRecord, start: Array, end: Array) -> Beam:
    youngs, shear, _ = MATERIALS.get(record.material, (0.0, 0.0, 0.0))
    return Beam(
        np.array(record.start or start),
        np.array(record.end or end),
        record.diameter,
        record.wall,
        record.youngs_modulus or youngs,
        record.shear_modulus or shear,
    )


def _joint(document: Document, location: Location, record: JointRecord, index: int, bodies: list[Body]) -> Joint:
    joined = []
    for key, given, segment in (("parent", record.parent, index), ("child", record.child, index + 1)):
        names = [body.name for body in bodies if body.segment == segment]
        if given and given not in names:
            cause = f"no body '{given}' is on that side of the joint; {suggest(given, names)}"
            raise document.error((*location, key), cause)
        joined.append(next(iter(names), "") if given is None else given)
    name = f"joint{index + 1}" if record.name is None else record.name
    (parent, child), (lower, upper) = joined, record.range
    figures = {key: getattr(record, key) for key in JOINT_FIGURES}
    return Joint(name, record.type, record.to_pose(), parent, child, lower, upper, **figures)
