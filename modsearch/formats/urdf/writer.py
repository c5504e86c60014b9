"""URDF, with links `base_link`, `link1`… and `tcp`, and joints `joint1`…"""

import math
from xml.etree.ElementTree import Element

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import warn
from modsearch.files.xml_text import Value, add, without_noise
from modsearch.formats.mesh_folder import MeshFolder
from modsearch.formats.repairs import (
    NO_LIMIT,
    Inertial,
    finite_range,
    is_unlimited,
    link_name,
    obstacle_name,
    possible_body,
    possible_inertial,
)
from modsearch.formats.staging import Staging
from modsearch.geometry.poses import make_pose, rpy_from_rotation
from modsearch.geometry.shapes import Shape
from modsearch.robot.chain import Chain


def urdf_tree(
    chain: Chain, name: str, meshes: MeshFolder, staging: Staging | None = None, *, in_world: bool = False
) -> Element:
    """The chain in its base's own frame. Its meshes go into `meshes`.

    With `staging`, or `in_world`, the root is the link `world`. The payload and the obstacles are fixed links.
    """
    robot = add(None, "robot", name=name)
    if staging or in_world:
        add(robot, "link", name="world")
        _connect(robot, "base_joint", "fixed", "world", link_name(0), staging.base if staging else np.eye(4))
    for number in range(chain.dof + 1):
        if number:
            _add_joint(robot, chain, number)
        link = _add_link(robot, link_name(number), possible_inertial(chain, number))
        for part in chain.links[number].parts:
            for body in part.bodies:
                _add_shapes(link, part.module.id, body.visuals or body.shapes, body.shapes, meshes)
    _connect(robot, "tcp_joint", "fixed", link_name(chain.dof), "tcp", chain.links[-1].end)
    _add_link(robot, "tcp", None)
    if staging:
        _add_cell(robot, staging, meshes)
    return robot


def _add_cell(robot: Element, staging: Staging, meshes: MeshFolder) -> None:
    if (payload := staging.payload).mass or payload.shapes:
        _connect(robot, "payload_joint", "fixed", "tcp", "payload", np.eye(4))
        link = _add_link(robot, "payload", possible_body(payload.mass, payload.com, payload.inertia))
        _add_shapes(link, "payload", payload.shapes, payload.shapes * staging.always_carried, meshes)
    for number, obstacle in enumerate(staging.task.obstacles, 1):
        name = obstacle_name(number)
        _connect(robot, f"{name}_joint", "fixed", "world", name, np.eye(4))
        link = _add_link(robot, name, None)
        _add_shapes(link, obstacle.name, obstacle.visuals or obstacle.shapes, obstacle.shapes, meshes)


def _add_link(robot: Element, name: str, inertial: Inertial | None) -> Element:
    link = add(robot, "link", name=name)
    # PyBullet gives 1 kg to a link that states no mass.
    inertial = inertial or Inertial(0.0, np.zeros(3), np.zeros(3), np.eye(3))
    element = add(link, "inertial")
    _add_origin(element, make_pose(inertial.com))
    add(element, "mass", value=inertial.mass)
    tensor = inertial.axes * inertial.moments @ inertial.axes.T
    terms = {f"i{'xyz'[i]}{'xyz'[j]}": tensor[i, j] for i, j in zip(*np.triu_indices(3), strict=True)}
    add(element, "inertia", **terms)
    return link


def _add_shapes(
    link: Element, owner: str, drawn: tuple[Shape, ...], colliding: tuple[Shape, ...], meshes: MeshFolder
) -> None:
    for role, shapes in (("visual", drawn), ("collision", colliding)):
        for shape in shapes:
            for kind, attributes in _geometries(shape, meshes):
                element = add(link, role, name=f"{owner} {role} {len(link)}")
                _add_origin(element, shape.pose)
                add(add(element, "geometry"), kind, **attributes)


def _geometries(shape: Shape, meshes: MeshFolder) -> list[tuple[str, dict[str, Value]]]:
    if shape.mesh is not None:
        return [("mesh", {"filename": meshes.prefix + name}) for name in meshes.names(shape.mesh)]
    if shape.kind == "box":
        return [("box", {"size": shape.size})]
    return [(shape.kind, dict(zip(("radius", "length"), shape.size, strict=False)))]


def _add_joint(robot: Element, chain: Chain, number: int) -> None:
    joint, name = chain.joints[number - 1], f"joint{number}"
    continuous = joint.type == "revolute" and is_unlimited(joint)
    kind = "continuous" if continuous else joint.type
    element = _connect(robot, name, kind, link_name(number - 1), link_name(number), chain.links[number - 1].end)
    add(element, "axis", xyz=(0, 0, 1))
    ratings = {"effort": joint.peak_torque, "velocity": joint.max_speed}
    missing = [key for key, value in ratings.items() if math.isinf(value)]
    if not continuous or len(missing) < len(ratings):
        if missing:
            warn(f"{name} has no {' or '.join(missing)} limit, which URDF needs; it gets {NO_LIMIT:g}")
        lower, upper = (None, None) if continuous else finite_range(joint, name)
        add(element, "limit", lower=lower, upper=upper, **ratings | dict.fromkeys(missing, NO_LIMIT))
    if joint.viscous_friction or joint.coulomb_friction:
        add(element, "dynamics", damping=joint.viscous_friction, friction=joint.coulomb_friction)


def _connect(robot: Element, name: str, kind: str, parent: str, child: str, pose: Array) -> Element:
    element = add(robot, "joint", name=name, type=kind)
    add(element, "parent", link=parent)
    add(element, "child", link=child)
    _add_origin(element, pose)
    return element


def _add_origin(element: Element, pose: Array) -> None:
    add(element, "origin", xyz=without_noise(pose[:3, 3]), rpy=without_noise(rpy_from_rotation(pose[:3, :3])))
