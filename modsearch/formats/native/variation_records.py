"""A goal's region, uncertainty and approach, as a task file writes them."""

import math
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from modsearch.files.fields import NUMBER_SCHEMA, NonNegative, Read, Record, Vector3, to_number, to_numbers, vector
from modsearch.files.values import BadValue
from modsearch.formats.native.shape_records import CylinderField, SphereField
from modsearch.geometry.poses import rotation_from_rpy
from modsearch.tasks.variation import Approach, Region

# m. Longer ones are more likely a slip of unit than a wish, and would take thousands of poses each.
_LONGEST_STROKE, _MOST_UNCERTAINTY, _LARGEST_REGION = 1.0, 0.25, 20.0


class RegionRecord(Record):
    """The poses at every one of which a goal must be done, centred on its position."""

    box: Vector3 | None = Field(None, description="The full edge lengths, in m; 0 makes it flat.")
    cylinder: CylinderField | None = Field(None, description="[radius, length] or {radius, length}, in m; along z.")
    sphere: SphereField | None = Field(None, description="The radius, in m.")
    rpy: Vector3 = Field((0.0, 0.0, 0.0), description="Turns the shape in the world, not the tool.")
    tilt: NonNegative = Field(0.0, description="How far the tool's z axis may lean; rad, or `10 deg`.")
    roll: NonNegative = Field(0.0, description="How far the tool may turn about its z axis, either way.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = [key for key in ("box", "cylinder", "sphere") if getattr(self, key)]
        if len(given) > 1:
            raise BadValue(f"a region has one shape, not {' and '.join(given)}", given[1])
        if self.box and min(self.box) < 0:
            raise BadValue(f"a region's edges must not be negative, as {min(self.box):g} is", "box")
        if self.box and not any(self.box):
            raise BadValue("the region is empty: all its edges are 0", "box")
        if not (given or self.tilt or self.roll):
            raise BadValue("the region is empty: give it a box, cylinder or sphere, or a tilt or roll")
        if (size := max(self.to_region().size, default=0)) > _LARGEST_REGION:
            raise BadValue(f"{size:g} m is more than the limit of {_LARGEST_REGION:g} m; is it in mm?", given[0])
        for key in ("tilt", "roll"):
            _check_angle(getattr(self, key), key)
        return self

    def to_region(self) -> Region:
        """The region."""
        turned = rotation_from_rpy(self.rpy), self.tilt, self.roll
        if self.cylinder:
            return Region("cylinder", (self.cylinder.radius, self.cylinder.length), *turned)
        if self.sphere:
            return Region("sphere", (self.sphere.radius,), *turned)
        return Region("box" if self.box else "point", self.box or (), *turned)


class UncertaintyRecord(Record):
    """How far a goal may really be from where it is stated."""

    position: NonNegative | None = Field(None, description="A distance, in m.")
    orientation: NonNegative | None = Field(None, description="An angle in rad, or `2 deg`.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.position or 0) > _MOST_UNCERTAINTY:
            cause = (
                f"{self.position:g} m is more than the limit of {_MOST_UNCERTAINTY:g} m; is it in mm, or a `region`?"
            )
            raise BadValue(cause, "position")
        _check_angle(self.orientation or 0, "orientation", 1.0)
        return self


def _check_angle(angle: float, key: str, most: float = math.pi) -> None:
    if angle > most + 1e-4:
        raise BadValue(f"{angle:g} rad is more than the limit of {most:.3g}; for degrees, write `{angle:g} deg`", key)


def _stroke(value: Any, names: Any) -> Approach:
    travel = np.array(to_numbers(value, 3, names) if isinstance(value, list) else (0, 0, to_number(value, names)))
    if (length := math.hypot(*travel)) < 1e-9:
        raise BadValue("a stroke of no length has no direction; leave `approach` out for none")
    if not isinstance(value, list) and travel[2] < 0:
        raise BadValue("a length along the tool's z must be positive; give a world vector for another direction")
    if length > _LONGEST_STROKE:
        raise BadValue(f"a stroke of {length:g} m is longer than the limit of {_LONGEST_STROKE:g} m; is it in mm?")
    return Approach(travel, not isinstance(value, list))


Stroke = Annotated[Any, Read(_stroke, {"anyOf": [NUMBER_SCHEMA, vector(3).schema]})]
