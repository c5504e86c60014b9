"""Putting values into the page compactly, and so that text stays text."""

import base64
import json
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.files.output import jsonable

NAME_LENGTH, SENTENCE_LENGTH = 120, 1500


def script_json(value: Any) -> str:
    """ASCII JSON in which nothing can end a script element, or open a comment."""
    return json.dumps(jsonable(value), allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")


def packed(values: Array, kind: str = "<f4") -> str:
    """An array's numbers in row order, as base64."""
    return base64.b64encode(np.asarray(values).astype(kind).tobytes()).decode()


def clipped(text: str, length: int = NAME_LENGTH) -> str:
    """At most `length` characters. The middle goes, since ids often differ only at an end."""
    if len(text) <= length:
        return text
    return f"{text[: length // 2]}…{text[len(text) - (length - 1) // 2 :]}"


def spread(count: int, most: int) -> list[int]:
    """Up to `most` of the numbers below `count`, evenly spaced from the first to the last."""
    return list(np.linspace(0, count - 1, max(min(count, most), 0)).round().astype(int).tolist())
