"""Which link of a URDF file is the tool. The format does not say, so this goes by names and by the tree's shape."""

import re
from collections.abc import Sequence

from modsearch.formats.urdf.links import origin
from modsearch.formats.urdf.tree import Tree


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(f"(?<![a-z])(?:{pattern})(?![a-z])")


# The best first. ROS-Industrial calls the flange `tool0`.
_TOOL_NAMES = [
    _words(r"tcp|tool_?(cent(er|re)(_?point)?|tip|point)|grasp(ing)?(_?(frame|target|point))?|grip_site|pinch"),
    _words(r"tool_?0"),
    _words(r"eef?|end_?eff(ector)?|effector|(tool|gripper|hand)_?frame|tool(?=(_link)?$)"),
    _words(r"flange"),
]
_FINGER = re.compile(r"finger|knuckle|thumb|(?<![a-z])(jaws?|claws?)(?![a-z])")
_GRIP = _words(r"grip(per)?|gripper(left|right)")
_WRIST = _words(r"wrist|roll|pitch|yaw|rot(ate|ation|ator)?|pan|tilt|spin|twist|fixed")
_ACCESSORY = re.compile(
    r"camera|optical|realsense|sensor|lidar|wheel|caster|(?<![a-z])(cam|imu|zed|d4\d\d|ft|head|cable|led)(?![a-z])"
)
_SIDE = _words(r"left|right")
_FINGER_JOINTS = 5  # the most in one finger
_JAW_TRAVEL = 2.2  # rad. A wrist joint turns further.


def named_tcp(tree: Tree) -> str | None:
    """The link that is called `tcp`, or whose joint is."""
    by_joint = [link for link, joint in tree.joints.items() if joint.text("name").lower() == "tcp"]
    return next(iter([link for link in tree.links if link.lower() == "tcp"] or by_joint), None)


def guess_tool(tree: Tree, hints: Sequence[str] = ()) -> str:
    """The likeliest tool frame. `hints` are the links that an SRDF file ends its arms at."""
    guess = _Guess(tree)
    hinted = [link for link in hints if link in tree.links and guess.dof[link]]
    last = guess.start[max(hinted, key=guess.dof.__getitem__)] if hinted else guess.last_link()
    return guess.tool_on(last, hinted)


