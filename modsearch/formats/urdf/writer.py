"""URDF, with links `base_link`, `link1`… and `tcp`, and joints `joint1`…"""

import math
from xml.etree.ElementTree import Element

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import warn
from modsearch.files.xml_text import Value, add, document_text, without_noise
from modsearch.formats.mesh_folder import MeshFolder
from modsearch.formats.repairs import NO_LIMIT, finite_range, is_unlimited, link_name, possible_inertial
from modsearch.geometry.poses import make_pose, rpy_from_rotation
from modsearch.geometry.shapes import Shape
from modsearch.robot.chain import Chain


def urdf_text(chain: Chain, name: str, meshes: MeshFolder) -> str:
    """The chain in its base's own frame. Its meshes go into `meshes`."""
    robot = add(None, "robot", name=name)
    for number in range(chain.dof + 1):
        if number:
            _add_joint(robot, chain, number)
        _add_link(robot, chain, number, meshes)
    _connect(robot, "tcp_joint", "fixed", chain, chain.dof, "tcp")
    add(robot, "link", name="tcp")
    return document_text(robot)


def _add_link(robot: Element, chain: Chain, number: int, meshes: MeshFolder) -> None:
    link = add(robot, "link", name=link_name(number))
    if inertial := possible_inertial(chain, number):
        element = add(link, "inertial")
        _add_origin(element, make_pose(inertial.com))
        add(element, "mass", value=inertial.mass)
        tensor = inertial.axes * inertial.moments @ inertial.axes.T
        terms = {f"i{'xyz'[i]}{'xyz'[j]}": tensor[i, j] for i, j in zip(*np.triu_indices(3), strict=True)}
        add(element, "inertia", **terms)
    for part in chain.links[number].parts:
        for body in part.bodies:
            for role, shapes in (("visual", body.visuals or body.shapes), ("collision", body.shapes)):
                for shape in shapes:
                    for kind, attributes in _geometries(shape, meshes):
                        element = add(link, role, name=f"{part.module.id} {role} {len(link)}")
                        _add_origin(element, shape.pose)
                        add(add(element, "geometry"), kind, **attributes)


def _geometries(shape: Shape, meshes: MeshFolder) -> list[tuple[str, dict[str, Value]]]:
    if shape.mesh is not None:
        return [("mesh", {"filename": name}) for name in meshes.names(shape.mesh)]
    if shape.kind == "box":
        return [("box", {"size": shape.size})]
    return [(shape.kind, dict(zip(("radius", "length"), shape.size, strict=False)))]


def _add_joint(robot: Element, chain: Chain, number: int) -> None:
    joint, name = chain.joints[number - 1], f"joint{number}"
    continuous = joint.type == "revolute" and is_unlimited(joint)
    kind = "continuous" if continuous else joint.type
    element = _connect(robot, name, kind, chain, number - 1, link_name(number))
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


def _connect(robot: Element, name: str, kind: str, chain: Chain, parent: int, child: str) -> Element:
    element = add(robot, "joint", name=name, type=kind)
    add(element, "parent", link=link_name(parent))
    add(element, "child", link=child)
    _add_origin(element, chain.links[parent].end)
    return element


def _add_origin(element: Element, pose: Array) -> None:
    add(element, "origin", xyz=without_noise(pose[:3, 3]), rpy=without_noise(rpy_from_rotation(pose[:3, :3])))
