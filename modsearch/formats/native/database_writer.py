"""Writing a database in the native format."""

import dataclasses
import json
import math
import os
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.files.fields import FORMAT
from modsearch.files.output import write_file
from modsearch.files.values import read_number
from modsearch.formats.native.database_reader import JOINT_FIGURES
from modsearch.formats.native.family import MAX_MODULES
from modsearch.geometry.mesh_doubts import is_y_up
from modsearch.geometry.poses import FLIP, rotation_from_rpy, rpy_from_rotation
from modsearch.geometry.shapes import Shape
from modsearch.robot.database import Database
from modsearch.robot.module import Module, currency_of
from modsearch.robot.parts import Body, Connector, Joint


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # PyYAML would leave `1e3` bare, and lose some line breaks outside double quotes.
        quoted = read_number(data) is not None or not data.isprintable()
        return self.represent_scalar("tag:yaml.org,2002:str", data, '"' if quoted else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def save_db(db: Database, path: str | os.PathLike[str]) -> None:
    """Write a database as a native file. Loading that gives every figure back exactly.

    Args:
        db: The database. Families and inherited modules are written out.
        path: The file: JSON if it ends in `.json`, else YAML. Meshes stay where they are, named relative to it.
    """
    path = Path(path)
    if len(db) > MAX_MODULES:
        cause = f"written out, the ranges of '{db.name}' make {len(db):,} modules, and a file may have {MAX_MODULES:,}"
        raise ModsearchError(f"{path}: {cause}; name it under `extends` instead")
    folder = Path(os.path.realpath(path.parent))
    data = {
        "format": FORMAT,
        **_filled(name=db.name, description=db.description, currency=currency_of(db), reversible=db.reversible),
        "ignore_collisions": db.ignore_collisions,
        "modules": [_module(module, folder) for module in db],
    }
    if path.suffix.lower() == ".json":
        text = json.dumps(data, indent=1, ensure_ascii=False, allow_nan=False) + "\n"
    else:
        text = yaml.dump(data, None, _Dumper, default_flow_style=None, sort_keys=False, allow_unicode=True, width=110)
    write_file(path, text)


def _module(module: Module, folder: Path) -> dict[str, Any]:
    return _filled(
        id=module.id,
        name=module.name,
        inlet=_connector(module.inlet, FLIP),
        outlet=_connector(module.outlet, np.eye(4)),
        joints=[_joint(joint) for joint in module.joints],
        bodies=[_body(body, folder) for body in module.bodies],
        may_touch=[list(pair) for pair in module.may_touch],
        cost=module.cost,
        part=module.purchase.part,
        part_number=module.purchase.part_number,
        cut_length=module.purchase.cut_length,
        mounting=module.purchase.mounting,
        source=module.source,
        estimated=list(module.estimated),
        hrdf=dict(module.hrdf),
    ) | ({} if module.purchase.twist is None else {"twist": module.purchase.twist})


def _connector(connector: Connector, default: Array) -> dict[str, Any]:
    return {
        "type": connector.type,
        **_filled(size=list(connector.size), gender=connector.gender),
        **_pose(connector.pose, default),
        **_stated(connector, "name", "max_force", "max_moment"),
    }


def _joint(joint: Joint) -> dict[str, Any]:
    limits = [limit if math.isfinite(limit) else None for limit in (joint.lower, joint.upper)]
    return {
        "name": joint.name,
        "type": joint.type,
        "parent": joint.parent,
        "child": joint.child,
        **_pose(joint.pose, np.eye(4)),
        **({"range": limits} if limits != [None, None] else {}),
        **_stated(joint, *JOINT_FIGURES),
    }


def _body(body: Body, folder: Path) -> dict[str, Any]:
    beams = [
        {key: np.asarray(value).tolist() for key, value in dataclasses.asdict(beam).items()} for beam in body.beams
    ]
    return {"name": body.name} | _filled(
        segment=body.segment,
        mass=body.mass,
        com=body.com.tolist(),
        inertia=body.inertia.tolist(),
        shapes=[_shape(shape, folder) for shape in body.shapes],
        visuals=[_shape(shape, folder) for shape in body.visuals],
        beams=beams,
    )


def _shape(shape: Shape, folder: Path) -> dict[str, Any]:
    keys: dict[str, Any]
    if shape.mesh is None:
        keys = {shape.kind: shape.size[0] if shape.kind == "sphere" else list(shape.size)}
    else:
        file = Path(os.path.realpath(shape.mesh.path.parent), shape.mesh.path.name)
        # Files that share no folder but the root will not be moved together.
        near = file.parts[:2] == folder.parts[:2]
        keys = {"mesh": Path(os.path.relpath(file, folder) if near else file).as_posix()}
        if shape.mesh.scale != (1, 1, 1):
            keys["scale"] = list(shape.mesh.scale)
        if is_y_up(shape.mesh):
            keys["up"] = "z"  # the pose has any turn
    return keys | _pose(shape.pose, np.eye(4))


def _pose(pose: Array, default: Array) -> dict[str, Any]:
    keys = {"position": pose[:3, 3].tolist()} if pose[:3, 3].any() else {}
    rotation = pose[:3, :3]
    if np.array_equal(rotation, default[:3, :3]):
        return keys
    rpy = rpy_from_rotation(rotation)
    exact = np.array_equal(rotation_from_rpy(rpy), rotation)
    return keys | ({"rpy": [angle + 0.0 for angle in rpy]} if exact else {"rotation": rotation.tolist()})


def _stated(part: Joint | Connector, *names: str) -> dict[str, Any]:
    """The fields of these names that differ from their defaults."""
    return {name: getattr(part, name) for name in names if getattr(part, name) != getattr(type(part), name)}


def _filled(**keys: Any) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value}
