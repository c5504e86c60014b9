"""Writing an assembly to a file, in the format that its suffix names."""

import os
from pathlib import Path

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError, expect
from modsearch.files.output import write_file
from modsearch.files.text import read_text
from modsearch.formats.cobra.assembly_writer import cobra_text
from modsearch.formats.hrdf.writer import hrdf_text
from modsearch.formats.mesh_folder import MeshFolder
from modsearch.formats.mjcf import mjcf_text
from modsearch.formats.parts_list import parts_csv
from modsearch.formats.urdf.writer import urdf_text
from modsearch.robot.assembly import Assembly

FORMATS = {".urdf": "URDF", ".xml": "MJCF", ".hrdf": "HRDF", ".json": "CoBRA assembly", ".csv": "parts list"}


def export_assembly(assembly: Assembly, path: str | Path, *, base: Array | None = None) -> list[Path]:
    """Write an arm for a simulator, a controller or an order.

    Args:
        assembly: The arm.
        path: Ends in `.urdf`, `.xml` (MJCF), `.hrdf`, `.json` (CoBRA) or `.csv` (the parts list). Meshes go into a
            folder beside it.
        base: The arm's world pose (4, 4), in m. Only CoBRA's format holds it; the others are in the base's frame.

    Returns:
        The files written: `path`, then the meshes.
    """
    expect(assembly, Assembly, "the first argument", "an Assembly, such as db.assemble(ids)")
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        choices = ", ".join(f"{key} ({name})" for key, name in FORMATS.items())
        raise ModsearchError(f"{path}: the suffix names the format; choose from {choices}")
    meshes = MeshFolder(path)
    if suffix in (".urdf", ".xml"):
        text = (urdf_text if suffix == ".urdf" else mjcf_text)(assembly.chain, path.stem, meshes)
    elif suffix == ".hrdf":
        text = hrdf_text(assembly)
    elif suffix == ".json":
        # Tasks and databases end in .json too, and CoBRA's databases are all named modules.json.
        if os.path.isfile(path) and (held := read_text(path).strip()) and '"moduleOrder"' not in held:
            raise ModsearchError(f"{path}: exists and is not a CoBRA assembly; export to another file")
        text = cobra_text(assembly, np.eye(4) if base is None else np.asarray(base, float))
    else:
        # Without the mark, Excel misreads accents.
        text = parts_csv(assembly)
        text = text if text.isascii() else f"\ufeff{text}"
    # The meshes go first, so that a failure never leaves a file that names missing ones.
    for name, content in meshes.files.items():
        write_file(path.parent / name, content)
    write_file(path, text)
    return [path, *(path.parent / name for name in meshes.files)]
