"""A made-up module that is at least as good as each of several with the same kinematics."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from modsearch.robot.module import Module
from modsearch.robot.sections import weight_of

# Which of its members' figures a stand-in's joint has.
_BEST: dict[str, Any] = dict.fromkeys(("tilt_stiffness", "max_speed", "no_load_speed", "max_acceleration"), max)
_BEST |= dict.fromkeys(("coulomb_friction", "viscous_friction"), min)


@dataclass(frozen=True, eq=False)
class StandIn(Module):
    """It has the lightest member's bodies. A mass can be a counterweight, so lighter is not always better.

    `spread` therefore gives, for each segment, how far a member's mass (kg) and first moment (kg·m) can differ.
    No member's outlet or shapes lie farther than `drift` (m) from this one's. `parts` are those of twins.
    """

    members: int = 1
    spread: tuple[tuple[float, float], ...] = ()
    drift: float = 0.0
    parts: tuple[str, ...] = ()


def members_of(module: object) -> int:
    """For how many modules this one stands."""
    return module.members if isinstance(module, StandIn) else 1


def drift_of(module: Module) -> float:
    """m. How far the outlet or the shapes of any module for which this one stands can lie from its own."""
    return module.drift if isinstance(module, StandIn) else 0.0


def kinematics_of(module: Module) -> tuple[Any, ...]:
    """What is equal in modules that move alike."""
    ends = np.array([segment.end for segment in module.segments]).round(12) + 0.0
    return ends.tobytes(), *((joint.type, joint.lower, joint.upper) for joint in module.joints)


def stand_in(members: Sequence[Module], named: Collection[str] = ()) -> StandIn:
    """For modules that a task has adjusted: their least mass and cost, the best of their joints, and no ratings.

    It has shapes only if all have the same, and none may touch another or is `named` as one that may be touched.
    """
    lightest = min(members, key=lambda module: module.mass)
    joints = tuple(
        replace(
            own,
            peak_torque=max(joint.peak_torque for joint in alike),
            continuous_torque=max(joint.continuous_torque or joint.peak_torque for joint in alike),
            stiffness=max(joint.stiffness or math.inf for joint in alike),
            gear_ratio=1.0,
            motor_inertia=min(joint.motor_inertia * joint.gear_ratio**2 for joint in alike),
            **{name: best(getattr(joint, name) for joint in alike) for name, best in _BEST.items()},
        )
        for own, *alike in zip(lightest.joints, *(module.joints for module in members), strict=True)
    )
    weights = np.array([[weight_of(segment.bodies) for segment in module.segments] for module in (lightest, *members)])
    apart = weights - weights[0]
    spread = zip(abs(apart[..., 3]).max(axis=0), np.linalg.norm(apart[..., :3], axis=-1).max(axis=0), strict=True)
    inlet, outlet = (replace(end, max_force=math.inf, max_moment=math.inf) for end in (lightest.inlet, lightest.outlet))
    bodies = lightest.bodies
    if len(set(map(_tubes, members))) > 1:
        bodies = tuple(replace(body, beams=()) for body in bodies)
    names = [name for module in members for body in module.bodies for name in module.body_names(body)]
    if len(set(map(_shapes, members))) > 1 or any(m.may_touch for m in members) or any(n in named for n in names):
        bodies = tuple(replace(body, shapes=()) for body in bodies)
    name, cost = " | ".join(module.id for module in members), min(module.cost for module in members)
    parts = tuple(dict.fromkeys(module.part for module in members))
    return StandIn(name, inlet, outlet, bodies, joints, cost, members=len(members), spread=tuple(spread), parts=parts)


def _shapes(module: Module) -> str:
    bodies = [body for segment in module.segments for body in segment.bodies]
    shapes = [[(s.kind, s.size, s.pose.tobytes(), id(s.mesh)) for s in body.shapes] for body in bodies]
    return repr((shapes, [body.name for body in bodies], [(joint.parent, joint.child) for joint in module.joints]))


def _tubes(module: Module) -> str:
    return repr([[beam for body in segment.bodies for beam in body.beams] for segment in module.segments])
