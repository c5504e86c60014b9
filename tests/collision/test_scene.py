import pickle
from itertools import product

import numpy as np
import pytest

import modsearch as ms
from modsearch.collision.scene import Cell, Scene
from modsearch.geometry.shapes import Shape
from modsearch.robot.assembly import Assembly
from tests.collision.brute_force import BruteForceScene
from tests.robot.toy_arms import (
    CORNERS,
    KINDS,
    base_module,
    box,
    carrier,
    hull_piece,
    mesh_shape,
    meshed,
    pose,
    random_arm,
    random_shape,
    rod_arm,
)
from tests.shared_data import reference, shared

# Each is 0.2 m high and centred on the origin.
SOLIDS = {
    "box": box((0.2, 0.2, 0.2)),
    "cylinder": Shape("cylinder", (0.1, 0.2)),
    "lying cylinder": Shape("cylinder", (0.1, 0.3), pose(rpy=(np.pi / 2, 0, 0))),
    "sphere": Shape("sphere", (0.1,)),
    "hull": mesh_shape(hull_piece(CORNERS * 0.2)),
    "surface": meshed(box((0.05, 0.2, 0.2), (-0.1, 0, 0)), box((0.05, 0.2, 0.2), (0.1, 0, 0))),
}
# Each has its top at z = 0.
TABLES = {
    "box": box((2, 2, 0.5), (0, 0, -0.25)),
    "cylinder": Shape("cylinder", (1.0, 0.5), pose((0, 0, -0.25))),
    "mesh": meshed(box((2, 2, 0.5), (0, 0, -0.25))),
}


def test_self_collision_agrees_with_timor():
    verdicts = []
    for arm in reference("cobra-models")["assemblies"]:
        assembly = ms.load_db(shared(f"data/cobra/{arm['module_set']}")).assemble(arm["modules"])
        scene = Scene(assembly, Cell(), np.array(arm["base_placement"]))
        for case in arm["configurations"]:
            if case["self_collision_stable"]:
                assert scene.free(case["q"]) != case["self_collision"], (arm["modules"], case["q"])
                verdicts.append(case["self_collision"])
    assert any(verdicts) and not all(verdicts)


@pytest.mark.parametrize("rule", ["rigid", "via_joint", "rigid_via_joint"])
@pytest.mark.parametrize("margin", [0.0, 0.04])
def test_verdicts_match_the_distance_of_every_pair(rule, margin):
    rng = np.random.default_rng(1)
    verdicts = []
    for _ in range(8):
        arm, base = random_arm(rng, rule), pose((0, 0, -0.6), (0.2, 0.1, 1))
        shapes = [random_shape(rng, kind, 0.2, 0.3) for kind in KINDS]
        scene, plain = Scene(arm, Cell([("things", shapes)], margin), base), BruteForceScene(arm, shapes, base)
        for q in rng.uniform(-2, 2, (15, arm.dof)):
            own, other = plain.distances(q)
            verdicts.append(scene.free(q))
            assert verdicts[-1] == (own > 1e-6 and other > margin + 1e-6)
    assert any(verdicts) and not all(verdicts)


@pytest.mark.parametrize("solid", SOLIDS)
@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("margin", [0.0, 0.05])
def test_a_moving_shape_keeps_the_margin(solid, table, margin):
    scene = Scene(carrier(SOLIDS[solid]), Cell([("table", [TABLES[table]])], margin))
    assert scene.free([0.1 + margin + 2e-5])
    assert not scene.free([0.1 + margin - 2e-5])


@pytest.mark.parametrize("solid", SOLIDS)
@pytest.mark.parametrize("table", TABLES)
def test_a_base_may_sink_a_millimetre_and_ignores_the_margin(solid, table):
    arm, cell = Assembly((base_module(SOLIDS[solid]),)), Cell([("table", [TABLES[table]])], 0.05)
    depths = [-0.01, 0, 0.0005, 0.001, 0.0011, 0.05]
    scenes = [Scene(arm, cell, pose((0.1, 0, 0.1 - depth), (0, 0, 0.3))) for depth in depths]
    assert [scene.free([]) for scene in scenes] == [True, True, True, True, False, False]
    assert all(scene.mounted_freely == scene.free([]) for scene in scenes)


@pytest.mark.parametrize("solid", SOLIDS)
@pytest.mark.parametrize("around", [box((2, 2, 2)), Shape("cylinder", (1.0, 2.0)), Shape("sphere", (1.0,))])
@pytest.mark.parametrize("height", [0.0, 0.3])
def test_a_shape_deep_inside_a_primitive_collides(solid, around, height):
    cell = Cell([("block", [around])])
    assert not Scene(carrier(SOLIDS[solid]), cell).free([height])
    assert not Scene(Assembly((base_module(SOLIDS[solid]),)), cell, pose((0, 0, height))).free([])


def test_aligned_solids_that_overlap_collide():
    solids = [SOLIDS[name] for name in ("box", "cylinder", "sphere", "hull")]
    for solid, obstacle in product(solids, [*solids[:3], box((2, 2, 2))]):
        arm, cell = carrier(solid), Cell([("block", [obstacle])])
        for offset in product((0, 0.05, -0.1), repeat=3):
            assert not Scene(arm, cell, pose(offset)).free([0])


def test_concave_meshes_stay_concave_and_convex_module_meshes_are_solid():
    pea = Shape("sphere", (0.02,))
    assert Scene(carrier(pea), Cell([("housing", [SOLIDS["surface"]])])).free([0])
    assert Scene(carrier(SOLIDS["surface"]), Cell([("pea", [pea])])).free([0])
    assert not Scene(carrier(SOLIDS["hull"]), Cell([("pea", [pea])])).free([0])


def test_a_contact_names_both_things():
    arm = rod_arm([0.3, 0.3, 0.4], [(0, 0, 0)] * 3)
    cell = pickle.loads(pickle.dumps(Cell([("shelf", [box((0.1, 0.1, 0.1), (0.9, 0, 0))])])))
    scene = Scene(arm, cell)
    assert str(scene.collision([0, 0, 0])) == "module 4 (rod2) hits shelf"
    assert str(scene.collision([0, 2.4, 2.4])) == "module 4 (rod2) hits module 2 (rod0)"
    assert scene.collision([1, 0, 0]) is None


def test_an_arm_without_shapes_is_free():
    assert Scene(carrier(), Cell([("table", [TABLES["box"]])])).free([-0.1])
