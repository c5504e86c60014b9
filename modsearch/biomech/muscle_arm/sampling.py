"""Uniform samples from a box cut by linear equations, by hit-and-run along the edges of its slices.

A step changes one coordinate by a uniform amount, while as many others as there are equations make up for it.
Those others are drawn anew for each sweep. No choice depends on where a chain is, so each step keeps the
uniform distribution.
"""

import numpy as np

from modsearch.arrays import Array

# On arms of up to 20 joints and 120 muscles, 10 sweeps could not be told from 400 in 3,000 samples.
_SWEEPS = 40
_BLOCK = 4000


def sample_slice(rows: Array, inside: Array, count: int, rng: np.random.Generator) -> Array:
    """`count` points x (count, m), uniform over the part of the unit cube where rows @ x = rows @ inside.

    `rows` (r, m) are independent, and `inside` (m,) lies strictly within the cube. Each point ends a chain of
    its own.
    """
    if len(rows) == len(inside) or not count:
        return np.tile(inside, (count, 1))
    centre = _analytic_centre(rows, inside)
    return np.concatenate([_walk(rows, centre, n, rng) for n in np.diff([*range(0, count, _BLOCK), count])])


def _room(point: Array) -> Array:
    """About how far each coordinate can move alone."""
    return 1 / np.hypot(1 / point, 1 / (1 - point))


def _analytic_centre(rows: Array, point: Array) -> Array:
    for _ in range(200):
        room = _room(point)
        fixed = np.linalg.qr((rows * room).T)[0]
        step = room * (1 / point - 1 / (1 - point))
        step -= fixed @ (step @ fixed)
        if (size := np.linalg.norm(step)) < 1e-3:
            break
        # A Newton step on the logarithmic barrier; this damping keeps it inside.
        point = point + room * step / (1 + size)
    return point


def _walk(rows: Array, centre: Array, count: int, rng: np.random.Generator) -> Array:
    from scipy.linalg import qr

    if not len(rows):
        return rng.random((count, len(centre)))
    points, room = np.tile(centre[:, None], (1, count)), _room(centre)
    leverage = np.linalg.qr((rows * room).T)[0].T
    for _ in range(_SWEEPS):
        # Pivoting picks coordinates that make up for the others with little change of their own.
        order = qr(leverage * rng.uniform(0.3, 1.0, len(room)), mode="r", pivoting=True)[1]
        basic, others = order[: len(rows)], rng.permutation(order[len(rows) :])
        for other, shares in zip(others, np.linalg.solve(rows[:, basic], rows[:, others]).T, strict=True):
            moved, direction = np.append(basic, other), np.append(-shares, 1.0)
            matters = np.abs(direction) > 1e-14
            moved, direction = moved[matters], direction[matters, None]
            part, ahead = points[moved], direction > 0
            low, high = ((~ahead - part) / direction).max(axis=0), ((ahead - part) / direction).min(axis=0)
            points[moved] = np.clip(part + direction * (low + (high - low) * rng.random(count)), 0.0, 1.0)
    return points.T
