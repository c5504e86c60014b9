"""The bodies of an arm that overlap whatever its posture, as coarse shapes round a wrist often do."""

import numpy as np

from modsearch.arrays import Array
from modsearch.collision.scene import Cell, Scene
from modsearch.collision.solids import solid_owners
from modsearch.robot.assembly import Assembly
from modsearch.robot.chain import Chain
from modsearch.robot.parts import Body

SAMPLES = 1000


def lasting_overlaps(assembly: Assembly) -> list[tuple[Body, Body]]:
    """The tested pairs that touch in each of `SAMPLES` postures."""
    scene, postures = Scene(assembly, Cell()), _postures(assembly.chain)
    bodies = [body for link in assembly.chain.links for _, body in solid_owners(link)]
    solids: dict[tuple[Body, Body], list[tuple[int, int]]] = {}
    for a, b in np.argwhere(scene.tested).tolist():
        solids.setdefault((bodies[a], bodies[b]), []).append((a, b))
    return [pair for pair, some in solids.items() if all(scene.touching(q, some) for q in postures)]


def _postures(chain: Chain) -> Array:
    """Random postures (SAMPLES, n), always the same. A pair often parts only at a limit, so many joints are at one."""
    lower, upper = chain.figures("lower"), chain.figures("upper")
    lower = np.where(np.isfinite(lower), lower, np.minimum(upper, np.pi) - 2 * np.pi)
    upper = np.where(np.isfinite(upper), upper, lower + 2 * np.pi)
    shares = np.random.default_rng(0).uniform(-0.1, 1.1, (SAMPLES, chain.dof)).clip(0, 1)
    return lower + shares * (upper - lower)
