"""The options that several commands share, and the task, space or assembly that they describe."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from modsearch.errors import ModsearchError, warn

if TYPE_CHECKING:
    from modsearch.arrays import Array
    from modsearch.files.document import Document
    from modsearch.robot.assembly import Assembly
    from modsearch.robot.database import Database
    from modsearch.space.options import SpaceOptions
    from modsearch.space.space import Space
    from modsearch.tasks.task import Task


def _rule(flag: str, meaning: str) -> Any:
    return typer.Option(flag, metavar="N", help=meaning, show_default=False)


TaskArgument = Annotated[
    str, typer.Argument(metavar="TASK", help="A task file, native or CoBRA's, or a built-in example's name.")
]
SourceArgument = Annotated[
    str, typer.Argument(metavar="TASK", help="A task or a database: a file, or a built-in name.")
]
DbOption = Annotated[
    str | None, typer.Option("--db", metavar="DB", help="A database's name or path; replaces the task's.")
]
BaseOption = Annotated[
    list[str] | None,
    typer.Option(
        "--base",
        metavar="X,Y,Z[,ROLL,PITCH,YAW]",
        help="Where the arm is mounted, in m and rad (or 90deg). Repeat it for a choice of bases.",
    ),
]
BaseRegionOption = Annotated[
    bool, typer.Option("--base-region", help="For a CoBRA task: choose the base within its basePlacement's tolerance.")
]
AssemblyOption = Annotated[
    str | None,
    typer.Option(
        "--assembly",
        metavar="A",
        help="Module ids joined by commas or spaces, base first; or an .hrdf, .urdf, DH table or CoBRA assembly.",
    ),
]
ToolOption = Annotated[
    str | None, typer.Option("--tool", metavar="LINK", help="For a URDF file: the link that is the tool frame.")
]
RootOption = Annotated[
    str | None, typer.Option("--root", metavar="LINK", help="For a URDF file: the link that is mounted at the base.")
]
SrdfOption = Annotated[
    str | None, typer.Option("--srdf", metavar="FILE", help="For a URDF file: its SRDF, with the links that may touch.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print strict JSON in place of a table.")]
MinDofOption = Annotated[int | None, _rule("--min-dof", "The fewest joints.")]
MaxDofOption = Annotated[int | None, _rule("--max-dof", "The most joints.")]
MinLinksBetweenJointsOption = Annotated[
    int | None, _rule("--min-links-between-joints", "The fewest links between two joint modules.")
]
MaxLinksBetweenJointsOption = Annotated[
    int | None, _rule("--max-links-between-joints", "The most links between two joint modules.")
]
MaxLinksBeforeFirstJointOption = Annotated[
    int | None, _rule("--max-links-before-first-joint", "The most links after the base.")
]
MaxLinksAfterLastJointOption = Annotated[
    int | None, _rule("--max-links-after-last-joint", "The most links before the end effector.")
]
MaxModulesOption = Annotated[int | None, _rule("--max-modules", "The most modules, with base and end effector.")]
UseOption = Annotated[
    list[str] | None,
    typer.Option("--use", metavar="ID,…", help="Build from these modules only: ids, or patterns such as 'X*'."),
]
StockOption = Annotated[
    list[str] | None,
    typer.Option("--stock", metavar="ID=N,…", help="The most pieces; other modules may repeat freely."),
]
OwnOption = Annotated[
    list[str] | None, typer.Option("--own", metavar="ID=N,…", help="Pieces that cost nothing in to_buy, by id or part.")
]
MotionOption = Annotated[
    bool | None,
    typer.Option("--motion/--no-motion", help="Require a timed motion through the goals.", show_default=False),
]
CollisionsOption = Annotated[
    bool | None,
    typer.Option(
        "--collisions/--no-collisions", help="Check against the arm itself and obstacles.", show_default=False
    ),
]

_TABLE_SUFFIXES = (".yaml", ".yml", ".json", ".csv", ".osim", ".sdf", ".srdf")
URDF_SUFFIXES = (".urdf", ".xacro", ".xml")
_MOST_WORDS = 12  # in one id


def task_from_options(
    source: "str | Document",
    db: str | None = None,
    base: "Sequence[str | Array] | None" = None,
    *,
    motion: bool | None = None,
    collisions: bool | None = None,
    base_region: bool = False,
    use: list[str] | None = None,
    stock: list[str] | None = None,
    own: list[str] | None = None,
    **rules: int | None,
) -> "Task":
    """The task, with each given flag in place of the file's value. `rules` are `min_dof` and so on."""
    from dataclasses import replace

    from modsearch.files.document import Document, load_document
    from modsearch.formats.load_task import read_task, task_path

    if base and base_region:
        raise ModsearchError("--base fixes the base, and --base-region lets it move; give one of them")
    document = source if isinstance(source, Document) else load_document(task_path(source))
    replaced = [key for key, value in (("use", use), ("stock", stock), ("owned", own)) if value]
    task = read_task(document, db=db, bases=_base_poses(base), replaced=replaced, base_region=base_region)
    task = replace(task, space_options=_space_options(task.space_options, task.database, use, stock, rules))
    if own:
        from modsearch.robot.owned import owned_parts, part_named

        pieces = _pieces("--own", own, partial(part_named, task.database))
        task = replace(task, owned=owned_parts(task.database, pieces))
    return with_flags(task, None, motion, collisions)


