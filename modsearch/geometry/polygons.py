"""Splitting a mesh's polygons into triangles."""

import numpy as np

from modsearch.arrays import Array


def triangulated(vertices: Array, corners: Array, counts: Array) -> tuple[Array, bool]:
    """Triangles (m, 3) for polygons of `counts` (p,) corners each, whose vertex numbers follow each other in `corners`.

    A polygon becomes a fan about its first corner, unless that would cover a notch. Also says whether any did.
    """
    starts = np.cumsum(counts) - counts
    owners = np.repeat(np.arange(len(counts)), counts)
    last = np.flatnonzero(np.arange(len(corners)) >= starts[owners] + 2)
    owners = owners[last]
    fans = corners[np.column_stack([starts[owners], last - 1, last])]
    if counts.max(initial=0) <= 3:
        return fans, False
    with np.errstate(all="ignore"):
        points = vertices[fans]
        normals = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])
        whole = np.column_stack([np.bincount(owners, part, len(counts)) for part in normals.T])
        backwards = (normals * whole[owners]).sum(axis=1) < -1e-9 * (whole * whole).sum(axis=1)[owners]
    notched = np.unique(owners[backwards])
    clipped = [_clipped(vertices, corners[starts[k] : starts[k] + counts[k]], whole[k]) for k in notched]
    return np.concatenate([fans[~np.isin(owners, notched)], *clipped]), bool(clipped)


def _clipped(vertices: Array, ring: Array, normal: Array) -> Array:
    from mapbox_earcut import triangulate_float64

    flat = np.ascontiguousarray(np.delete(vertices[ring], np.abs(normal).argmax(), axis=1), float)
    faces = ring[triangulate_float64(flat, np.array([len(ring)], np.uint32)).reshape(-1, 3)]
    points = vertices[faces]
    backwards = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]) @ normal < 0
    return np.where(backwards[:, None], faces[:, ::-1], faces)
