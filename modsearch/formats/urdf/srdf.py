"""SRDF, MoveIt's companion to a URDF file: which links may touch, and where its arms end."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from modsearch.errors import suggest
from modsearch.formats.urdf.elements import Node


class Semantics(NamedTuple):
    """`exempt` has pairs of links, and `tips` the links that carry an end effector or end a chain."""

    exempt: set[frozenset[str]]
    tips: list[str]


def read_srdf(path: Path, links: Collection[str]) -> Semantics:
    """What the file says of these `links`, which are all those of its URDF file."""
    robot = Node.robot(path, "an SRDF")
    if robot.all("link") and robot.all("joint"):
        raise robot.error("this is a URDF file, not an SRDF file")
    named: dict[str, Node] = {}

    def link(node: Node, key: str) -> str:
        named.setdefault(node.text(key), node)
        return node.text(key)

    def pairs(tag: str) -> set[frozenset[str]]:
        return {frozenset((link(node, "link1"), link(node, "link2"))) for node in robot.all(tag)}

    loose = {link(node, "link") for node in robot.all("disable_default_collisions")}.intersection(links)
    exempt = {frozenset((name, other)) for name in loose for other in links} - pairs("enable_collisions")
    exempt |= pairs("disable_collisions")
    tips = [link(node, "parent_link") for node in robot.all("end_effector")]
    tips += [link(chain, "tip_link") for group in robot.all("group") for chain in group.all("chain")]
    if unknown := [name for name in named if name not in links]:
        first, more = unknown[0], f", nor {len(unknown) - 1} more" if len(unknown) > 1 else ""
        cause = f"the URDF file has no link '{first}'{more}; {suggest(first, links)}"
        if len(unknown) == len(named):
            raise named[first].error(cause)
        named[first].warn(cause)
    return Semantics({pair for pair in exempt if len(pair) == 2}, tips)
