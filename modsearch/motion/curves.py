"""Paths in joint space without a kink, which an arm can follow without stopping."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.motion.limits import JointLimits

# A path through postures stops where it turns by more than 45°, since a curve would swing wide there.
_SHARP = 0.5**0.5


class Curve(NamedTuple):
    """Cubic pieces with a continuous slope. Piece `i` is Σ `terms[i, k]` sᵏ for s from 0 to `spans[i]`.

    `terms` is (p, 4, n) and `end` (n,) the last posture. If `pinned`, each piece starts at a target.
    """

    spans: Array
    terms: Array
    end: Array
    pinned: bool = False

    def at(self, pieces: Array, s: Array) -> tuple[Array, Array, Array]:
        """The postures and their first and second derivatives by s, each (m, n)."""
        a, b, c, d = self.terms[pieces].swapaxes(0, 1)
        s = s[:, None]
        return a + s * (b + s * (c + s * d)), b + s * (2 * c + 3 * s * d), 2 * c + 6 * s * d


def line(start: Array, end: Array) -> Curve:
    """The straight move between two postures."""
    return Curve(np.ones(1), np.array([[start, end - start, 0 * start, 0 * start]]), end)


def bent(controls: Array) -> Curve:
    """The quadratic B-spline of these `controls` (m ≥ 3, n), as `kernels/motion/durations` has it."""
    ends = np.concatenate([controls[:1], (controls[1:-2] + controls[2:-1]) / 2, controls[-1:]])
    back, ahead = ends[:-1] - controls[1:-1], ends[1:] - controls[1:-1]
    return Curve(np.ones(len(back)), np.stack([ends[:-1], -2 * back, back + ahead, 0 * back], axis=1), controls[-1])


def through(postures: Array, limits: JointLimits) -> list[Curve]:
    """Curves through `postures` (m, n), which are split at sharp corners."""
    points = postures[np.append(True, np.diff(postures, axis=0).any(axis=1))]
    steps = np.diff(points, axis=0)
    if not len(steps):
        return []
    spans = np.linalg.norm(steps, axis=1)
    ways = steps / spans[:, None]
    sharp = np.flatnonzero((ways[1:] * ways[:-1]).sum(axis=1) < _SHARP) + 1
    return [_spline(points[a : b + 1], spans[a:b], limits) for a, b in pairwise([0, *sharp, len(steps)])]


def scheduled(points: Array, times: Array, limits: JointLimits, run_up: float) -> Curve:
    """A curve over time through `points` (m, n) at the rising `times` (m,), at rest at both ends.

    With a `run_up` (s), the arm first backs up to pass the first point at speed, and overshoots the last.
    """
    spans = np.diff(times)
    chords, slopes = _slopes(points, spans)
    # A joint that stands still for a step must not swing during it.
    slopes[:-1][chords == 0] = slopes[1:][chords == 0] = 0
    if run_up:
        points, slopes = (np.concatenate([a[:1], a, a[-1:]]) for a in (points, slopes))
        spans = np.concatenate([[run_up], spans, [run_up]])
    slopes[[0, -1]] = 0
    return _hermite(points, _slopes(points, spans)[0], slopes, spans, limits)


def _spline(points: Array, spans: Array, limits: JointLimits) -> Curve:
    return _hermite(points, *_slopes(points, spans), spans, limits)


def _slopes(points: Array, spans: Array) -> tuple[Array, Array]:
    """The slopes of the chords (p, n), and of the parabola through each point and its neighbours."""
    h = spans[:, None]
    chords = np.diff(points, axis=0) / h
    slopes = np.concatenate([chords[:1], chords])
    if len(spans) > 1:
        slopes[1:-1] = (h[1:] * chords[:-1] + h[:-1] * chords[1:]) / (h[1:] + h[:-1])
        slopes[[0, -1]] = 2 * chords[[0, -1]] - slopes[[1, -2]]
    return chords, slopes


def _hermite(points: Array, chords: Array, slopes: Array, spans: Array, limits: JointLimits) -> Curve:
    """The cubics through `points` with these slopes, flattened where they would leave a joint's range."""
    h = spans[:, None]
    # A piece stays within its Bézier points, which lie a third of its span along the slopes.
    up, down = np.maximum(limits.upper - points, 0), np.maximum(points - limits.lower, 0)
    slopes[:-1] = np.clip(slopes[:-1], -3 * down[:-1] / h, 3 * up[:-1] / h)
    slopes[1:] = np.clip(slopes[1:], -3 * up[1:] / h, 3 * down[1:] / h)
    first, second = slopes[:-1], slopes[1:]
    terms = [points[:-1], first, (3 * chords - 2 * first - second) / h, (first + second - 2 * chords) / h**2]
    return Curve(spans, np.stack(terms, axis=1), points[-1], pinned=True)
