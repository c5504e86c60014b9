"""COLLADA meshes, through pycollada. trimesh would drop the unit, and damaged geometry, without a word."""

import io
import math
import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

import numpy as np

from modsearch.arrays import Array
from modsearch.geometry.polygons import triangulated

MAX_NODES = 100_000
# Exporters often leave these broken, and they do not bear on the shape.
_UNUSED = {
    "asset", "bind_material", "extra", "instance_camera", "instance_light", "lines", "linestrips",
    *(f"library_{kind}" for kind in ("animations", "cameras", "effects", "images", "lights", "materials")),
}  # fmt: skip


def read_collada(text: str, max_triangles: int) -> tuple[Array, Array]:
    """Vertices (n, 3) in m and in the file's own axes, and triangles (m, 3). It stops once past `max_triangles`."""
    import collada

    if "<!ENTITY" in text:
        raise ValueError("XML entities are not read")
    root = ElementTree.fromstring(re.sub(r"\A\s*<\?xml[^>]*\?>", "", text))
    unit = root.find("{*}asset/{*}unit")
    metres = 1.0 if unit is None else float(unit.get("meter", "1").replace(",", "."))
    if not 0 < metres < math.inf:
        raise ValueError(f"its unit is {metres:g} m")
    _strip(root)
    document = collada.Collada(io.BytesIO(ElementTree.tostring(root)))
    vertices, faces, points, count = [np.zeros((0, 3))], [np.zeros((0, 3), np.int64)], 0, 0
    for primitive, pose in _primitives(document.scene or next(iter(document.scenes), None)):
        corners = np.ravel(primitive.vertex_index).astype(np.int64)
        counts = np.array(getattr(primitive, "vcounts", np.full(len(corners) // 3, 3)), np.int64)
        used, corners = np.unique(corners, return_inverse=True)
        vertices.append((primitive.vertex[used] @ pose[:3, :3].T + pose[:3, 3]) * metres)
        triangles = triangulated(vertices[-1], corners, counts)[0] + points
        faces.append(triangles[:, ::-1] if np.linalg.det(pose[:3, :3]) < 0 else triangles)
        points, count = points + len(used), count + len(triangles)
        if count > max_triangles:
            break
    return np.concatenate(vertices), np.concatenate(faces)


def _strip(root: ElementTree.Element) -> None:
    """Take out what is unused, and refuse what pycollada would pass over or read as zero."""
    if root.find(".//{*}ph") is not None:
        raise ValueError("polygons with holes are not read; export triangles")
    inputs = root.iterfind(".//{*}vertices/{*}input[@semantic='POSITION']")
    positions = {element.get("source", "")[1:] for element in inputs}
    for source in root.iterfind(".//{*}source"):
        if source.get("id") in positions and "nan" in source.findtext("{*}float_array", "").lower():
            raise ValueError("a vertex is NaN")
    for element in root.iter():
        element[:] = [child for child in element if child.tag.rpartition("}")[2] not in _UNUSED]


def _primitives(scene: Any) -> Iterator[tuple[Any, Array]]:
    """Each set of polygons that the scene shows, with its transform (4, 4)."""
    waiting, visited = [(node, np.eye(4)) for node in reversed(scene.nodes if scene else ())], 0
    while waiting:
        node, pose = waiting.pop()
        if (visited := visited + 1) > MAX_NODES:
            raise ValueError(f"there are more nodes than the limit of {MAX_NODES:,}")
        if hasattr(node, "controller"):
            raise ValueError("skinned and morphed meshes are not read; export triangles")
        if hasattr(node, "geometry"):
            yield from ((part, pose) for part in node.geometry.primitives if part.vertex is not None and len(part))
        else:
            waiting += [(child, pose @ node.matrix) for child in reversed(node.children)]
