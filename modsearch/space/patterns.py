"""The modules that a space names: by id, by a pattern such as `X*`, or in its stock by part."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from modsearch.errors import ModsearchError, suggest, warn
from modsearch.robot.database import Database, sold_id
from modsearch.robot.module import Module
from modsearch.robot.owned import is_of_part
from modsearch.robot.ranges import Range
from modsearch.space.range_patterns import matching_members


def is_pattern(text: str) -> bool:
    """Whether a text has a wildcard: `*`, `?` or `[…]`."""
    return any(sign in text for sign in "*?[")


def matching_ids(db: Database | None, entries: Iterable[str]) -> tuple[str, ...]:
    """The ids that the entries name, each once. An entry that is an id is no pattern, whatever its characters.

    Without a database the entries stay as they are.
    """
    ids: list[str] = []
    for entry in entries:
        if db is None:
            ids.append(entry)
        elif entry in db or not is_pattern(entry):
            db.entries(entry)  # raises for an unknown id
            ids.append(entry)
        elif matches := [id_ for module in db.by_id.values() for id_ in _matches(module, entry)]:
            ids += matches
        else:
            cased = any(fnmatchcase(id_.lower(), entry.lower()) for id_ in db.by_id)
            hint = "upper and lower case differ" if cased else suggest(entry, db.by_id)
            raise ModsearchError(f"no module of the database '{db.name}' matches '{entry}'; {hint}")
    return tuple(dict.fromkeys(ids))


def _matches(module: Module, pattern: str) -> list[str]:
    if isinstance(module, Range):
        return matching_members(module, pattern)
    return [module.id] * fnmatchcase(module.id, pattern)


def slot_ids(db: Database | None, slot: Iterable[str | None]) -> tuple[str | None, ...]:
    """As `matching_ids`, for a slot, in which None leaves the place empty."""
    return tuple(
        dict.fromkeys(id_ for entry in slot for id_ in ([None] if entry is None else matching_ids(db, [entry])))
    )


def stock_name(db: Database | None, name: str) -> str:
    """A key of the stock, which is a module's id or else a part."""
    if db is None:
        return name
    of_part = [module for module in db.modules if is_of_part(module, name)]
    if of_part and name not in db:
        return name
    if isinstance(db[name], Range):
        raise ModsearchError(f"'{name}' is a range; stock is of one member, or of a `part` that all of them share")
    for other in [m for m in of_part if not isinstance(m, Range) and sold_id(m) != name][:1]:
        warn(f"the stock of '{name}' is of that id, and not of '{other.id}'; give their `part` a name that is no id")
    return name


def stock_owners(db: Database, stock: Mapping[str, int]) -> dict[Module, str]:
    """The key of the stock from which each limited module is taken. An id also stands for its variants."""
    parts = {name for name in stock if name not in db and name not in db.left_out}
    owners: dict[Module, str] = {}
    for module in db.by_id.values() if stock else ():
        own = [module.part] * (module.part in parts) + [sold_id(module), module.id]
        names = [name for name in dict.fromkeys(own) if name in stock]
        if len(names) > 1:
            raise ModsearchError(f"the stock names both '{names[0]}' and its variant '{names[1]}'; keep one")
        if names:
            owners[module] = names[0]
    return owners
