"""Writing an assembly to a file, in the format that its suffix names."""

import os
from pathlib import Path

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError, expect, warn
from modsearch.files.output import write_file
from modsearch.files.text import read_text
from modsearch.files.xml_text import document_text
from modsearch.formats.cobra.assembly_writer import cobra_text
from modsearch.formats.hrdf.writer import hrdf_text
from modsearch.formats.mesh_folder import MeshFolder
from modsearch.formats.mjcf import mjcf_text
from modsearch.formats.order import order_text
from modsearch.formats.parts_list import parts_csv
from modsearch.formats.ros2 import MARK, package_files, package_name
from modsearch.formats.srdf import srdf_text
from modsearch.formats.staging import Staging
from modsearch.formats.urdf.writer import urdf_tree
from modsearch.robot.assembly import Assembly

FORMATS = {
    ".urdf": "URDF", ".srdf": "SRDF", ".xml": "MJCF", ".hrdf": "HRDF", ".json": "CoBRA assembly", ".csv": "parts list",
    ".txt": "order",
}  # fmt: skip
SCENE_FORMATS = (".xml", ".urdf", ".srdf")


def export_assembly(assembly: Assembly, path: str | Path, *, base: Array | None = None) -> list[Path]:
    """Write an arm for a simulator, a controller or an order.

    Args:
        assembly: The arm.
        path: Ends in `.urdf`, `.srdf`, `.xml` (MJCF), `.hrdf`, `.json` (CoBRA), `.csv` (the parts list) or `.txt`
            (the order). Meshes go into a folder beside it.
        base: The arm's world pose (4, 4), in m. Only CoBRA's format holds it; the others are in the base's frame.

    Returns:
        The files written: `path`, then the meshes.
    """
    expect(assembly, Assembly, "the first argument", "an Assembly, such as db.assemble(ids)")
    return write_assembly(assembly, Path(path), base=base)


def format_suffix(path: Path) -> str:
    """The suffix that names a file's format."""
    if path.suffix.lower() not in FORMATS:
        choices = ", ".join(f"{key} ({name})" for key, name in FORMATS.items())
        raise ModsearchError(f"{path}: the suffix names the format; choose from {choices}")
    return path.suffix.lower()


def write_assembly(
    assembly: Assembly, path: Path, *, base: Array | None = None, staging: Staging | None = None
) -> list[Path]:
    """As `export_assembly`. The formats in SCENE_FORMATS also hold the `staging`."""
    suffix, meshes = format_suffix(path), MeshFolder(path)
    if suffix == ".urdf":
        text = document_text(urdf_tree(assembly.chain, path.stem, meshes, staging))
    elif suffix == ".srdf":
        text = srdf_text(assembly, path.stem, staging)
    elif suffix == ".xml" and staging:
        from modsearch.formats.mjcf_scene import scene_text

        text = scene_text(assembly, path.stem, meshes, staging)
    elif suffix == ".xml":
        text = mjcf_text(assembly.chain, path.stem, meshes)
    elif suffix == ".hrdf":
        text = hrdf_text(assembly)
    elif suffix == ".json":
        # Tasks and databases end in .json too, and CoBRA's databases are all named modules.json.
        if os.path.isfile(path) and (held := read_text(path).strip()) and '"moduleOrder"' not in held:
            raise ModsearchError(f"{path}: exists and is not a CoBRA assembly; export to another file")
        text = cobra_text(assembly, np.eye(4) if base is None else np.asarray(base, float))
    else:
        text = order_text(assembly) if suffix == ".txt" else _for_excel(parts_csv(assembly))
    # The meshes go first, so that a failure never leaves a file that names missing ones.
    for name, content in meshes.files.items():
        write_file(path.parent / name, content)
    write_file(path, text)
    return [path, *(path.parent / name for name in meshes.files)]


def write_package(assembly: Assembly, folder: Path, staging: Staging | None = None) -> list[Path]:
    """Write a ROS 2 description package, and return its files. It replaces no files but an earlier export's."""
    if not assembly.dof:
        raise ModsearchError(f"{folder}: an arm without joints has nothing for ROS 2 to control")
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise ModsearchError(f"{folder}: is a file, and a ROS 2 package is a folder")
    manifest = folder / "package.xml"
    if os.path.isdir(folder) and os.listdir(folder) and not (manifest.is_file() and MARK in read_text(manifest)):
        raise ModsearchError(f"{folder}: is not empty, nor a package that modsearch wrote; name a new folder")
    if (package := package_name(folder)) != folder.resolve().name:
        warn(f"{folder}: ROS does not allow this name, so the package is called {package}")
    files = package_files(assembly, package, staging)
    for name, content in files.items():
        write_file(folder / name, content)
    return [folder / name for name in files]


def write_order(path: Path, sheet: str, csv: str) -> None:
    """Write a list to order from: as a `sheet` to print, or as `csv`, by the suffix."""
    if path.suffix.lower() not in (".csv", ".txt"):
        raise ModsearchError(f"{path}: an order is written as .csv or .txt")
    write_file(path, sheet if path.suffix.lower() == ".txt" else _for_excel(csv))


def _for_excel(text: str) -> str:
    """Without the mark, Excel misreads accents."""
    return text if text.isascii() else f"\ufeff{text}"
