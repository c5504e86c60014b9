"""What the records of a module and its shorthands share: the figures of a drive, and materials."""

import math
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from modsearch.files.fields import (
    NonNegative,
    NonNegativeLimit,
    Number,
    Positive,
    PositiveLimit,
    Read,
    Record,
    choice,
    to_limit,
    to_numbers,
    vector,
)
from modsearch.files.values import BadValue


def family_choice(*options: str, **aliases: str) -> Read:
    """As `choice`, but the schema also takes a template, which a family fills in before it is read."""
    plain = choice(*options, **aliases)
    return Read(plain.convert, {"anyOf": [plain.schema, {"type": "string", "pattern": r"\{.+\}"}]})


class Material(NamedTuple):
    """Young's and shear modulus in Pa, and the density in kg/m³."""

    youngs_modulus: float
    shear_modulus: float
    density: float


# The sources are in docs/shorthands.md.
MATERIALS = {
    "aluminium": Material(69e9, 26e9, 2700),
    "steel": Material(210e9, 81e9, 7850),
    "carbon": Material(70e9, 5e9, 1600),
    "PLA": Material(3e9, 1.1e9, 1240),
    "PETG": Material(2e9, 0.74e9, 1270),
}
MaterialName = Annotated[str, family_choice(*MATERIALS, aluminum="aluminium")]


def check_range(lower: float, upper: float, *location: str) -> tuple[float, float]:
    """Refuse position limits that leave no value."""
    if lower > upper:
        raise BadValue(f"the limits are reversed: the lower, {lower:g}, is above the upper, {upper:g}", *location)
    if lower == math.inf or upper == -math.inf:
        raise BadValue("the limits leave no finite position", *location)
    return lower, upper


def _range(value: Any, names: Any) -> tuple[float, float]:
    if not isinstance(value, list) or len(value) != 2:
        to_numbers(value, 2)
    lower, upper = value
    return check_range(
        -math.inf if lower is None else to_limit(lower, names), math.inf if upper is None else to_limit(upper, names)
    )


Limits = Annotated[tuple[float, float], Read(_range, vector(2).schema)]


class DriveKeys(Record):
    """What a data sheet says of a joint."""

    range: Limits = Field((-math.inf, math.inf), description="[lower, upper] in rad; unlimited if absent.")
    peak_torque: NonNegativeLimit = Field(math.inf, description="N·m at the output; unlimited if absent.")
    continuous_torque: NonNegative | None = Field(None, description="N·m at the output.")
    max_speed: NonNegativeLimit = Field(math.inf, description="rad/s.")
    max_acceleration: NonNegativeLimit = Field(math.inf, description="rad/s².")
    stiffness: Positive | None = Field(None, description="N·m/rad.")
    gear_ratio: Number = Field(1.0, description="Only scales the motor's inertia.")
    motor_inertia: NonNegative = Field(0.0, description="kg·m², on the motor's side.")
    coulomb_friction: NonNegative = Field(0.0, description="N·m at the output.")
    viscous_friction: NonNegative = Field(0.0, description="N·m·s/rad at the output.")
    backlash: NonNegative = Field(0.0, description="The whole play at the output, in rad.")
    tilt_stiffness: PositiveLimit = Field(math.inf, description="The bearing's, across the axis, in N·m/rad.")
    no_load_speed: PositiveLimit = Field(math.inf, description="The speed at which no torque is left, in rad/s.")
    encoder: Annotated[str, family_choice("motor", "output")] = Field(
        "motor", description="Where the position is measured."
    )
