"""Putting capsules on an arm's links: those of its modules, and those of a goal's payload."""

from typing import Any

from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.model.shapes import PackedCapsule
from modsearch.kernels.model.work import MAX_CAPSULES, Arm, Work
from modsearch.kernels.scalar_poses import IDENTITY, Pose, carried, inner_product, plus, point_at, pose_at, put_point


@inner
def place_capsule(arm: Arm, capsule: PackedCapsule, pose: Pose, link: int) -> None:
    """Move a capsule into the frame of `link`, in which its holder has `pose`."""
    for first in range(0, 12, 3):
        put_point(capsule.ends, first, carried(pose, point_at(capsule.ends, first), 1.0))
        put_point(capsule.box, first, carried(pose, point_at(capsule.box, first), 1.0 if first == 9 else 0.0))
    capsule.link, capsule.level = link, arm.levels[link]
    _measure_heights(capsule, IDENTITY, 0)
    if link and arm.prismatic[link - 1]:
        capsule.heights[0] += arm.lower[link - 1]
        capsule.heights[1] += arm.upper[link - 1]


@inlined
def close_link(arm: Arm, joint: Pose, link: int) -> None:
    """Measure the capsules of `link` from the `joint` at its end."""
    for k in range(min(arm.capsule_count, MAX_CAPSULES)):
        if arm.capsules[k].link == link:
            _measure_heights(arm.capsules[k], joint, 2)


@inlined
def mark_tool(arm: Arm, first: int) -> None:
    """The tool is the last module, whose capsules start at `first`, or the last link if that module has none."""
    for k in range(min(arm.capsule_count, MAX_CAPSULES)):
        capsule = arm.capsules[k]
        capsule.tool = k >= first if first < arm.capsule_count else capsule.level == arm.levels[arm.n]


@inner
def take_payload(capsules: Any, work: Work) -> None:
    """Give an arm that has its shapes the payload and the `touches` of the goal that it aims at."""
    arm, goal = work.arm, work.aim.goal
    arm.carried_count, arm.touches = goal.carried[1] - goal.carried[0], goal.touches
    for k in range(min(arm.carried_count, MAX_CAPSULES - arm.capsule_count)):
        arm.capsules[arm.capsule_count + k] = capsules[goal.carried[0] + k]
        capsule = arm.capsules[arm.capsule_count + k]
        place_capsule(arm, capsule, pose_at(work.exact.place, 12 * arm.n), arm.n)
        capsule.tool = True


@inlined
def _measure_heights(capsule: PackedCapsule, frame: Pose, first: int) -> None:
    middle, reach = inner_product(plus(point_at(capsule.box, 9), frame[3], -1.0), frame[2]), 0.0
    for edge in range(0, 9, 3):
        reach += abs(inner_product(point_at(capsule.box, edge), frame[2]))
    capsule.heights[first], capsule.heights[first + 1] = middle - reach, middle + reach
