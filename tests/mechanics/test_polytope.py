from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.spatial import ConvexHull

from modsearch import ModsearchError
from modsearch import mechanics as mech
from tests.mechanics.arms import random_arm

pytestmark = pytest.mark.filterwarnings("error")
INF = np.inf
seeds = st.integers(0, 10**6)


def support_by_program(direction, rows, lower, upper):
    normals, offsets = np.concatenate((rows, -rows)), np.concatenate((upper, -lower))
    program = dict(A_ub=normals[offsets < INF], b_ub=offsets[offsets < INF], bounds=(None, None))
    if linprog(0 * direction, **program).status == 2:
        return -INF
    best = linprog(-direction, **program)
    return INF if best.status else -best.fun


@given(seeds, st.integers(1, 4), st.integers(1, 9))
def test_degenerate_sets_agree_with_linear_programs(seed, dimension, count):
    # Small integers make parallel, repeated and zero rows, flat sets and shared vertices common.
    random = np.random.default_rng(seed)
    rows = random.integers(-1, 2, (count, dimension)).astype(float)
    lower = random.choice([-INF, -2, -2, -1, -1, 0, 1], count)
    upper = random.choice([INF, 2, 2, 1, 1, 0], count)
    polytope = mech.Polytope(rows, lower, upper)
    directions = [*np.eye(dimension), *-np.eye(dimension), random.normal(size=dimension)]
    wanted = [support_by_program(direction, rows, lower, upper) for direction in directions]

    assert [polytope.support(direction) for direction in directions] == pytest.approx(wanted, abs=1e-8)
    assert polytope.empty == (wanted[0] == -INF)
    assert polytope.bounded == (max(wanted) < INF)
    assert len(np.unique(polytope.vertices.round(6) + 0.0, axis=0)) == len(polytope.vertices)
    assert polytope.contains(polytope.vertices).all()


@pytest.mark.parametrize(("dimension", "count"), [(1, 3), (2, 5), (3, 3), (3, 7), (3, 10), (4, 6), (6, 7)])
def test_a_zonotope_is_the_hull_of_the_corners(dimension, count):
    random = np.random.default_rng(count)
    matrix, lower, upper = random.normal(size=(dimension, count)), -random.random(count), random.random(count)
    corners = np.array(list(product(*zip(lower, upper, strict=True)))) @ matrix.T
    polytope = mech.velocity_polytope(matrix, lower, upper)
    if dimension == 1:
        assert sorted(polytope.vertices[:, 0]) == pytest.approx([corners.min(), corners.max()])
        return
    hull = ConvexHull(corners)
    assert len(polytope.vertices) == len(hull.vertices)
    assert np.abs(corners[hull.vertices][:, None] - polytope.vertices).max(-1).min(1).max() < 1e-8
    assert polytope.volume == pytest.approx(hull.volume)


def test_a_planar_arm_moves_in_a_flat_polygon():
    jacobian = np.array([[1.0, 0, 1, 0], [0, 1, 1, 0], [0, 0, 0, 0]])
    flat = mech.velocity_polytope(jacobian, -np.ones(4), np.ones(4))
    assert (len(flat.vertices), flat.volume, flat.radius, len(flat.faces)) == (6, 0, 0, 1)
    endless = mech.velocity_polytope(jacobian, np.array([-INF, -1, -1, -INF]), np.array([INF, 1, 1, INF]))
    assert [endless.support(axis) for axis in np.eye(3)] == pytest.approx([INF, 2, 0])


@given(seeds, st.integers(3, 8))
def test_faces_close_the_surface_and_look_outwards(seed, joints):
    posture = mech.posture_of(*random_arm(seed, joints))
    polytope = mech.force_polytope(posture.jacobian[:3], posture.lower, posture.upper)
    edges = sum(map(len, polytope.faces)) / 2
    assert len(polytope.vertices) - edges + len(polytope.faces) == 2
    assert np.linalg.det(polytope.vertices[polytope.triangles]).sum() / 6 == pytest.approx(polytope.volume)


@pytest.mark.parametrize("joints", [2, 3, 5, 6, 7, 9])
def test_free_moment_is_the_shadow_of_the_wrench_set(joints):
    posture = mech.posture_of(*random_arm(1, joints))
    arm = posture.jacobian.T, posture.lower, posture.upper
    polytope = mech.free_moment_polytope(posture.jacobian, posture.lower, posture.upper)
    for direction in np.random.default_rng(0).normal(size=(6, 3)):
        wanted = support_by_program(np.concatenate((direction, np.zeros(3))), *arm)
        assert polytope.support(direction) == pytest.approx(wanted)
    assert polytope.bounded == (joints >= 6)


@pytest.mark.parametrize("joints", [0, 1, 2])
def test_few_joints_give_an_unbounded_set(joints):
    polytope = mech.force_polytope(np.eye(3, joints), -np.ones(joints), np.ones(joints))
    assert (polytope.bounded, polytope.empty, polytope.volume) == (False, False, INF)
    assert (polytope.vertices.shape, polytope.faces) == ((0, 3), ())
    assert polytope.clipped(5).volume == pytest.approx(2**joints * 10 ** (3 - joints))
    assert not mech.free_moment_polytope(np.eye(6, joints), -np.ones(joints), np.ones(joints)).bounded
    assert len(mech.velocity_polytope(np.eye(3, joints), -np.ones(joints), np.ones(joints)).vertices) == 2**joints


def test_rounding_does_not_bound_a_singular_pose():
    jacobian = np.array([[1.0, 0, 1, 1e-17], [0, 1, 1, -1e-17], [1e-16, -1e-16, 1e-16, 1e-17]])
    polytope = mech.force_polytope(jacobian, -np.ones(4), np.ones(4))
    assert not polytope.bounded
    assert not len(polytope.vertices)


def test_an_overloaded_joint_without_a_lever_leaves_nothing():
    polytope = mech.force_polytope(np.eye(3, 4), np.array([-1, -1, -1, 0.5]), np.ones(4))
    assert (polytope.empty, polytope.bounded, polytope.volume, polytope.radius) == (True, True, 0, -INF)
    assert polytope.largest_ball == (None, -INF)


def test_halfspaces_of_a_simplex_and_of_a_cone():
    normals, offsets = np.vstack((-np.eye(4), np.ones(4))), np.eye(5)[4]
    assert mech.Polytope.from_halfspaces(normals, offsets).volume == pytest.approx(1 / 24)
    assert not mech.Polytope.from_halfspaces(normals[:4], offsets[:4]).bounded


def test_wrong_shapes_are_named():
    with pytest.raises(ModsearchError, match=r"\(4, 3\), \(3,\)"):
        mech.force_polytope(np.ones((3, 4)), -np.ones(3), np.ones(3))


@given(seeds, st.sampled_from([0, 1e-7, 1e-4]))
def test_nearly_parallel_joints_keep_every_vertex_and_face(seed, noise):
    random = np.random.default_rng(seed)
    jacobian = random.integers(-1, 2, (3, 7)) + noise * random.normal(size=(3, 7))
    direction, limits = random.normal(size=3), np.ones(7)
    velocities, forces = (make(jacobian, -limits, limits) for make in (mech.velocity_polytope, mech.force_polytope))
    assert velocities.support(direction) == pytest.approx(np.abs(direction @ jacobian).sum())
    for polytope in (velocities, forces.clipped(5)):
        assert np.linalg.det(polytope.vertices[polytope.triangles]).sum() / 6 == pytest.approx(
            polytope.volume, rel=1e-5
        )
