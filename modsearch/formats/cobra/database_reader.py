"""Reading CoBRA module sets."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import suggest
from modsearch.files.document import Document
from modsearch.files.values import Location
from modsearch.formats.cobra.database_records import (
    CobraBodyRecord,
    CobraConnectorRecord,
    CobraModuleRecord,
    ModuleSetRecord,
)
from modsearch.formats.native.database_reader import check_module, refuse_repeats, warn_of_inertia
from modsearch.formats.native.family import MAX_MODULES
from modsearch.formats.native.shape_records import MeshFiles, read_shapes
from modsearch.geometry.poses import inverse
from modsearch.robot.database import Database
from modsearch.robot.module import Module
from modsearch.robot.parts import Body, Connector, Joint

_INLET_FIRST = {"female": 1, "hermaphroditic": 2, "male": 3}


class _Placed(NamedTuple):
    """A body's pose in the module's frame, and the moving joints between the inlet and it."""

    pose: Array
    joints: tuple[Joint, ...]


class _NotSerial(Exception):
    """Why a module cannot be part of a serial arm."""


def read_cobra(document: Document, name: str) -> Database:
    """The database of a `modules.json`, without the modules that no serial arm can use."""
    if len(document.data["modules"]) > MAX_MODULES:
        raise document.error(("modules",), f"there are more than the limit of {MAX_MODULES:,} modules")
    record = document.parse(ModuleSetRecord)
    if record.base_placement is not None:
        document.warn(("base_placement",), "is not used; a task's 'base' says where the arm is mounted")
    ids = ((entry.header.ID, ("modules", i, "header", "ID")) for i, entry in enumerate(record.modules))
    refuse_repeats(document, ids, "id")
    meshes, modules = MeshFiles(document.folder), []
    for index, entry in enumerate(record.modules):
        try:
            modules.append(_module(document, ("modules", index), entry, meshes))
        except _NotSerial as reason:
            document.warn(("modules", index), f"left out, since {reason}", "left_out")
    return Database(tuple(modules), name, record.ignore_collisions, reversible=True)


def _module(document: Document, location: Location, record: CobraModuleRecord, meshes: MeshFiles) -> Module:
    check_module(document, location, record.header.ID, len(record.joints))
    _check_names(document, location, record)
    ends = [(connector, body.ID) for body in record.bodies for connector in body.connectors]
    if len(ends) != 2:
        raise _NotSerial(f"a module of a serial arm has two connectors, and it has {len(ends)}")
    (inlet, first), (outlet, last) = sorted(ends, key=lambda end: _rank(end[0]))
    if inlet.type == "eef" or outlet.type == "base":
        raise _NotSerial(f"both of its connectors have the type '{inlet.type}'")
    placed = _place_bodies(record.joints, first)
    if loose := [body.ID for body in record.bodies if body.ID not in placed]:
        raise _NotSerial(f"no joint holds its body '{loose[0]}'")
    if len(record.joints) >= len(placed):
        raise _NotSerial("its joints form a loop")
    joints = placed[last].joints
    if len(joints) < sum(joint["type"] != "fixed" for joint in record.joints):
        raise _NotSerial("it branches: a joint does not lie between its connectors")
    bodies = [
        _body(document, (*location, "bodies", index), body, placed[body.ID], meshes)
        for index, body in enumerate(record.bodies)
    ]
    return Module(
        record.header.ID,
        _connector(inlet, placed[first].pose),
        _connector(outlet, placed[last].pose),
        tuple(sorted(bodies, key=lambda body: body.segment)),
        joints,
        record.header.cost,
        record.header.name,
    )


def _rank(connector: CobraConnectorRecord) -> int:
    """The lower of a module's two is its inlet."""
    return {"base": 0, "eef": 4}.get(connector.type, _INLET_FIRST[connector.gender])


def _check_names(document: Document, location: Location, record: CobraModuleRecord) -> None:
    names = [body.ID for body in record.bodies]
    refuse_repeats(document, ((n, (*location, "bodies", i, "ID")) for i, n in enumerate(names)), "id")
    joints = [(joint["name"], (*location, "joints", i)) for i, joint in enumerate(record.joints)]
    refuse_repeats(document, joints, "id")
    for joint, (_, place) in zip(record.joints, joints, strict=True):
        for key in ("parent", "child"):
            if joint[key] not in names:
                cause = f"the module has no body '{joint[key]}'; {suggest(joint[key], names)}"
                raise document.error((*place, key), cause)
        if joint["parent"] == joint["child"]:
            raise document.error((*place, "child"), "a joint's child must differ from its parent")
    for i, body in enumerate(record.bodies):
        for j, connector in enumerate(body.connectors):
            for key in connector.model_extra or ():
                cause = f"the unknown key is skipped; {suggest(key, CobraConnectorRecord.model_fields)}"
                document.warn((*location, "bodies", i, "connectors", j, key), cause)


def _place_bodies(joints: Iterable[dict[str, Any]], first: str) -> dict[str, _Placed]:
    """Walk from the body `first`, whose frame is the module's."""
    leaving: dict[str, list[dict[str, Any]]] = {}
    for joint in joints:
        # Entered from its child, a joint has the inverse poses and still moves by +q about z.
        backwards = {"in_parent": inverse(joint["to_child"]), "to_child": inverse(joint["in_parent"])}
        backwards |= {"parent": joint["child"], "child": joint["parent"]}
        leaving.setdefault(joint["parent"], []).append(joint)
        leaving.setdefault(joint["child"], []).append(joint | backwards)
    placed, waiting = {first: _Placed(np.eye(4), ())}, [first]
    while waiting:
        name = waiting.pop()
        for joint in leaving.get(name, ()):
            if joint["child"] not in placed:
                figures = dict(joint)
                pose = placed[name].pose @ figures.pop("in_parent")
                child = pose @ figures.pop("to_child")
                moving = () if joint["type"] == "fixed" else (Joint(pose=pose, **figures),)
                placed[joint["child"]] = _Placed(child, placed[name].joints + moving)
                waiting.append(joint["child"])
    return placed


def _body(document: Document, location: Location, record: CobraBodyRecord, placed: _Placed, meshes: MeshFiles) -> Body:
    body = Body(
        record.ID,
        mass=record.mass,
        com=np.array(record.r_com),
        inertia=record.inertia,
        shapes=read_shapes(document, (*location, "collision"), record.collision, meshes),
        visuals=read_shapes(document, (*location, "visual"), record.visual, meshes, visual=True),
    )
    warn_of_inertia(document, location, body)
    return replace(body.moved(placed.pose), segment=len(placed.joints))


def _connector(record: CobraConnectorRecord, body_pose: Array) -> Connector:
    return Connector(record.type, record.gender, body_pose @ record.pose, record.size, record.ID)
