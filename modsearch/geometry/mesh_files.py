"""Reading mesh files: VRML by our own reader, the rest through trimesh."""

import io
import warnings
from pathlib import Path

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.files.text import decode, read_bytes, read_text

MAX_MESH_BYTES = 200_000_000
MAX_VRML_BYTES = 50_000_000
MAX_TRIANGLES = 2_000_000
MAX_COORDINATE = 1e9
SUFFIXES = (".stl", ".obj", ".ply", ".off", ".glb", ".gltf", ".dae", ".wrl", ".vrml")


def read_mesh(path: Path) -> list[tuple[Array, Array]]:
    """Vertices (n, 3) and triangles (m, 3), in the file's units: one pair per VRML `Shape`, else one."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise ModsearchError(f"{path}: not a mesh format that can be read; use one of {', '.join(SUFFIXES)}")
    if suffix in (".wrl", ".vrml"):
        from modsearch.geometry.vrml import read_vrml

        pieces = read_vrml(read_text(path, limit=MAX_VRML_BYTES), str(path), MAX_TRIANGLES)
    else:
        pieces = _read_with_trimesh(path, suffix)
    if not pieces:
        raise ModsearchError(f"{path}: the mesh has no triangles")
    for vertices, faces in pieces:
        if not (np.abs(vertices) <= MAX_COORDINATE).all():
            raise ModsearchError(f"{path}: a vertex is NaN or beyond the limit of {MAX_COORDINATE:g}")
        if faces.min() < 0 or faces.max() >= len(vertices):
            raise ModsearchError(f"{path}: a face names a vertex that does not exist")
    return pieces


def _read_with_trimesh(path: Path, suffix: str) -> list[tuple[Array, Array]]:
    data = read_bytes(path, limit=MAX_MESH_BYTES)
    if data.startswith(b"version https://git-lfs"):
        raise ModsearchError(f"{path}: is a Git LFS pointer, not the mesh; run 'git lfs pull'")
    too_many = ModsearchError(f"{path}: has more triangles than the limit of {MAX_TRIANGLES:,}; simplify it")
    stated = int.from_bytes(data[80:84], "little")
    binary_stl = suffix == ".stl" and not data.startswith((b"\xff\xfe", b"\xfe\xff")) and b"\0" in data[80:]
    if binary_stl and len(data) < 84 + 50 * stated:
        raise ModsearchError(f"{path}: is cut short: it announces {stated:,} triangles and holds fewer")
    if binary_stl and stated > MAX_TRIANGLES:
        raise too_many
    if binary_stl:
        data = data[: 84 + 50 * stated]  # some exporters pad the end
    elif suffix in (".stl", ".obj", ".off"):
        data = decode(data, path).encode()
    import trimesh

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            beside = trimesh.resolvers.FilePathResolver(str(path))
            mesh = trimesh.load(
                io.BytesIO(data), suffix[1:], resolver=beside, force="mesh", process=False, skip_materials=True
            )
            if len(getattr(mesh, "faces", ())) == 0:
                return []
            if len(mesh.faces) <= MAX_TRIANGLES and np.isfinite(mesh.vertices).all():
                mesh.merge_vertices(merge_tex=True, merge_norm=True)
    except ImportError as error:
        cause = f"'{error.name}' is not installed" if suffix == ".dae" else "it is damaged"
        raise ModsearchError(f"{path}: cannot be read as {suffix[1:].upper()}: {cause}") from None
    except Exception as error:  # trimesh's loaders raise every kind of error on a damaged file
        raise ModsearchError(f"{path}: cannot be read as {suffix[1:].upper()}: {error}") from None
    if len(mesh.faces) > MAX_TRIANGLES:
        raise too_many
    return [(np.array(mesh.vertices, float), np.array(mesh.faces, np.int64))]
