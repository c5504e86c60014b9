"""CoBRA's frames and toleranced poses, as targets."""

from collections.abc import Mapping
from typing import cast

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import suggest
from modsearch.files.values import BadValue
from modsearch.formats.cobra.task_records import PROJECTION_RANGES, CobraFrameRecord, TolerancedPoseRecord
from modsearch.tasks.paths import squared_up
from modsearch.tasks.targets import Projection, Target, Tolerance, make_target

# Files write π to eight or nine digits.
_WHOLE_RANGE = 1e-7


class Frames:
    """The named frames of a task. Faults are `BadValue`s, placed within the record at hand."""

    def __init__(self, records: Mapping[str, CobraFrameRecord]) -> None:
        self._poses: dict[str, Array] = {"world": np.eye(4)}
        for name, record in records.items():
            if name in ("world", "nominal"):
                raise BadValue(f"the frame name '{name}' is reserved", name)
            if record.parent != "world" and record.parent not in records:
                hint = suggest(record.parent, ["world", *records])
                raise BadValue(f"there is no frame '{record.parent}'; {hint}", name, "parent")
        for name in records:
            unplaced: dict[str, None] = {}
            while name not in self._poses:
                if name in unplaced:
                    raise BadValue(f"the frame '{name}' is its own ancestor", name, "parent")
                unplaced[name] = None
                name = records[name].parent
            for child in reversed(unplaced):
                record = records[child]
                self._poses[child] = squared_up(self._poses[record.parent] @ record.transformation)

    def nominal(self, record: TolerancedPoseRecord) -> Array:
        """The nominal pose (4, 4) in the world."""
        return squared_up(self._pose(record.nominalParent, "nominalParent") @ record.nominal)

    def tolerances(self, record: TolerancedPoseRecord, nominal: Array | None = None) -> tuple[Tolerance, ...]:
        """The tolerances around the record's nominal pose, or another, less those that always hold."""
        nominal = self.nominal(record) if nominal is None else nominal
        tolerances = []
        for number, name in enumerate(record.toleranceProjection):
            frame = record.toleranceFrame[number] if record.toleranceFrame else "nominal"
            axes = nominal if frame == "nominal" else self._pose(frame, "toleranceFrame", number)
            (low, high), (least, most) = record.tolerance[number], PROJECTION_RANGES[name]
            if low > least + _WHOLE_RANGE * (least < 0) or high < most - _WHOLE_RANGE:
                projection = cast(Projection, "phi" if name.startswith("phi") else name)
                tolerances.append(Tolerance(projection, max(low, least), min(high, most), nominal, axes[:3, :3]))
        return tuple(tolerances)

    def target(self, record: TolerancedPoseRecord, nominal: Array | None = None) -> Target:
        """The record as a goal's pose, which takes the default tolerance if it states none."""
        nominal = self.nominal(record) if nominal is None else nominal
        return Target(nominal, self.tolerances(record, nominal)) if record.tolerance else make_target(nominal)

    def _pose(self, name: str, *location: str | int) -> Array:
        if name not in self._poses:
            raise BadValue(f"there is no frame '{name}'; {suggest(name, self._poses)}", *location)
        return self._poses[name]
