"""A servo, a bracket or a tube by its data sheet: the keys of a module that follow from it.

The module's origin is the inlet, and its z axis points into the module. What leaves sideways does so along x.
"""

import math
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from modsearch.files.fields import NonNegative, Number, Positive, Record, Vector3
from modsearch.files.values import BadValue
from modsearch.formats.native.part_records import MATERIALS, DriveKeys, MaterialName, family_choice

# m. Shapes end so far short of a flange, so that what is bolted on does not count as a collision.
_CLEARANCE = 2e-4
# The axes of an outlet that faces along x, as rows. Its own x axis is the inlet's z.
_SIDEWAYS = [[0.0, 0.0, 1.0], [0.0, -1.0, 0.0], [1.0, 0.0, 0.0]]


class ServoRecord(DriveKeys):
    """A housing with one output, which turns."""

    mass: NonNegative = Field(description="kg. All of it stays with the housing.")
    diameter: Positive | None = Field(None, description="Of a round housing, in m.")
    length: Positive | None = Field(None, description="Of a round housing along its axis, in m.")
    box: Vector3 | None = Field(None, description="A box's width, height and depth in m; the axis runs along the last.")
    offset: Number = Field(0.0, description="From the middle of the height to the axis, in m.")
    horn: NonNegative = Field(0.002, description="How far the output stands out of the housing, in m.")
    mount: Annotated[str, family_choice("back", "side")] = Field(
        "back", description="Where it is held: opposite the output, or at one end of its height."
    )

    @model_validator(mode="after")
    def _check_housing(self) -> Self:
        if bool(self.box) == bool(self.diameter or self.length) or not (self.box or (self.diameter and self.length)):
            raise BadValue("a servo needs either a 'box', or a 'diameter' and a 'length'")
        if min(self._edges) <= 2 * _CLEARANCE:
            key = "box" if self.box else "diameter" if self.diameter == min(self._edges) else "length"
            raise BadValue("a housing must be larger than 0.4 mm each way", key)
        if abs(self.offset) > self._edges[1] / 2:
            raise BadValue(f"{self.offset:g} m puts the axis outside the housing", "offset")
        return self

    @property
    def _edges(self) -> tuple[float, ...]:
        return self.box or (self.diameter or 0.0, self.diameter or 0.0, self.length or 0.0)

    def module_keys(self) -> dict[str, Any]:
        """Its housing, its joint and its outlet."""
        width, height, depth = self._edges
        sizes = [size - 2 * _CLEARANCE for size in (height, width, depth)]
        shape: dict[str, Any] = {"box": sizes} if self.box else {"cylinder": [sizes[0] / 2, sizes[2]]}
        output: dict[str, Any]
        if self.mount == "back":
            shape["position"], output = [self.offset, 0, depth / 2], {"position": [0, 0, depth + self.horn]}
        else:
            shape |= {"position": [0, 0, height / 2], "rotation": _SIDEWAYS}
            output = {"position": [depth / 2 + self.horn, 0, height / 2 + self.offset], "rotation": _SIDEWAYS}
        drive = {key: getattr(self, key) for key in self.model_fields_set & DriveKeys.model_fields.keys()}
        drive |= {"range": list(self.range)}
        keys = {"mass": self.mass, "shapes": [shape], "joints": [drive | output], "outlet": output}
        return keys | ({"mounting": "by its side"} if self.mount == "side" else {})


class BracketRecord(Record):
    """Two plates at a right angle. The first lies on the inlet, and the second faces along x."""

    out: Positive = Field(description="From the inlet's axis to the outlet's face, in m.")
    up: Positive = Field(description="From the inlet's face to the outlet's axis, in m.")
    width: Positive = Field(description="Of both plates, in m. Each ends half of it past its flange's centre.")
    thickness: Positive = Field(description="m.")
    material: MaterialName = Field("aluminium", description="Sets the mass.")

    @model_validator(mode="after")
    def _check_thickness(self) -> Self:
        if not 2 * _CLEARANCE < self.thickness < min(self.out, self.up):
            raise BadValue("must be above 0.4 mm, and less than both 'out' and 'up'", "thickness")
        return self

    def module_keys(self) -> dict[str, Any]:
        """Its plates and its outlet. It does not bend."""
        half, thick = self.width / 2, self.thickness
        foot, upright = self.out - thick + half, self.up + half
        shapes = [
            {"box": [foot, self.width, thick - _CLEARANCE], "position": [foot / 2 - half, 0, (thick + _CLEARANCE) / 2]},
            {
                "box": [thick - _CLEARANCE, self.width, upright - _CLEARANCE],
                "position": [self.out - (thick + _CLEARANCE) / 2, 0, (upright + _CLEARANCE) / 2],
            },
        ]
        mass = MATERIALS[self.material].density * self.width * thick * (foot + upright)
        return {"mass": mass, "shapes": shapes, "outlet": {"position": [self.out, 0, self.up], "rotation": _SIDEWAYS}}


class TubeRecord(Record):
    """A straight round tube, with a flange at each end."""

    length: Positive = Field(description="From flange to flange, in m.")
    diameter: Positive = Field(description="The outer diameter, in m.")
    wall: Positive = Field(description="The wall's thickness, in m; half the diameter for a solid rod.")
    material: MaterialName = Field("aluminium", description="Sets the mass and the moduli.")
    end_mass: NonNegative = Field(0.0, description="Of the fitting at each end, in kg.")
    end_length: NonNegative = Field(0.0, description="What each fitting adds to the length that is cut, in m.")
    mount: Annotated[str, family_choice("end", "side")] = Field(
        "end", description="Where it is held: by its end, or lying on the inlet, from whose axis it runs along x."
    )

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if self.wall > self.diameter / 2:
            raise BadValue(f"the wall, {self.wall:g}, is thicker than half the diameter", "wall")
        if self.length <= 2 * max(self.end_length, _CLEARANCE):
            raise BadValue(f"{self.length:g} m leaves no tube between its ends", "length")
        return self

    def module_keys(self) -> dict[str, Any]:
        """Its mass, its shape, its beam, its outlet and the length to cut."""
        cut, outer, inner = self.length - 2 * self.end_length, self.diameter / 2, self.diameter / 2 - self.wall
        own, ends = MATERIALS[self.material].density * math.pi * (outer**2 - inner**2) * cut, 2 * self.end_mass
        polar = own * (outer**2 + inner**2) / 2 + ends * outer**2
        across = polar / 2 + own * cut**2 / 12 + ends * self.length**2 / 4
        turn: dict[str, Any] = {"rotation": _SIDEWAYS} if self.mount == "side" else {}
        start, middle, end = ([k * self.length, 0, outer] if turn else [0, 0, k * self.length] for k in (0, 0.5, 1))
        beam = {"start": start, "end": end, "diameter": self.diameter, "wall": self.wall, "material": self.material}
        return {
            "mass": own + ends,
            "com": middle,
            "inertia": [polar, across, across] if turn else [across, across, polar],
            "shapes": [{"cylinder": [outer, self.length - 2 * _CLEARANCE], "position": middle} | turn],
            "beams": [beam],
            "outlet": {"position": end} | turn,
            "cut_length": round(cut, 12),
        }
