"""Getting a task: from a native file, a CoBRA task, a built-in example, or Python values."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modsearch.arrays import Array
from modsearch.errors import ModsearchError, noted_warnings, suggest
from modsearch.files.document import Document, load_document
from modsearch.files.text import builtin_folder, resolve_path
from modsearch.files.units import check_units
from modsearch.files.values import Location
from modsearch.formats.native.task_extension import MAX_EXTENDED, with_inherited
from modsearch.formats.slips import warn_of_places
from modsearch.robot.database import Database
from modsearch.tasks.slips import Slips, task_slips, tolerance_slips
from modsearch.tasks.task import Task

if TYPE_CHECKING:
    from modsearch.formats.native.task_records import TaskRecord

DatabaseSource = str | Path | Database | None
# Those that a task and a database may both have, apart from `modules`.
_SHARED_KEYS = {"format", "name", "extends"}


def load_task(source: str | Path, *, db: DatabaseSource = None, base_region: bool = False) -> Task:
    """Read a task.

    Args:
        source: A task file, native or CoBRA's, or the name of a built-in example.
        db: A database, or its name or path. It replaces the file's `modules`, which is then not loaded.
        base_region: For a CoBRA task: let the search place the base within the tolerance of its `basePlacement`.

    Returns:
        The task, in SI units.
    """
    return read_task(load_document(task_path(source)), db=db, base_region=base_region)


def make_task(**keys: Any) -> Task:
    """Make a task without a file.

    Args:
        **keys: The keys of a task file, with its units. `modules` may be a `Database`; arrays stand for lists.

    Returns:
        The task, checked as a file would be.
    """
    document = with_inherited(Document.from_data(keys, "make_task"), task_path)
    with noted_warnings() as noted:
        task = _native(document).warned(noted)
    return task if document.data.get("name") else replace(task, name="task")


def read_task(
    document: Document,
    *,
    db: DatabaseSource = None,
    bases: Sequence[Array] = (),
    replaced: Collection[str] = (),
    base_region: bool = False,
) -> Task:
    """The task in `document`, mounted at one of `bases` (4, 4) if there are any.

    The caller sets those of `owned` and the keys of `space` that it names in `replaced`, so the file's are not checked.
    """
    with noted_warnings() as noted:
        return _either_format(document, db, bases, replaced, base_region).warned(noted)


def _either_format(
    document: Document, db: DatabaseSource, bases: Sequence[Array], replaced: Collection[str], base_region: bool
) -> Task:
    if is_database(document):
        raise document.error((), "this is a module database, not a task; `modsearch init` writes a task")
    files = [Path(document.label)]
    if db is not None and not isinstance(db, Database):
        from modsearch.formats.load_database import find_db, load_db

        files.append(find_db(db))
        db = load_db(db)
    if isinstance(document.data, dict) and "header" in document.data:
        from modsearch.formats.cobra.task_reader import read_cobra_task

        task = read_cobra_task(document, db, bases, base_region=base_region)
        # One of CoBRA's goals may become several, so they go by name.
        named = (
            ((), f"goal '{task.goals[int(at[1])].name}': {why}") if at[0] == "goals" else (at, why)
            for at, why in task_slips(task)
        )
        warn_of_places(document, named)
    elif base_region:
        raise document.error((), "only a CoBRA task has a basePlacement to use as a region; here, write `base.region`")
    else:
        task = _native(with_inherited(document, task_path), db, replaced, bases)
    built_in = builtin_folder()
    return replace(task, files=tuple(f.stem if f.is_relative_to(built_in) else os.path.abspath(f) for f in files))


def _native(
    document: Document, database: Database | None = None, replaced: Collection[str] = (), bases: Sequence[Array] = ()
) -> Task:
    """A native task, with `database` in place of the one that it names."""
    from modsearch.formats.native.base_records import refuse_buried_regions
    from modsearch.formats.native.task_reader import read_native_task
    from modsearch.formats.native.task_records import TaskRecord

    record = document.parse(TaskRecord)
    check_units(document)
    if database is None and record.modules is not None:
        from modsearch.formats.load_database import find_db, read_db

        try:
            database = record.modules
            if not isinstance(database, Database):
                database = read_db(find_db(database, folder=document.source("modules").folder), document.doubts)
        except ModsearchError as error:
            raise document.error(("modules",), str(error)) from None
    task = read_native_task(document, record, database, replaced=replaced).mounted_at(bases)
    refuse_buried_regions(document, task, [("base", number, "region") for number in range(len(task.bases))])
    warn_of_places(document, _placed_slips(task, record))
    return task


def _placed_slips(task: Task, record: "TaskRecord") -> Slips:
    """Each where the file states the figure, which for a goal may be the task's own key."""
    for at, why in task_slips(task):
        inherited = at[0] == "goals" and at[-1] in ("payload", "uncertainty")
        yield at[-1:] if inherited and getattr(record.goals[int(at[1])], str(at[-1])) is None else at, why
    for number, base in enumerate(record.base or ()):
        # Whole numbers up to 3 are likely enough in rad.
        if base.yaw and abs(angle := max(base.yaw, key=abs)) > 3 and angle.is_integer():
            yield ("base", number, "yaw"), f"the yaw goes to {angle:g} rad; for degrees write '{angle:g} deg'"
    owners: list[tuple[Location, Any]] = [((), record), *((("goals", k), goal) for k, goal in enumerate(record.goals))]
    for place, owner in owners:
        if stated := owner.tolerance:
            yield from (
                ((*place, "tolerance", *at), why) for at, why in tolerance_slips(stated.position, stated.orientation)
            )


def is_database(document: Document) -> bool:
    """Whether a document defines modules, in either format, where a task would only name them."""
    # Both may do no more than extend another file, which then tells.
    for depth in range(MAX_EXTENDED):
        data = document.data
        if not isinstance(data, dict) or "goals" in data:
            return False
        if isinstance(data.get("modules"), list | dict) or (depth and "convention" in data):
            return True
        if data.get("extends") is None or (data.keys() - _SHARED_KEYS) & _task_keys():
            return False
        if not isinstance(source := data["extends"], str):
            return isinstance(source, list)
        from modsearch.formats.load_database import builtin_names

        try:
            if source.lower() in builtin_names():
                return True
            if os.path.isdir(path := task_path(source, document.folder)) or path.suffix.lower() == ".urdf":
                return True
            document = load_document(path)
        except ModsearchError:
            return False
    return False


def _task_keys() -> set[str]:
    from modsearch.formats.native.task_records import TaskRecord

    return set(TaskRecord.model_fields)


def example_tasks() -> dict[str, Path]:
    """The built-in example tasks, by name."""
    return {path.stem: path for path in sorted((builtin_folder() / "examples").glob("*.yaml"))}


def task_path(source: str | Path, folder: str | Path = "") -> Path:
    """The file that `source` names: a file of that name in `folder` if there is one, else a built-in example."""
    if not isinstance(source, str | os.PathLike):
        raise ModsearchError(f"a task is a path or an example's name, not {type(source).__name__}; see make_task")
    text = os.fspath(source)
    path = resolve_path(folder, text)
    if not os.path.exists(path) or os.path.isdir(path):
        examples = example_tasks()
        if text.lower() in examples:
            return examples[text.lower()]
        if not os.path.exists(path) and not path.suffix and len(Path(text).parts) == 1:
            raise ModsearchError(f"{text}: no such file or built-in example; {suggest(text, examples)}")
    return path
