"""The modules that a space names: by id, by a pattern such as `X*`, or in its stock by part."""

from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from itertools import groupby

from modsearch.errors import ModsearchError, suggest
from modsearch.robot.database import Database
from modsearch.robot.module import Module
from modsearch.robot.ranges import THROUGH, Range

# Of a longer range, a pattern is tried on so many members.
_MOST_TRIED = 5000


def is_pattern(text: str) -> bool:
    """Whether a text has a wildcard: `*`, `?` or `[…]`."""
    return any(sign in text for sign in "*?[")


def matching_ids(db: Database | None, entries: Iterable[str]) -> tuple[str, ...]:
    """The ids that the entries name, each once. An entry that is an id is no pattern, whatever its characters.

    Without a database the entries stay as they are.
    """
    ids: list[str] = []
    for entry in entries:
        if db is None or entry in db or not is_pattern(entry):
            ids.append(entry if db is None else db[entry].id)
        elif matches := [id_ for module in db.by_id.values() for id_ in _matches(module, entry)]:
            ids += matches
        else:
            cased = any(fnmatchcase(id_.lower(), entry.lower()) for id_ in db.by_id)
            hint = "upper and lower case differ" if cased else suggest(entry, db.by_id)
            raise ModsearchError(f"no module of the database '{db.name}' matches '{entry}'; {hint}")
    return tuple(dict.fromkeys(ids))


def _matches(module: Module, pattern: str) -> Iterator[str]:
    """Its id if it matches; of a range, the id of each run of members that do."""
    if not isinstance(module, Range):
        yield from [module.id] * fnmatchcase(module.id, pattern)
        return
    if not is_pattern(pattern[0]) and module.id[0] != pattern[0]:
        return
    places = [*range(0, module.members - 1, module.members // _MOST_TRIED + 1), module.members - 1]
    runs = [(hit, list(run)) for hit, run in groupby(places, lambda k: fnmatchcase(module.name_at(k), pattern))]
    if len(runs) > 1 and len(places) < module.members:
        raise ModsearchError(f"'{pattern}' matches only some of the long range '{module.id}'; name them as FIRST..LAST")
    for run in (run for hit, run in runs if hit):
        yield THROUGH.join(dict.fromkeys(map(module.name_at, (run[0], run[-1]))))


def slot_ids(db: Database | None, slot: Iterable[str | None]) -> tuple[str | None, ...]:
    """As `matching_ids`, for a slot, in which None leaves the place empty."""
    return tuple(
        dict.fromkeys(id_ for entry in slot for id_ in ([None] if entry is None else matching_ids(db, [entry])))
    )


def stock_name(db: Database | None, name: str) -> str:
    """A key of the stock, which is a part or a module's id."""
    if db is None or any(_is_of_part(module, name) for module in db.modules):
        return name
    if isinstance(module := db[name], Range):
        raise ModsearchError(f"'{name}' is a range; stock is of one member, or of a `part` that all of them share")
    return module.id


def stock_owners(modules: Iterable[Module], stock: Mapping[str, int]) -> dict[Module, str]:
    """The key of the stock from which each limited module is taken."""
    owners = {}
    for module in modules if stock else ():
        names = [name for name in dict.fromkeys((module.part, module.id)) if name in stock]
        if len(names) > 1:
            raise ModsearchError(f"the stock names both the part '{names[0]}' and its variant '{names[1]}'; keep one")
        owners |= {module: names[0]} if names else {}
    return owners


def _is_of_part(module: Module, name: str) -> bool:
    if isinstance(module, Range):
        return module.purchase.part == name or module.place_of(name, "part") is not None
    return module.part == name