def with_flags(task: "Task", base: list[str] | None, motion: bool | None, collisions: bool | None) -> "Task":
    """A task that has been read, with each of these flags that was given."""
    from dataclasses import replace

    return replace(
        task.mounted_at(_base_poses(base)),
        motion=task.motion if motion is None else motion,
        collisions=task.collisions if collisions is None else collisions,
    )


def space_from_arguments(
    source: str,
    db: str | None = None,
    *,
    use: list[str] | None = None,
    stock: list[str] | None = None,
    **rules: int | None,
) -> "Space":
    """The space of `source`, a task or a database, under the flags that were given."""
    from modsearch.robot.database import Database
    from modsearch.space.options import SpaceOptions
    from modsearch.space.space import space_from_options

    found = _task_or_database(source)
    if not isinstance(found, Database):
        return task_from_options(
            found, db, None, motion=None, collisions=None, base_region=False, use=use, stock=stock, own=None, **rules
        ).space
    if db is not None:
        raise ModsearchError(f"--db replaces a task's database, and '{source}' is a database itself")
    return space_from_options(found, _space_options(SpaceOptions(), found, use, stock, rules))


def assembly_from_option(
    text: str, task: "Task", *, tool: str | None = None, root: str | None = None, srdf: str | None = None
) -> "Assembly":
    """The arm that `--assembly` names. The task's overrides are not applied: see `Task.adjust`."""
    return mounted_assembly_from_option(text, task, tool, root, srdf)[0]


def mounted_assembly_from_option(
    text: str, task: "Task", tool: str | None, root: str | None, srdf: str | None
) -> "tuple[Assembly, Array | None]":
    """The same, with the world pose (4, 4) of its base if its file states one."""
    from modsearch.files.text import resolve_path

    ids, saved = _module_ids(text, task.database), None
    is_listed = task.database is not None and all(id_ in task.database for id_ in ids)
    path = resolve_path("", text.strip())
    if not is_listed and path.suffix.lower() in URDF_SUFFIXES:
        from modsearch.formats.load_arm import load_fixed_arm

        arm = load_fixed_arm(path, tool=tool, root=root, srdf=srdf)
        print(f"{arm.modules[-1].name}, after {arm.dof} joint{'s' * (arm.dof != 1)}", file=sys.stderr)
        return arm, None
    if (tool, root, srdf) != (None, None, None):
        raise ModsearchError("--tool, --root and --srdf are for a URDF file given as --assembly")
    if not is_listed:
        if path.suffix.lower() == ".hrdf":
            from modsearch.formats.hrdf.reader import load_hrdf

            return load_hrdf(path), None
        if path.suffix.lower() == ".json":
            from modsearch.formats.cobra.assembly_reader import saved_assembly

            saved = saved_assembly(path)
        if path.suffix.lower() in _TABLE_SUFFIXES and saved is None:
            from modsearch.formats.load_arm import load_fixed_arm

            return load_fixed_arm(path), None
    if task.database is None:
        raise ModsearchError(f"the task '{task.name}' names no modules; give a database with --db")
    if saved is not None:
        from modsearch.formats.cobra.assembly_reader import read_assembly

        return read_assembly(saved, task.database)
    try:
        return task.database.assemble(ids), None
    except ModsearchError as error:
        raise ModsearchError(f"--assembly: {error}") from None


def _task_or_database(source: str) -> "Document | Database":
    from modsearch.formats.load_database import load_db

    return task_document(source) or load_db(source)


