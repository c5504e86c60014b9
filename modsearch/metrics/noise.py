"""When two figures of posture count as equal.

The solver stops anywhere within a goal's tolerance, so equally strong arms differ in the fourth or fifth digit.
"""

import numpy as np

from modsearch.arrays import Array

DIGITS = 4
# The share by which an arm must be better to earn a place on a front. No step of the last digit is larger.
NOISE = 1e-3


def significant(values: Array) -> Array:
    """Values to DIGITS significant digits. Their order is kept, so a bound on a value bounds this too."""
    sizes = np.abs(values)
    plain = (sizes > 1e-18) & (sizes < 1e18)
    places = DIGITS - 1 - np.floor(np.log10(np.where(plain, sizes, 1.0)))
    # Whole powers of ten are exact, so 9.9996 and 10.001 give the very same float.
    up, down = 10.0 ** np.maximum(places, 0), 10.0 ** np.maximum(-places, 0)
    return np.where(plain, np.round(values * up / down) * down / up, values)


def worth_listing(keys: Array, noisy: Array) -> Array:
    """Which arms of a front, by their keys (arms, metrics), are not there by noise in the `noisy` metrics alone.

    Every arm that is left out has one that stays, and is as good in every metric but for NOISE.
    """
    room = np.where(noisy & np.isfinite(keys), np.abs(keys), 0.0) * NOISE
    # For each arm that stays, the worst that another may be if it is to stand for it and for all that it stands for.
    limits, stays = keys + room, np.zeros(len(keys), bool)
    for arm in np.lexsort((*keys.T[noisy][::-1], *keys.T[~noisy][::-1])):
        held = np.flatnonzero(stays)
        beaten_by = held[(keys[held] <= limits[arm]).all(axis=1) & (keys[held] < keys[arm] - room[arm]).any(axis=1)]
        if len(beaten_by):
            limits[beaten_by[0]] = np.minimum(limits[beaten_by[0]], limits[arm])
            continue
        beats = held[(keys[arm] <= limits[held]).all(axis=1) & (keys[arm] < keys[held] - room[held]).any(axis=1)]
        limits[arm], stays[arm], stays[beats] = limits[[arm, *beats]].min(axis=0), True, False
    return stays
