"""MJCF of an arm in its cell, with servos that hold each keyframe and follow the motion."""

import math
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from modsearch.arrays import Array
from modsearch.collision.convex import convex_pieces
from modsearch.collision.geometry_model import untested_links
from modsearch.errors import warn
from modsearch.files.xml_text import Value, add, document_text
from modsearch.formats.mesh_folder import MeshFolder
from modsearch.formats.mjcf import DRAWN, DRAWN_ONLY, HIDDEN, add_geoms, add_inertial, add_links, add_meshes, placed
from modsearch.formats.repairs import obstacle_name, possible_body
from modsearch.formats.staging import Staging
from modsearch.geometry.mesh import Mesh
from modsearch.geometry.poses import moved_points
from modsearch.geometry.shapes import Shape
from modsearch.robot.assembly import Assembly
from modsearch.robot.chain import Chain

# s. A servo that is given only positions trails them by kv / kp. That is set to one step, at which any gain is stable.
_STEP = 0.00025
# m. The step is halved until the tool goes no farther in one.
_TRAIL = 0.0015
# rad. Each servo's natural frequency times the step.
_BANDWIDTH = 0.375
# rad/s or m/s. A joint has so much armature that its peak torque adds no more speed than this in one step.
_KICK = 0.5
_LEAST_ARMATURE = 1e-4
# A servo may use this many times the torque that the motion needs.
_RESERVE = 1.5
# Bits of `contype`. Geoms that the user adds have the first, and then meet everything.
_ADDED, _AVOIDED, _TOUCHED, _FIRST_LINK = 1, 2, 4, 8
_COLOURS = {"obstacle": (0.76, 0.7, 0.6, 1), "payload": (0.9, 0.62, 0, 1), "goal": (0, 0.62, 0.45, 0.6)}


def scene_text(assembly: Assembly, name: str, meshes: MeshFolder, staging: Staging) -> str:
    """The arm in the world's frame. Its meshes, and those of the cell, go into `meshes`."""
    root, chain, task = add(None, "mujoco", model=name), assembly.chain, staging.task
    add(root, "compiler", angle="radian", autolimits="true", inertiafromgeom="false")
    step = _STEP / 2 ** math.ceil(math.log2(max(staging.tool_speed * _STEP / _TRAIL, 1.0)))
    option = add(root, "option", timestep=step, integrator="implicitfast", gravity=task.gravity)
    if not task.collisions:
        add(option, "flag", contact="disable")
    add(add(root, "visual"), "headlight", ambient=(0.4, 0.4, 0.4))
    assets, world = add(root, "asset"), add(root, "worldbody")
    shapes, link_bits = _Shapes(root, meshes), _link_bits(assembly)
    bodies = add_links(world, chain, lambda body, k, shape, role: shapes.add(body, shape, role, link_bits[k]))
    bodies[0].attrib |= add(None, "body", **placed(staging.base)).attrib
    _add_payload(bodies[-1], chain, staging, shapes, link_bits[-1])
    for number, obstacle in enumerate(task.obstacles, 1):
        # A flex names its bodies in a list that spaces separate.
        body = add(world, "body", name="_".join(f"{obstacle_name(number)}:{obstacle.name}".split()))
        bits = _TOUCHED if obstacle.name in staging.touched else _AVOIDED, _ADDED
        for shape in obstacle.shapes:
            shapes.add(body, shape, (HIDDEN if obstacle.visuals else DRAWN) | {"rgba": _COLOURS["obstacle"]}, bits)
        for shape in obstacle.visuals:
            shapes.add(body, shape, DRAWN_ONLY | {"rgba": _COLOURS["obstacle"]}, bits)
    for frame in staging.keyframes[: len(task.goals)]:
        pose = chain.frames(frame.q, staging.base)[-1]
        add(world, "site", name=f"goal:{frame.name}", **placed(pose), size=0.008, rgba=_COLOURS["goal"])
    add_meshes(assets, meshes)
    _add_servos(root, bodies, chain, staging, step)
    return document_text(root)


