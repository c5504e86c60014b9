"""The links of a URDF file, as the tree that its joints make of them."""

from dataclasses import dataclass
from functools import cached_property

from modsearch.errors import suggest
from modsearch.formats.urdf.elements import Node


@dataclass(frozen=True, eq=False)
class Tree:
    """`links` has parents before their children, and `joints` the joint that leads to each link but the root."""

    links: dict[str, Node]
    joints: dict[str, Node]
    children: dict[str, list[str]]

    @property
    def root(self) -> str:
        """The link that is fixed to the world."""
        return next(iter(self.links))

    @cached_property
    def parents(self) -> dict[str, str]:
        """The parent of each link but the root, in the order of `links`."""
        return {child: link for link in self.links for child in self.children[link]}

    def moves(self, link: str) -> bool:
        """Whether the link moves against its parent."""
        return link in self.joints and self.joints[link].text("type").lower() != "fixed"

    def path_to(self, link: str) -> list[str]:
        """The links from the root to this one."""
        path = [link]
        while path[-1] in self.parents:
            path.append(self.parents[path[-1]])
        return path[::-1]

    def below(self, root: str) -> "Tree":
        """The tree that hangs on a link."""
        order = [root]
        for link in order:
            order += self.children[link]
        return Tree({n: self.links[n] for n in order}, {n: self.joints[n] for n in order[1:]}, self.children)


def read_tree(robot: Node) -> Tree:
    """The tree of a <robot>."""
    links = _by_name(robot.all("link"))
    if not links:
        raise robot.error("it has no <link>")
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
    roots = [name for name in links if name not in leading_to]
    if len(roots) > 1:
        raise links[roots[1]].error(f"no joint connects it with '{roots[0]}'")
    trees = [Tree(links, leading_to, children).below(root) for root in roots]
    if looped := set(links).difference(*(tree.links for tree in trees)):
        raise leading_to[min(looped)].error("it is part of a closed loop, or hangs on one")
    return trees[0]


def _by_name(nodes: list[Node]) -> dict[str, Node]:
    named: dict[str, Node] = {}
    for node in nodes:
        if named.setdefault(node.text("name"), node) is not node:
            raise node.error("the name is repeated")
    return named
