"""From a posture's metrics to its margin on the requirements and its score, whatever the metrics are."""

import math
from typing import Any

from modsearch.kernels.compiling import inlined
from modsearch.kernels.model.work import Aim, Arm, State
from modsearch.kernels.protocol import LOWER_IS_BETTER, SLOTS, Slot
from modsearch.kernels.simd.algebra import Vector, dot
from modsearch.kernels.simd.lanes import filled_like, larger, load, load3, select, smaller, store
from modsearch.metrics.registry import score_of

# Where no lever along a direction is this share of the longest lever, the pose is singular for it.
_SINGULAR = 0.1

_score_of = inlined(score_of)


@inlined
def compare(arm: Arm, aim: Aim, state: State, direction: Vector) -> None:
    """Store the least unused share of a limit in `require`, and the score."""
    settings, margin = aim.settings, load(state.require_margin, 0)
    for slot in range(SLOTS):
        if aim.goal.limit[slot]:
            share = load(state.value, slot) / aim.goal.limit[slot]
            margin = smaller(margin, 1 - share if LOWER_IS_BETTER >> slot & 1 else share - 1)
    store(state.require_margin, 0, margin)
    if settings.rank < 0:
        return
    score = _score_of(load(state.value, settings.rank), not LOWER_IS_BETTER >> settings.rank & 1)
    if settings.when_singular >= 0:
        # At a singular pose the structure takes the load, not the joints. That must not win the ranking.
        along = anywhere = filled_like(score, 0.0)
        for j in range(arm.n):
            column = load3(state.linear, j)
            along, anywhere = larger(along, abs(dot(column, direction))), larger(anywhere, dot(column, column))
        score = select(along * along < anywhere * _SINGULAR**2, load(state.value, settings.when_singular), score)
    store(state.value, Slot.score, larger(score, 0.0))


@inlined
def reset_values(values: Any) -> None:
    """Give each slot the best value that there is."""
    for slot in range(SLOTS):
        values[slot] = 0.0 if LOWER_IS_BETTER >> slot & 1 else math.inf


@inlined
def keep_worse(values: Any, slot: int, value: float) -> bool:
    """Put `value` in its slot if it is worse than what is there, and say whether it was."""
    worse = value > values[slot] if LOWER_IS_BETTER >> slot & 1 else value < values[slot]
    if worse:
        values[slot] = value
    return worse
