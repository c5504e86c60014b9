"""The meshes of an export, as binary STL files in a folder beside it."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from modsearch.arrays import Array
from modsearch.geometry.mesh import Mesh

_MOST_TRIANGLES = 200_000  # MuJoCo's limit for one STL file
_SHEET_THICKNESS = 1e-5  # m


class MeshFolder:
    """The meshes of the export `path`. `files` maps a path, relative to its folder, to the content.

    In a ROS `package`, that folder is the package's, and `prefix` makes a URL of such a path.
    """

    def __init__(self, path: Path, package: str | None = None) -> None:
        self.files: dict[str, bytes] = {}
        self._folder = "meshes" if package else f"{_plain_name(path.stem)}_meshes"
        self.prefix = f"package://{package}/" if package else ""
        self._names: dict[Mesh, list[str]] = {}

    def names(self, mesh: Mesh) -> list[str]:
        """The files that hold `mesh`, in m. Each piece has its own, since simulators take a file's hull."""
        if mesh not in self._names:
            stem = _plain_name(mesh.path.name.split(".")[0])
            self._names[mesh] = [self._store(stem, _stl(corners)) for corners in _triangle_sets(mesh)]
        return self._names[mesh]

    def _store(self, stem: str, content: bytes) -> str:
        from hashlib import sha256

        # Named by content, so that two exports that share the folder never replace each other's meshes.
        name = f"{self._folder}/{stem}_{sha256(content).hexdigest()[:8]}.stl"
        self.files[name] = content
        return name


def _plain_name(text: str) -> str:
    """A name that every URDF reader takes as part of a path, although some read paths as URLs."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", text)[:60] or "mesh"


def _triangle_sets(mesh: Mesh) -> Iterator[Array]:
    """Corners (m, 3, 3) of each piece."""
    mirrored = np.prod(mesh.scale) < 0
    for vertices, faces in mesh.pieces:
        corners = vertices[faces[:, ::-1] if mirrored else faces]
        for start in range(0, len(corners), _MOST_TRIANGLES // 2):
            yield _with_volume(corners[start : start + _MOST_TRIANGLES // 2])


def _with_volume(corners: Array) -> Array:
    """A flat piece gets a second side, because it has no convex hull without one."""
    points = corners.reshape(-1, 3)
    normal = np.linalg.eigh(np.cov(points.T))[1][:, 0]
    if np.ptp(points @ normal) > _SHEET_THICKNESS / 10:
        return corners
    return np.concatenate([corners, corners[:, ::-1] + _SHEET_THICKNESS * normal])


def _stl(corners: Array) -> bytes:
    import trimesh

    return trimesh.Trimesh(**trimesh.triangles.to_kwargs(corners), process=False).export(file_type="stl")
