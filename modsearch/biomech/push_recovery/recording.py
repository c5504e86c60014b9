"""Recorded joint angles and pushes, in the walker's names, signs and units."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from modsearch.arrays import Array
from modsearch.biomech.push_recovery.table import Column, Table, read_table
from modsearch.biomech.push_recovery.walker import COORDINATES, JOINTS
from modsearch.errors import ModsearchError, suggest, warn

LEG_JOINTS = JOINTS[:6]
LONGEST_GAP = 0.1
_ANGLES = COORDINATES[2:]
_PUSHES = {
    **dict.fromkeys(("push", "push_x", "push_force", "push_force_x", "push_force_vx"), 0),
    **dict.fromkeys(("push_z", "push_force_z", "push_force_vy"), 1),
}
# A file that holds only the push need not say so in its columns.
_FORCES = {**_PUSHES, **dict.fromkeys(("force", "force_x", "fx"), 0), **dict.fromkeys(("force_z", "fz"), 1)}


@dataclass(frozen=True, eq=False)
class Recording:
    """A recorded walk. Make one from arrays, or get one from `load_recording`.

    Args:
        time: Rising times (n,), in s.
        angles: The values (n,) in rad at those times, by "pelvis" or a joint's name. Both legs' hip, knee and ankle are
            needed.
        push_time: Rising times (m,), in s, outside which the push is zero.
        push: The force (m, 2) forward and up at those times, in N.
        label: What messages call it.
    """

    time: Array
    angles: dict[str, Array]
    push_time: Array | None = None
    push: Array | None = None
    label: str = "the recording"

    def __post_init__(self) -> None:
        for field in ("time", "push_time", "push"):
            if getattr(self, field) is not None:
                object.__setattr__(self, field, np.array(getattr(self, field), dtype=float))
        object.__setattr__(self, "angles", {name: np.array(v, dtype=float) for name, v in self.angles.items()})
        if unknown := [name for name in self.angles if name not in _ANGLES]:
            raise ModsearchError(f"{self.label}: there is no angle '{unknown[0]}'; {suggest(unknown[0], _ANGLES)}")
        if missing := [name for name in LEG_JOINTS if name not in self.angles]:
            raise ModsearchError(f"{self.label}: the angle of {', '.join(missing)} is missing")
        series = [(name, self.time, values, ()) for name, values in self.angles.items()]
        if self.push is not None or self.push_time is not None:
            series.append(("the push", self.push_time, self.push, (2,)))  # type: ignore[arg-type]
        for name, time, values, width in series:
            if np.ndim(time) != 1 or np.shape(values) != (len(time), *width) or not np.isfinite(values).all():
                raise ModsearchError(f"{self.label}: {name} needs a finite value at each time")
            if len(time) < 2 or not (np.diff(time) > 0).all():
                raise ModsearchError(f"{self.label}: {name} needs two or more times, each later than the last")


def load_recording(path: str | Path, *, angles: str | None = None, push: str | Path | None = None) -> Recording:
    """Read a recorded walk.

    Args:
        path: A CSV, .mot or .sto file of joint angles over time. It may also hold the push.
        angles: "degrees" or "radians"; needed where the file neither says nor shows which.
        push: Another such file that holds the push, in N.

    Returns:
        The recording, in s, rad and N.
    """
    table = read_table(path)
    found: dict[str, tuple[Column, int]] = {}
    for column in table.columns:
        if meaning := _meaning(column, table):
            name, sign = meaning
            if name in found:
                raise ModsearchError(f"{path}: both '{found[name][0].heading}' and '{column.heading}' give {name}")
            found[name] = column, sign
    if missing := [name for name in LEG_JOINTS if name not in found]:
        hint = suggest(missing[0], (column.heading for column in table.columns))
        near = f" (is it {hint.removeprefix('did you mean ')})" if hint.startswith("did") else ""
        raise ModsearchError(
            f"{path}: no column gives {', '.join(missing)}{near}; "
            "name the columns like right_hip or, as OpenSim does, hip_flexion_r"
        )
    columns = [column for column, _ in found.values()]
    time, values = _series(table, columns)
    values *= _radians_per_unit(table, columns, values, angles)
    signed = {}
    for (name, (_, sign)), series in zip(found.items(), values.T, strict=True):
        # OpenSim's models differ in the knee's sign, but a knee bends only one way.
        signed[name] = series * (-1 if name.endswith("knee") and series.mean() < 0 else sign)
    pushed = _push(read_table(push), _FORCES) if push is not None else _push(table, _PUSHES)
    if push is not None and pushed is None:
        raise ModsearchError(f"{push}: no column gives the push; name it push_x, and an upward part push_z")
    if stray := [c.heading for c in table.columns if c.name.startswith("push") and not pushed]:
        warn(f"{path}: the column '{stray[0]}' is not used; a push is named push_x, and an upward part push_z")
    push_time, force = pushed or (None, None)
    return Recording(time, signed, push_time, force, str(path))


def _meaning(column: Column, table: Table) -> tuple[str, int] | None:
    """The angle that a column gives, and the sign that turns it into ours."""
    if column.unit not in ("", "degrees", "radians") and column.name not in _ANGLES:
        return None
    # In OpenSim's models, a positive pelvic tilt or lumbar angle leans backward.
    opensim = any(other.name == "pelvis_tilt" for other in table.columns)
    if column.name in ("pelvis_tilt", "lumbar_extension") or (column.name == "lumbar" and opensim):
        return column.name.partition("_")[0], -1
    words = [{"r": "right", "l": "left", "arm": "shoulder"}.get(word, word) for word in column.name.split("_")]
    words = [word for word in words if word not in ("angle", "flexion", "flex", "dorsiflexion", "pitch", "joint")]
    name = "_".join(sorted(words, key=lambda word: word not in ("right", "left")))
    return (name, 1) if name in _ANGLES else None


def _series(table: Table, columns: list[Column]) -> tuple[Array, Array]:
    """Rising times in s, and the columns' values there, with short gaps bridged."""
    clock = table.time_column
    if clock.unit not in ("", "s", "ms"):
        raise ModsearchError(f"{table.label}: the column '{clock.heading}' must be in s or ms")
    time = table.numbers(clock) / (1000 if clock.unit == "ms" else 1)
    if np.isnan(time).any():
        raise table.error(int(np.isnan(time).argmax()), clock, "the time is missing")
    order = np.argsort(time, kind="stable")
    time, values = time[order], np.column_stack([table.numbers(column)[order] for column in columns])
    again = np.flatnonzero(np.diff(time) == 0) + 1
    differing = ~np.isclose(values[again], values[again - 1], equal_nan=True).all(axis=1)
    if differing.any():
        raise table.error(order[again[differing][0]], clock, "this time appears twice, with different values")
    time, values, order = (np.delete(array, again, axis=0) for array in (time, values, order))
    for column, series in zip(columns, values.T, strict=True):
        known = ~np.isnan(series)
        edges = np.concatenate([time[:1], time[known], time[-1:]])
        gaps = np.diff(edges)[np.cumsum(known)] * ~known
        if not known.any() or gaps.max() > LONGEST_GAP + 1e-9:
            raise table.error(order[gaps.argmax()], column, f"values are missing for more than {LONGEST_GAP} s")
        if not known.all():
            warn(f"{table.label}: gaps in the column '{column.heading}' were interpolated ({(~known).sum()})")
            series[:] = np.interp(time, time[known], series[known])
    return time, values


