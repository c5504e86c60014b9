"""The phases of a step on the right leg, from the left toe-off to the right one, for the reference walker."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modsearch.arrays import Array
from modsearch.biomech.push_recovery.walker import LEFT_HALLUX, LEFT_HEEL, RIGHT_HALLUX, RIGHT_HEEL

CLEARANCE = 0.015


class Stage(NamedTuple):
    """A phase or part of one, with its mesh and the bounds of its duration in s.

    `held` marks x and z of each contact point: h for held, a dot for free. A flat foot has three marks,
    since a fourth would repeat another. At the stage's end a point `lands`, or `lifts` as its force vanishes.
    """

    phase: int
    held: str
    intervals: int
    shortest: float
    longest: float
    lands: int | None = None
    lifts: int | None = None

    @property
    def rows(self) -> NDArray[np.bool_]:
        """(8,): `held` as flags."""
        return np.array([mark == "h" for mark in self.held.replace(" ", "")])


# The first phase is split, so that the usual push lies on a mesh that does not move.
STAGES = (
    Stage(1, ".h hh .. ..", 5, 0.2, 0.2),
    Stage(1, ".h hh .. ..", 4, 0.02, 0.6, lifts=RIGHT_HEEL),
    Stage(2, ".. hh .. ..", 4, 0.05, 0.5, lands=LEFT_HEEL),
    Stage(3, ".. hh hh ..", 2, 0.03, 0.2, lands=LEFT_HALLUX),
    Stage(4, ".. hh hh .h", 3, 0.03, 0.3, lifts=RIGHT_HALLUX),
)


def least_heights(stage: int, progress: float) -> Array:
    """(4,): how high each contact point must be, in m. NaN where an equality fixes its height already."""
    heights = np.zeros(4)
    if stage <= 2:
        heights[[LEFT_HEEL, LEFT_HALLUX]] = CLEARANCE * (progress**2 if stage == 0 else 1)
    if stage == 2:
        heights[LEFT_HEEL] *= 1 - progress
    heights[STAGES[stage].rows[1::2]] = np.nan
    if progress == 1 and STAGES[stage].lands is not None:
        heights[STAGES[stage].lands] = np.nan
    if progress == 0 and stage == 0:
        heights[LEFT_HALLUX] = np.nan
    return heights
