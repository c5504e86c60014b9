"""Reading a serial arm from URDF: the chain from a root to a tool, with all else held at rest."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from modsearch.errors import ModsearchError, suggest, warn
from modsearch.formats.fixed_chain import FixedArm
from modsearch.formats.urdf.elements import Node
from modsearch.formats.urdf.joints import read_joint, rest_pose
from modsearch.formats.urdf.links import MeshFinder, origin, read_body
from modsearch.formats.urdf.srdf import read_srdf
from modsearch.formats.urdf.tool import guess_tool, named_tcp
from modsearch.formats.urdf.tree import Tree, read_tree
from modsearch.robot.parts import Body, Joint

_VERSIONS = ("1", "1.0", "1.1", "1.2")


def read_urdf(path: Path, *, tool: str | None = None, root: str | None = None, srdf: Path | None = None) -> FixedArm:
    """The arm from the link `root` to the link `tool`. Side branches ride along; what is before `root` is left out."""
    robot = Node.robot(path, "a URDF")
    if (version := robot.attributes.get("version", "1.0").strip()) not in _VERSIONS:
        robot.warn(f"version '{version[:20]}' is unknown, and is read as 1.2")
    whole = read_tree(robot)
    for option, link in (("root", root), ("tool", tool)):
        if link is not None and link not in whole.links:
            raise ModsearchError(f"{path}: there is no link '{link}' to be the {option}; {suggest(link, whole.links)}")
    tree = whole if root is None else whole.below(root)
    if tool is not None and tool not in tree.links:
        raise ModsearchError(f"{path}: the tool '{tool}' does not hang on the root '{root}'")
    semantics = read_srdf(srdf, whole.links) if srdf else None
    stated = tool or named_tcp(tree)
    tip = stated or guess_tool(tree, semantics.tips if semantics else ())
    arm = _arm(path, tree, tip, robot.attributes.get("name", ""))
    if tool is None:
        _state_choice(path, tree, tip, guessed=stated is None)
    return _with_overlaps(path, replace(arm, may_touch=frozenset(semantics.exempt if semantics else ())), srdf)


def _arm(path: Path, tree: Tree, tool: str, name: str) -> FixedArm:
    chain, by_name = set(tree.path_to(tool)), {node.text("name"): node for node in tree.joints.values()}
    poses, segment_of = {tree.root: np.eye(4)}, {tree.root: 0}
    joints: list[Joint] = []
    for link, parent in tree.parents.items():
        node = tree.joints[link]
        poses[link], segment_of[link] = poses[parent] @ origin(node), segment_of[parent]
        if tree.moves(link) and link in chain:
            joints.append(read_joint(node, poses[link]))
            segment_of[link] = len(joints)
        elif tree.moves(link):
            poses[link] = poses[link] @ rest_pose(node, by_name)
    meshes = MeshFinder(path)
    bodies: list[list[Body]] = [[] for _ in range(len(joints) + 1)]
    for link, pose in poses.items():
        bodies[segment_of[link]].append(read_body(tree.links[link], meshes).moved(pose))
    meshes.report()
    return FixedArm(name, tuple(joints), tuple(map(tuple, bodies)), poses[tool], tool_link=tool)


def _state_choice(path: Path, tree: Tree, tool: str, *, guessed: bool) -> None:
    """Warn unless the file leaves no doubt of the arm and its tool."""
    chain = tree.path_to(tool)
    moving = list(filter(tree.moves, chain))
    held = [f"'{tree.joints[link].text('name')}'" for link in tree.joints if tree.moves(link) and link not in moving]
    beyond = tree.below(moving[-1]) if moving else tree
    tips = [link for link in beyond.links if not tree.children[link]]
    if held or (guessed and tips != [tool]):
        among = f"of {len(tips)} tips, " if guessed and tool in tips and len(tips) > 1 else ""
        more = f" and {len(held) - 4} more" if len(held) > 4 else ""
        resting = f", with {', '.join(held[:4])}{more} held at rest" if held else ""
        warn(f"{path}: {among}the link '{tool}' is taken as the tool{resting}; choose another with --tool")


def _with_overlaps(path: Path, arm: FixedArm, srdf: Path | None) -> FixedArm:
    """Links that overlap in every posture would leave the arm none. They are exempt, unless an SRDF file decides."""
    if sum(any(body.shapes for body in link) for link in arm.links) < 2:
        return arm
    from modsearch.collision.overlaps import lasting_overlaps

    database = arm.to_database(path.stem)
    try:
        shares = lasting_overlaps(database.assemble(module.id for module in database))
    except ModsearchError:
        return arm  # a damaged mesh is refused where it is needed
    for (first, second), share in shares.items():
        if share < 1:
            cause = f"'{first.name}' and '{second.name}' overlap in {share:.1%} of all postures"
            warn(f"{path}: {cause}; if they may, list them in the task's `may_touch` or in an SRDF file")
    if not (pairs := [pair for pair, share in shares.items() if share == 1]):
        return arm
    listed = "; ".join(f"'{first.name}' and '{second.name}'" for first, second in pairs)
    if srdf:
        warn(f"{srdf}: it does not exempt links that overlap in every posture, so that none is free: {listed}")
        return arm
    warn(f"{path}: links that overlap in every posture are not tested against each other: {listed}; see --srdf")
    return replace(arm, may_touch=frozenset(frozenset((first.name, second.name)) for first, second in pairs))
