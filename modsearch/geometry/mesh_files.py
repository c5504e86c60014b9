"""Reading mesh files: VRML by our own reader, COLLADA through pycollada, the rest through trimesh."""

import io
import json
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.files.text import decode, read_bytes, read_text
from modsearch.geometry.collada_files import read_collada
from modsearch.geometry.polygon_files import mended

MAX_MESH_BYTES = 200_000_000
MAX_VRML_BYTES = 50_000_000
MAX_TRIANGLES = 2_000_000
MAX_COORDINATE = 1e9
SUFFIXES = (".stl", ".obj", ".ply", ".off", ".glb", ".gltf", ".dae", ".wrl", ".vrml")


class UnusableMesh(ModsearchError):
    """A mesh file that is not damaged, but empty or in a form that is not read."""


def read_mesh(path: Path) -> list[tuple[Array, Array]]:
    """Vertices (n, 3) and triangles (m, 3): one pair per VRML `Shape`, else one. Only COLLADA states a unit."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise UnusableMesh(f"{path}: not a mesh format that can be read; use one of {', '.join(SUFFIXES)}")
    if suffix in (".wrl", ".vrml"):
        from modsearch.geometry.vrml import read_vrml

        pieces = read_vrml(read_text(path, limit=MAX_VRML_BYTES), str(path), MAX_TRIANGLES)
    else:
        pieces = _read_with_libraries(path, suffix)
    if not pieces:
        raise UnusableMesh(f"{path}: the mesh has no triangles")
    for vertices, faces in pieces:
        if vertices.shape[1:] != (3,) or faces.shape[1:] != (3,):
            raise ModsearchError(f"{path}: a vertex lacks a coordinate, or a face a corner")
        if not (np.abs(vertices) <= MAX_COORDINATE).all():
            raise ModsearchError(f"{path}: a vertex is NaN or beyond the limit of {MAX_COORDINATE:g}")
        if faces.min() < 0 or faces.max() >= len(vertices):
            raise ModsearchError(f"{path}: a face names a vertex that does not exist")
    if not any(_has_area(vertices[faces]) for vertices, faces in pieces):
        raise UnusableMesh(f"{path}: the mesh has no area: each of its triangles is a point or a line")
    return pieces


def _has_area(corners: Array) -> bool:
    """Whether any of the triangles (m, 3, 3) is wider than the rounding of float32."""
    edges = corners[:, 1:] - corners[:, :1]
    return bool((np.abs(np.cross(edges[:, 0], edges[:, 1])).max(axis=1) > 1e-6 * (edges**2).sum(axis=(1, 2))).any())


def _read_with_libraries(path: Path, suffix: str) -> list[tuple[Array, Array]]:
    data = read_bytes(path, limit=MAX_MESH_BYTES)
    if data.startswith(b"version https://git-lfs"):
        raise ModsearchError(f"{path}: is a Git LFS pointer, not the mesh; run 'git lfs pull'")
    # An STL file without triangles may end with its header.
    if not data.strip() or (suffix == ".stl" and len(data) <= 84 and not any(data[80:])):
        return []
    too_many = ModsearchError(f"{path}: has more triangles than the limit of {MAX_TRIANGLES:,}; simplify it")
    stated = int.from_bytes(data[80:84], "little")
    binary_stl = suffix == ".stl" and not data.startswith((b"\xff\xfe", b"\xfe\xff")) and b"\0" in data[80:]
    if binary_stl and len(data) < 84 + 50 * stated:
        raise ModsearchError(f"{path}: is cut short: it announces {stated:,} triangles and holds fewer")
    if binary_stl and stated > MAX_TRIANGLES:
        raise too_many
    if binary_stl:
        data = data[: 84 + 50 * stated]  # some exporters pad the end
    elif suffix in (".stl", ".obj", ".off", ".dae", ".gltf"):
        data = decode(data, path).encode()
        if suffix == ".stl" and b"endloop" in data.lower() and b"endsolid" not in data.lower():
            raise ModsearchError(f"{path}: is cut short: it has no 'endsolid'")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            mesh = _load(path, suffix, data)
            if len(getattr(mesh, "faces", ())) == 0:
                return []
            if len(mesh.faces) <= MAX_TRIANGLES and np.isfinite(mesh.vertices).all():
                mesh.merge_vertices(merge_tex=True, merge_norm=True)
    except ModsearchError:
        raise
    except Exception as error:  # the loaders raise every kind of error on a damaged file
        cause = "it is damaged" if isinstance(error, ImportError | NameError | LookupError | TypeError) else error
        raise ModsearchError(f"{path}: cannot be read as {suffix[1:].upper()}: {cause}") from None
    if len(mesh.faces) > MAX_TRIANGLES:
        raise too_many
    return [(np.array(mesh.vertices, float), np.array(mesh.faces, np.int64))]


def _load(path: Path, suffix: str, data: bytes) -> Any:
    import trimesh

    if suffix == ".dae":
        return trimesh.Trimesh(*read_collada(data.decode(), MAX_TRIANGLES), process=False)
    if suffix in (".glb", ".gltf") and (feature := _unread_gltf_feature(data)):
        raise UnusableMesh(f"{path}: it uses {feature}, which is not read; export it without")
    beside = trimesh.resolvers.FilePathResolver(str(path))
    mesh = trimesh.load(io.BytesIO(data), suffix[1:], resolver=beside, force="mesh", process=False, skip_materials=True)
    if (suffix == ".obj" or len(getattr(mesh, "faces", ()))) and (better := mended(suffix, data, mesh)):
        return trimesh.Trimesh(*better, process=False)
    return mesh


def _unread_gltf_feature(data: bytes) -> str | None:
    """What trimesh would read as zeros, or pass over."""
    tree = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")] if data.startswith(b"glTF") else data)
    for name in tree.get("extensionsRequired", ()):
        if "meshopt" in name or "instancing" in name:
            return name
        if "draco" in name and not find_spec("DracoPy"):
            return f"Draco compression ({name})"
    for primitive in (primitive for mesh in tree.get("meshes", ()) for primitive in mesh["primitives"]):
        number = primitive["attributes"].get("POSITION")
        positions = {} if number is None else tree["accessors"][number]
        if primitive.get("mode") == 6:
            return "a triangle fan"
        if positions.get("sparse") or positions.get("normalized"):
            return "a sparse accessor" if "sparse" in positions else "KHR_mesh_quantization"
    return None