def _spelt(name: str) -> str:
    """`leftFinger-1` as `left_finger_1`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name).lower()


class _Guess:
    """`start` is the first link of each link's rigid group, and `dof` the number of joints before it."""

    def __init__(self, tree: Tree) -> None:
        self.tree, self.names = tree, {link: _spelt(link) for link in tree.links}
        self.start, self.dof = {tree.root: tree.root}, {tree.root: 0}
        self.groups = {tree.root: [tree.root]}
        for link, parent in tree.parents.items():
            self.start[link] = link if tree.moves(link) else self.start[parent]
            self.dof[link] = self.dof[parent] + tree.moves(link)
            self.groups.setdefault(self.start[link], []).append(link)
        # A robot that is a finger from its first joint on is still the arm.
        first_moved = [self.names[first] for first in self.groups if self.dof[first] == 1]
        self.finger = re.compile("(?!)") if all(map(_FINGER.search, first_moved)) else _FINGER
        # For each group, those that follow it and may be part of the arm, and the most joints in a row among them.
        self.branches: dict[str, list[str]] = {first: [] for first in self.groups}
        self.length = dict.fromkeys(self.groups, 0)
        for first in reversed(list(self.groups)[1:]):
            if not self._is_aside(first):
                before = self.start[tree.parents[first]]
                self.branches[before].insert(0, first)
                self.length[before] = max(self.length[before], self.length[first] + 1)

    def last_link(self) -> str:
        """The link that the arm's last joint moves."""
        reached = [self.tree.root]
        for first in reached:
            reached += self.branches[first]
        end = self._end_by_shape()
        # A frame far short of that end is a dock or a holder; a flange may still have joints of the arm after it.
        named = [
            first
            for first in reached[1:]
            if (rank := min(map(self._rank, self.groups[first]))) < len(_TOOL_NAMES)
            and (first == end or rank < len(_TOOL_NAMES) - 1)
            and 2 * self.dof[first] > self.dof[end]
        ]
        return max(named, key=self.dof.__getitem__, default=end)

    def tool_on(self, first: str, hinted: Sequence[str]) -> str:
        """The tool among the links that are rigid with `first`."""
        tree, group = self.tree, self.groups[first]
        fingers = {link for link in group[1:] if self.finger.search(self.names[link])}
        for link in group:
            # Several parts of a gripper on its base are its fingers.
            if _GRIP.search(self.names[link]):
                parts = [c for c in tree.children[link] if _GRIP.search(self.names[c]) and not self._is_frame(c)]
                fingers.update(parts if len(parts) > 1 else ())
            fingers.update(tree.children[link] if link in fingers else ())
        kept: dict[str, bool] = {}  # whether it is a tip
        for link in reversed(group):
            inner = [child for child in tree.children[link] if child in kept]
            sides = [c for c in inner if kept[c] and _SIDE.search(self.names[c]) and not self._is_named(c)]
            if len(sides) == 2 and not _SIDE.search(self.names[link]):
                inner = [child for child in inner if child not in sides]
                del kept[sides[0]], kept[sides[1]]
            aside = link in fingers or _ACCESSORY.search(self.names[link])
            if inner or link == first or self._is_named(link) or not aside:
                kept[link] = not inner
        tips = [link for link in kept if kept[link]]
        # `kept` has the deepest first, which wins a tie.
        best = min(kept, key=self._rank)
        if self._rank(best) == 0:
            return best
        if named_tips := list(filter(self._is_named, tips)):
            return min(named_tips, key=self._rank)
        if len(tips) == 1 and not (hinted and tree.children[tips[0]]):
            return tips[0]
        if given := [link for link in hinted if link in kept]:
            return given[0]
        return best if self._is_named(best) else max(tips, key=self._is_frame)

    def _end_by_shape(self) -> str:
        """Follow the longest branch, up to a hand or a jaw."""
        first = self.tree.root
        while branches := self.branches[first]:
            longest = [branch for branch in branches if self.length[branch] + 1 == self.length[first]]
            shortest = min(self.length[branch] + 1 for branch in branches)
            is_hand = len(longest) > 1 or (len(branches) > 2 and self.length[first] <= shortest + 1)
            if is_hand and self.length[first] <= min(self.dof[first], _FINGER_JOINTS):
                break
            if self.dof[first] and self._is_jaw(longest[0]):
                break
            first = min(longest, key=lambda branch: bool(self.tree.joints[branch].all("mimic")))
        return first

    def _is_aside(self, first: str) -> bool:
        """Whether a group's joint is named as part of a gripper or an accessory, and not of an arm."""
        joint, link = _spelt(self.tree.joints[first].text("name")), self.names[first]
        if self.length[first] >= _FINGER_JOINTS or self.dof[first] == 1:
            return False
        frames = any(map(self._is_named, self.groups[first]))
        if _ACCESSORY.search(joint) and _ACCESSORY.search(link) and not self.length[first] and not frames:
            return self._has_sibling(first)
        if _WRIST.search(joint) and not self.finger.search(joint):
            return False
        carries_fingers = any(self.tree.moves(c) for member in self.groups[first] for c in self.tree.children[member])
        grips = _GRIP.search(joint) and not self.length[first] and not (frames or carries_fingers)
        return bool(self.finger.search(joint) or (self.finger.search(link) and not _WRIST.search(link)) or grips)

    def _has_sibling(self, first: str) -> bool:
        return len(self.tree.children[self.tree.parents[first]]) > 1

    def _is_jaw(self, first: str) -> bool:
        """Whether a lone last link with a short stroke stands beside a bare frame that reaches further than it."""
        tree, joint = self.tree, self.tree.joints[first]
        if tree.children[first] or joint.text("type").lower() == "continuous":
            return False
        limit = joint.optional("limit")
        travel = limit.number("upper", 0.0, infinite=True) - limit.number("lower", 0.0, infinite=True)
        hinge = origin(joint)[:3, 3]
        return travel < _JAW_TRAVEL and any(
            self._is_frame(link)
            and not (tree.children[link] or tree.moves(link) or _ACCESSORY.search(self.names[link]))
            and origin(tree.joints[link])[:3, 3] @ hinge > hinge @ hinge
            for link in tree.children[tree.parents[first]]
        )

    def _rank(self, link: str) -> int:
        name = self.names[link]
        ranks = [rank for rank, pattern in enumerate(_TOOL_NAMES) if pattern.search(name)]
        return ranks[0] if ranks and not (self.finger.search(name) or _ACCESSORY.search(name)) else len(_TOOL_NAMES)

    def _is_named(self, link: str) -> bool:
        return self._rank(link) < len(_TOOL_NAMES)

    def _is_frame(self, link: str) -> bool:
        return not (self.tree.links[link].all("visual") or self.tree.links[link].all("collision"))
