"""A reader for the meshes of VRML 2.0: `IndexedFaceSet` nodes, under `Transform` nodes, with DEF and USE."""

import re
from dataclasses import dataclass, field

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.files.values import MAX_DEPTH
from modsearch.geometry.polygons import triangulated
from modsearch.geometry.poses import make_pose, moved_points, rotation_from_rpy, rotation_with_z

MAX_NODES = 100_000

_COMMENT_OR_STRING = re.compile(r'#[^\n]*|"[^"\\]*+(?:\\.[^"\\]*+)*+"?', re.DOTALL)
# A run of numbers is one token.
_TOKEN = re.compile(r"(?P<numbers>[-+.0-9][-+.0-9eE,\s]*+)|[][{}]|[^][{},\s]+")
_UNSUPPORTED = {"Box", "Cone", "Cylinder", "Sphere", "ElevationGrid", "Extrusion", "Inline", "PROTO"}
_NUMERIC = {"point", "coordIndex", "translation", "rotation", "scale", "center", "scaleOrientation", "whichChoice"}


@dataclass
class _Node:
    type: str
    start: int
    name: str = ""
    numbers: dict[str, list[str]] = field(default_factory=dict)
    children: list["_Node"] = field(default_factory=list)


def read_vrml(text: str, label: str, max_triangles: int) -> list[tuple[Array, Array]]:
    """Vertices (n, 3) and triangles (m, 3) of each face set that the scene shows."""
    if not re.match(r"\s*#VRML\s+V2\.0", text, re.IGNORECASE):
        raise ModsearchError(f"{label}: not VRML 2.0, whose first line is '#VRML V2.0 utf8'")
    text = _COMMENT_OR_STRING.sub(lambda match: " " + "\n" * match[0].count("\n"), text)
    pieces = []
    visited = triangles = points = 0
    node = _Node("", 0)
    try:
        waiting = [(_parse(text), np.eye(4))]
        while waiting:
            node, pose = waiting.pop()
            if node.type == "IndexedFaceSet":
                vertices, faces = _face_set(node)
                triangles, points = triangles + len(faces), points + len(vertices)
                if max(triangles, points // 3) > max_triangles:
                    raise _Fault(f"there are more triangles than the limit of {max_triangles:,}", node.start)
                if len(faces):
                    with np.errstate(all="ignore"):
                        pieces.append((moved_points(pose, vertices), faces))
            else:
                with np.errstate(all="ignore"):
                    pose = pose @ _transform(node) if node.type == "Transform" else pose
                waiting += [(child, pose) for child in reversed(_shown(node))]
                if (visited := visited + len(node.children)) > MAX_NODES:
                    raise _Fault(f"there are more nodes than the limit of {MAX_NODES:,}", node.start)
    except _Fault as fault:
        cause, position = fault.args
        raise ModsearchError(f"{label}, line {text.count(chr(10), 0, position) + 1}: {cause}") from None
    return pieces


class _Fault(Exception):
    """A cause, and its position in the text."""


def _parse(text: str) -> _Node:
    stack = [_Node("", 0)]
    defined: dict[str, _Node] = {}
    words = ["", "", ""]
    for count, match in enumerate(_TOKEN.finditer(text)):
        token, top = match[0], stack[-1]
        if count > 10 * MAX_NODES:
            raise _Fault(f"there are more nodes than the limit of {MAX_NODES:,}", match.start())
        if match["numbers"] and words[-1] not in ("DEF", "USE"):
            if words[-1] in _NUMERIC:
                top.numbers.setdefault(words[-1], []).extend(token.replace(",", " ").split())
        elif token == "{":
            if len(stack) > MAX_DEPTH:
                raise _Fault(f"nodes nest deeper than the limit of {MAX_DEPTH}", match.start())
            if words[-1] in _UNSUPPORTED:
                raise _Fault(f"'{words[-1]}' is not supported; export triangles", match.start())
            stack.append(_Node(words[-1], match.start(), words[-2] if words[-3] == "DEF" else ""))
            words = ["", "", ""]
        elif token == "}":
            if len(stack) == 1:
                raise _Fault("this '}' closes nothing", match.start())
            defined[top.name] = stack.pop()
            stack[-1].children.append(top)
            words = ["", "", ""]
        elif token == "]":
            words = ["", "", ""]
        elif token != "[":
            token = token.strip()
            if token == "PROTO":
                raise _Fault("'PROTO' is not supported; export triangles", match.start())
            if words[-1] == "USE":
                if token not in defined:
                    raise _Fault(f"USE names '{token[:40]}', which has no DEF before it", match.start())
                top.children.append(defined[token])
            elif words[-1] in ("point", "coordIndex") and words[-2] not in ("DEF", "USE"):
                raise _Fault(f"'{words[-1]}' holds '{token[:40]}', which is not a number", match.start())
            words = [*words[1:], token]
    if len(stack) > 1:
        raise _Fault(f"the file ends inside this {stack[-1].type}", stack[-1].start)
    return stack[0]


def _numbers(node: _Node, key: str, default: tuple[float, ...] = ()) -> Array:
    try:
        numbers = np.array(node.numbers.get(key, default), float)
    except ValueError:
        numbers = np.array([np.nan])
    if not np.isfinite(numbers).all():
        raise _Fault(f"'{key}' holds something that is not a finite number", node.start)
    if default and len(numbers) != len(default):
        raise _Fault(f"'{key}' needs {len(default)} numbers", node.start)
    return numbers


def _face_set(node: _Node) -> tuple[Array, Array]:
    coordinate = next((child for child in node.children if child.type == "Coordinate"), node)
    points, indices = _numbers(coordinate, "point"), _numbers(node, "coordIndex")
    if len(points) % 3:
        raise _Fault("'point' needs three numbers for each vertex", coordinate.start)
    if ((indices < -1) | (indices >= len(points) // 3) | (indices % 1 != 0)).any():
        raise _Fault(f"'coordIndex' must hold -1 and indices below {len(points) // 3}", node.start)
    indices = indices.astype(np.int64)
    counts = np.diff([-1, *np.flatnonzero(indices < 0), len(indices)]) - 1
    vertices = points.reshape(-1, 3)
    return vertices, triangulated(vertices, indices[indices >= 0], counts)[0]


def _shown(node: _Node) -> list[_Node]:
    """The children that are part of the scene. Of a `LOD`'s levels, the first is the finest."""
    if node.type == "Switch":
        (choice,) = _numbers(node, "whichChoice", (-1,))
        return node.children[int(choice) : int(choice) + 1] if 0 <= choice < len(node.children) else []
    return node.children[:1] if node.type == "LOD" else node.children


def _transform(node: _Node) -> Array:
    def turn(key: str) -> Array:
        *axis, angle = _numbers(node, key, (0, 0, 1, 0))
        size = np.abs(axis).max()
        frame = rotation_with_z(np.array(axis) / size) if size else None
        return np.eye(3) if frame is None else frame @ rotation_from_rpy((0, 0, angle)) @ frame.T

    centre, along = _numbers(node, "center", (0, 0, 0)), turn("scaleOrientation")
    linear = turn("rotation") @ along @ np.diag(_numbers(node, "scale", (1, 1, 1))) @ along.T
    return make_pose(_numbers(node, "translation", (0, 0, 0)) + centre - linear @ centre, linear)
