"""Warning of slips of unit as a file is loaded."""

import re
from collections.abc import Iterable
from pathlib import Path

from modsearch.errors import warn
from modsearch.files.document import Document
from modsearch.files.values import Location
from modsearch.robot.database import sold_id, telling_members
from modsearch.robot.module import Module
from modsearch.robot.slips import module_slips

# A file that is in mm throughout would otherwise bury the answer.
_MOST_WARNINGS = 12


def warn_of_modules(modules: Iterable[Module], label: str | Path) -> None:
    """Warn of the slips in the modules of the file `label`."""
    judged = (module for entry in dict.fromkeys(modules) for module in telling_members(entry))
    slips = list(dict.fromkeys(f"module '{sold_id(m)}': {slip}" for m in judged for slip in module_slips(m)))
    if Path(label).suffix.lower() in (".urdf", ".xacro", ".xml", ".hrdf"):
        slips = [re.sub(r"for (.*) write .*", r"is the figure in \1?", slip) for slip in slips]
    for slip in _shown(slips):
        warn(f"{label}: {slips[slip]}")
    _tell_of_rest(len(slips), label)


def warn_of_places(document: Document, slips: Iterable[tuple[Location, str]]) -> None:
    """Warn of slips at these places. A document that is being checked collects them all."""
    found = list(dict.fromkeys(slips))
    checking = document.doubts is not None
    for slip in range(len(found)) if checking else _shown([cause for _, cause in found]):
        document.warn(*found[slip], "unit")
    _tell_of_rest(0 if checking else len(found), document.label)


def _shown(messages: list[str]) -> list[int]:
    """The numbers of those to show. The first of each kind has a place before any second one."""
    firsts: dict[str, int] = {}
    for number, message in enumerate(messages):
        firsts.setdefault(re.sub(r"'.*?'|[-+.\de]*\d", "", message), number)
    return sorted(list(dict.fromkeys([*firsts.values(), *range(len(messages))]))[:_MOST_WARNINGS])


def _tell_of_rest(count: int, label: str | Path) -> None:
    if count > _MOST_WARNINGS:
        warn(f"{label}: {count - _MOST_WARNINGS:,} more figures may be in the wrong unit; `modsearch check` lists them")
