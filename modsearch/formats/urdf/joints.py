"""The joints of a URDF file: those of the arm with their limits, and the others at rest."""

import math

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import suggest
from modsearch.formats.urdf.elements import Node
from modsearch.geometry.poses import make_pose, rotation_from_rpy, rotation_with_z
from modsearch.robot.parts import Joint

_TYPES = {"revolute": "revolute", "continuous": "revolute", "prismatic": "prismatic"}
_FREE_TYPES = ("floating", "planar")
_LIMITS = ("lower", "upper", "effort", "velocity", "acceleration", "deceleration", "jerk")


def read_joint(node: Node, pose: Array) -> Joint:
    """A joint of the arm, whose frame has `pose` (4, 4)."""
    kind = _kind(node)
    if kind in _FREE_TYPES:
        child = node.need("child").text("link")
        raise node.error(f"the type '{kind}' is not read; to start the arm after it, give --root {child}")
    if node.first("mimic"):
        raise node.error(
            "it mimics another joint and lies between the root and the tool; "
            "make it fixed or independent, or name an earlier link with --tool"
        )
    about_axis = pose @ make_pose(rotation=_onto_axis(node))
    limit = node.optional("limit") if kind == "continuous" else node.need("limit")
    for key in sorted(limit.attributes.keys() - _LIMITS):
        limit.warn(f"'{key}' is ignored; {suggest(key, _LIMITS)}")
    figures = _ratings(node, limit)
    if kind != "continuous":
        figures["lower"], figures["upper"] = _within_soft_limits(node, *_range(limit))
    for key, field in (("damping", "viscous_friction"), ("friction", "coulomb_friction")):
        figures[field] = node.optional("dynamics").number(key, 0.0, least=0.0)
    return Joint(node.text("name"), _TYPES[kind], about_axis, **figures)  # type: ignore[arg-type]


def rest_pose(node: Node, joints: dict[str, Node]) -> Array:
    """The motion (4, 4) of a joint that is held at rest. `joints` are those that it may mimic, by name."""
    if (kind := _kind(node)) in _FREE_TYPES:
        return np.eye(4)
    value = _rest_value(node)
    if (mimic := node.first("mimic")) and (leader := joints.get(mimic.attributes.get("joint", "").strip())):
        value = mimic.number("multiplier", 1.0) * _rest_value(leader) + mimic.number("offset", 0.0)
    if not value:
        return np.eye(4)
    turn = _onto_axis(node)
    if kind == "prismatic":
        return make_pose(value * turn[:, 2])
    return make_pose(rotation=turn @ rotation_from_rpy((0, 0, value)) @ turn.T)


def _rest_value(node: Node) -> float:
    """Zero, or the limit nearest to it."""
    if node.text("type").lower() not in ("revolute", "prismatic"):
        return 0.0
    lower, upper = sorted(node.optional("limit").number(key, 0.0, infinite=True) for key in ("lower", "upper"))
    value = min(max(0.0, lower), upper)
    return value if math.isfinite(value) else 0.0


def _kind(node: Node) -> str:
    kind = node.text("type").lower()
    if kind not in (*_TYPES, *_FREE_TYPES):
        raise node.error(f"the type '{kind}' is not read; {suggest(kind, [*_TYPES, 'fixed'])}")
    return kind


def _onto_axis(node: Node) -> Array:
    axis = node.optional("axis").numbers("xyz", 3, (1.0, 0.0, 0.0))
    if math.hypot(*axis) < 1e-9:
        raise node.error("the axis has no length")
    return rotation_with_z(axis)


def _range(limit: Node) -> tuple[float, float]:
    lower, upper = (limit.number(key, 0.0, infinite=True) for key in ("lower", "upper"))
    if lower > upper or lower == math.inf or upper == -math.inf:
        raise limit.error(f"the lower limit {lower:g} must not be above the upper limit {upper:g}")
    if lower == upper:
        limit.warn(f"the joint cannot move: both limits are {lower:g}")
    return lower, upper


def _within_soft_limits(node: Node, lower: float, upper: float) -> tuple[float, float]:
    """The range that the robot's controller allows."""
    for soft in node.all("safety_controller"):
        given = [key for key in ("soft_lower_limit", "soft_upper_limit") if soft.attributes.get(key, "").strip()]
        values = {key: soft.number(key, infinite=True) for key in given}
        # Exporters write 0 for both where the user has entered nothing.
        if not any(values.values()) and len(values) != 1:
            continue
        low, high = max(lower, values.get("soft_lower_limit", lower)), min(upper, values.get("soft_upper_limit", upper))
        if low >= high and lower < upper:
            soft.warn("the soft limits leave the joint no range, and are ignored")
        elif low < high and (low, high) != (lower, upper):
            soft.warn(f"the soft limits narrow the joint's range to [{low:g}, {high:g}]")
            lower, upper = low, high
    return lower, upper


def _ratings(node: Node, limit: Node) -> dict[str, float]:
    # CAD exporters write 0 where the user has entered nothing.
    given = {key: limit.number(key, 0.0, least=0.0, infinite=True) for key in _LIMITS[2:]}
    if lacking := {key: word for key, word in (("effort", "torque"), ("velocity", "speed")) if not given[key]}:
        each = " and its ".join(lacking.values()) + " each" * (len(lacking) > 1)
        node.warn(f"it states no {' or '.join(lacking)}, so its {each} counts as unlimited")
    if 0 < given["jerk"] < math.inf:
        limit.warn("'jerk' is ignored: motions are timed without a limit on it")
    rated = {key: value or math.inf for key, value in given.items()}
    acceleration = min(rated["acceleration"], rated["deceleration"])
    return {"peak_torque": rated["effort"], "max_speed": rated["velocity"], "max_acceleration": acceleration}
