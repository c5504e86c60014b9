"""Goals and their targets as compiled code reads them; see `tables` for the conventions."""

import math
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.model.record import KernelRecord, f8, field, i8
from modsearch.kernels.protocol import SLOTS, Slot
from modsearch.metrics.registry import BUILT_IN, POSTURE_METRICS
from modsearch.robot.chain import body_moments
from modsearch.tasks.cases import Case
from modsearch.tasks.task import Goal, Payload, Requirement, Task


class ToleranceKind(IntEnum):
    """The quantity that a tolerance limits. A target's tolerances are packed in this order."""

    BALL = 0  # The distance from the nominal position, from zero up.
    DISC = 1  # The distance from an axis through it, from zero up.
    SLAB = 2  # The offset along that axis.
    SHELL = 3  # As BALL, from above zero.
    TUBE = 4  # As DISC, from above zero.
    POLAR = 5  # The angle between the offset and the axis.
    AZIMUTH = 6  # The offset's angle round the axis.
    TURN_BALL = 7  # The angle of the turn from the nominal orientation, from zero up.
    TURN_SHELL = 8  # The same from above zero.
    TURN_SLAB = 9  # The rotation vector's part along the axis.
    TILT = 10  # The angle between the tool's z axis and the nominal one.


class PackedTolerance(KernelRecord):
    """A quantity that must be within `half` of `middle`."""

    kind = field(i8)  # a ToleranceKind
    turns = field(i8)  # whether it limits the orientation
    angular = field(i8)  # whether the quantity is an angle
    middle = field(f8)  # m or rad
    half = field(f8)  # the interval's half-width
    edge = field(
        f8
    )  # the target's narrowest half-width; margins are shares of it, lest a wide one swallow a narrow one
    fence = field(i8)  # it is wide, or belongs to another nominal pose, so its middle is no place to aim for
    nominal = field(f8, 12)  # the pose from which the quantity is measured
    axes = field(f8, 9)  # the frame of measurement, with the tolerance's own direction as z
    centre = field(f8, 3)  # a point well inside the target


class PackedTarget(KernelRecord):
    """A toleranced pose."""

    pose = field(f8, 12)  # the nominal one
    tolerances = field(i8, 2)  # its span in Tables.tolerances
    balls = field(i8)  # it has only a BALL and perhaps a TURN_BALL, for which there is a quick formula
    freedom = field(i8)  # how many of the six directions it leaves free
    slack = field(f8)  # its widest tolerance, as an angle
    origin = field(i8)  # the target from which the arm gets here, counted from its goal's first
    key = field(i8)  # whether the screen looks at this point of a path
    distance = field(f8)  # a pose that meets it is within this distance of `pose`,
    angle = field(f8)  # within this angle,
    tilt = field(f8)  # and within this angle between the z axes


class PackedGoal(KernelRecord):
    """What the arm carries and exerts at a goal."""

    targets = field(i8, 2)  # its span in Tables.targets
    gravity = field(f8, 3)  # m/s²
    payload = field(f8)  # kg
    carried = field(i8, 2)  # the span of the payload's shapes in Tables.capsules
    touches = field(i8)  # the marks of the obstacles that the tool and the payload may touch
    payload_com = field(f8, 3)  # in the tool's frame
    payload_moments = field(f8, 4, 4)  # its ∫ (x, 1)(x, 1)ᵀ dm there
    force = field(f8, 3)  # that the tool exerts, N
    moment = field(f8, 3)  # likewise, N·m
    direction = field(f8, 3)  # the unit vector of the directional metrics, or zeros
    in_tool = field(i8)  # whether those three are in the tool's axes, and not the world's
    wanted = field(f8, 9)  # the columns of W, where W Wᵀ is the wanted stiffness
    wanted_rank = field(i8)  # how many of them are not zero
    limit = field(f8, SLOTS)  # each metric's worst allowed value, or 0 for none
    is_case = field(i8)  # whether its targets are the short stroke and spurs of a `Case`
    owner = field(i8)  # the number of that case's goal
    share = field(f8)  # what it counts for in that goal's coverage, or 0 if it must be done


def pack_goals(task: Task) -> Array:
    """Goals (bases, goals), as each base pose sees them."""
    packed = np.zeros((len(task.bases), len(task.goals)), PackedGoal.layout)
    for row, base in zip(packed, task.bases, strict=True):
        for record, goal, span in zip(row, task.goals, task.target_spans, strict=True):
            _pack_goal(record, goal, base[:3, :3])
            record["limit"] = worst_allowed((*task.require, *goal.require))
            record["targets"], record["gravity"] = (span.start, span.stop), task.gravity @ base[:3, :3]
    return packed


def worst_allowed(requirements: Iterable[Requirement]) -> Array:
    """The worst value (SLOTS,) that each metric of posture may have, or 0 where any will do."""
    limits = np.zeros(SLOTS)
    for requirement in requirements:
        if (name := requirement.metric) in POSTURE_METRICS:
            if BUILT_IN[name].higher_is_better:
                limit = max(requirement.low, limits[Slot[name]])
            else:
                limit = min(max(requirement.high, 1e-30), limits[Slot[name]] or math.inf)
            limits[Slot[name]] = limit if limit < math.inf else 0.0
    return limits


@lru_cache(maxsize=64)  # the many cases of a region share one payload
def _moments(payload: Payload) -> Array:
    return body_moments(payload.mass, payload.com, payload.inertia)


def _pack_goal(packed: np.void, goal: Goal, base: Array) -> None:
    if isinstance(goal, Case):
        packed["is_case"], packed["owner"], packed["share"] = True, goal.owner, goal.share
    turn = np.eye(3) if goal.frame == "tool" else base
    packed["in_tool"], packed["payload"], packed["payload_com"] = (
        goal.frame == "tool",
        goal.payload.mass,
        goal.payload.com,
    )
    packed["payload_moments"] = _moments(goal.payload)
    packed["force"], packed["moment"] = goal.wrench[:3] @ turn, goal.wrench[3:] @ turn
    if goal.direction is not None:
        packed["direction"] = goal.direction @ turn / np.linalg.norm(goal.direction)
    if goal.wanted_stiffness is not None:
        values, axes = np.linalg.eigh(goal.wanted_stiffness)
        kept = values > 1e-9 * values[-1]
        packed["wanted"] = (axes * np.sqrt(values * kept + 0.0).real).T[::-1].dot(base).ravel()
        packed["wanted_rank"] = kept.sum()
