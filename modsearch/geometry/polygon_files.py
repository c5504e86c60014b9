"""The polygons of OBJ, OFF and PLY files. trimesh splits each into a fan, which covers the notch of a concave one."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.geometry.polygons import triangulated


def mended(suffix: str, data: bytes, mesh: Any) -> tuple[Array, Array] | None:
    """Vertices (n, 3) and triangles (m, 3), if those of trimesh's `mesh` are wrong for the file's `data`."""
    if suffix == ".obj":
        return _obj(data.decode().replace("\\\n", " "))
    if suffix == ".off":
        return _off(data.decode())
    return _ply(mesh.metadata["_ply_raw"]) if suffix == ".ply" else None


def _obj(text: str) -> tuple[Array, Array] | None:
    # trimesh also counts a negative index from the file's last vertex, and passes over lines that are indented
    # or have a tab after their keyword.
    misread = bool(re.search(r"(?m)^(f [^#\n]*-|[ \t]+[vf]\s|[vf]\t)", text))
    if not misread and not re.search(r"(?m)^f(?:[ \t]++[^\s#]++){4}", text):
        return None
    points: list[list[str]] = []
    polygons = []
    for keyword, rest in re.findall(r"(?m)^[ \t]*([vf])[ \t]([^#\n]*)", text):
        if keyword == "v":
            points.append(rest.split()[:3])
        else:
            numbers = [int(word.partition("/")[0]) for word in rest.split()]
            polygons.append([number + len(points) if number < 0 else number - 1 for number in numbers])
    return _split(np.array(points, float), polygons, always=misread)


def _off(text: str) -> tuple[Array, Array] | None:
    body = re.sub(r"#.*", "", text).partition("OFF")[2]
    header, *rows = filter(None, map(str.split, body.splitlines()))
    points, faces = int(header[0]), int(header[1])
    polygons = [list(map(int, row[1 : int(row[0]) + 1])) for row in rows[points : points + faces]]
    if len(polygons) < faces:
        raise ValueError(f"it announces {faces:,} faces and holds fewer")
    return _split(np.array([row[:3] for row in rows[:points]], float), polygons)


def _ply(elements: dict[str, Any]) -> tuple[Array, Array] | None:
    points, faces = (elements[name]["data"] for name in ("vertex", "face"))
    names = list(faces) if isinstance(faces, dict) else faces.dtype.names
    polygons = faces[next((name for name in names if name.startswith("vertex_ind")), names[0])]
    polygons = polygons["f1"] if polygons.dtype.names else polygons
    if len(polygons) < elements["face"]["length"]:
        raise ValueError(f"it announces {elements['face']['length']:,} faces and holds fewer")
    if polygons.shape[1:] == (3,):
        return None
    return _split(np.column_stack([points[axis] for axis in "xyz"]).astype(float), polygons)


def _split(vertices: Array, polygons: Sequence[Any], *, always: bool = False) -> tuple[Array, Array] | None:
    corners = np.array([corner for polygon in polygons for corner in polygon], np.int64)
    if ((corners < 0) | (corners >= len(vertices))).any():
        raise ValueError("a face names a vertex that does not exist")
    faces, notched = triangulated(vertices, corners, np.array(list(map(len, polygons)), np.int64))
    return (vertices, faces) if notched or always else None
