"""Reading an assembly that was saved in CoBRA's JSON."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.files.document import Document, load_document
from modsearch.files.fields import Record, Text
from modsearch.formats.native.shape_records import check_rotation, to_rows
from modsearch.robot.assembly import Assembly
from modsearch.robot.database import Database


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
    try:
        arm = database.assemble(saved.moduleOrder)
    except ModsearchError as error:
        raise document.error(("moduleOrder",), str(error)) from None
    if saved.moduleConnection is not None and not _is_in_order(saved.moduleConnection, arm):
        cause = "each module's outlet must hold the inlet of the next in `moduleOrder`, and nothing else"
        raise document.error(("moduleConnection",), cause)
    if not saved.basePose:
        return arm, None
    with document.at("basePose", 0):
        return arm, np.array(check_rotation(to_rows(saved.basePose[0], 4)))


def _is_in_order(connections: list[list[Any]], arm: Assembly) -> bool:
    wanted = [
        [str(place), before.outlet.name or "outlet", str(place + 1), after.inlet.name or "inlet"]
        for place, (before, after) in enumerate(pairwise(arm.modules))
    ]
    given = [[str(item) for item in connection] for connection in connections]
    return len(given) == len(wanted) and all(w in given or [*w[2:], *w[:2]] in given for w in wanted)