def task_document(source: str) -> "Document | None":
    """The task that `source` names; None if it names a database, or an arm."""
    import os

    from modsearch.errors import suggest
    from modsearch.files.document import load_document
    from modsearch.files.text import resolve_path
    from modsearch.formats.load_database import builtin_names
    from modsearch.formats.load_task import example_tasks, is_database, task_path

    path = resolve_path("", source)
    if source.lower() in builtin_names() or path.suffix.lower() == ".urdf":
        return None
    if source.lower() in example_tasks() or (os.path.exists(path) and not os.path.isdir(path)):
        document = load_document(task_path(source))
        is_arm = isinstance(document.data, dict) and "convention" in document.data
        return None if is_arm or is_database(document) else document
    if not os.path.exists(path) and not path.suffix and len(path.parts) == 1:
        hint = suggest(source, [*builtin_names(), *example_tasks()])
        raise ModsearchError(f"{source}: no such file, built-in database or example; {hint}")
    return None


def _items(texts: list[str], database: "Database | None" = None) -> list[str]:
    """What commas separate; spaces do too, unless they are part of an id."""
    items = [item.strip() for text in texts for item in text.split(",") if item.strip()]
    if database is None:
        return items
    from modsearch.space.patterns import is_pattern

    words = [item.split() for item in items]
    return [
        id_
        for item, parts in zip(items, words, strict=True)
        for id_ in (parts if item not in database and all(p in database or is_pattern(p) for p in parts) else [item])
    ]


def _module_ids(text: str, database: "Database | None") -> list[str]:
    """What commas or spaces separate. Words that make an id together stay together."""
    ids = []
    for item in _items([text]):
        words = [item] if database is None or item in database else item.split()
        while words:
            counts = range(min(len(words), _MOST_WORDS), 1, -1)
            count = next((k for k in counts if " ".join(words[:k]) in (database or ())), 1)
            ids.append(" ".join(words[:count]))
            del words[:count]
    return ids


def _base_poses(bases: "Sequence[str | Array] | None") -> "list[Array]":
    return [_base_pose(base) if isinstance(base, str) else base for base in bases or ()]


def _base_pose(text: str) -> "Array":
    from modsearch.files.fields import to_number
    from modsearch.files.values import BadValue
    from modsearch.geometry.poses import make_pose, rotation_from_rpy

    parts = text.strip("[] ").split(",")
    if len(parts) not in (3, 6):
        raise ModsearchError(f"--base {text}: needs x,y,z or x,y,z,roll,pitch,yaw, with decimal points")
    try:
        numbers = [to_number(part) for part in parts]
    except BadValue as problem:
        raise ModsearchError(f"--base {text}: {problem}") from None
    if abs(angle := max(numbers[3:], key=abs, default=0.0)) > 7:
        warn(f"--base {text}: an angle of {angle:g} rad is more than a turn; for degrees write {angle:g}deg")
    return make_pose(numbers[:3], rotation_from_rpy(numbers[3:] or (0, 0, 0)))


def _space_options(
    options: "SpaceOptions",
    database: "Database | None",
    use: list[str] | None,
    stock: list[str] | None,
    rules: dict[str, int | None],
) -> "SpaceOptions":
    from dataclasses import replace

    from modsearch.space.patterns import matching_ids, stock_name

    given = {name: value for name, value in rules.items() if value is not None}
    options = replace(options, max_modules=given.pop("max_modules", options.max_modules))
    if options.slots is not None and (given or use):
        flag = next(iter(given), "use").replace("_", "-")
        raise ModsearchError(f"--{flag} does not apply to this task, whose space is given by slots")
    options = replace(options, rules=replace(options.rules, **given))
    if use:
        if not (ids := _items(use, database)):
            raise ModsearchError("--use names no module")
        try:
            options = replace(options, use=matching_ids(database, ids))
        except ModsearchError as error:
            raise ModsearchError(f"--use: {error}") from None
    return replace(options, stock=_pieces("--stock", stock, partial(stock_name, database))) if stock else options


def _pieces(flag: str, texts: list[str], check_name: Callable[[str], str]) -> tuple[tuple[str, int], ...]:
    pieces: dict[str, int] = {}
    for item in _items(texts):
        id_, _, count = (part.strip() for part in item.rpartition("="))
        if not (id_ and count.isdecimal() and len(count) < 10):
            raise ModsearchError(f"{flag}: write id=pieces, with a whole number from 0 up, not '{item}'")
        if id_ in pieces:
            raise ModsearchError(f"{flag}: '{id_}' is repeated")
        try:
            check_name(id_)
        except ModsearchError as error:
            raise ModsearchError(f"{flag}: {error}") from None
        pieces[id_] = int(count)
    return tuple(sorted(pieces.items()))
