"""Getting a database: by name, from a file, or from Python."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from modsearch.errors import ModsearchError, suggest
from modsearch.files.document import Document, Doubt, load_document
from modsearch.files.text import builtin_folder, resolve_path
from modsearch.files.units import check_units
from modsearch.files.values import describe
from modsearch.formats.load_arm import load_fixed_arm_db
from modsearch.formats.native.database_records import OutlineRecord
from modsearch.formats.native.entries import read_modules
from modsearch.formats.native.inheritance import inherited
from modsearch.formats.slips import warn_of_modules
from modsearch.robot.assembly import PairRule
from modsearch.robot.database import Database
from modsearch.robot.module import Module, currency_of

MAX_EXTENDED = 32


def load_db(source: str | os.PathLike[str] | Database, *, folder: str | Path = "") -> Database:
    """Read a database of modules.

    Args:
        source: A built-in database's name, a native file, or a CoBRA `modules.json` or its folder. A `Database` is
            returned as it is.
        folder: Where a relative path starts; the working directory if empty.

    Returns:
        The database, with a module for each member of its families.
    """
    return source if isinstance(source, Database) else read_db(find_db(source, folder=folder))


def make_db(**keys: Any) -> Database:
    """Make a database without a file.

    Args:
        **keys: The keys of a native database file, with its units. `extends` may also hold `Database` objects.

    Returns:
        The database, checked as a file would be.
    """
    database = _native(Document.from_data(keys, "make_db"), "custom", {})
    warn_of_modules(database.modules, "make_db")
    return database


def builtin_names() -> list[str]:
    """The names of the databases that ship with the package."""
    return sorted(path.stem for path in builtin_folder().glob("*.yaml"))


def find_db(source: str | os.PathLike[str], *, folder: str | Path = "") -> Path:
    """The file that `source` means. `hebi` is the built-in database, and `./hebi` a folder."""
    if not isinstance(source, str | os.PathLike) or source == "":
        raise ModsearchError(f"a database is a built-in name or a path, not {describe(source)}")
    if isinstance(source, str) and source.lower() in builtin_names():
        return builtin_folder() / f"{source.lower()}.yaml"
    path = Path(folder, source)
    if not os.path.exists(path):
        path = resolve_path(folder, os.fspath(source))
    if os.path.isdir(path):
        return resolve_path(path, "modules.json")
    if not os.path.exists(path):
        hint = "" if path.suffix else f", nor a built-in database; {suggest(path.name, builtin_names())}"
        raise ModsearchError(f"{path}: no such file{hint}")
    return path


def read_db(path: Path, doubts: list[Doubt] | None = None) -> Database:
    """The database in a file. Given `doubts`, warnings and missing collision meshes are collected there."""
    database = _load(path, {}, doubts)
    if doubts is None and path.parent != builtin_folder():
        warn_of_modules(database.modules, path)
    return database


def _load(path: Path, seen: dict[str, Database | None], doubts: list[Doubt] | None) -> Database:
    """`seen` holds the files of this load by their real paths, with None for those still being read."""
    real = os.path.realpath(path)
    if real in seen:
        if (known := seen[real]) is None:
            raise ModsearchError(f"{path} extends itself")
        return known
    if len(seen) > MAX_EXTENDED:
        raise ModsearchError(f"more databases are extended than the limit of {MAX_EXTENDED}")
    seen[real] = None
    document = None if path.suffix.lower() == ".urdf" else replace(load_document(path), doubts=doubts)
    if document is None or (isinstance(document.data, dict) and "convention" in document.data):
        seen[real] = arm = load_fixed_arm_db(path)
        return arm
    data = document.data if isinstance(document.data, dict) else {}
    entries = data.get("modules")
    if "goals" in data or "obstacles" in data:
        raise document.error((), "is a task, not a database")
    if isinstance(entries, list) and any(isinstance(entry, dict) and "header" in entry for entry in entries):
        from modsearch.formats.cobra.database_reader import read_cobra

        named_by_folder = path.stem.lower() == "modules"
        database = read_cobra(document, Path(os.path.abspath(path)).parent.name if named_by_folder else path.stem)
    else:
        database = _native(document, path.stem, seen)
    seen[real] = database
    return database


def _native(document: Document, name: str, seen: dict[str, Database | None]) -> Database:
    record = document.parse(OutlineRecord)
    check_units(document)
    if "modules" not in document.data and not record.extends:
        raise document.error((), "the key 'modules' is missing")
    parents = []
    for index, source in enumerate(record.extends):
        try:
            if not isinstance(source, Database):
                source = _load(find_db(source, folder=document.folder), seen, document.doubts)
            parents.append(source)
        except ModsearchError as error:
            raise document.error(("extends", index), str(error)) from None
    own = read_modules(document, record.modules)
    with document.at("extends"):
        modules = inherited([*(parent.modules for parent in parents), own])
    rule = record.ignore_collisions or (_inherited_rule(parents[0], own) if parents else "via_joint")
    priced = _in_one_currency(document, modules, record.currency)
    reversible = record.reversible or any(parent.reversible for parent in parents)
    database = Database(priced, record.name or name, rule, record.description, reversible=reversible)
    return database.set_apart(other.partition("/")[0] for module in modules for _, other in module.may_touch)


def _in_one_currency(document: Document, modules: list[Module], stated: str) -> tuple[Module, ...]:
    """Nothing is converted. An estimate is as rough in one currency as in another, but a price is not."""
    prices = [m for m in modules if m.cost and m.purchase.currency and "cost" not in m.estimated]
    currency = stated or currency_of(prices) or currency_of(modules)
    if other := next((module for module in prices if module.purchase.currency != currency), None):
        cause = f"the cost of '{other.id}' is in {other.purchase.currency}, and is taken unconverted as {currency}"
        document.warn(("currency",) if stated else ("extends",), cause)
    return tuple(
        m if m.purchase.currency == currency else replace(m, purchase=m.purchase._replace(currency=currency))
        for m in modules
    )


def _inherited_rule(parent: Database, own: list[Module]) -> PairRule:
    """Shapes added to a built-in database may overlap at a joint, as the first release let them."""
    adds_shapes = any(body.shapes for module in own for body in module.bodies)
    return "rigid_via_joint" if adds_shapes and parent.name in builtin_names() else parent.ignore_collisions
