"""Reading an assembly that was saved in CoBRA's JSON."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.files.document import Document, load_document
from modsearch.files.fields import Record, Text
from modsearch.formats.cobra.assembly_writer import connections, connector_names
from modsearch.formats.native.shape_records import check_rotation, to_rows
from modsearch.robot.assembly import Assembly
from modsearch.robot.database import Database
from modsearch.robot.variants import REVERSED


class _Saved(Record):
    moduleSet: Text = ""
    moduleOrder: list[Text]
    moduleConnection: list[list[Any]] | None = None
    basePose: list[Any] | None = None


def saved_assembly(path: Path) -> Document | None:
    """The file's document, if it holds an assembly."""
    document = load_document(path)
    return document if isinstance(document.data, dict) and "moduleOrder" in document.data else None


def read_assembly(document: Document, database: Database) -> tuple[Assembly, Array | None]:
    """The serial arm, of the modules in `database`, and the world pose (4, 4) of its base if the file has one."""
    # Other tools store more, such as a format's version.
    known = {key: value for key, value in document.data.items() if key in _Saved.model_fields}
    saved = replace(document, data=known).parse(_Saved)
    if saved.moduleSet and saved.moduleSet != database.name:
        document.warn(("moduleSet",), f"the modules are taken from '{database.name}', not from '{saved.moduleSet}'")
    given = None if saved.moduleConnection is None else _as_text(saved.moduleConnection)
    try:
        arm = database.assemble(_as_mounted(saved.moduleOrder, given, database))
    except ModsearchError as error:
        raise document.error(("moduleOrder",), str(error)) from None
    if given is not None and not _is_in_order(given, arm):
        cause = "each module must hold the next in `moduleOrder` and nothing else, outlet first only if reversible"
        raise document.error(("moduleConnection",), cause)
    if not saved.basePose:
        return arm, None
    with document.at("basePose", 0):
        return arm, np.array(check_rotation(to_rows(saved.basePose[0], 4)))


def _as_mounted(ids: list[str], given: list[list[str]] | None, database: Database) -> list[str]:
    """The ids, with `@reversed` where the connections say so or, without any, where only that way round mates."""
    ends = {tuple(each[:3]): each[3] for c in given or () if len(c) == 4 for each in (c, [*c[2:], *c[:2]])}
    mounted: list[str] = []
    for place, id_ in enumerate(ids):
        ways = [database[way] for way in (id_, id_ + REVERSED) if way in database]
        if mounted and mounted[-1] in database:
            before = database[mounted[-1]]
            inlet = ends.get((str(place - 1), connector_names(before)[1], str(place)))
            ways.sort(key=lambda way: (connector_names(way)[0] != inlet, not before.mates(way)))
        mounted.append(ways[0].id if ways else id_)
    return mounted


def _is_in_order(given: list[list[str]], arm: Assembly) -> bool:
    wanted = _as_text(connections(arm))
    return len(given) == len(wanted) and all(w in given or [*w[2:], *w[:2]] in given for w in wanted)


def _as_text(rows: list[list[Any]]) -> list[list[str]]:
    return [[str(item) for item in row] for row in rows]
