import coal
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

import modsearch as ms
from modsearch.collision.capsules import fit_capsules
from modsearch.collision.convex import convex_pieces
from modsearch.collision.scene import Cell, Scene
from modsearch.geometry.mesh import Piece
from modsearch.geometry.poses import make_pose, rotation_with_z
from modsearch.geometry.shapes import Shape
from tests.collision.brute_force import distance, placed
from tests.robot.toy_arms import CORNERS, KINDS, box, carrier, hull_piece, mesh_shape, meshed, random_shape
from tests.shared_data import shared


def gap(capsule, probe):
    run = capsule.end - capsule.start
    length = np.linalg.norm(run)
    at = make_pose((capsule.start + capsule.end) / 2, rotation_with_z(run) if length else None)
    return distance(coal.Capsule(capsule.radius, length), placed(at), coal.Sphere(*probe.size), placed(probe.pose))


def check_against_the_scene(shape, rng, probes):
    """Small balls just inside the inner capsules must hit, and those just outside the outer ones must not."""
    arm, pairs = carrier(shape), fit_capsules(shape)
    for capsule in [capsule for pair in pairs for capsule in pair if capsule]:
        for _ in range(probes):
            way = rng.normal(size=3)
            point = capsule.start + rng.choice([0, rng.random(), 1]) * (capsule.end - capsule.start)
            point += way / np.linalg.norm(way) * (capsule.radius + rng.choice([0.9e-3, 1.1e-3]))
            probe = Shape("sphere", (1e-3,), make_pose(point))
            free = Scene(arm, Cell([("probe", [probe])])).free([0])
            if all(gap(pair.outer, probe) > 1e-5 for pair in pairs):
                assert free
            if any(pair.inner and gap(pair.inner, probe) < 0 for pair in pairs):
                assert not free


@given(st.sampled_from(KINDS), st.integers(0, 10**6))
def test_capsules_never_contradict_coal(kind, seed):
    rng = np.random.default_rng(seed)
    shape = random_shape(rng, kind)
    assert (fit_capsules(shape)[0].inner is None) == (kind == "surface")
    check_against_the_scene(shape, rng, 25)


@given(st.sampled_from(["box", "cylinder", "hull", "surface"]), st.integers(0, 10**6))
def test_the_outer_capsule_touches_the_farthest_corner(kind, seed):
    shape = random_shape(np.random.default_rng(seed), kind)
    if kind == "cylinder":
        points = CORNERS * [2**0.5 * shape.size[0], 2**0.5 * shape.size[0], shape.size[1]]
    else:
        points = CORNERS * shape.size if kind == "box" else shape.mesh.pieces[0].vertices
    start, end, radius = fit_capsules(shape)[0].outer.moved(np.linalg.inv(shape.pose))
    run = end - start
    along = np.clip((points - start) @ run / max(run @ run, 1e-30), 0, 1)
    assert np.linalg.norm(points - start - along[:, None] * run, axis=1).max() == pytest.approx(radius, abs=1e-9)


def test_improv_meshes_are_convex_with_capsules_on_both_sides():
    modules = ms.load_db(shared("data/cobra/IMPROV"))
    shapes = [s for module in modules for body in module.bodies for s in body.shapes if s.mesh]
    assert sum(sum(convex_pieces(shape.mesh)) for shape in shapes) == 15  # of 16; one of L11 has deep folds
    for shape in shapes:
        check_against_the_scene(shape, np.random.default_rng(0), 10)
        for piece, pair in zip(shape.mesh.pieces, fit_capsules(shape), strict=True):
            if pair.inner is None:
                assert shape.mesh.path.name.startswith("L11")
                continue
            planes = ConvexHull(piece.vertices).equations
            start, end, radius = pair.inner.moved(np.linalg.inv(shape.pose))
            assert (np.array([start, end]) @ planes[:, :3].T + planes[:, 3]).max() <= 1e-9 - radius


def test_which_pieces_count_as_convex():
    cube = hull_piece(CORNERS)
    open_box = Piece(cube.vertices, cube.faces[(cube.vertices[cube.faces, 2] < 0).any(axis=1)])
    nested = meshed(box((1, 1, 1)), box((0.2, 0.2, 0.2), (0.2, 0, 0))).mesh.pieces[0]
    flat = Piece(CORNERS * [1, 1, 0], cube.faces)
    ell = meshed(box((1, 0.2, 0.2)), box((0.2, 1, 0.2), (0.4, 0.4, 0))).mesh.pieces[0]
    shape = mesh_shape(cube, nested, open_box, flat, ell)
    assert convex_pieces(shape.mesh) == (True, True, False, False, False)
    check_against_the_scene(shape, np.random.default_rng(0), 20)
