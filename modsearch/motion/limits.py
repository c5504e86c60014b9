"""The limits of an arm's joints: the least time that they allow, and the whole turns that their ranges do."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.model.drives import acceleration_limit, speed_limit
from modsearch.robot.chain import Chain

TURN = 2 * np.pi
_MOST_COPIES = 16


class JointLimits(NamedTuple):
    """Each (n,): the range, the finite `speed` and `acceleration`, whether the joint `turns`, and without limit."""

    lower: Array
    upper: Array
    speed: Array
    acceleration: Array
    turns: Array
    endless: Array

    def least_time(self, changes: Array) -> Array:
        """The least time (s) for changes of posture (..., n), from rest to rest, whatever the path."""
        distance = np.abs(changes)
        peak = np.minimum(self.speed, np.sqrt(distance * self.acceleration))
        return (distance / np.maximum(peak, 1e-300) + peak / self.acceleration).max(axis=-1, initial=0.0)

    def shifts(self, path: Array, entry: Array, here: Array | None) -> Array:
        """Whole turns (c, n) that keep `path` (m, n) in range, those that bring `entry` nearest `here` first."""
        wanted = np.zeros(len(entry)) if here is None else (here - entry) / TURN
        low, high = self._turns_left(path)
        nearest = np.clip(np.rint(wanted), low, high)
        other = nearest + np.where((wanted > nearest) & (nearest < high) | (nearest == low), 1, -1)
        free = (low <= other) & (other <= high)
        # An endless joint starts where it was given. Its long way round is offered for one joint at a time.
        flips = _flips(tuple((free & ~self.endless).tolist()), tuple((self.endless & (here is not None)).tolist()))
        turns = np.where(flips, other, nearest)
        order = np.abs(turns - wanted).sum(axis=1).argsort(kind="stable")
        return TURN * turns[order[:_MOST_COPIES]] + 0.0

    def nearest_turns(self, origin: Array, path: Array, change: Array) -> Array:
        """The whole turns (..., n) that make the move from a copy of `origin` to a copy of `path` shortest.

        Both are (..., m, n), and `change` (..., n) is the move between them as they are.
        """
        (low, high), (lowest, highest) = self._turns_left(origin), self._turns_left(path)
        return np.asarray(np.clip(-np.rint(change / TURN), lowest - high, highest - low))

    def shift_for(self, origin: Array, path: Array, turns: Array) -> Array:
        """The least shift (n,) of `origin` with which a move to `path` can have these `nearest_turns`."""
        lowest, highest = self._turns_left(path)
        return np.asarray(TURN * np.clip(0.0, lowest - turns, highest - turns))

    def shift_with_room(self, paths: Sequence[Array]) -> Array:
        """The least shift (n,) of the first of `paths` (·, n) after which short ways through all stay in range."""
        whole, (low, high) = np.unwrap(np.concatenate(paths), axis=0), self._turns_left(paths[0])
        turns = np.clip(0.0, np.ceil((self.lower - whole.min(0)) / TURN), np.floor((self.upper - whole.max(0)) / TURN))
        return np.asarray(TURN * np.clip(turns, low, high) + 0.0)

    def _turns_left(self, path: Array) -> tuple[Array, Array]:
        """The least and the most whole turns (..., n) that can be added to `path` (..., m, n)."""
        low = np.minimum(np.ceil((self.lower - path.min(axis=-2)) / TURN), 0)
        high = np.maximum(np.floor((self.upper - path.max(axis=-2)) / TURN), 0)
        return np.where(self.turns, low, 0), np.where(self.turns, high, 0)


@lru_cache(maxsize=256)
def _flips(together: tuple[bool, ...], alone: tuple[bool, ...]) -> Array:
    """Sets of joints (·, n): every one among the first eight of those marked `together`, and each of the others."""
    limited, endless = np.flatnonzero(together)[:8], np.flatnonzero(alone)
    flips = np.zeros((2 ** len(limited) + len(endless), len(alone)), bool)
    flips[: 2 ** len(limited), limited] = np.arange(2 ** len(limited))[:, None] >> np.arange(len(limited)) & 1
    flips[2 ** len(limited) + np.arange(len(endless)), endless] = True
    return flips


def joint_limits(chain: Chain) -> JointLimits:
    """A chain's limits, with the ceilings where it states none."""
    lower, upper = chain.figures("lower"), chain.figures("upper")
    turns = np.array([joint.type == "revolute" for joint in chain.joints], bool)
    return JointLimits(
        lower,
        upper,
        np.array(list(map(speed_limit, chain.joints)), float),
        np.array(list(map(acceleration_limit, chain.joints)), float),
        turns,
        turns & np.isinf(lower) & np.isinf(upper),
    )
