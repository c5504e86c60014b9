"""An arm at one goal: its force polytope and stiffness ellipsoid, drawn and in words."""

from typing import Any

import numpy as np

from modsearch.analysis.posture import PostureAnalysis, direction_text
from modsearch.analysis.strength import Strength
from modsearch.mechanics import Ellipsoid
from modsearch.metrics.text import format_number
from modsearch.report.packing import SENTENCE_LENGTH, clipped, packed

# Near a singularity a set is a long needle. It is cut at this many times its width.
_LONGEST = 5
_MOST_WARNINGS = 6


def posture_data(found: PostureAnalysis) -> dict[str, Any]:
    """Each set has `text`, and if it can be drawn a shape about the TCP, in world axes, scaled to radius 1.

    `span` then says what that radius stands for.
    """
    return {
        "force": _force(found.strength),
        "stiffness": _stiffness(found.elasticity.ellipsoid),
        "warnings": [clipped(text, SENTENCE_LENGTH) for text in found.warnings[:_MOST_WARNINGS]],
    }


def _force(strength: Strength) -> dict[str, Any]:
    polytope, (force, joint) = strength.polytope, strength.force
    if polytope.empty:
        return {"text": "No force at the tool keeps every joint within its limit."}
    if force == np.inf:
        return {"text": "Not limited by the joints in any direction: the structure takes the load."}
    text = (
        f"{format_number(force)} N in every direction, limited by joint {joint}."
        if force >= 0
        else f"None to spare: joint {joint} cannot hold this posture."
    )
    wanted = strength.wrench[:3]
    # The nearest face alone may be close only because gravity takes most of one joint.
    faces = np.sort(np.abs(polytope.halfspaces[1]))
    width = min(faces[:4].max(initial=0.0), _LONGEST * faces[:2].max(initial=0.0))
    cut = float(f"{_LONGEST * max(width, np.abs(wanted).max(), 1e-3):.1g}")
    if not polytope.bounded:
        text += " In some directions the joints set no limit."
    if not polytope.bounded or np.abs(polytope.vertices).max(initial=0.0) > cut:
        polytope = polytope.clipped(cut)
        text += f" The drawing is cut at ±{format_number(cut)} N."
    if not len(polytope.triangles):
        return {"text": text + " The set is too thin to draw."}
    span = float(f"{np.linalg.norm([*polytope.vertices, wanted], axis=1).max():.2g}")
    return {
        "text": text,
        "span": f"{format_number(span)} N",
        "vertices": packed(polytope.vertices / span),
        "faces": polytope.faces,
        "wanted": (wanted / span).round(5) if wanted.any() else None,
    }


def _stiffness(shape: Ellipsoid) -> dict[str, Any]:
    radii = shape.radii
    if np.isinf(radii[-1]):
        return {"text": "Rigid in every direction: no joint or tube yields."}
    text = f"{format_number(radii[-1])} N/m along {direction_text(shape.axes[:, -1])}, the softest direction"
    rigid = [direction_text(axis) for axis in shape.axes.T[np.isinf(radii)]]
    text += f". Rigid along {' and '.join(rigid)}." if rigid else f"; {format_number(radii[0])} N/m at most."
    is_cut = radii[0] > 2 * _LONGEST * radii[-1]
    span = float(f"{2 * _LONGEST * radii[-1] if is_cut else radii[0]:.2g}")
    if is_cut:
        text += f" The drawing is cut at {format_number(span)} N/m."
    drawn = np.minimum(radii, span) if is_cut else radii
    return {"text": text, "span": f"{format_number(span)} N/m", "axes": (shape.axes * drawn / span).T.round(5)}
