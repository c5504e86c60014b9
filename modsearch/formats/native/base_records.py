"""Where the arm is mounted, as a task file writes it."""

import math
from typing import Annotated, Self

from pydantic import Field, model_validator

from modsearch.arrays import Array
from modsearch.files.fields import vector
from modsearch.files.values import BadValue
from modsearch.formats.native.shape_records import PoseRecord
from modsearch.formats.native.variation_records import RegionRecord
from modsearch.geometry.poses import make_pose, rotation_from_rpy
from modsearch.tasks.base_region import BaseRegion
from modsearch.tasks.paths import squared_up
from modsearch.tasks.variation import Region


class BaseRecord(PoseRecord):
    """A pose of the base, and how far from it the search may move the base."""

    region: RegionRecord | None = Field(None, description="A box, cylinder or sphere in which the base may stand.")
    yaw: Annotated[tuple[float, float], vector(2)] | None = Field(
        None, description="[lower, upper]: the turns about its own z that the base may have; rad, or `90 deg`."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in ("tilt", "roll"):
            if self.region and getattr(self.region, key):
                raise BadValue(f"a base's region has no {key}; the base's `yaw` lets it turn", "region", key)
        if self.yaw and self.yaw[0] > self.yaw[1]:
            raise BadValue(
                f"the range is reversed: the lower, {self.yaw[0]:g}, is above the upper, {self.yaw[1]:g}", "yaw"
            )
        if self.yaw and abs(angle := max(self.yaw, key=abs)) > 7:
            raise BadValue(f"{angle:g} rad is more than a turn; for degrees, write `{angle:g} deg`", "yaw")
        return self

    def centre(self) -> Array:
        """The world pose (4, 4) in the middle of its region and of its yaw."""
        pose = squared_up(self.to_pose())
        return pose @ make_pose(rotation=rotation_from_rpy((0, 0, sum(self.yaw) / 2))) if self.yaw else pose

    def to_region(self) -> BaseRegion | None:
        """None if the base has just one pose."""
        yaw = min((self.yaw[1] - self.yaw[0]) / 2, math.pi) if self.yaw else 0.0
        return (
            BaseRegion(self.region.to_region() if self.region else Region("point"), yaw) if self.region or yaw else None
        )
