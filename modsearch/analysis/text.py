"""An analysis as text for the terminal."""

import math
from collections.abc import Iterator

import numpy as np

from modsearch.analysis.posture import PostureAnalysis, direction_text
from modsearch.analysis.strength import Capacity
from modsearch.files.output import table_text


def posture_text(found: PostureAnalysis) -> str:
    """Warnings, figures, joints and loads of one posture."""
    warnings = "\n".join(f"warning: {warning}" for warning in found.warnings)
    figures = table_text(("figure", "value", ""), figure_rows(found), "<><")
    return "\n\n".join(filter(None, (warnings, figures, _joint_table(found), _load_table(found))))


def figure_rows(found: PostureAnalysis) -> list[tuple[str, str, str]]:
    """Each figure's label, its value with its unit, and a note."""
    return [*_force_rows(found), *_stiffness_rows(found), *_motion_rows(found)]


def number(value: float | None, units: str = "") -> str:
    """Four digits without an exponent, a dash for what is unknown, or `unlimited`."""
    if value is None:
        return "-"
    if math.isinf(value):
        return "unlimited" if value > 0 else "none"
    digits = np.format_float_positional(round(value, 6) + 0.0, 4, fractional=False, trim="-")
    return f"{digits} {units}".rstrip()


def _row(label: str, capacity: Capacity, units: str, note: str = "") -> tuple[str, str, str]:
    limit = f"joint {capacity.joint} limits" if capacity.joint else "not limited by the joints" * (capacity.value > 0)
    return label, number(capacity.value, units), "; ".join(filter(None, (limit, note)))


def _force_rows(found: PostureAnalysis) -> Iterator[tuple[str, str, str]]:
    strength = found.strength
    weakest = strength.weakest_direction
    note = "" if weakest is None else f"weakest along {direction_text(weakest)}"
    yield _row("force in every direction", strength.force, "N", note)
    if (clamped := strength.free_moment_force) is not None:
        yield "  with the moment free", number(clamped, "N"), ""
    for axis, capacity in strength.by_axis.items():
        yield _row(f"force along {axis}", capacity, "N")
    if (direction := strength.direction) is not None:
        yield _row(f"force along {direction_text(direction)}", strength.along(direction), "N")
    yield _row("spare payload", strength.spare_payload, "kg")
    if strength.safety_factor:
        yield _row("safety factor on the goal's force", strength.safety_factor, "")


def _stiffness_rows(found: PostureAnalysis) -> Iterator[tuple[str, str, str]]:
    elasticity, shape = found.elasticity, found.elasticity.ellipsoid
    for rank, radius, axis in zip(("least", "middle", "most"), shape.radii[::-1], shape.axes.T[::-1], strict=True):
        yield f"stiffness, {rank}", number(radius, "N/m"), f"along {direction_text(axis)}"
    yield "least stiffness under load", number(elasticity.loaded_stiffness, "N/m"), ""
    if (direction := found.strength.direction) is not None:
        note = "not limited by the joints" * (elasticity.along == math.inf)
        yield f"stiffness along {direction_text(direction)}", number(elasticity.along, "N/m"), note
    if elasticity.mismatch is not None:
        yield "mismatch with the wanted stiffness", number(elasticity.mismatch), "0 is a match"
    for label, motion in (("sag", elasticity.sag), ("deflection", elasticity.deflection)):
        size, cause = np.linalg.norm(motion[:3]), "own weight" if label == "sag" else "payload and force"
        note = f"along {direction_text(motion[:3] / size)}" if size > 1e-9 else ""
        yield f"{label} by {cause}", number(1e3 * float(size), "mm"), note
    yield "position error", number(1e3 * elasticity.position_error, "mm"), "all that the encoders do not see"


def _motion_rows(found: PostureAnalysis) -> Iterator[tuple[str, str, str]]:
    mobility = found.mobility
    yield "speed in every direction", number(mobility.speed, "m/s"), ""
    yield _row("acceleration in every direction", found.strength.acceleration, "m/s²")
    yield "manipulability", number(mobility.manipulability), ""
    position, pose = (
        number(value) if value < math.inf else "singular"
        for value in (mobility.condition_number, mobility.pose_condition_number)
    )
    yield "condition number", position, f"with orientation: {pose}"


def _joint_table(found: PostureAnalysis) -> str:
    columns = found.q, found.mobility.range_margin, found.idle_torque, found.torque, found.torque_limits
    rows = []
    for k, joint in enumerate(found.assembly.chain.joints):
        units = ("rad", "N·m") if joint.type == "revolute" else ("m", "N")
        cells = [number(round(column[k], 4), units[place > 1]) for place, column in enumerate(columns)]
        rows.append((str(k + 1), *cells, f"{found.torque_use[k]:.0%}"))
    header = "joint", "q", "to end stop", "holding", "with force", "limit", "used"
    return table_text(header, rows, "<") if rows else ""


def _load_table(found: PostureAnalysis) -> str:
    rows = [
        (place.name, *(f"{peak:.2f}" for peak in place.peak), "-" if place.use is None else f"{place.use:.0%}")
        for place in found.reactions
    ]
    return table_text(("load at", "N", "N·m", "of rating"), rows, "<")
