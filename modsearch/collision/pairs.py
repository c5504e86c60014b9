"""Which pairs of shapes are tested, and how closely. Screens share these rules with the exact test."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.robot.assembly import PairRule
from modsearch.robot.module import Module
from modsearch.robot.parts import Body

# m. How deep a shape that is fixed to the world may lie in an obstacle, so that an arm can stand on a table.
SINK = 1e-3
# m. Shapes on the two sides of a joint that are this far apart along its axis can never meet, and need no test.
CLEAR = 1e-5
# m. The same for a payload, which may lie flush on the face of the last joint.
FLUSH = -1.1e-4


def pair_is_tested(rule: PairRule, joints_between: Any, joined: Any) -> Any:
    """Whether two shapes of an arm are tested against each other; for numbers or arrays of them.

    `joined` says that the nearer shape's body holds the joint after it, and the farther one's the joint
    before it (see `holds_joints`). It matters only where one joint lies between them.
    """
    if rule == "via_joint":
        return joints_between > joined
    return joints_between > (rule == "rigid_via_joint")


def holds_joints(module: Module, body: Body) -> tuple[bool, bool]:
    """Whether a module's body is one of the two bodies of the joint before it, and of the joint after it."""
    before, after = (
        0 <= number < module.dof and body.name in (module.joints[number].parent, module.joints[number].child)
        for number in (body.segment - 1, body.segment)
    )
    return before, after


def exempt_from(module: Module, body: Body) -> set[str]:
    """The names of the bodies that this one may touch, by its module's `may_touch`."""
    return {other for own, other in module.may_touch if own in module.body_names(body)}


def exempt_pairs(owners: Sequence[tuple[Module, Body]]) -> Array:
    """For shapes on these `s` bodies, the pairs (s, s) of which one may touch the other."""
    names, others = [m.body_names(body) for m, body in owners], [exempt_from(m, body) for m, body in owners]
    named = np.array([not some.isdisjoint(own) for some in others for own in names], bool)
    named = named.reshape(len(owners), len(owners))
    return named | named.T
