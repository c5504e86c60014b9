"""The bodies of an arm that overlap whatever its posture, as coarse shapes round a wrist often do."""

import numpy as np

from modsearch.arrays import Array
from modsearch.collision.scene import Cell, Scene
from modsearch.collision.solids import solid_owners
from modsearch.robot.assembly import Assembly
from modsearch.robot.chain import Chain
from modsearch.robot.parts import Body

SAMPLES = 1000
MOSTLY = 0.9


def lasting_overlaps(assembly: Assembly) -> dict[tuple[Body, Body], float]:
    """The tested pairs that `MOSTLY` touch, each with its share of `SAMPLES` postures."""
    scene, postures = Scene(assembly, Cell()), _postures(assembly.chain)
    bodies = [body for link in assembly.chain.links for _, body in solid_owners(link)]
    solids: dict[tuple[Body, Body], list[tuple[int, int]]] = {}
    for a, b in np.argwhere(scene.tested).tolist():
        solids.setdefault((bodies[a], bodies[b]), []).append((a, b))
    shares = {pair: _share(scene, some, postures) for pair, some in solids.items()}
    return {pair: share for pair, share in shares.items() if share >= MOSTLY}


def _share(scene: Scene, solids: list[tuple[int, int]], postures: Array) -> float:
    """It gives up, with 0, once the pairs have parted too often."""
    apart = 0
    for tried, q in enumerate(postures):
        apart += not scene.touching(q, solids)
        if apart > 2 + 2 * (1 - MOSTLY) * tried:
            return 0.0
    return 1 - apart / len(postures)


def _postures(chain: Chain) -> Array:
    """Random postures (SAMPLES, n), always the same. A pair often parts only at a limit, so many joints are at one."""
    lower, upper = chain.figures("lower"), chain.figures("upper")
    lower = np.where(np.isfinite(lower), lower, np.minimum(upper, np.pi) - 2 * np.pi)
    upper = np.where(np.isfinite(upper), upper, lower + 2 * np.pi)
    shares = np.random.default_rng(0).uniform(-0.1, 1.1, (SAMPLES, chain.dof)).clip(0, 1)
    return lower + shares * (upper - lower)
