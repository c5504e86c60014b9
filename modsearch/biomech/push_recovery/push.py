"""Where, when and in which direction the walker is pushed."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.biomech.push_recovery.walker import Point, Walker
from modsearch.errors import ModsearchError, suggest

PLACES = ("pelvis", "middle_trunk", "upper_trunk")
SHORTEST = 0.03


@dataclass(frozen=True, kw_only=True)
class Push:
    """A smooth pulse of force, of any strength.

    Args:
        place: Where it acts: "pelvis", "middle_trunk" or "upper_trunk".
        direction: Its angle in rad from forward towards up: 0 pushes from behind, π from the front.
        start: When it begins, in s after the left toe leaves the ground.
        duration: How long it lasts, in s.
    """

    place: str = "pelvis"
    direction: float = 0.0
    start: float = 0.0
    duration: float = 0.2

    def __post_init__(self) -> None:
        object.__setattr__(self, "place", place_named(self.place))
        if not math.isfinite(self.direction):
            raise ModsearchError(f"the push's direction must be a finite angle, not {self.direction}")
        if not 0 <= self.start <= 2:
            raise ModsearchError(f"the push must start between 0 and 2 s after toe-off, not {self.start:g}")
        if not SHORTEST <= self.duration <= 2:
            raise ModsearchError(f"the push must last between {SHORTEST} and 2 s, not {self.duration:g}")

    def peak(self, strength: float) -> Array:
        """(2,): the force at mid-push, in N."""
        return strength * np.round([math.cos(self.direction), math.sin(self.direction)], 15)


def pulse(progress: Any) -> Any:
    """The study's profile, with a peak of 1, for a `progress` from 0 to 1."""
    return 16 * progress**2 * (1 - progress) ** 2


def place_named(text: str) -> str:
    """The entry of `PLACES` that `text` means: `Upper trunk` and `upper` will do."""
    name = "_".join(text.lower().replace("-", " ").split())
    for place in PLACES:
        if name in (place, place.partition("_")[0]):
            return place
    raise ModsearchError(f"there is no place '{text}' to push; {suggest(name, PLACES)}")


def push_point(walker: Walker, place: str) -> tuple[int, Point]:
    """The pushed segment, and the point on its back, level with its centre of mass."""
    segment = walker.index(place)
    return segment, (-0.1 * walker.length_scale, walker.segments[segment].com[1])
