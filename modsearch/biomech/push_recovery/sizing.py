"""Which joint modules of a database could carry a share of the load at hip, knee and ankle."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from modsearch.biomech.push_recovery.step import Step
from modsearch.errors import ModsearchError, warn
from modsearch.robot.database import Database
from modsearch.robot.module import Module
from modsearch.robot.parts import Joint


@dataclass(frozen=True)
class Demand:
    """The most that either leg's joint needs in any step: the assisted torques in N·m, and speed in rad/s.

    `rms_torque` is over a stride, in which a leg stands for one step and swings for the next.
    `speed_is_capped` tells that the speed is only the bound which the model puts on every joint.
    """

    peak_torque: float
    rms_torque: float
    peak_speed: float
    speed_is_capped: bool


@dataclass(frozen=True)
class ModuleRating:
    """A module against a demand. Each margin is its limit over the demand, or None if it states no limit.

    It `covers` the demand if both its peak torque and its speed are stated and suffice. Where it does not,
    `gearing` is the range of ideal reductions (module turns per joint turn) with which it would, if any.
    """

    module: str
    mass: float
    cost: float
    covers: bool
    torque_margin: float | None
    speed_margin: float | None
    continuous_margin: float | None
    gearing: tuple[float, float] | None
    estimated: tuple[str, ...]

    @property
    def verdict(self) -> str:
        """`covers`, or what stands in the way."""
        margins = (("too weak", "torque", self.torque_margin), ("too slow", "speed", self.speed_margin))
        short = [fault for fault, _, margin in margins if margin is not None and margin < 1]
        unknown = [f"{name} not stated" for _, name, margin in margins if margin is None]
        return ", ".join(short + unknown) or "covers"


@dataclass(frozen=True)
class JointSizing:
    """The modules for one joint: those that cover it, lightest and then cheapest first; then the nearest.

    `warnings` are those of the steps behind the demand.
    """

    demand: Demand
    modules: tuple[ModuleRating, ...]
    warnings: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """One joint's entry in the JSON's `sizing`."""
        return {**asdict(self.demand), "modules": [{**asdict(r), "verdict": r.verdict} for r in self.modules]}


def check_sizing(db: Database, share: float) -> None:
    """Refuse a database or a share that cannot be used, before any time is spent on solving."""
    if not 0 < share <= 1:
        raise ModsearchError(f"the share must be above 0 and at most 1 (0.3 or 30% for 30 %), not {share:g}")
    if not any(_rotary(module) for module in db):
        raise ModsearchError(f"the database '{db.name}' has no module with a revolute joint")


def size_joints(steps: Iterable[Step], db: Database, *, share: float = 1.0) -> dict[str, JointSizing]:
    """Rank joint modules as drives for the hip, knee and ankle.

    Args:
        steps: The steps that the drives must all manage.
        db: The modules. One with several revolute joints is rated by its best.
        share: The part of the torque that a drive supplies, up to 1. It must keep up with the full speed even so.

    Returns:
        For "hip", "knee" and "ankle", the demand (N·m and rad/s) and the modules' ratings, best first.
    """
    check_sizing(db, share)
    steps = tuple(steps)
    if not steps:
        raise ModsearchError("joint modules cannot be sized without a step that converged")
    sizings, doubts = {}, tuple(dict.fromkeys(doubt for step in steps for doubt in step.warnings))
    for doubt in doubts:
        warn(f"the sizing is in doubt: {doubt}")
    for joint in ("hip", "knee", "ankle"):
        sides = f"right_{joint}", f"left_{joint}"
        demand = Demand(
            share * max(step.peak_torque[side] for step in steps for side in sides),
            share * max(math.hypot(*(step.rms_torque[side] for side in sides)) for step in steps) / 2**0.5,
            max(step.peak_speed[side] for step in steps for side in sides),
            any(step.peak_speed[side] > 0.999 * step.walker.speed_limits[-1] for step in steps for side in sides),
        )
        ratings = (
            min((_rate(module, axis, demand) for axis in _rotary(module)), key=_standing)
            for module in db
            if _rotary(module)
        )
        sizings[joint] = JointSizing(demand, tuple(sorted(ratings, key=_standing)), doubts)
    return sizings


def _rotary(module: Module) -> list[Joint]:
    return [joint for joint in module.joints if joint.type == "revolute"]


def _rate(module: Module, joint: Joint, demand: Demand) -> ModuleRating:
    def margin(limit: float | None, needed: float) -> float | None:
        if limit is None or math.isinf(limit):
            return None
        return limit / needed if needed else math.inf

    torque, speed = margin(joint.peak_torque, demand.peak_torque), margin(joint.max_speed, demand.peak_speed)
    covers, gearing = False, None
    if torque and speed:
        covers = torque >= 1 and speed >= 1
        gearing = (1 / torque, speed) if not covers and torque * speed >= 1 else None
    continuous = margin(joint.continuous_torque, demand.rms_torque)
    return ModuleRating(
        module.id, module.mass, module.cost, covers, torque, speed, continuous, gearing, module.estimated
    )


def _standing(rating: ModuleRating) -> tuple[bool, float, float, float, str]:
    stated = [margin for margin in (rating.torque_margin, rating.speed_margin) if margin is not None]
    return not rating.covers, -min([1.0, *stated]), rating.mass, rating.cost, rating.module
