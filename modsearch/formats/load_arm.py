"""Arms that are not modular, read as assemblies so that they are scored like any other."""

import math
from numbers import Real
from pathlib import Path

from modsearch.errors import ModsearchError, expect
from modsearch.files.text import resolve_path
from modsearch.formats.slips import warn_of_modules
from modsearch.robot.assembly import Assembly
from modsearch.robot.database import Database


def load_fixed_arm(
    path: str | Path,
    *,
    link_radius: float | None = None,
    tool: str | None = None,
    root: str | None = None,
    srdf: str | Path | None = None,
) -> Assembly:
    """Read an arm that is not modular.

    Args:
        path: A URDF file, or a Denavit-Hartenberg table in YAML or JSON.
        link_radius: For a table: its moving links without shapes get estimated capsules of this radius, in m.
        tool: For URDF: the link that is the tool frame; the link `tcp`, or a stated guess, if None.
        root: For URDF: the link that is mounted at the task's base; the file's root if None.
        srdf: For URDF: an SRDF file, whose disabled pairs of links are not tested for collision.

    Returns:
        The arm. Its modules are `NAME-base`, one per joint, and `NAME-tool`, where NAME is the file's without its
            suffix.
    """
    database = load_fixed_arm_db(path, link_radius, tool=tool, root=root, srdf=srdf)
    warn_of_modules(database, path)
    return database.assemble(module.id for module in database)


def load_fixed_arm_db(
    path: str | Path,
    link_radius: float | None = None,
    *,
    tool: str | None = None,
    root: str | None = None,
    srdf: str | Path | None = None,
) -> Database:
    """The same arm's modules, base first. They mate in that order only."""
    path = resolve_path("", str(path))
    suffix = path.suffix.lower()
    if link_radius is not None and not (isinstance(link_radius, Real) and 0 < link_radius < math.inf):
        raise ModsearchError(f"link_radius must be a length in m above 0, not {link_radius!r}")
    for what, link in (("tool", tool), ("root", root)):
        expect("" if link is None else link, str, what, "a link's name")
    if suffix in (".urdf", ".xacro", ".xml"):
        if link_radius is not None:
            raise ModsearchError(f"{path}: link_radius is for a DH table; give a URDF's links <collision> elements")
        from modsearch.formats.urdf.reader import read_urdf

        semantics = None if srdf is None else resolve_path("", str(srdf))
        return read_urdf(path, tool=tool, root=root, srdf=semantics).to_database(path.stem)
    if (tool, root, srdf) != (None, None, None):
        raise ModsearchError(f"{path}: tool, root and srdf are for a URDF file")
    if suffix in (".csv", ".tsv", ".xlsx"):
        raise ModsearchError(f"{path}: write a DH table as YAML or JSON, with its 'convention' and 'joints'")
    from modsearch.files.document import load_document
    from modsearch.formats.dh import read_dh_table

    return read_dh_table(load_document(path), link_radius).to_database(path.stem)
