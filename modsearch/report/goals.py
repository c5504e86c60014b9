"""What each goal asks, in words."""

import math

from modsearch.metrics.text import format_number
from modsearch.report.packing import SENTENCE_LENGTH, clipped
from modsearch.results.poses import point_text
from modsearch.tasks.targets import ORIENTATION_PROJECTIONS
from modsearch.tasks.task import Goal


def is_oriented(goal: Goal) -> bool:
    """Whether the goal limits how the tool is turned."""
    return any(each.projection in ORIENTATION_PROJECTIONS for each in goal.targets[goal.core.start].tolerances)


def goal_facts(goal: Goal) -> list[tuple[str, str]]:
    """A name and a value for each thing that the goal states."""
    own, region, doubt = goal.targets[goal.core], goal.region, goal.uncertainty
    start, end = (f"{point_text(target.pose[:3, 3])} m" for target in (own[0], own[-1]))
    facts = [("position", start) if len(own) == 1 else ("path", f"{len(own):,} poses from {start} to {end}")]
    facts.append(("tool's z", point_text(own[0].pose[:3, 2], 2) if is_oriented(goal) else "any direction"))
    if region:
        shape = f"{region.kind} {point_text(region.size)} m" * bool(region.size)
        turns = [f"{name} ±{_degrees(turn)}" for name, turn in (("tilt", region.tilt), ("roll", region.roll)) if turn]
        facts.append(("region", ", ".join(filter(None, (shape, *turns)))))
    if doubt and (doubt.position or doubt.orientation):
        facts.append(
            (
                "uncertainty",
                f"{1e3 * doubt.position:g} mm" + f", {_degrees(doubt.orientation)}" * bool(doubt.orientation),
            )
        )
    if goal.approach:
        facts.append(("approach", f"{format_number(math.hypot(*goal.approach.travel))} m"))
    facts.append(("payload", f"{goal.payload.mass:g} kg"))
    for name, part, unit in (("force", goal.wrench[:3], "N"), ("moment", goal.wrench[3:], "N·m")):
        facts += [(name, f"{point_text(part)} {unit}, in {goal.frame} axes")] * bool(part.any())
    return facts + [("may touch", clipped(", ".join(goal.touches), SENTENCE_LENGTH))] * bool(goal.touches)


def _degrees(angle: float) -> str:
    return f"{math.degrees(angle):.3g}°"
