"""Zero-moment force polytopes of six- and seven-joint arms, against pycapacity in the same run."""

import numpy as np
from pycapacity import robot as pycapacity

from benchmarks.measurement import Measurement, cpu_seconds
from modsearch.mechanics import force_polytope

POSTURES = 100
ROUNDS = 7


def measure() -> list[Measurement]:
    return [line for joints in (6, 7) for line in _compare(joints)]


def _compare(joints: int) -> list[Measurement]:
    random = np.random.default_rng(joints)
    limits = np.where(np.arange(joints) < 3, 75.0, 40.0)
    cases = [(_jacobian(random, joints), random.uniform(-0.5, 0.5, joints) * limits) for _ in range(POSTURES)]

    def ours() -> list[np.ndarray]:
        return [force_polytope(jacobian, -limits - bias, limits - bias).vertices for jacobian, bias in cases]

    def theirs() -> list[np.ndarray]:
        return [pycapacity.force_polytope(j, limits, -limits, bias).vertices.T for j, bias in cases]

    gap = max(map(_gap, ours(), theirs()))
    # Taking turns exposes both to the same changes in the machine's load.
    times = [(cpu_seconds(ours, 5)[0], cpu_seconds(theirs)[0]) for _ in range(ROUNDS)]
    own, peer = np.median(times, axis=0) / POSTURES * 1e6
    return [
        Measurement(
            f"{joints} joints: speed over pycapacity's",
            f"{peer / own:.0f}× ({own:.0f} µs against {peer:.0f} µs)",
            "≥ 20×",
            bool(peer / own >= 20),
        ),
        Measurement(f"{joints} joints: largest gap between vertices", f"{gap:.0e} relative", "≤ 1e-6", gap <= 1e-6),
    ]


def _jacobian(random: np.random.Generator, joints: int) -> np.ndarray:
    """The linear Jacobian of an arm about 1 m long, with random axes and links."""
    to_tool = np.cumsum(random.normal(0, 0.15, (joints, 3)), axis=0)[::-1]
    axes = random.normal(size=(joints, 3))
    return np.cross(axes / np.linalg.norm(axes, axis=1, keepdims=True), to_tool).T


def _gap(ours: np.ndarray, theirs: np.ndarray) -> float:
    """How far a vertex of either set is from the other set, over the largest vertex."""
    distances = np.linalg.norm(ours[:, None] - theirs, axis=-1)
    farthest = max(distances.min(axis=0).max(), distances.min(axis=1).max())
    return float(farthest / np.linalg.norm(theirs, axis=1).max())
