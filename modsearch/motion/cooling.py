"""Slowing a motion until the root mean square of each joint's torque keeps its limit."""

from collections.abc import Callable

import numpy as np

from modsearch.arrays import Array
from modsearch.motion.timing import LONGEST, Stretch, slowed

# The share of the limit that is planned for.
_USED = 0.999
# A stretch is slowed in steps of this factor.
_STEP = 1.01
_MOST_ROUNDS = 4


def rms_shares(stretches: list[Stretch], limit: Array) -> Array:
    """The root mean square of each joint's torque as a share of its `limit` (n,)."""
    heat = sum(stretch.heat() for stretch in stretches)
    return np.asarray(np.sqrt(heat / sum(stretch.t[-1] for stretch in stretches)) / np.maximum(limit, 1e-12))


def cooled(stretches: list[Stretch], limit: Array, check_clock: Callable[[], None]) -> list[Stretch] | None:
    """The stretches, slowed as little as keeps `limit` (n,). None if no slowing was found that does."""
    for _ in range(_MOST_ROUNDS):
        if (rms_shares(stretches, limit) <= 1).all():
            return stretches
        if (factors := _factors(stretches, _USED * np.maximum(limit, 1e-12), check_clock)) is None:
            return None
        # A stretch may come out slower than asked, so the sum is taken again.
        slower = [slowed(stretch, factor) for stretch, factor in zip(stretches, factors, strict=True)]
        stretches = [stretch for stretch in slower if stretch is not None]
        if len(stretches) < len(slower):
            return None
    return None


def _factors(stretches: list[Stretch], limit: Array, check_clock: Callable[[], None]) -> Array | None:
    """How many times slower each stretch must run. Each step goes to the one that cools most for the time it adds."""
    times, factors = np.array([stretch.t[-1] for stretch in stretches]), np.ones(len(stretches))
    free = np.array([stretch.can_slow for stretch in stretches])

    def debt(number: int, factor: float) -> Array:
        """How much longer (n,) than the stretch takes each joint would need at its limit to make as much heat."""
        return stretches[number].heat(factor) / limit**2 - times[number] * factor

    now, ahead = (np.array([debt(k, step if free[k] else 1.0) for k in range(len(times))]) for step in (1.0, _STEP))
    while ((total := now.sum(axis=0)) > 0).any():
        check_clock()
        left = (np.maximum(total + ahead - now, 0) ** 2).sum(axis=1)
        gains = free * ((np.maximum(total, 0) ** 2).sum() - left) / (times * factors)
        best = int(gains.argmax())
        factors[best] *= _STEP
        if gains[best] <= 0 or times @ factors > LONGEST:
            return None
        now[best], ahead[best] = ahead[best], debt(best, factors[best] * _STEP)
    return factors
