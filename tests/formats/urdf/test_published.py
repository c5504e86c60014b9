import numpy as np
import pinocchio as pin
import pytest

import modsearch as ms
from modsearch.collision.scene import Cell, Scene
from tests.formats.urdf.robots import difference_from_pinocchio
from tests.shared_data import shared

pytestmark = pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning")
PANDA = "data/urdf/panda/panda_collision.urdf"
READY = np.array([0, -1, 0, -3, 0, 2, 1]) * np.pi / 4


@pytest.mark.parametrize(
    ("file", "dof", "tool"),
    [
        (PANDA, 7, "panda_hand_tcp"),
        ("data/urdf/kinova/kinova.urdf", 6, "j2s6s200_end_effector"),
        ("data/urdf/so101/so101.urdf", 5, "gripper_frame_link"),
    ],
)
def test_it_is_pinocchios_reduced_model(file, dof, tool):
    arm = ms.load_fixed_arm(shared(file))
    assert arm.dof == dof
    assert difference_from_pinocchio(arm, shared(file), tool) < 1e-6


def panda_postures(count):
    """Random postures, and whether Pinocchio with the SRDF finds each free."""
    path = str(shared(PANDA))
    model = pin.buildModelFromUrdf(path)
    shapes = pin.buildGeomFromUrdf(model, path, pin.COLLISION)
    shapes.addAllCollisionPairs()
    pin.removeCollisionPairs(model, shapes, str(shared("data/urdf/panda/panda.srdf")))
    data, placed = model.createData(), shapes.createData()
    postures = np.random.default_rng(0).uniform(model.lowerPositionLimit, model.upperPositionLimit, (count, model.nq))
    postures[:, 7:] = 0
    return postures[:, :7], np.array(
        [not pin.computeCollisions(model, data, shapes, placed, q, True) for q in postures]
    )


def reached(arm, q):
    pose = arm.chain.frames(q)[-1]
    return ms.evaluate(arm, ms.make_task(goals=[{"position": pose[:3, 3], "rotation": pose[:3, :3]}])).feasible


def test_with_its_srdf_the_panda_collides_where_pinocchio_says():
    scene = Scene(ms.load_fixed_arm(shared(PANDA), srdf=shared("data/urdf/panda/panda.srdf")), Cell())
    postures, free = panda_postures(1000)
    assert 20 < (~free).sum() < 500
    assert [scene.free(q) for q in postures] == free.tolist()


@pytest.mark.parametrize("srdf", ["data/urdf/panda/panda.srdf", None])
def test_the_panda_reaches_what_is_free(srdf):
    arm = ms.load_fixed_arm(shared(PANDA), srdf=srdf and shared(srdf))
    postures, free = panda_postures(50)
    assert reached(arm, READY)
    assert np.mean([reached(arm, q) for q in postures[free]]) >= 0.95
