"""How deep points lie in a shape, and how far a point is from one."""

import numpy as np

from modsearch.arrays import Array
from modsearch.geometry.enclosure import inside_mesh
from modsearch.geometry.poses import inverse, moved_points
from modsearch.geometry.shapes import Shape
from modsearch.geometry.triangles import triangles


def depths(shape: Shape, points: Array) -> Array:
    """For points (n, 3) in the frame of the shape's holder, the radius (m) of a ball round each that lies inside it.

    It is 0 for a point outside. Only a closed mesh has an inside.
    """
    if shape.mesh is None:
        return np.maximum(-_beyond_faces(shape, points).max(axis=1), 0.0)
    inside = inside_mesh(shape, points)
    return np.array([distance(shape, point) if within else 0.0 for point, within in zip(points, inside, strict=True)])


def distance(shape: Shape, point: Array) -> float:
    """From a point (3,) in the frame of the shape's holder to the shape, in m; for a mesh, to its triangles."""
    if shape.mesh is None:
        return float(np.linalg.norm(np.maximum(_beyond_faces(shape, point[None]), 0.0)))
    vertices, faces = triangles(shape)
    corners = vertices[faces] - point
    edges = corners[:, [1, 2, 0]] - corners
    along = np.clip(-(corners * edges).sum(axis=2) / np.maximum((edges * edges).sum(axis=2), 1e-300), 0, 1)
    to_edges = np.linalg.norm(corners + along[..., None] * edges, axis=2)
    normals = np.cross(edges[:, 0], edges[:, 1])
    over = ((np.cross(corners, edges) * normals[:, None]).sum(axis=2) > 0).all(axis=1)
    to_faces = np.abs((corners[over, 0] * normals[over]).sum(axis=1)) / np.linalg.norm(normals[over], axis=1)
    return float(min(to_edges.min(initial=np.inf), to_faces.min(initial=np.inf)))


def _beyond_faces(shape: Shape, points: Array) -> Array:
    """How far points (n, 3) lie outside a primitive in each of its directions, (n, 1 to 3); negative inside."""
    local = np.abs(moved_points(inverse(shape.pose), points))
    if shape.kind == "box":
        return np.asarray(local - np.array(shape.size) / 2)
    if shape.kind == "sphere":
        return np.asarray(np.linalg.norm(local, axis=1, keepdims=True) - shape.size[0])
    return np.column_stack([np.hypot(local[:, 0], local[:, 1]) - shape.size[0], local[:, 2] - shape.size[1] / 2])
