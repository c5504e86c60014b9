"""Recorded joint angles and pushes, in the walker's names, signs and units."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from modsearch.arrays import Array
from modsearch.biomech.push_recovery.heading import forward_and_sideways, tilt_and_heading
from modsearch.biomech.push_recovery.table import Column, Table, read_table
from modsearch.biomech.push_recovery.walker import COORDINATES, JOINTS
from modsearch.errors import ModsearchError, suggest, warn

LEG_JOINTS = JOINTS[:6]
LONGEST_GAP = 0.1
_ANGLES = COORDINATES[2:]
# With the pelvic tilt, these say which way the person walks.
_TURNS = ("pelvis_list", "pelvis_rotation")
_PUSH = re.compile(r"push(?:_force)?(?:_(v?[xyz]))?")
# A file that holds only the push need not say so in its columns.
_FORCE = re.compile(r"(?:push|push_force|force|f(?=_?[xyz]))(?:_?(v?[xyz]))?")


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
    tilts = [place for place, column in enumerate(columns) if column.name == "pelvis_tilt"]
    turns = {column.name: column for column in table.columns if column.name in _TURNS and tilts}
    turns = turns if "pelvis_rotation" in turns else {}
    time, values = _series(table, [*columns, *turns.values()])
    values *= _radians_per_unit(table, [*columns, *turns.values()], values, angles)
    values, turned = values[:, : len(columns)], dict(zip(turns, values[:, len(columns) :].T, strict=True))
    heading = np.zeros(len(time))
    if turns:
        pelvis = values[:, tilts[0]], *(turned.get(name, heading) for name in _TURNS)
        values[:, tilts[0]], heading = tilt_and_heading(*pelvis)
    signed = {}
    for (name, (_, sign)), series in zip(found.items(), values.T, strict=True):
        # OpenSim's models differ in the knee's sign, but a knee bends only one way.
        signed[name] = series * (-1 if name.endswith("knee") and series.mean() < 0 else sign)
    pushed = _push(read_table(push), _FORCE, time, heading) if push is not None else _push(table, _PUSH, time, heading)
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
            series[:] = np.interp(time, time[known], _unwrapped(column, series[known]))
    return time, values


def _unwrapped(column: Column, series: Array) -> Array:
    """The pelvis's rotation may jump by a turn, of 360 or 2π, which must not be bridged."""
    if column.name != "pelvis_rotation":
        return series
    return np.unwrap(series, period=360 if np.abs(series).max() > 4 * np.pi else 2 * np.pi)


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
        largest = np.abs(values[:, [column.name not in _TURNS for column in columns]]).max()
        units = [c.unit or whole or ("degrees" if largest > 2 * np.pi else "") for c in columns]
        # The pelvis's turns, which a file may leave without a unit, go with its tilt.
        of_tilt = next((unit for c, unit in zip(columns, units, strict=True) if c.name == "pelvis_tilt"), "")
        units = [unit or (of_tilt if c.name in _TURNS else "") for c, unit in zip(columns, units, strict=True)]
    if not all(units):
        raise ModsearchError(
            f"{table.label}: are the angles in degrees or radians? The file does not say, and its values "
            "could be either; give --angles degrees or --angles radians (in Python, angles=...)"
        )
    for column, unit, largest in zip(columns, units, np.abs(values).max(axis=0), strict=True):
        if unit not in ("degrees", "radians"):
            raise ModsearchError(f"{table.label}: the column '{column.heading}' must be in degrees or radians")
        if largest > (180 if unit == "degrees" else np.pi) and column.name not in _TURNS:
            hint = "; if the angles are in degrees, give --angles degrees" if unit == "radians" else ""
            raise ModsearchError(
                f"{table.label}: the column '{column.heading}' reaches {largest:.4g} {unit}, more than half a turn"
                + hint
            )
    return np.array([np.pi / 180 if unit == "degrees" else 1.0 for unit in units])


def _push(table: Table, names: re.Pattern[str], times: Array, heading: Array) -> tuple[Array, Array] | None:
    """The push's times, and its parts forward and up. The person has the `heading` at the `times`."""
    spelt = {column: found[1] or "x" for column in table.columns if (found := names.fullmatch(column.name))}
    columns, axes = list(spelt), ["xyz".index(axis[-1]) for axis in spelt.values()]
    y_is_up = any(axis[0] == "v" for axis in spelt.values()) or (1 in axes and table.is_opensim)
    if not (y_is_up or set(axes) - {1}):
        return None
    if len(set(axes)) < len(axes):
        raise ModsearchError(f"{table.label}: the push is given twice, in {', '.join(c.heading for c in columns)}")
    if odd := [column.heading for column in columns if column.unit not in ("", "N", "kN")]:
        raise ModsearchError(f"{table.label}: the column '{odd[0]}' must be in N or kN")
    time, values = _series(table, columns)
    force = np.zeros((3, len(time)))
    force[axes] = (values * [1000 if column.unit == "kN" else 1 for column in columns]).T
    forward, sideways, up = force
    if y_is_up:
        up, (forward, sideways) = force[1], forward_and_sideways(force[0], force[2], np.interp(time, times, heading))
        if np.abs(sideways).max() > 0.25 * np.hypot(forward, up).max():
            warn(f"{table.label}: the walker is planar, so up to {np.abs(sideways).max():.3g} N sideways are left out")
    elif sideways.any():
        warn(
            f"{table.label}: z is taken as up, and the column '{columns[axes.index(1)].heading}' is left out; "
            "if y is up, as in OpenSim, name the columns push_force_vx, push_force_vy and push_force_vz"
        )
    return time, np.column_stack([forward, up])
