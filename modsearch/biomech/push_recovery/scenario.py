"""All that a sweep of pushes shares."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from modsearch.biomech.push_recovery.push import Push
from modsearch.biomech.push_recovery.walker import Walker
from modsearch.errors import ModsearchError, suggest

METHODS = ("collocation", "shooting")
FINEST = 4
# In s on the reference walker: a shorter push would fall between the points of the usual mesh.
_RESOLVED = 0.08


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """The options of `sweep_pushes`, with its defaults filled in."""

    walker: Walker
    push: Push
    speed: float
    hold_start: bool
    hold_timing: bool
    method: str
    refine: int

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise ModsearchError(f"there is no method '{self.method}'; {suggest(self.method, METHODS)}")
        check_refine(self.refine)
        slowest, fastest = (round(limit * self.walker.time_scale, 2) for limit in (0.5, 2.0))
        if not slowest <= self.speed <= fastest:
            raise ModsearchError(
                f"the speed must be between {slowest} and {fastest} m/s for this walker, not {self.speed:g}"
            )
        needed = math.ceil(_RESOLVED * self.walker.time_scale / self.push.duration)
        object.__setattr__(self, "refine", max(int(self.refine), needed))

    def to_dict(self) -> dict[str, Any]:
        """The part of a sweep's JSON that says what was solved."""
        return {
            "walker": asdict(self.walker),
            "push": asdict(self.push),
            "speed": self.speed,
            "start_state": "held" if self.hold_start else "free",
            "timing": "held" if self.hold_timing else "free",
            "method": self.method,
            "refine": self.refine,
        }


def check_refine(refine: int) -> None:
    """Refuse a multiple of the mesh that is not on offer."""
    if refine not in range(1, FINEST + 1):
        raise ModsearchError(f"refine must be a whole number from 1 to {FINEST}, not {refine}")
