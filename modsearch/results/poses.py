"""Points and poses in words."""

from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.geometry.poses import rpy_from_rotation


def point_text(numbers: Any, digits: int = 4) -> str:
    """Coordinates in brackets."""
    return "(" + ", ".join(f"{round(float(number), digits) + 0:g}" for number in numbers) + ")"


def pose_text(pose: Array) -> str:
    """Where a world pose (4, 4) is, and how it is turned."""
    angles = np.degrees(rpy_from_rotation(pose[:3, :3])).round(1) + 0
    turns = [f"{name} {angle:g}°" for name, angle in zip(("roll", "pitch", "yaw"), angles, strict=True) if angle]
    return f"{point_text(pose[:3, 3])} m, {', '.join(turns) or 'not rotated'}"
