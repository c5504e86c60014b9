import subprocess
import sys

import numpy as np
import pytest

from modsearch import mechanics as mech

pytestmark = pytest.mark.filterwarnings("error")
INF = np.inf


def test_importing_loads_only_numpy():
    code = "import sys, modsearch.mechanics; print({'scipy', 'pinocchio', 'numba', 'pydantic'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_batches_reach_a_limit_exactly():
    random = np.random.default_rng(0)
    jacobians, directions = random.normal(size=(4, 5, 3, 6)), random.normal(size=(5, 3))
    lower, upper = -1 - random.random((4, 5, 6)), 1 + random.random(6)
    forces = mech.force_along(jacobians, lower, upper, directions)[..., None] * directions
    torques = np.einsum("abdn,abd->abn", jacobians, forces / np.linalg.norm(directions, axis=1)[:, None])
    assert np.maximum(torques / lower, torques / upper).max(axis=-1) == pytest.approx(np.ones((4, 5)))

    columns = jacobians[2, 3].T
    weakest = mech.force_along(columns.T, lower[2, 3], upper, np.concatenate((columns, -columns))).min()
    assert mech.force_radius(jacobians, lower, upper)[2, 3] == pytest.approx(weakest)


@pytest.mark.parametrize(
    ("jacobian", "limits"),
    [(np.zeros((3, 0)), []), (np.zeros((3, 2)), [1, 0]), (np.full((3, 1), 1e-17), [1]), (np.eye(3), [INF] * 3)],
)
def test_nothing_limits(jacobian, limits):
    arm = jacobian, -np.array(limits, float), np.array(limits, float)
    assert mech.force_radius(*arm) == mech.force_along(*arm, (0, 0, 1)) == INF
    assert mech.limiting_joint(mech.force_radius_by_joint(*arm)) is None


def test_a_negligible_lever_does_not_limit():
    arm = np.array([[1.0], [1e-8], [1e-4]]), [-2.0], [3.0]
    assert mech.force_along(*arm, np.eye(3)) == pytest.approx([3, INF, 3e4])


def test_safety_factor_counts_loads():
    arm = np.eye(6), -np.full(6, 10.0), np.full(6, 4.0)
    loads = [(2, 0, 0, 0, 0, 0), (1, 0, 0, 0, 0, -20), (0,) * 6]
    assert mech.safety_factor(*arm, loads) == pytest.approx([2, 0.5, INF])


def test_an_overloaded_joint_counts_even_without_a_lever():
    arm = np.eye(3, 4), [-1, -1, -1, -3], [1, 1, 1, -0.5]
    assert mech.force_radius(*arm) == -INF
    assert mech.force_along(*arm, (1, 0, 0)) == 0
