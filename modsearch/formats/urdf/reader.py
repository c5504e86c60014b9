"""Reading a serial arm from URDF."""

import math
from pathlib import Path

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import suggest, warn
from modsearch.formats.fixed_chain import FixedArm
from modsearch.formats.urdf.elements import Node
from modsearch.formats.urdf.links import MeshFinder, origin, read_body
from modsearch.geometry.poses import make_pose, rotation_with_z
from modsearch.robot.parts import Body, Joint

_TYPES = {"revolute": "revolute", "continuous": "revolute", "prismatic": "prismatic"}


def read_urdf(path: Path) -> FixedArm:
    """The arm from the root link to the link `tcp`, or else to the tip. Fixed side branches ride along."""
    robot = Node.read(path)
    if robot.tag != "robot":
        raise robot.error("a URDF file starts with <robot>")
    links = _by_name(robot.all("link"))
    if not links:
        raise robot.error("it has no <link>")
    leading_to, root = _tree(robot, links)

    poses, segment_of = {root: np.eye(4)}, {root: 0}
    joints: list[Joint] = []
    for child, node in leading_to.items():
        parent = node.need("parent").text("link")
        poses[child], segment_of[child] = poses[parent] @ origin(node), segment_of[parent]
        if node.text("type").lower() != "fixed":
            if segment_of[parent] < len(joints):
                raise node.error(
                    f"the arm branches: '{joints[segment_of[parent]].name}' also moves on that link. "
                    "Only serial arms are read, so make the joints of grippers and side branches fixed"
                )
            joints.append(_joint(node, poses[child]))
            segment_of[child] = len(joints)

    meshes = MeshFinder(path)
    bodies: list[list[Body]] = [[] for _ in range(len(joints) + 1)]
    for name, pose in poses.items():
        bodies[segment_of[name]].append(read_body(links[name], meshes).moved(pose))
    meshes.report()
    tool = _tool(path, leading_to, [name for name in poses if segment_of[name] == len(joints)], links)
    return FixedArm(robot.attributes.get("name", ""), tuple(joints), tuple(map(tuple, bodies)), poses[tool])


def _by_name(nodes: list[Node]) -> dict[str, Node]:
    named: dict[str, Node] = {}
    for node in nodes:
        if named.setdefault(node.text("name"), node) is not node:
            raise node.error("the name is repeated")
    return named


def _tree(robot: Node, links: dict[str, Node]) -> tuple[dict[str, Node], str]:
    """The joint that leads to each link, parents before their children, and the root link."""
    leading_to: dict[str, Node] = {}
    children: dict[str, list[str]] = {name: [] for name in links}
    for joint in _by_name(robot.all("joint")).values():
        parent, child = (joint.need(end).text("link") for end in ("parent", "child"))
        for name in (parent, child):
            if name not in links:
                raise joint.error(f"there is no link '{name}'; {suggest(name, links)}")
        if leading_to.setdefault(child, joint) is not joint:
            raise joint.error(f"the link '{child}' has two parents; closed loops are not read")
        children[parent].append(child)
    order = [name for name in links if name not in leading_to]
    if len(order) > 1:
        raise links[order[1]].error(f"no joint connects it with '{order[0]}'")
    for name in order:
        order += children[name]
    if looped := links.keys() - order:
        raise leading_to[min(looped)].error("it is part of a closed loop, or hangs on one")
    return {name: leading_to[name] for name in order[1:]}, order[0]


def _tool(path: Path, leading_to: dict[str, Node], last: list[str], links: dict[str, Node]) -> str:
    """The link that is the tool frame; `last` are those behind the last joint, nearest first."""
    by_joint = [child for child, joint in leading_to.items() if joint.text("name").lower() == "tcp"]
    for name in [name for name in links if name.lower() == "tcp"] or by_joint:
        if name not in last:
            raise links[name].error("the tool frame must come after the last moving joint; fix those beyond it")
        return name
    parents = {joint.need("parent").text("link") for joint in leading_to.values()}
    tips = [name for name in last if name not in parents]
    # ROS-Industrial's name for the tool flange.
    tip = "tool0" if "tool0" in tips else tips[-1]
    if len(tips) > 1:
        warn(f"{path}: of {len(tips)} tips, '{tip}' is taken as the tool; name a link 'tcp' to choose")
    return tip


def _joint(node: Node, pose: Array) -> Joint:
    kind = node.text("type").lower()
    if kind not in _TYPES:
        raise node.error(f"the type '{kind}' is not read; {suggest(kind, [*_TYPES, 'fixed'])}")
    if node.first("mimic"):
        raise node.error("joints that mimic another are not read; make it fixed or independent")
    axis = node.optional("axis").numbers("xyz", 3, (1.0, 0.0, 0.0))
    if math.hypot(*axis) < 1e-9:
        raise node.error("the axis has no length")

    figures: dict[str, float] = {}
    limit = node.optional("limit") if kind == "continuous" else node.need("limit")
    if unknown := limit.attributes.keys() - {"lower", "upper", "effort", "velocity"}:
        key = min(unknown)
        limit.warn(f"'{key}' is ignored; {suggest(key, ('lower', 'upper', 'effort', 'velocity'))}")
    if kind != "continuous":
        lower, upper = (limit.number(key, 0.0, infinite=True) for key in ("lower", "upper"))
        if lower > upper or lower == math.inf or upper == -math.inf:
            raise limit.error(f"the lower limit {lower:g} must not be above the upper limit {upper:g}")
        if lower == upper:
            limit.warn(f"the joint cannot move: both limits are {lower:g}")
        figures |= {"lower": lower, "upper": upper}
    for key, field in (("effort", "peak_torque"), ("velocity", "max_speed")):
        # CAD exporters write 0 where the user has entered nothing.
        if value := limit.number(key, 0.0, least=0.0, infinite=True):
            figures[field] = value
        elif key == "effort":
            node.warn("it states no effort, so its torque counts as unlimited")
    for key, field in (("damping", "viscous_friction"), ("friction", "coulomb_friction")):
        figures[field] = node.optional("dynamics").number(key, 0.0, least=0.0)
    about_axis = pose @ make_pose(rotation=rotation_with_z(axis))
    return Joint(node.text("name"), _TYPES[kind], about_axis, **figures)  # type: ignore[arg-type]
