"""The moved goals that show whether an arm meets a goal only by luck, and the caution for one that does."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.protocol import Reason
from modsearch.results.cautions import Caution, Topic
from modsearch.tasks.targets import Target
from modsearch.tasks.task import Goal
from modsearch.tasks.variation import Region

# m. How far a goal is moved.
MOVE = 0.01
_PATH_POINTS = 5
_FAR = f"{1e3 * MOVE:g} mm"

_MOVED = Topic("fragile", f"fail{{s}} if {{goals}} moves {_FAR}", "add `uncertainty`")
_BEYOND = Topic("fragile", _MOVED.finding, f"raise its `uncertainty` to {MOVE:g} if it may")
_STROKE = Topic("fragile", f"cannot move {_FAR} along the force at {{goals}}", "add `approach` and `uncertainty`")
_FLAT = Topic(
    "fragile", f"cannot move {_FAR} out of the thin region of {{goals}}", "thicken the `region`, or add `uncertainty`"
)
# Why a goal that is reached is not done.
CAUSES = {
    Reason.TORQUE: "a joint is then overloaded",
    Reason.CONNECTOR: "a connector is then past its rating",
    Reason.REQUIRE: "a requirement is then not met",
    Reason.COLLISION: "it then collides",
}


class Move(NamedTuple):
    """A plain `goal` at target number `target` of the stated one, moved along the world's unit vector `direction`."""

    goal: Goal
    target: int
    direction: Array
    topic: Topic

    def caution(self, reason: Reason) -> Caution:
        """For an arm that fails here."""
        along = ", ".join(f"{value + 0.0:g}" for value in self.direction.round(2))
        why = {_STROKE: ", against its force", _FLAT: ", out of its thin region"}.get(self.topic, "")
        cause = CAUSES.get(reason, "no posture then reaches it")
        finding = f"The arm fails if '{self.goal.name}' moves {_FAR} along ({along}){why}: {cause}"
        return self.topic.caution(self.goal.name, finding)


def moves_of(goal: Goal) -> list[Move]:
    """The goal moved each way along three axes, and back along its force, as far as the task has not covered that.

    A path is moved at a few of its points, a stroke at both ends, and a region at its centre.
    """
    stated = goal.uncertainty.position if goal.uncertainty else 0.0
    if stated >= MOVE * (1 - 1e-9):
        return []
    topic = _BEYOND if stated else _FLAT if goal.region and goal.region.size else _MOVED
    axes = _thin_axes(goal.region, MOVE - stated) if goal.region else np.eye(3)
    core = range(len(goal.targets))[goal.core]
    numbers = [*np.linspace(core[0], core[-1], _PATH_POINTS).round().astype(int).tolist(), 0]
    moves = [(number, sign * axis, topic) for number in dict.fromkeys(numbers) for axis in axes for sign in (1, -1)]
    if goal.wrench[:3].any() and not (goal.approach or goal.region or stated or len(core) > 1):
        force = goal.targets[0].pose[:3, :3] @ goal.wrench[:3] if goal.frame == "tool" else goal.wrench[:3]
        back = -force / np.linalg.norm(force)
        moves = [(0, back, _STROKE), *(move for move in moves if move[1] @ back < 1 - 1e-9)]
    return [Move(moved(goal, number, MOVE * way), number, way, about) for number, way, about in moves]


def moved(goal: Goal, number: int, offset: Array) -> Goal:
    """A plain goal at target `number`, moved by `offset` (3,) in the world. A limit on another pose stays put."""
    target = goal.targets[number]
    pose = target.pose.copy()
    pose[:3, 3] += offset
    tolerances = tuple(
        replace(t, nominal=pose) if np.array_equal(t.nominal, target.pose) else t for t in target.tolerances
    )
    return replace(goal, targets=(Target(pose, tolerances),), times=None, region=None, uncertainty=None, approach=None)


def _thin_axes(region: Region, least: float) -> Array:
    """Those of a region's axes (·, 3) along which it reaches less than `least` from its centre."""
    if region.kind == "cylinder":
        halves = np.array([region.size[0], region.size[0], region.size[1] / 2])
    else:
        halves = np.resize(region.size, 3) / (2 if region.kind == "box" else 1)
    return np.asarray(region.rotation.T[halves < least * (1 - 1e-9)])