def _radians_per_unit(table: Table, columns: list[Column], values: Array, asked: str | None) -> Array:
    if asked is not None:
        meant = [unit for unit in ("degrees", "radians") if asked.lower() in (unit, unit[:-1], unit[:3])]
        if not meant:
            raise ModsearchError(f"the angles are in degrees or radians, not '{asked}'")
        units = meant * len(columns)
    else:
        stated = re.search(r"^\W*inDegrees\W*(yes|no)", table.preamble, re.IGNORECASE | re.MULTILINE)
        whole = {"yes": "degrees", "no": "radians"}[stated[1].lower()] if stated else ""
        # No joint turns a full circle, so larger figures can only be degrees.
        units = [c.unit or whole or ("degrees" if np.abs(values).max() > 2 * np.pi else "") for c in columns]
    if not all(units):
        raise ModsearchError(
            f"{table.label}: are the angles in degrees or radians? The file does not say, and its values "
            "could be either; give --angles degrees or --angles radians (in Python, angles=...)"
        )
    for column, unit, largest in zip(columns, units, np.abs(values).max(axis=0), strict=True):
        if unit not in ("degrees", "radians"):
            raise ModsearchError(f"{table.label}: the column '{column.heading}' must be in degrees or radians")
        if largest > (180 if unit == "degrees" else np.pi):
            raise ModsearchError(
                f"{table.label}: the column '{column.heading}' reaches {largest:.4g} {unit}, more than half a turn"
            )
    return np.array([np.pi / 180 if unit == "degrees" else 1.0 for unit in units])


def _push(table: Table, names: dict[str, int]) -> tuple[Array, Array] | None:
    columns = [column for column in table.columns if column.name in names]
    if not columns:
        return None
    axes = [names[column.name] for column in columns]
    if len(set(axes)) < len(axes):
        raise ModsearchError(f"{table.label}: the push is given twice, in {', '.join(c.heading for c in columns)}")
    if odd := [column.heading for column in columns if column.unit not in ("", "N", "kN")]:
        raise ModsearchError(f"{table.label}: the column '{odd[0]}' must be in N or kN")
    time, values = _series(table, columns)
    force = np.zeros((len(time), 2))
    force[:, axes] = values * [1000 if column.unit == "kN" else 1 for column in columns]
    return time, force
