"""The stored form of tasks, modules and summaries: JSON and raw arrays, never code.

A dataclass is stored under its name, with its fields by name. So a field that a later release adds needs a
default, and one that it renames needs an entry in `_RENAMED_FIELDS`.
"""

import base64
import dataclasses
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from modsearch.geometry.mesh import Mesh, Piece
from modsearch.geometry.shapes import Shape
from modsearch.results.result import GoalResult, Rejection, Summary
from modsearch.robot.module import NO_PURCHASE, Figure, Module, Origin, Purchase
from modsearch.robot.parts import Beam, Body, Connector, Joint
from modsearch.robot.ranges import Range, Rates
from modsearch.space.options import Rules, SpaceOptions
from modsearch.tasks.base_region import BaseRegion
from modsearch.tasks.overrides import Override, stored_modules
from modsearch.tasks.targets import Target, Tolerance
from modsearch.tasks.task import Goal, Obstacle, Payload, Requirement, Stop, Task
from modsearch.tasks.variation import Approach, Region, Uncertainty

_CLASSES: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        Approach, BaseRegion, Beam, Body, Connector, Figure, Goal, GoalResult, Joint, Module, Obstacle, Origin,
        Override, Payload, Piece, Purchase, Range, Rates, Region, Rejection, Requirement, Rules, Shape, SpaceOptions,
        Stop, Summary, Target, Task, Tolerance, Uncertainty,
    )
}  # fmt: skip
# The present names of classes, and of their fields, that earlier releases stored under others.
_RENAMED_CLASSES = {"Bound": "Tolerance"}
_RENAMED_FIELDS = {("Target", "bounds"): "tolerances"}
# Each module would repeat its database's ids; `stored_modules` fills these in. Of a range, a run has the
# members that it names.
_UNSTORED_FIELDS = {("Origin", "database_ids"), ("Origin", "stored"), ("Range", "maker")}


def encode(value: Any) -> Any:
    """JSON data for a value. A mesh is stored as its triangles, under its file's name alone."""
    if isinstance(value, np.ndarray):
        if value.size <= 16:
            return {"$": "array", "values": value.tolist()}
        little = value.astype("<i8" if value.dtype.kind in "iu" else "<f8")
        data = base64.b64encode(little.tobytes()).decode()
        return {"$": "array", "type": little.dtype.str, "shape": value.shape, "data": data}
    if isinstance(value, Mesh):
        return {"$": "Mesh", "name": value.path.name, "pieces": encode(value.pieces)}
    if type(value).__name__ in _CLASSES:
        names = getattr(value, "_fields", None) or [field.name for field in dataclasses.fields(value)]
        names = [name for name in names if _is_stored(value, name)]
        return {"$": type(value).__name__, **{name: encode(getattr(value, name)) for name in names}}
    if isinstance(value, dict):
        return {key: encode(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [encode(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def decode(data: Any) -> Any:
    """The inverse of `encode`; every list becomes a tuple."""
    if isinstance(data, list):
        return tuple(map(decode, data))
    if not isinstance(data, dict):
        return data
    if data.get("$") == "array":
        if "values" in data:
            return np.array(data["values"])
        return np.frombuffer(base64.b64decode(data["data"]), data["type"]).reshape(data["shape"]).copy()
    kind: str = data.get("$", "")
    kind = _RENAMED_CLASSES.get(kind, kind)
    fields: Any = {_RENAMED_FIELDS.get((kind, key), key): decode(item) for key, item in data.items() if key != "$"}
    if kind == "Mesh":
        return Mesh(Path(fields["name"]), pieces=fields["pieces"])
    if kind == "Override" and "figures" not in fields:
        return _first_override(**fields)
    if not kind and {"task", "modules"} <= fields.keys():
        fields["modules"] = stored_modules(fields["task"], fields["modules"])
    return _CLASSES[kind](**fields) if kind else fields


def _is_stored(value: Any, name: str) -> bool:
    """A module without an origin or a purchase is written as release 0.1.0 wrote it, so that its hash stays."""
    if isinstance(value, Module) and name in ("origin", "purchase"):
        return getattr(value, name) not in (None, NO_PURCHASE)
    if name == "may_touch" and not value.may_touch:
        return False
    return (type(value).__name__, name) not in _UNSTORED_FIELDS


def _first_override(module: str, cost: float | None, **of_joints: tuple[float, ...] | None) -> Override:
    """An override as release 0.1.0 stored it: a field for each of three figures."""
    figures = [] if cost is None else [Figure("module", "cost", (cost,))]
    return Override(module, (*figures, *(Figure("joints", key, values) for key, values in of_joints.items() if values)))


def dumps(value: Any) -> bytes:
    """A value as compressed JSON."""
    return zlib.compress(json.dumps(encode(value)).encode(), 1)


def loads(blob: bytes) -> Any:
    """The inverse of `dumps`."""
    return decode(json.loads(zlib.decompress(blob)))
