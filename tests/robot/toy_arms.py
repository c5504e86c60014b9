"""Small arms and meshes for the tests of collisions and motion."""

from pathlib import Path

import numpy as np
from scipy.spatial import ConvexHull

from modsearch.geometry.mesh import Mesh, Piece
from modsearch.geometry.poses import FLIP, make_pose, rotation_from_rpy
from modsearch.geometry.shapes import Shape
from modsearch.robot.assembly import Assembly
from modsearch.robot.module import Module
from modsearch.robot.parts import Body, Connector, Joint

CORNERS = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])


def pose(position=(0, 0, 0), rpy=(0, 0, 0)):
    return make_pose(position, rotation_from_rpy(rpy))


def box(size, position=(0, 0, 0), rpy=(0, 0, 0)):
    return Shape("box", tuple(size), pose(position, rpy))


def hull_piece(points):
    return Piece(np.asarray(points, float), ConvexHull(points).simplices)


def mesh_shape(*pieces, at=None):
    return Shape("mesh", (), pose() if at is None else at, Mesh(Path("made.stl"), pieces=pieces))


def meshed(*boxes):
    """The surfaces of some boxes as one set of triangles."""
    pieces = [hull_piece(CORNERS * b.size @ b.pose[:3, :3].T + b.pose[:3, 3]) for b in boxes]
    faces = np.concatenate([piece.faces + 8 * number for number, piece in enumerate(pieces)])
    return mesh_shape(Piece(np.concatenate([piece.vertices for piece in pieces]), faces))


def random_shape(rng, kind, scale=0.2, spread=0.2):
    at = pose(rng.uniform(-spread, spread, 3), rng.uniform(-3, 3, 3))
    size = scale * rng.uniform(0.1, 1, 3)
    if kind == "hull":
        return mesh_shape(hull_piece(rng.normal(size=(60, 3)) * size / 3 + size), at=at)
    if kind == "surface":
        return meshed(box(size), box(size[::-1], 1.5 * size)).moved(at)
    return Shape(kind, tuple(size[: {"box": 3, "cylinder": 2, "sphere": 1}[kind]]), at)


KINDS = ("box", "cylinder", "sphere", "hull", "surface")


def module(id_, bodies=(), joints=(), end=None, inlet="x"):
    return Module(
        id_,
        Connector(inlet, "female", FLIP),
        Connector("x", "male", pose() if end is None else end),
        tuple(bodies),
        tuple(joints),
    )


def base_module(*shapes):
    return module("base", [Body("base", shapes=shapes)], inlet="base")


def carrier(*shapes):
    """An arm of one slide along z that carries the shapes."""
    slide = module("slide", [Body("load", 1, shapes=shapes)], [Joint("z", "prismatic", pose())])
    return Assembly((base_module(), slide))


def rod_arm(lengths, turns, *, mass=1.0, thickness=0.03, **figures):
    """Rods along x, each behind a revolute joint whose frame is turned by one rpy of `turns`."""
    modules = [base_module()]
    for number, (length, turn) in enumerate(zip(lengths, turns, strict=True)):
        at = pose(rpy=turn)
        rod = Body(
            "rod",
            1,
            mass,
            np.array([length / 2, 0, 0]),
            mass * np.diag([1e-4, length**2 / 12 + 5e-5, length**2 / 12 + 5e-5]),
            (box((length, thickness, thickness), (length / 2, 0, 0)),),
        )
        joint = Joint("turn", "revolute", at, **figures)
        modules.append(module(f"rod{number}", [rod.moved(at)], [joint], at @ pose((length, 0, 0))))
    return Assembly(tuple(modules), "rigid_via_joint")


def random_arm(rng, rule="via_joint", dof=4):
    modules = [base_module(random_shape(rng, "box", 0.1, 0.02))]
    for number in range(dof):
        at = pose((0.2, 0, 0.1), rng.uniform(-3, 3, 3))
        bodies = [
            Body(name, segment, shapes=(random_shape(rng, rng.choice(KINDS), 0.07, 0.15).moved(at),))
            for name, segment in (("stator", 0), ("rotor", 1), ("cover", 1))
        ]
        kind = "prismatic" if rng.random() < 0.2 else "revolute"
        modules.append(module(f"m{number}", bodies, [Joint("j", kind, at, "stator", "rotor")], at))
    return Assembly(tuple(modules), rule)
