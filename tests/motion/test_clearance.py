import numpy as np
import pytest

from modsearch.collision.scene import Cell, Scene
from modsearch.evaluation.goal_solver import collision_test
from modsearch.geometry.shapes import Shape
from modsearch.motion.clearance import Clearance
from tests.collision.brute_force import BruteForceScene
from tests.motion.trials import flat_arm
from tests.robot.toy_arms import KINDS, box, carrier, meshed, pose, random_arm, random_shape


@pytest.mark.parametrize("first", KINDS)
@pytest.mark.parametrize("second", KINDS)
def test_distances_are_lower_bounds_close_to_coals(first, second):
    rng = np.random.default_rng(0)
    for _ in range(15):
        arm, obstacle = carrier(random_shape(rng, first)), random_shape(rng, second)
        distance = max(BruteForceScene(arm, [obstacle]).distances([0.1])[1], 0)
        (bound,) = Clearance(Scene(arm, Cell([("it", [obstacle])]))).spare(np.array([[0.1]]), 10.0)
        assert 0.4 * distance - 1e-5 <= bound <= distance + 1e-6


@pytest.mark.parametrize("margin", [0.0, 0.02])
def test_a_move_is_clear_exactly_when_coal_finds_it_free_throughout(margin):
    rng = np.random.default_rng(2)
    verdicts = []
    while len(verdicts) < 80:
        arm = random_arm(rng, "rigid_via_joint")
        cell = Cell([("things", [random_shape(rng, kind, 0.2, 0.5) for kind in KINDS])], margin)
        scene = Scene(arm, cell, pose((0, 0, -0.5), (0.3, 0, 1)))
        free = [q for q in rng.uniform(-1.5, 1.5, (12, arm.dof)) if scene.free(q)]
        for move in zip(free[::2], free[1::2], strict=False):
            verdicts.append(Clearance(scene).clear(np.array(move)))
            assert verdicts[-1] == all(map(scene.free, np.linspace(*move, 300 if verdicts[-1] else 5000)))
    assert 10 < sum(verdicts) < 70


@pytest.mark.parametrize("foil", [box((0.1, 1e-6, 0.1), (0.44, 0, 0)), meshed(box((0.1, 1e-6, 0.1), (0.44, 0, 0)))])
def test_a_foil_stops_a_move_that_only_grazes_it(foil):
    clearance = Clearance(Scene(flat_arm(1, thickness=1e-4), Cell([("foil", [foil])])))
    assert not clearance.clear(np.array([[-2.0], [1.7]]))
    assert clearance.clear(np.array([[-2.0], [-0.001], [-1.0]]))


def test_sliding_just_above_a_table_is_clear():
    table = Shape("box", (3, 3, 1), pose((0, 0, -0.51501)))
    assert Clearance(Scene(flat_arm(1), Cell([("table", [table])]))).clear(np.array([[-3.0], [3.0]]))


def test_a_posture_is_proved_free_only_if_coal_finds_it_so():
    rng, verdicts = np.random.default_rng(3), []
    for _ in range(20):
        cell = Cell([("things", [random_shape(rng, kind, 0.2, 0.5) for kind in KINDS])], rng.choice([0.0, 0.02]))
        scene = Scene(random_arm(rng, "rigid_via_joint"), cell, pose((0, 0, -0.5), (0.3, 0, 1)))
        for q in rng.uniform(-1.5, 1.5, (40 * scene.mounted_freely, 4)):
            verdicts.append(scene.free(q))
            assert Clearance(scene).proves_free(q[None]) == verdicts[-1]
    assert 100 < sum(verdicts) < len(verdicts) - 100


def test_a_shape_deep_inside_a_solid_mesh_is_not_free():
    cell = Cell([("block", [meshed(box((0.5, 0.5, 0.5), (0, 0, 1)))])], solid=[0])
    all_free = collision_test(Scene(carrier(box((0.05, 0.05, 0.05))), cell), many=True)
    assert all_free(np.array([[0.0]])) and not all_free(np.array([[1.0]]))
