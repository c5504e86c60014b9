"""Figures whose key and spelling show a slip of unit."""

import math
import re
from collections.abc import Iterator
from typing import Any

from modsearch.files.document import Document
from modsearch.files.values import Location

# rad. Nobody writes an orientation with more than a turn.
_MORE_THAN_A_TURN = 7
_TURNS = {"rpy", "yaw", "roll", "tilt", "angles"}
_WITH_UNIT = re.compile(r"[-+−]?[0-9.]+(?:e[-+]?[0-9]+)?\s*(mm|cm|g|rpm|arcmin)", re.IGNORECASE)
_KEYS = {
    "a length in m": "position com box sphere cylinder radius length diameter wall margin approach start end a d",
    "an angle in rad": "rpy yaw roll tilt angles alpha theta orientation",
    "a mass in kg": "mass payload",
    "a speed": "max_speed no_load_speed max_tool_speed",
    "an acceleration": "gravity max_acceleration",
    "a force or a torque": "force moment max_force max_moment peak_torque continuous_torque",
    "an angle or a length": "range backlash",
}
_UNITS = {
    "a length in m": ("mm", "cm"),
    "an angle in rad": ("arcmin",),
    "a mass in kg": ("g",),
    "a speed": ("rpm", "mm", "cm"),
    "an acceleration": ("mm", "cm"),
    "an angle or a length": ("mm", "cm", "arcmin"),
}
_QUANTITY = {key: quantity for quantity, keys in _KEYS.items() for key in keys.split()}
# The keys below these are names of the user's own.
_NAMES = ("family", "stock", "owned", "hrdf")


def check_units(document: Document) -> None:
    """Refuse a unit that cannot be its key's, such as `gravity: 1 g`, and warn of a bare angle that is in degrees."""
    warned = set()
    for location, key, value in _figures(document.data, (), ""):
        if isinstance(value, str):
            if (found := _WITH_UNIT.fullmatch(value.strip())) and (quantity := _QUANTITY[key]):
                unit = found[1].lower()
                if unit not in _UNITS.get(quantity, ()):
                    name = "grams" if unit == "g" else unit
                    raise document.error(location, f"'{value}' is in {name}, but this is {quantity}")
        elif key in _TURNS and _MORE_THAN_A_TURN < abs(value) < math.inf:
            place = location[:-1] if isinstance(location[-1], int) else location
            if place not in warned:
                warned.add(place)
                cause = f"an angle of {value:g} rad is more than a turn; for degrees write '{value:g} deg'"
                document.warn(place, cause, "unit")


def _figures(data: Any, location: Location, key: str) -> Iterator[tuple[Location, str, Any]]:
    """Each number or text under a key of a known quantity."""
    if isinstance(data, dict):
        for name, value in data.items():
            if name not in _NAMES:
                yield from _figures(value, (*location, name), key if name in ("min", "max") else name)
    elif isinstance(data, list):
        for index, value in enumerate(data):
            yield from _figures(value, (*location, index), key)
    elif key in _QUANTITY and (isinstance(data, str | float) or (isinstance(data, int) and data.bit_length() < 999)):
        yield location, key, data
