import numpy as np
import pytest

from modsearch.geometry.enclosure import inside_mesh, is_closed
from modsearch.geometry.mesh import Piece
from tests.robot.toy_arms import CORNERS, box, hull_piece, mesh_shape, pose

# Points on a grid lie in line with edges and corners, where a careless ray counts wrongly.
POINTS = np.stack(np.meshgrid(*[np.arange(-0.8, 0.9, 0.2)] * 3), axis=-1).reshape(-1, 3)


def cube(edge, centre=(0, 0, 0), facing=1):
    """Its triangles (12, 3, 3), wound outwards, or inwards for a `facing` of -1."""
    vertices, faces = hull_piece(CORNERS * edge)
    corners = vertices[faces]
    return np.where((facing * np.linalg.det(corners) > 0)[:, None, None], corners, corners[:, ::-1]) + centre


def soup(*triangles):
    """As in an STL file, no two triangles share a vertex."""
    corners = np.concatenate(triangles).reshape(-1, 3)
    return Piece(corners, np.arange(len(corners)).reshape(-1, 3))


def in_cube(edge, centre=(0, 0, 0)):
    return np.abs(POINTS - centre).max(axis=1) < edge / 2


CASES = {
    "cube": ([soup(cube(1))], in_cube(1)),
    "inside out": ([soup(cube(1, facing=-1))], in_cube(1)),
    "wound any way": ([hull_piece(CORNERS)], in_cube(1)),
    "two-sided": ([soup(cube(1), cube(1, facing=-1))], in_cube(1)),
    "in patches": ([soup(cube(1)[:5]), soup(cube(1)[5:])], in_cube(1)),
    "with a cavity": ([soup(cube(1), cube(0.6, facing=-1))], in_cube(1) & ~in_cube(0.6)),
    "overlapping": ([soup(cube(1), cube(0.6, (0.4, 0.4, 0)))], in_cube(1) | in_cube(0.6, (0.4, 0.4, 0))),
    "face to face": ([soup(cube(1), cube(1, (1, 0, 0)))], in_cube(1) | in_cube(1, (1, 0, 0))),
}


@pytest.mark.parametrize("case", CASES)
def test_the_points_inside_a_closed_mesh(case):
    pieces, inside = CASES[case]
    at = pose((1, -2, 0.5), (0.3, 0, 1))
    assert (inside_mesh(mesh_shape(*pieces), POINTS) == inside).all()
    assert (inside_mesh(mesh_shape(*pieces, at=at), POINTS @ at[:3, :3].T + at[:3, 3]) == inside).all()


def test_a_fine_mesh_of_a_ball():
    random = np.random.default_rng(0)
    on_ball, points = random.normal(size=(3000, 3)), random.uniform(-1, 1, (500, 3))
    ball = mesh_shape(hull_piece(on_ball / np.linalg.norm(on_ball, axis=1, keepdims=True)))
    radii = np.linalg.norm(points, axis=1)
    assert (inside_mesh(ball, points) == (radii < 1))[np.abs(radii - 1) > 0.01].all()


@pytest.mark.parametrize("triangles", [cube(1)[1:], np.concatenate([cube(1)[1:], cube(1, facing=-1)[1:]])])
def test_a_mesh_with_a_hole_has_no_inside(triangles):
    shape = mesh_shape(soup(triangles))
    assert not is_closed(shape.mesh)
    assert not inside_mesh(shape, POINTS).any() and not inside_mesh(box((1, 1, 1)), POINTS).any()
