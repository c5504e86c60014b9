"""Where the arm is mounted, as a task file writes it."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from modsearch.arrays import Array
from modsearch.files.document import Document
from modsearch.files.fields import vector
from modsearch.files.values import BadValue, Location
from modsearch.formats.native.shape_records import PoseRecord
from modsearch.formats.native.variation_records import RegionRecord
from modsearch.geometry.poses import make_pose, rotation_from_rpy
from modsearch.tasks.base_region import BaseRegion, burying_obstacle
from modsearch.tasks.paths import squared_up
from modsearch.tasks.task import Task
from modsearch.tasks.variation import Region


class BaseRecord(PoseRecord):
    """A pose of the base, and how far from it the search may move the base."""

    region: RegionRecord | None = Field(None, description="A box, cylinder or sphere in which the base may stand.")
    yaw: Annotated[tuple[float, float], vector(2)] | None = Field(
        None, description="[lower, upper]: the turns about its own z that the base may have; rad, or `90 deg`."
    )

    @model_validator(mode="before")
    @classmethod
    def _check_forms(cls, data: Any) -> Any:
        """Before the fields, whose own messages are about a goal's region or any list."""
        region, yaw = (data.get("region"), data.get("yaw")) if isinstance(data, dict) else (None, None)
        if isinstance(region, dict):
            for key in (key for key in ("tilt", "roll", "yaw") if key in region):
                raise BadValue(f"a base's region has no {key}; `yaw` beside `region` lets it turn", "region", key)
            if "position" in region:
                raise BadValue("a region is centred on the base's `position`, which stands beside it", "region")
            if region.keys() <= {"rpy"}:
                raise BadValue("the region is empty: give it a box, cylinder or sphere", "region")
        if isinstance(yaw, str | int | float):
            raise BadValue("must be [lower, upper]; a fixed turn goes in the base's `rpy`", "yaw")
        return data

    @model_validator(mode="after")
    def _check_yaw(self) -> Self:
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
        region = self.region.to_region() if self.region else Region("point")
        return BaseRegion(region, yaw) if self.region or yaw else None


def refuse_buried_regions(document: Document, task: Task, places: Sequence[Location]) -> None:
    """Raise if one of the task's base regions, which the document has at these places, is all inside an obstacle."""
    for number, (region, place) in enumerate(zip(task.base_regions, places, strict=False)):
        if region and region.region.size and (obstacle := burying_obstacle(task, number)):
            cause = f"the whole region lies inside the obstacle '{obstacle}'; a base stands on a surface, not in it"
            raise document.error(place, cause)