class _Shapes:
    """Adds shapes to bodies. A concave mesh collides as a rigid flex, since a geom would be its hull."""

    def __init__(self, root: Element, meshes: MeshFolder) -> None:
        self._root, self._meshes = root, meshes

    def add(self, body: Element, shape: Shape, role: dict[str, Value], bits: tuple[int, int]) -> None:
        """`bits` are the `contype` and `conaffinity` of a shape whose `role` lets it collide."""
        contact: dict[str, Value] = {"contype": bits[0], "conaffinity": bits[1]}
        if shape.mesh is None or "contype" in role or all(convex_pieces(shape.mesh)):
            add_geoms(body, shape, self._meshes, contact | role)
            return
        for piece, convex in zip(shape.mesh.pieces, convex_pieces(shape.mesh), strict=True):
            alone = replace(shape, mesh=Mesh(shape.mesh.path, shape.mesh.scale, (piece,)))
            add_geoms(body, alone, self._meshes, role | (contact if convex else {"contype": 0, "conaffinity": 0}))
            if not convex:
                self._add_flex(body, moved_points(shape.pose, piece.vertices), piece.faces, contact)

    def _add_flex(self, body: Element, vertices: Array, faces: Array, contact: dict[str, Value]) -> None:
        vertices, same = np.unique(vertices.round(7), axis=0, return_inverse=True)
        faces = same.ravel()[faces]
        faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
        holder = self._root.find("deformable")
        holder = add(self._root, "deformable") if holder is None else holder
        mesh: dict[str, Value] = {"vertex": vertices.ravel(), "element": faces.ravel()}
        flex = add(holder, "flex", name=f"concave{len(holder)}", dim=2, body=body.get("name"), radius=1e-6, **mesh)
        flex.set("group", "3")
        add(flex, "contact", **contact, selfcollide="none")


def _link_bits(assembly: Assembly) -> list[tuple[int, int]]:
    """A link meets those that are two or more joints nearer the base and, if it moves, the obstacles."""
    untested, bits = untested_links(assembly), []
    for link in range(assembly.dof + 1):
        nearer = sum(_FIRST_LINK << other for other in range(link - 1) if (other, link) not in untested)
        obstacles = 0 if not link else _AVOIDED if link == assembly.dof else _AVOIDED | _TOUCHED
        bits.append((_FIRST_LINK << link, _ADDED | obstacles | nearer))
    return bits


def _add_payload(last: Element, chain: Chain, staging: Staging, shapes: _Shapes, bits: tuple[int, int]) -> None:
    payload = staging.payload
    if not (payload.mass or payload.shapes):
        return
    body = add(last, "body", name="payload", **placed(chain.links[-1].end))
    add_inertial(body, possible_body(payload.mass, payload.com, payload.inertia))
    colour: dict[str, Value] = {"rgba": _COLOURS["payload"]}
    for shape in payload.shapes:
        shapes.add(body, shape, (DRAWN if staging.always_carried else DRAWN_ONLY) | colour, bits)
    if not payload.shapes:
        add(body, "site", name="payload", pos=payload.com, size=0.015, **colour)


def _force_limits(peaks: Array, moving: Array) -> Array:
    """A servo that is at its limit cannot make up an error, and the fastest motion is at the limit for long."""
    limits = np.where(_RESERVE * moving > 1.01 * peaks, _RESERVE * moving, peaks)
    if raised := [f"joint{k + 1}" for k in np.flatnonzero(limits > peaks)]:
        most = 100 * (moving * _RESERVE / np.maximum(peaks, 1e-9)).max()
        warn(
            f"the motion leaves {', '.join(raised)} too little torque to correct errors, so the scene's servos may "
            f"use up to {most:.0f} % of the peak; `safety_factor: {_RESERVE:g}` in the task avoids this"
        )
    return limits


def _add_servos(root: Element, bodies: list[Element], chain: Chain, staging: Staging, step: float) -> None:
    """A keyframe's control is its posture plus the feedforward, which is the holding torque over the gain."""
    peaks = chain.figures("peak_torque")
    least = np.maximum(np.nan_to_num(peaks, posinf=0.0) * step / _KICK, _LEAST_ARMATURE)
    armatures = chain.figures("gear_ratio") ** 2 * chain.figures("motor_inertia")
    armatures += np.maximum(least - armatures - staging.inertias, 0.0)
    gains = (_BANDWIDTH / step) ** 2 * (staging.inertias + armatures)
    actuators, peaks = add(root, "actuator"), _force_limits(peaks, staging.moving)
    for number, (gain, armature, peak) in enumerate(zip(gains, armatures, peaks, strict=True), 1):
        name, most = f"joint{number}", max(peak, 1e-9)
        next(bodies[number].iter("joint")).attrib |= add(None, "joint", armature=armature).attrib
        limits = (-most, most) if math.isfinite(most) else None
        add(actuators, "position", name=name, joint=name, kp=gain, kv=gain * step, forcerange=limits)
    keys = add(root, "keyframe")
    for frame in staging.keyframes:
        state: dict[str, Value] = {"qpos": frame.q, "ctrl": frame.q + frame.torque / gains} if chain.dof else {}
        add(keys, "key", name=frame.name, **state)
