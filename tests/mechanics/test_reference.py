"""Every case of the capacity reference, which pycapacity and linear programs produced."""

import numpy as np
import pytest

from modsearch import mechanics as mech
from tests.shared_data import reference


def close(value):
    return pytest.approx(value, rel=1e-6, abs=1e-5)


def check_polytope(polytope, case, directions):
    wanted = np.array(case["vertices"])
    gaps = np.linalg.norm(polytope.vertices[:, None] - wanted, axis=-1)
    assert len(polytope.vertices) == case["n_vertices"]
    assert max(gaps.min(0).max(), gaps.min(1).max()) < 1e-6 * np.linalg.norm(wanted, axis=1).max()
    assert polytope.volume == pytest.approx(case.get("volume", case.get("area")), rel=1e-6)
    assert max(polytope.radius, 0) == close(case["inscribed_radius_about_origin"])
    assert polytope.largest_ball[1] == close(case["chebyshev_radius_free_centre"])
    assert [polytope.support(u) for u in directions] == close(case["support_along"])


@pytest.mark.parametrize("number", range(9))
def test_robot_case(number):
    case = reference("capacity-reference")["robot_cases"][number]
    left = [np.subtract(case[key], case["tau_bias"]) for key in ("tau_min", "tau_max")]
    arm = np.array(case["J"]), *left
    axes = np.eye(3, len(case["J"]))
    directions = np.concatenate((axes, -axes))
    polytope = mech.force_polytope(*arm)

    check_polytope(polytope, case, directions)
    assert polytope.contains(0 * axes[0]) == case["origin_feasible"]
    assert mech.force_radius(*arm) == close(case["signed_radius_about_origin"])
    assert mech.limiting_joint(mech.force_radius_by_joint(*arm)) == case["limiting_joint"]
    if case["origin_feasible"]:
        assert mech.force_along(*arm, directions) == close(case["max_force_along"])
    else:
        assert (mech.force_along(*arm, directions) <= 0).all()


@pytest.mark.parametrize("number", range(2))
def test_muscle_case(number):
    case = reference("capacity-reference")["muscle_cases"][number]
    polytope = mech.actuator_force_polytope(*(case[key] for key in ("J", "N", "F_min", "F_max", "tau_bias")))
    check_polytope(polytope, case, [(1, 0), (0, 1), (-1, 0), (0, -1)])
    x, y = polytope.vertices.T
    assert (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2 == pytest.approx(case["area"])
