"""The XML of an HRDF file: its elements from base to tip, with includes spliced in."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import NoReturn, Self

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError, suggest, warn
from modsearch.files.formula import evaluate
from modsearch.files.text import resolve_path
from modsearch.files.xml_tree import XmlElement
from modsearch.formats.native.shape_records import check_rotation
from modsearch.geometry.poses import make_pose, rotation_from_rpy

MAX_FILE_BYTES = 1_000_000
MAX_ELEMENTS = 500
MAX_INCLUDES = 64
MAX_NESTING = 64
MAX_MAGNITUDE = 1e9
NEWEST_VERSION = (1, 6)

INERTIA_KEYS = ("ixx", "iyy", "izz", "ixy", "ixz", "iyz")
_BODY_KEYS = ("mass", "com_rot", "com_trans", *INERTIA_KEYS, "tag")
_OVERRIDE_KEYS = (*_BODY_KEYS, "mass_offset", "com_trans_offset")
# Each element's required attributes, and the others that it takes.
_ATTRIBUTES = {
    "robot": ((), ("version", "rot", "trans", "description")),
    "actuator": (("type",), _OVERRIDE_KEYS),
    "bracket": (("type",), _OVERRIDE_KEYS),
    "link": (("type", "extension", "twist"), ("input", "output", *_OVERRIDE_KEYS)),
    "end-effector": ((), ("type", "output_rot", "output_trans", *_OVERRIDE_KEYS)),
    "rigid-body": (("mass",), ("output_rot", "output_trans", "mesh_path", "mesh_rot", "mesh_trans", *_BODY_KEYS)),
    "joint": (("axis",), ("gear_ratio", "tag")),
    "include": (("path",), ()),
    "output": ((), ("rot", "trans")),
}


@dataclass(eq=False)
class Element(XmlElement):
    """An element of HRDF. `sides` has each of its outputs that the arm does not go on from, with what is on it."""

    sides: tuple[tuple["Element", list["Element"]], ...] = ()

    def opened(self, ancestors: list[Self]) -> None:
        """Refuse what HRDF does not have."""
        # Editors add attributes of XML's own, such as xmlns:xsi.
        self.attributes = {key: text for key, text in self.attributes.items() if ":" not in key and key != "xmlns"}
        if len(ancestors) >= 2 * MAX_NESTING:
            self.fail("", f"elements nest deeper than the limit of {MAX_NESTING}")
        if not ancestors:
            _check_root(self)
        check_attributes(self)

    def place(self, key: str = "") -> str:
        """The file, line and attribute, for a message."""
        return f"{self.path}, line {self.line}: <{self.tag}> {key}".rstrip()

    def fail(self, key: str, cause: str) -> NoReturn:
        """Refuse the attribute `key`, or with "" the element."""
        raise ModsearchError(f"{self.place(key)}: {cause}") from None

    def word(self, key: str, choices: list[str], default: str = "") -> str:
        """The one of `choices` that the attribute spells, in any letter case."""
        text = self.attributes.get(key, default).strip()
        for choice in choices:
            if choice.lower() == text.lower():
                return choice
        self.fail(key, f"unknown value '{text}'; {suggest(text, choices)}")

    def number(self, key: str, default: float = 0.0) -> float:
        """The value of a formula."""
        return self._evaluate(key, self.attributes[key]) if key in self.attributes else default

    def translation(self, key: str) -> Array:
        """Three numbers (3,), in m."""
        return np.array(self._numbers(key, 3)) if key in self.attributes else np.zeros(3)

    def rotation(self, key: str) -> Array:
        """Nine numbers, row by row, or a product such as `Ry(pi/2)*Rz(pi)`, as (3, 3)."""
        text = self.attributes.get(key, "Rx(0)")
        if "R" not in text:
            rows = np.reshape(self._numbers(key, 9), (3, 3))
            try:
                check_rotation(rows.tolist())
            except ModsearchError as error:
                self.fail(key, str(error))
            return rows
        rotation = np.eye(3)
        for factor in re.split(r"\*(?=\s*R)", text):
            if not (match := re.fullmatch(r"R([xyz])\s*\((.*)\)", factor.strip(), re.DOTALL)):
                self.fail(key, f"'{factor.strip()[:40]}' is not Rx(…), Ry(…) or Rz(…)")
            angle = self._evaluate(key, match[2])
            rotation = rotation @ rotation_from_rpy([angle * (axis == match[1]) for axis in "xyz"])
        return rotation

    def pose(self, prefix: str = "") -> Array:
        """The pose (4, 4) in the attributes `trans` and `rot` that start with `prefix`."""
        return make_pose(self.translation(f"{prefix}trans"), self.rotation(f"{prefix}rot"))

    def _numbers(self, key: str, count: int) -> list[float]:
        words = self.attributes[key].split()
        if len(words) != count:
            self.fail(key, f"needs {count} numbers with spaces between them, not {len(words)}")
        return [self._evaluate(key, word) for word in words]

    def _evaluate(self, key: str, text: str) -> float:
        try:
            value = evaluate(text, strict=True)
        except ModsearchError as error:
            self.fail(key, str(error))
        if math.fabs(value) > MAX_MAGNITUDE:
            self.fail(key, f"{value:g} is above the limit of {MAX_MAGNITUDE:g}")
        return value


def read_elements(path: Path) -> tuple[Element, list[Element]]:
    """The root, and the elements of its chain. An `output` is folded into the element that holds it."""
    root = Element.read(path, limit=MAX_FILE_BYTES)
    elements: list[Element] = []
    tags = set()
    for element in _chain(root, (os.path.realpath(path),), [MAX_INCLUDES]):
        if len(elements) == MAX_ELEMENTS:
            element.fail("", f"an arm may have at most {MAX_ELEMENTS} elements")
        if (tag := element.attributes.get("tag")) is not None and tag in tags:
            element.fail("tag", f"the tag '{tag}' is repeated")
        tags.add(tag)
        elements.append(element)
    return root, elements


def _chain(
    parent: Element, open_files: tuple[str, ...], includes_left: list[int], followed: bool = False
) -> Iterator[Element]:
    """The elements inside `parent`. If more have `followed` it, an `output` in it would be a branch."""
    if len(open_files) > MAX_NESTING:
        parent.fail("", f"outputs and includes nest deeper than the limit of {MAX_NESTING}")
    for place, element in enumerate(parent.children):
        more = followed or place + 1 < len(parent.children)
        if element.tag in ("robot", "output"):
            element.fail("", f"cannot stand inside <{parent.tag}>")
        for child in element.children:
            if child.tag != "output" or element.tag not in ("rigid-body", "bracket"):
                child.fail("", "only <output> nests, and only inside a <rigid-body> or <bracket>")
        if element.children and more:
            element.fail("", "the robot branches here: put what follows inside one of its outputs")
        if element.tag == "include":
            included = _included(element, open_files, includes_left)
            yield from _chain(included, (*open_files, os.path.realpath(included.path)), includes_left, more)
        elif element.children:
            outputs = [(output, list(_chain(output, (*open_files, ""), includes_left))) for output in element.children]
            output, following = outputs.pop(_main_output(element, [elements for _, elements in outputs]))
            yield replace(_with_output(element, output), sides=tuple(outputs))
            yield from following
        else:
            yield element


def _main_output(element: Element, outputs: list[list[Element]]) -> int:
    """The output that has joints, else the first with an end effector, else the first with anything."""
    if len(outputs) > 1 and element.tag == "bracket":
        element.fail("", "a bracket has only one output")
    tags = [{part.tag for part in parts} for parts in outputs]
    moving = [not some.isdisjoint(("actuator", "joint")) for some in tags]
    if sum(moving) > 1:
        element.fail("", "the robot branches here: several outputs have joints, and modsearch reads only serial arms")
    return max(range(len(tags)), key=lambda k: (moving[k], "end-effector" in tags[k], bool(tags[k])))


def _with_output(element: Element, output: Element) -> Element:
    if both := [key for key in ("output_rot", "output_trans") if key in element.attributes]:
        element.fail(both[0], "give either this or an <output>, not both")
    if output.attributes and element.tag == "bracket":
        output.fail("", "a bracket's output has a fixed pose")
    output.pose()  # so that a fault names the line that it is on
    moved = {f"output_{key}": text for key, text in output.attributes.items()}
    return replace(element, attributes=element.attributes | moved)


def _included(element: Element, open_files: tuple[str, ...], includes_left: list[int]) -> Element:
    text = element.attributes["path"]
    if PureWindowsPath(text).anchor or text.startswith("~"):
        element.fail("path", "must be relative to this file")
    path = resolve_path(element.path.parent, text)
    if not os.path.isfile(path):
        element.fail("path", f"the file '{text}' is missing (looked for {path})")
    if os.path.realpath(path) in open_files:
        element.fail("path", f"'{text}' includes itself")
    includes_left[0] -= 1
    if includes_left[0] < 0:
        element.fail("", f"an arm may have at most {MAX_INCLUDES} includes")
    return Element.read(path, limit=MAX_FILE_BYTES)


def check_attributes(element: Element) -> None:
    """Refuse an unknown element, and unknown or missing attributes."""
    if element.tag not in _ATTRIBUTES:
        element.fail("", f"unknown element; {suggest(element.tag, _ATTRIBUTES)}")
    required, optional = _ATTRIBUTES[element.tag]
    for key in element.attributes:
        if key not in (*required, *optional):
            element.fail(key, f"unknown attribute; {suggest(key, (*required, *optional))}")
    for key in required:
        if key not in element.attributes:
            element.fail("", f"the attribute '{key}' is missing")


def _check_root(element: Element) -> None:
    if element.tag != "robot":
        element.fail("", "an HRDF file starts with <robot>")
    version = element.attributes.get("version", "1.0.0").strip()
    if not (match := re.fullmatch(r"1\.([0-9]{1,3})(\.[0-9]+)?", version)):
        element.fail("version", f"'{version}' is unknown; modsearch reads 1.0.0 to 1.6.0")
    if (1, int(match[1])) > NEWEST_VERSION:
        warn(f"{element.place('version')}: {version} is newer than 1.6.0, and is read as 1.6.0")
