"""Shapes as coal objects, made once and shared between arms."""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import coal
import numpy as np

from modsearch.arrays import Array
from modsearch.collision.convex import convex_pieces
from modsearch.collision.pairs import holds_joints
from modsearch.geometry.mesh import Mesh, Piece
from modsearch.geometry.poses import inverse, make_pose
from modsearch.geometry.shapes import Shape
from modsearch.robot.chain import Link
from modsearch.robot.module import Module
from modsearch.robot.parts import Body


class Solid(NamedTuple):
    """One thing that coal collides: a `box`, `cylinder`, `sphere`, convex `hull` or `surface` of triangles.

    Its frame, which has `pose` in its holder's, is centred on its bounding box, whose half edges are `half`
    (3,). `radius` bounds it about the same centre. `piece` holds a mesh's triangles, in that frame,
    and `points()` gives a point (k, 3) on each of its connected parts.
    """

    kind: str
    geometry: Any
    pose: Array
    half: Array
    radius: float
    piece: Piece | None = None
    points: Callable[[], Array] = partial(np.zeros, (1, 3))


class LinkSolids(NamedTuple):
    """A link's solids with their poses (s, 4, 4) in its frame, and for each a column of `facts` (8, s).

    The rows are the radius, the number of the link's part, the two answers of `holds_joints`, and the lowest and
    highest z of the bounding box: in the link's frame, and then in that of the next joint.
    """

    solids: tuple[Solid, ...]
    poses: Array
    facts: Array


def shape_solids(shape: Shape, *, hulls: bool) -> list[Solid]:
    """A shape's solids in its holder's frame. With `hulls`, a mesh's convex pieces are filled."""
    made = _solids(shape.kind, tuple(shape.size), shape.mesh, hulls)
    return [solid._replace(pose=shape.pose @ solid.pose) for solid in made]


@lru_cache(maxsize=4096)
def link_solids(link: Link) -> LinkSolids:
    """All that collides on a link."""
    held = [
        (shape.moved(part.pose), number, *holds_joints(part.module, body))
        for number, part in enumerate(link.parts)
        for body in part.module.segments[part.segment].bodies
        for shape in body.shapes
    ]
    return _on_link(link, held)


def solid_owners(link: Link) -> list[tuple[Module, Body]]:
    """The module and the body of each of `link_solids`."""
    return [
        (part.module, body)
        for part in link.parts
        for body in part.module.segments[part.segment].bodies
        for shape in body.shapes
        for _ in _solids(shape.kind, tuple(shape.size), shape.mesh, True)
    ]


@lru_cache(maxsize=4096)
def carried_solids(link: Link, shapes: tuple[Shape, ...]) -> LinkSolids:
    """A payload's `shapes`, which are given in the tool's frame, on an arm's last link."""
    return _on_link(link, [(shape.moved(link.end), -1, False, False) for shape in shapes])


def _on_link(link: Link, held: list[tuple[Shape, int, bool, bool]]) -> LinkSolids:
    """For shapes in the link's frame, each with the second to fourth of its facts."""
    solids, poses, facts = [], [], []
    for shape, *known in held:
        for solid in _solids(shape.kind, tuple(shape.size), shape.mesh, True):
            solids.append(solid)
            poses.append(shape.pose @ solid.pose)
            facts.append((solid.radius, *known))
    placed, halves = np.reshape(poses, (-1, 4, 4)), np.reshape([solid.half for solid in solids], (-1, 3))
    rows = list(np.reshape(facts, (-1, 4)).T)
    for height in (placed[:, 2], inverse(link.end)[2] @ placed):
        reach = (np.abs(height[:, :3]) * halves).sum(axis=1)
        rows += [height[:, 3] - reach, height[:, 3] + reach]
    return LinkSolids(tuple(solids), placed, np.array(rows))


@lru_cache(maxsize=4096)
def _solids(kind: str, size: tuple[float, ...], mesh: Mesh | None, hulls: bool) -> tuple[Solid, ...]:
    if mesh is not None:
        convex = convex_pieces(mesh) if hulls else [False] * len(mesh.pieces)
        return tuple(map(_mesh_solid, mesh.pieces, convex))
    if kind == "box":
        geometry, half = coal.Box(*map(float, size)), np.array(size) / 2
        radius = np.linalg.norm(half)
    elif kind == "cylinder":
        geometry, half = coal.Cylinder(*map(float, size)), np.array([size[0], size[0], size[1] / 2])
        radius = np.linalg.norm(half[1:])
    else:
        geometry, half = coal.Sphere(float(size[0])), np.full(3, float(size[0]))
        radius = half[0]
    geometry.computeLocalAABB()
    return (Solid(kind, geometry, np.eye(4), half, float(radius)),)


def _mesh_solid(piece: Piece, convex: bool) -> Solid:
    low, high = piece.vertices.min(axis=0), piece.vertices.max(axis=0)
    vertices = np.asarray(piece.vertices - (low + high) / 2, float)
    if convex:
        points = coal.StdVec_Vec3s()
        points.extend(list(vertices))
        geometry = coal.Convex.convexHull(points, True, "Qt")
    else:
        geometry = coal.BVHModelOBBRSS()
        geometry.beginModel(len(piece.faces), len(vertices))
        geometry.addVertices(vertices)
        geometry.addTriangles(np.asarray(piece.faces, np.int64))
        geometry.endModel()
    geometry.computeLocalAABB()
    return Solid(
        "hull" if convex else "surface",
        geometry,
        make_pose((low + high) / 2),
        (high - low) / 2,
        float(np.linalg.norm(vertices, axis=1).max()),
        Piece(vertices, piece.faces),
        cache(partial(_one_of_each_part, vertices, piece.faces[:1] if convex else piece.faces)),
    )


def _one_of_each_part(vertices: Array, faces: Array) -> Array:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    vertices, same = np.unique(vertices, axis=0, return_inverse=True)
    faces = same.ravel()[faces]
    edges = coo_array((np.ones(faces.size), (faces.ravel(), faces[:, [1, 2, 0]].ravel())), (len(vertices),) * 2)
    parts = connected_components(edges, directed=False)[1][faces[:, 0]]
    return vertices[faces[np.unique(parts, return_index=True)[1], 0]]
