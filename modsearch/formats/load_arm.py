"""Arms that are not modular, read as assemblies so that they are scored like any other."""

from pathlib import Path

from modsearch.errors import ModsearchError
from modsearch.files.text import resolve_path
from modsearch.robot.assembly import Assembly
from modsearch.robot.database import Database


def load_fixed_arm(path: str | Path) -> Assembly:
    """Read an arm that is not modular.

    Args:
        path: A URDF file, or a Denavit-Hartenberg table in YAML or JSON.

    Returns:
        The arm. Its modules are `NAME-base`, one per joint, and `NAME-tool`, where NAME is the file's without its
            suffix.
    """
    database = load_fixed_arm_db(path)
    return database.assemble(module.id for module in database)


def load_fixed_arm_db(path: str | Path) -> Database:
    """The same arm's modules, base first. They mate in that order only."""
    path = resolve_path("", str(path))
    suffix = path.suffix.lower()
    if suffix in (".urdf", ".xacro", ".xml"):
        from modsearch.formats.urdf.reader import read_urdf

        return read_urdf(path).to_database(path.stem)
    if suffix in (".csv", ".tsv", ".xlsx"):
        raise ModsearchError(f"{path}: write a DH table as YAML or JSON, with its 'convention' and 'joints'")
    from modsearch.files.document import load_document
    from modsearch.formats.dh import read_dh_table

    return read_dh_table(load_document(path)).to_database(path.stem)
