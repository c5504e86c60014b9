"""An XML file as a tree of elements that know their lines."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn, Self

# Not ElementTree, which keeps no lines. Both it and lxml refuse undeclared prefixes, which Gazebo's tags have.
from xml.parsers import expat

from modsearch.errors import ModsearchError
from modsearch.files.text import MAX_TEXT_BYTES, read_text

MAX_ELEMENTS = 100_000


@dataclass(eq=False)
class XmlElement:
    """An element that starts on `line` of `path`. Each format has a subclass that reads its attributes."""

    tag: str
    attributes: dict[str, str]
    path: Path
    line: int
    children: list[Self] = field(default_factory=list)

    def opened(self, ancestors: list[Self]) -> None:
        """Called at the start tag, with the elements around it from the root inwards. It may refuse the file."""

    @classmethod
    def read(cls, path: Path, *, limit: int = MAX_TEXT_BYTES) -> Self:
        """The root element of a file of at most `limit` bytes."""
        text = read_text(path, limit=limit)
        body = text.lstrip()
        if not body:
            raise ModsearchError(f"{path}: the file is empty")
        skipped = text.count("\n", 0, len(text) - len(body))
        parser = expat.ParserCreate()
        roots: list[Self] = []
        ancestors: list[Self] = []
        count = characters = 0

        def start(tag: str, attributes: dict[str, str]) -> None:
            nonlocal count, characters
            if (count := count + 1) > MAX_ELEMENTS:
                refuse(f"has more elements than the limit of {MAX_ELEMENTS:,}")
            # A DOCTYPE's default attributes multiply as entities do.
            characters += sum(len(key) + len(value) for key, value in attributes.items())
            if characters > MAX_TEXT_BYTES:
                refuse(f"default attributes expand past the limit of {MAX_TEXT_BYTES / 1e6:g} MB")
            element = cls(tag, attributes, path, parser.CurrentLineNumber + skipped)
            element.opened(ancestors)
            (ancestors[-1].children if ancestors else roots).append(element)
            ancestors.append(element)

        def refuse(cause: str) -> NoReturn:
            raise ModsearchError(f"{path}, line {parser.CurrentLineNumber + skipped}: {cause}") from None

        parser.StartElementHandler = start
        parser.EndElementHandler = lambda _: ancestors.pop()
        parser.EntityDeclHandler = lambda *_: refuse("XML entities are not read")
        try:
            # The declaration says nothing that is still needed, and is often mistyped.
            parser.Parse(re.sub(r"\A<\?xml[^>\n]*\?>", "", body), True)
        except expat.ExpatError as error:
            refuse(f"not valid XML: {expat.ErrorString(error.code)}")
        return roots[0]
