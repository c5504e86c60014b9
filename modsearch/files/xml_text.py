"""What the XML formats share: numbers that read back exactly, and text that stays text."""

import re
from collections.abc import Iterable
from xml.etree import ElementTree

# XML 1.0 cannot hold these, escaped or not.
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

Value = str | float | Iterable[float] | None


def number_text(value: float) -> str:
    """Fifteen digits, which drops the noise of rounding and nothing else."""
    return f"{value + 0.0:.15g}"


def without_noise(values: Iterable[float]) -> list[float]:
    """Lengths (m), angles (rad) or direction cosines, with what only rounding left of a zero removed."""
    return [0.0 if abs(value) < 1e-14 else value for value in values]


def add(parent: ElementTree.Element | None, tag: str, /, **attributes: Value) -> ElementTree.Element:
    """A new element under `parent`. Attributes that are None are left out."""
    texts = {key: _text(value) for key, value in attributes.items() if value is not None}
    return ElementTree.Element(tag, texts) if parent is None else ElementTree.SubElement(parent, tag, texts)


def document_text(root: ElementTree.Element) -> str:
    """The indented document, to be stored as UTF-8."""
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _text(value: str | float | Iterable[float]) -> str:
    if isinstance(value, str):
        return _ILLEGAL.sub("\ufffd", value)
    return " ".join(map(number_text, value)) if isinstance(value, Iterable) else number_text(value)
