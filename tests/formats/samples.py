"""Small databases for the tests of the readers."""

import dataclasses

import numpy as np

from modsearch.geometry.mesh import Mesh
from modsearch.geometry.poses import FLIP

NATIVE = """\
format: 1
name: Pièces d'essai
modules:
  - {id: 007, inlet: base, outlet: {type: F, position: [0, 0, 0.05]}}
  - id: on
    inlet: {type: F, max_moment: 40}
    outlet: {position: [0, 0.05, 0.05], rpy: [-90 deg, 0, 0]}
    mass: 1.5
    shapes: {cylinder: [0.04, 0.1], position: [0, 0, 0.05]}
    joints:
      - type: revolute
        position: [0, 0, 0.05]
        axis: [0, 1, 0]
        range: [-170 deg, 170 deg]
        peak_torque: 30
        motor_inertia: 1e-5
        mass: 0.25
        shapes: [{sphere: 0.03, position: [0, 0.03, 0.05]}]
  - id: "tube-{length:mm}-{twist:deg}"
    family: {length: [0.2, 0.35], twist: [0, pi/2]}
    inlet: F
    outlet: {position: [0, 0, length], rpy: [0, 0, twist]}
    mass: 0.1 + 0.5 * length
    shapes: {box: [0.03, 0.03, length], position: [0, 0, length / 2]}
    beams: {diameter: 0.03, wall: 2e-3, material: steel}
  - {id: 1.10, inlet: F, tcp: {position: [0, 0, 0.1]}, mass: 0.3, cost: 120, estimated: mass}
"""

TETRAHEDRON_VRML = """\
#VRML V2.0 utf8
Shape { # one piece
  appearance Appearance { material Material { diffuseColor 1 0 0 } }
  geometry IndexedFaceSet {
    coord DEF corners Coordinate { point [ 0 0 0, 1 0 0, 0 1 0, 0 0 1e0, ] }
    coordIndex [ 0, 2, 1, -1, 0, 1, 3, -1, 0, 3, 2, -1, 1, 2, 3, -1 ]
  }
}
"""


def cobra_connector(gender, type_="F", pose=None):
    pose = (FLIP if gender == "f" else np.eye(4)) if pose is None else pose
    return {"ID": gender, "gender": gender, "type": type_, "size": [1], "pose": pose.tolist()}


def cobra_body(id_, *connectors):
    inertia = np.diag([0.01, 0.01, 0.01]).tolist()
    return {"ID": id_, "mass": 1.0, "r_com": [0, 0, 0.1], "inertia": inertia, "connectors": list(connectors)}


def cobra_joint(parent, child, **keys):
    limits = {"positionLower": -1.0, "positionUpper": 1.0}
    return {"ID": parent + child, "parent": parent, "child": child, "type": "revolute", "limits": limits} | keys


def cobra_set():
    base = cobra_body("a", cobra_connector("f", "base"), cobra_connector("m"))
    base["collision"] = [{"type": "cylinder", "parameters": {"r": 0.05, "z": 0.1}}]
    bodies = [cobra_body("a", cobra_connector("f")), cobra_body("b", cobra_connector("m"))]
    return {
        "modules": [
            {"header": {"ID": "B", "name": "base"}, "bodies": [base]},
            {"header": {"ID": "J", "name": "joint"}, "bodies": bodies, "joints": [cobra_joint("a", "b")]},
        ]
    }


def contents(value):
    """Every field of a database or of a part of it, in a form that `==` compares exactly."""
    if dataclasses.is_dataclass(value):
        return {field.name: contents(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mesh):
        return value.path.resolve(), value.scale
    if isinstance(value, tuple):
        return [contents(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value
