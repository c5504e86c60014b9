"""Neighbouring links of the built-in databases, measured by coal's penetration depth on every pair."""

from itertools import combinations, pairwise

import coal
import numpy as np
import pytest

import modsearch as ms
from modsearch.collision.scene import Cell, Scene
from modsearch.robot.assembly import Assembly
from tests.collision.brute_force import BruteForceScene, placed
from tests.problems import KIT


def overlap(arm, q):
    """How deep (m) shapes on different links lie in each other, but for the two bodies of a slide."""
    frames, deepest = arm.chain.frames(q), 0.0
    for (a, place, _, first, one), (b, other, _, second, two) in combinations(BruteForceScene(arm, ()).items, 2):
        if a != b and not (place == other and arm.modules[place].id == "M-slide"):
            poses = placed(frames[a] @ first), placed(frames[b] @ second)
            gap = coal.distance(one, poses[0], two, poses[1], coal.DistanceRequest(), coal.DistanceResult())
            deepest = max(deepest, -gap)
    return deepest


@pytest.mark.parametrize("name", ["hebi", "cobot"])
def test_a_posture_is_free_exactly_if_nothing_overlaps(name):
    rng, folded = np.random.default_rng(0), 0
    for arm in ms.Space(ms.load_db(name), 2, 3, 1, 2, 0, 2).sample(60, 0):
        scene, lenient = Scene(arm, Cell()), Scene(Assembly(arm.modules, "rigid_via_joint"), Cell())
        for q in rng.uniform(*np.clip([arm.chain.figures(end) for end in ("lower", "upper")], -4, 4), (6, arm.dof)):
            assert scene.free(q) == (overlap(arm, q) < 1e-6), (arm, q)
            folded += lenient.free(q) and not scene.free(q)
    assert folded


@pytest.mark.parametrize("name", ["hebi", "cobot"])
def test_modules_that_are_bolted_together_can_turn(name):
    db = ms.load_db(name)
    housings = {m.id.split("-")[0] if name == "hebi" else m.id: m for m in db if m.dof}.values()
    links, tools = ([m for m in db if m.kind == kind] for kind in ("link", "end_effector"))
    runs = [(a, *link, b) for a in housings for link in [(), *zip(links)] for b in (*housings, *tools)]
    stuck = set()
    for run in (run for run in runs if all(a.mates(b) for a, b in pairwise(run))):
        scene = Scene(Assembly(run, db.ignore_collisions), Cell())
        if not any(scene.free([q, 0][: scene.assembly.dof]) for q in np.arange(8) * np.pi / 4):
            stuck.add(run[1].id)
    # Two R25 housings side by side need 180 mm.
    assert stuck <= {"R25-tube-175-180"}


def test_no_reported_posture_overlaps_and_no_arm_is_lost_that_had_none():
    hebi, task = ms.load_db("hebi"), ms.make_task(goals=[{"position": [0.3, 0.1, 0.2], "axis": [0, 0, -1]}])
    depths = []
    for db in (ms.Database(hebi.modules, "folding", "rigid_via_joint"), hebi):
        results = (ms.evaluate(arm, task) for arm in ms.Space(db, 6, 6, 1, 1).sample(30, 0))
        depths.append({r.assembly: overlap(r.assembly, r.goals[0].q) for r in results if r.feasible})
    folding, strict = depths
    assert max(folding.values()) > 0.01 and max(strict.values()) < 1e-6
    assert {arm for arm, depth in folding.items() if depth < 1e-6} <= set(strict)


def test_a_users_own_shapes_may_still_overlap_at_a_joint():
    cap = {"id": "cap", "inlet": "X-output", "tcp": {}, "shapes": {"sphere": 0.03}}
    arm = ms.make_db(extends="hebi", modules=[cap]).assemble([*KIT[:-1], "cap"])
    assert Scene(arm, Cell()).free([0, 1, 1, 0])
    for keys in ({"modules": [cap], "ignore_collisions": "via_joint"}, {"modules": [cap | {"shapes": []}]}):
        assert ms.make_db(extends="hebi", **keys).ignore_collisions == "via_joint"
