"""A task file that `extends` another."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pydantic import ConfigDict

from modsearch.errors import ModsearchError
from modsearch.files.document import Document, load_document
from modsearch.files.fields import FormatVersion, Record, Text

MAX_EXTENDED = 32


class _Head(Record):
    model_config = ConfigDict(extra="ignore")

    format: FormatVersion = 1
    extends: Text | None = None


def with_inherited(document: Document, find: Callable[[str, Path], Path]) -> Document:
    """The task with every key that it leaves to the files that it extends, which `find` locates from a folder."""
    chain = [document]
    seen = [os.path.realpath(document.folder / Path(document.label).name)]
    while (source := (child := chain[-1]).parse(_Head).extends) is not None:
        try:
            path = find(source, child.folder)
            if (real := os.path.realpath(path)) in seen:
                names = [Path(each.label).name for each in chain[seen.index(real) :]]
                raise ModsearchError(f"the tasks extend each other in a cycle: {' → '.join([*names, names[0]])}")
            if len(chain) > MAX_EXTENDED:
                raise ModsearchError(f"more tasks are extended than the limit of {MAX_EXTENDED}")
            parent = replace(load_document(path), doubts=document.doubts)
        except ModsearchError as error:
            raise child.error(("extends",), str(error)) from None
        if isinstance(parent.data, dict) and "header" in parent.data:
            raise child.error(("extends",), f"{path} is a CoBRA task, and only a native one can be extended")
        if isinstance(parent.data, dict) and isinstance(parent.data.get("modules"), list | dict):
            raise child.error(("extends",), f"{path} is a module database; give it as `modules`")
        chain.append(parent)
        seen.append(real)
    sources = {key: each for each in reversed(chain) for key in each.data}
    inherited = {key: each for key, each in sources.items() if each is not document}
    return replace(document, data={key: each.data[key] for key, each in sources.items()}, inherited=inherited)
