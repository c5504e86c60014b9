"""The modules that a space's `use` names, by id or by a pattern such as `X*`."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from modsearch.errors import ModsearchError, suggest
from modsearch.robot.database import Database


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
        elif matches := [id_ for id_ in db.by_id if fnmatchcase(id_, entry)]:
            ids += matches
        else:
            cased = any(fnmatchcase(id_.lower(), entry.lower()) for id_ in db.by_id)
            hint = "upper and lower case differ" if cased else suggest(entry, db.by_id)
            raise ModsearchError(f"no module of the database '{db.name}' matches '{entry}'; {hint}")
    return tuple(dict.fromkeys(ids))
