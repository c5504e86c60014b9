"""Feasible forces against brute force, direct linear programs and exact distributions."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import linprog
from scipy.spatial import KDTree

from modsearch import ModsearchError
from modsearch.biomech.muscle_arm import forces as forces_module
from modsearch.biomech.muscle_arm.forces import FeasibleForces
from modsearch.biomech.muscle_arm.hand_forces import TOLERANCE, grown_hull


def unit_set(rows, torque):
    """All f in the unit cube with rows @ f = torque."""
    rows = np.array(rows, float)
    return FeasibleForces(-rows.T, np.array(torque, float), np.zeros(rows.shape[1]), np.ones(rows.shape[1]))


def brute_vertices(rows, torque):
    count, rank, found = rows.shape[1], np.linalg.matrix_rank(rows), []
    for free in map(list, combinations(range(count), rank)):
        if rank and np.linalg.matrix_rank(rows[:, free]) < rank:
            continue
        for ends in product((0.0, 1.0), repeat=count - rank):
            point = np.zeros(count)
            point[[k for k in range(count) if k not in free]] = ends
            point[free] = np.linalg.lstsq(rows[:, free], torque - rows @ point)[0]
            if np.allclose(rows @ point, torque) and np.abs(point - 0.5).max() < 0.5 + 1e-9:
                found.append(point)
    return np.unique(np.round(found, 8) + 0.0, axis=0).reshape(-1, count)


def reach(forces, jacobian, direction):
    """The largest direction · F, by one direct linear program."""
    bounds = [(None, None)] * len(jacobian) + list(zip(forces.lower, forces.upper, strict=True))
    objective = np.pad(-direction, (0, len(forces.lower)))
    return -linprog(objective, A_eq=np.vstack((jacobian, forces.moment_arms)).T, b_eq=-forces.torque, bounds=bounds).fun


@settings(max_examples=150)
@given(st.integers(1, 3), st.integers(1, 6), st.integers(0, 10**6))
def test_degenerate_sets_match_brute_force(joints, muscles, seed):
    # Small whole numbers give flat and empty sets, idle joints and muscles, and vertices on many planes.
    rng = np.random.default_rng(seed)
    rows = rng.integers(-1, 3, (joints, muscles)).astype(float)
    torque = rows @ rng.choice([0, 0, 0.5, 1], muscles) + rng.choice([0, 0, 0, 0, 0.5], joints)
    forces, wanted = unit_set(rows, torque), brute_vertices(rows, torque)
    assert (forces.feasible, len(forces.vertices)) == (len(wanted) > 0, len(wanted))
    if forces.feasible:
        assert KDTree(forces.vertices).query(wanted)[0].max() < 1e-7
        samples = forces.sample(20)
        assert_allclose(samples @ rows.T - torque, 0, atol=1e-9)
        assert ((np.ptp(samples, axis=0) > 1e-6) == (np.ptp(wanted, axis=0) > 0)).all()


def test_inequalities_describe_the_set(planar):
    forces = planar.instants[4].forces
    rows, bounds = forces.inequalities
    shifts = np.random.default_rng(0).normal(size=(2000, 6)) * 8 + forces.vertices.mean(axis=0) @ forces.null_space
    tensions = forces.particular + shifts @ forces.null_space.T
    allowed = ((tensions >= 0) & (tensions <= forces.upper)).all(axis=1)
    assert 0.1 < allowed.mean() < 0.9
    assert ((shifts @ rows.T <= bounds).all(axis=1) == allowed).all()
    assert_allclose(-tensions @ forces.moment_arms - forces.torque, 0, atol=1e-12)


def test_linear_programs_agree_with_vertices(planar, monkeypatch):
    by_vertices = planar.at(1.2)
    wanted = by_vertices.forces.ranges, by_vertices.joint_stiffness_range
    monkeypatch.setattr(forces_module, "_MOST_CANDIDATES", 0)
    by_programs = planar.at(1.2)
    assert by_programs.forces.vertices is None
    assert_allclose(by_programs.forces.ranges, wanted[0], atol=1e-7)
    assert_allclose(by_programs.joint_stiffness_range, wanted[1], atol=1e-7)


def test_ranges_and_samples_of_a_large_model(spatial):
    forces = spatial.instants[1].forces
    bounds = np.column_stack((forces.lower, forces.upper))
    for sign, ends in zip((1, -1), forces.ranges, strict=True):
        programs = [
            linprog(sign * c, A_eq=-forces.moment_arms.T, b_eq=forces.torque, bounds=bounds) for c in np.eye(50)
        ]
        assert_allclose(ends, [sign * program.fun for program in programs], atol=1e-5)
    samples = forces.sample(100, seed=1)
    assert_allclose(-samples @ forces.moment_arms - forces.torque, 0, atol=1e-8)
    assert (samples == forces.sample(100, seed=1)).all()
    assert (samples != forces.sample(100, seed=2)).all()


def test_samples_match_rejection_sampling(planar):
    forces = planar.instants[4].forces
    solved, drawn = [1, 3, 7], [0, 2, 4, 5, 6, 8]
    tried = np.zeros((60_000, 9))
    tried[:, drawn] = np.random.default_rng(0).uniform(0, forces.upper[drawn], (len(tried), 6))
    tried[:, solved] = (-forces.torque - tried @ forces.moment_arms) @ np.linalg.inv(forces.moment_arms[solved])
    exact = tried[((tried >= 0) & (tried <= forces.upper)).all(axis=1)]
    assert stats.ks_2samp(forces.sample(5000), exact).pvalue.min() > 1e-3


def test_samples_of_a_thin_simplex_in_fifty_dimensions():
    weights = np.geomspace(1, 1e4, 50)
    shares = unit_set([weights], [0.01]).sample(2000) * weights / 0.01
    assert stats.kstest(shares, stats.beta(1, 49).cdf).pvalue.min() > 1e-4


@pytest.mark.parametrize("muscles", [4, 40])
def test_an_empty_set_says_so(muscles):
    forces = unit_set([[1] * muscles], [-1])
    assert not forces.feasible
    with pytest.raises(ModsearchError, match="no muscle forces"):
        forces.sample(1)


def test_a_large_set_that_is_one_point():
    assert_allclose(unit_set([[1] * 40], [40]).sample(3), 1)


@pytest.mark.parametrize(("study", "shortfall"), [("planar", 1e-9), ("spatial", 2 * TOLERANCE)])
def test_hand_forces_match_linear_programs(request, study, shortfall):
    instant = request.getfixturevalue(study).at(0.8)
    corners, jacobian = instant.hand_force_vertices, instant.geometry.jacobian
    for direction in np.random.default_rng(0).normal(size=(25, len(jacobian))):
        along = corners @ direction
        assert -1e-6 <= reach(instant.forces, jacobian, direction) - along.max() <= shortfall * np.ptp(along)


@pytest.mark.parametrize(
    ("rows", "torque", "corners"),
    [
        ([[1, 0], [0, 1], [0, 0]], [0, 0, 0], [[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 0]]),
        ([[1, 1], [2, 2], [1, 1]], [0, 0, 1], [[0, 0, -1], [2, 4, 1]]),
        ([[0, 0], [0, 0], [0, 0]], [0, 1, 0], [[0, -1, 0]]),
        ([[1, 0], [0, 1], [0, 0], [1, 1]], [0, 0, 0, 3], []),
    ],
)
def test_flat_and_empty_hand_forces(rows, torque, corners):
    found = grown_hull(unit_set(rows, torque), np.eye(3, len(rows)))
    assert sorted(found.round(9).tolist()) == corners
