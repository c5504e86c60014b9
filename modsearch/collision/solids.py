"""Shapes as coal objects, made once and shared between arms."""

from functools import lru_cache
from typing import Any, NamedTuple

import coal
import numpy as np

from modsearch.arrays import Array
from modsearch.collision.convex import convex_pieces
from modsearch.collision.pairs import holds_joints
from modsearch.geometry.mesh import Mesh, Piece
from modsearch.geometry.poses import make_pose
from modsearch.geometry.shapes import Shape
from modsearch.robot.chain import Link


class Solid(NamedTuple):
    """One thing that coal collides: a `box`, `cylinder`, `sphere`, convex `hull` or `surface` of triangles.

    Its frame, which has `pose` in its holder's, is centred on its bounding box, whose half edges are `half`
    (3,). `radius` bounds it about the same centre. `piece` holds a mesh's triangles, in that frame.
    """

    kind: str
    geometry: Any
    pose: Array
    half: Array
    radius: float
    piece: Piece | None = None


class LinkSolids(NamedTuple):
    """A link's solids with their poses (s, 4, 4) in its frame, and for each a column of `facts` (4, s).

    The rows are the radius, the number of the link's part, and the two answers of `holds_joints`.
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
    solids, poses, facts = [], [], []
    for number, part in enumerate(link.parts):
        for body in part.module.segments[part.segment].bodies:
            holds = holds_joints(part.module, body)
            for shape in body.shapes:
                for solid in _solids(shape.kind, tuple(shape.size), shape.mesh, True):
                    solids.append(solid)
                    poses.append(part.pose @ shape.pose @ solid.pose)
                    facts.append((solid.radius, number, *holds))
    return LinkSolids(tuple(solids), np.reshape(poses, (-1, 4, 4)), np.reshape(facts, (-1, 4)).T.copy())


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
    )
