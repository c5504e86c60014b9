"""The compiled screen for one set of modules and one task, as Python sees it."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.checks.statics import MOBILITY
from modsearch.kernels.compiling import compiled_apart
from modsearch.kernels.model.goals import pack_goals, worst_allowed
from modsearch.kernels.model.library import Library
from modsearch.kernels.model.modules import pack_modules
from modsearch.kernels.model.mounts import pack_mounts
from modsearch.kernels.model.shapes import pack_obstacles, with_payloads
from modsearch.kernels.model.tables import START_ROWS, Memo, Tables
from modsearch.kernels.model.target_packing import pack_targets
from modsearch.kernels.model.work import POOL_SIZE, Aim, Arm, Work
from modsearch.kernels.postures.arms import follow_path, list_postures, screen_rows
from modsearch.kernels.postures.goal import Want
from modsearch.kernels.protocol import (
    SLOTS,
    VERDICT,
    Cells,
    Followed,
    Near,
    Postures,
    Reason,
    Screened,
    Slot,
    passes,
    slot_bits,
)
from modsearch.kernels.simd.lanes import WIDTH
from modsearch.metrics.registry import BUILT_IN, POSTURE_METRICS, SCORE, SCREEN_COLUMNS, is_defined
from modsearch.robot.assembly import PairRule
from modsearch.robot.module import Module
from modsearch.robot.sections import is_rated
from modsearch.robot.stand_in import StandIn
from modsearch.space.options import MAX_DOF
from modsearch.tasks.base_region import split_base
from modsearch.tasks.task import Task

if TYPE_CHECKING:
    from modsearch.kernels.motion_screen import MotionScreen

# With the ring of postures this comes to about 30 MB. A larger memory gains little.
_MOST_REMEMBERED = 1 << 19
_FEW = 2


class CompiledScreen:
    """The `Screen` for rows of numbers into `modules`, which the task has adjusted. It serves one thread at a time.

    `best` names the metric for which postures are made best, `joints` is the most that an arm has, and `arms`
    about how many will come, which sizes the memory of solved kinematics. Of the metrics on request it gives
    `best`, those that the task limits, and those that are `ranked`. With `verdicts_only` it is faster, but its postures
    mean nothing. `lookup` gives the modules for the entries of ranges.
    """

    def __init__(
        self,
        modules: Sequence[Module],
        task: Task,
        rule: PairRule,
        *,
        best: str | None,
        joints: int,
        arms: int,
        seed: int,
        ranked: Collection[str] = (),
        verdicts_only: bool = False,
        lookup: Callable[[int], Module] | None = None,
    ) -> None:
        asked = task.posture_metrics({best or "", *ranked})
        inertias = "acceleration" in asked or task.motion
        slots = min(_MOST_REMEMBERED, 1 << (arms + 255).bit_length())
        tables = Tables(
            *pack_modules(modules, task, inertias=inertias),
            pack_goals(task),
            *pack_targets(task),
            pack_obstacles(task),
            _aligned((START_ROWS * MAX_DOF, WIDTH), np.dtype(np.float32)),
            np.zeros(slots, Memo.layout),
            np.zeros(8 * slots, np.float32),
        )
        tables = tables._replace(capsules=with_payloads(tables.capsules, tables.goals, task))
        self._library, self._task = Library(tables, modules, lookup, task, inertias=inertias), task
        np.random.default_rng(seed % 2**64).random(dtype=np.float32, out=self.tables.starts)
        self._joints, self._targets = joints, task.target_count
        self._last: tuple[object, Array] | None = None
        self._motion_screens: dict[tuple[int, ...], MotionScreen] = {}
        self._order: Array = np.zeros(0, int)
        self._ranked = best is not None
        self._path_lengths = [len(goal.targets) for goal in task.goals]
        self.work = _aligned((1,), Work.layout)
        for state in ("fast", "exact"):
            axes = self.work[state][0]
            axes["x"][0, 0] = axes["y"][0, 1] = axes["z"][0, 2] = 1  # link 0 never moves
        settings = self.work["aim"]["settings"][0]
        _fill_settings(settings, task, rule, best, asked)
        settings["detailed"] |= any(map(is_rated, modules))
        settings["standard_frames"] = verdicts_only and not task.collisions
        # Among lengths and bases, every close call that coal must settle has thousands of near copies.
        settings["solids"] = bool(lookup or task.base_regions)
        settings["unchecked"] = verdicts_only and settings["solids"]
        settings["gravity"] = np.linalg.norm(task.gravity) * any(isinstance(module, StandIn) for module in modules)
        self._limits = self.tables.goals["limit"].copy()
        if settings["known"] & MOBILITY:
            _link_mobility(self.work)
        self._unasked = np.array([0.0 if name in asked or name == SCORE else math.nan for name in SCREEN_COLUMNS])

    @property
    def tables(self) -> Tables:
        """All that the kernel reads."""
        return self._library.tables

    def screen(
        self, rows: Array, *, to_beat: float = -math.inf, every_goal: bool = False, coverage: float = 0.0,
        goes_on: bool = False, cells: Cells | None = None,
    ) -> Screened:  # fmt: skip
        """See `Screen`. The verdicts depend on nothing but the rows and options."""
        verdicts = np.zeros(len(rows), VERDICT)
        postures = np.zeros((len(rows) + 1, self._targets, self._joints))
        values = np.zeros((len(rows) + 1, SLOTS))
        order = self._order = self._order if goes_on else np.flatnonzero(self.tables.goals["share"][0] == 0)
        rows, bases = self._rows(rows, cells), np.array([cells.base]) if cells else np.arange(len(self._task.bases))
        options = float(to_beat), every_goal, float(coverage)
        passed = screen_rows(self.tables, self.work, rows, bases, order, *options, verdicts, postures, values)
        return Screened(verdicts, postures[:passed].copy(), values[:passed] + self._unasked)

    def _rows(self, rows: Array, cells: Cells | None) -> Array:
        self._last = None
        if cells is None or (region := self._task.region_of(cells.base)) is None:
            return self._library.rows(rows)
        return self._library.rows(rows, pack_mounts(self._task.bases[cells.base], region, cells.low, cells.high))

    def _row(self, row: Array, cell: Cells | None) -> Array:
        """One arm is asked about at many goals in turn."""
        key = row.tobytes(), cell and (cell.base, cell.low.tobytes())
        if self._last is None or self._last[0] != key:
            self._last = key, self._rows(row[None], cell)[0]
        return self._last[1]

    def demand(self, metric: str, least: float) -> bool:
        """From now on, require at least this of a metric that the task limits. Says whether that is more."""
        stated = self._limits[..., Slot[metric]]
        self.tables.goals["limit"][..., Slot[metric]] = np.maximum(stated, least)
        return bool((least > stated).any())

    def motion_bounds(self, rows: Array, base: int, stops: tuple[int, ...], to_beat: float) -> Array:
        """See `Screen`."""
        rows = self._rows(rows, None)
        return self._motions(stops).bounds(self.tables, self.work, rows, base, float(to_beat))

    def connected(self, row: Array, base: int, stops: tuple[int, ...], near: Near | None = None) -> dict[int, Array]:
        """See `Screen`."""
        base, cell = self._placed(base)
        local = self._row(row, cell)
        return self._motions(stops).connected(self.tables, self.work, local, base, near)

    def _motions(self, stops: tuple[int, ...]) -> "MotionScreen":
        from modsearch.kernels.motion_screen import MotionScreen

        if stops not in self._motion_screens:
            self._motion_screens[stops] = MotionScreen(self._task, stops, self._joints)
        return self._motion_screens[stops]

    def _placed(self, base: int) -> tuple[int, Cells | None]:
        """The number of a base's pose, and its place in the region round that, if there are regions."""
        if not self._task.base_regions:
            return base, None
        number, place = split_base(base)
        return number, Cells(number, place[None], place[None])

    def postures(self, row: Array, base: int, goal: int, *, few: bool = False, given: Array | None = None) -> Postures:
        """See `Screen`."""
        length, most = self._path_lengths[goal], _FEW if few else POOL_SIZE
        reasons, q, values = (np.empty(most, int), np.zeros((most, 1, self._joints)), np.empty((most, SLOTS)))
        want = Want.EVERY if not few else Want.BEST if self._ranked else Want.ANY
        (base, cell), starts = self._placed(base), np.zeros((0, self._joints)) if given is None else given
        local = self._row(row, cell)
        count = list_postures(self.tables, self.work, local, base, goal, int(want), starts, reasons, q, values)
        spare = self.work["arm"]["levels"][0, self.work["arm"]["n"][0]] + self.work["aim"]["target"]["freedom"][0] > 6
        steers = spare and length > 1 and not self.tables.goals["is_case"][0, goal]

        def follow(start: int, *, steered: bool = False) -> Followed | None:
            if length == 1:
                close_calls = np.zeros(int(reasons[start] != Reason.FEASIBLE.value), int)
                return Followed(q[start], values[start] + self._unasked, np.zeros(SLOTS, int), close_calls)
            path, clear = np.repeat(q[start], length, axis=0), np.zeros(length, bool)
            local = self._row(row, cell)
            history = np.zeros((length * steered, self._joints, WIDTH), np.float32)
            if not passes(follow_path(self.tables, self.work, local, base, goal, history, path, clear)):
                return None
            return Followed(
                path, self.work["values"][0] + self._unasked, self.work["worst_at"][0].copy(), (~clear).nonzero()[0]
            )

        steer = partial(follow, steered=True) if steers else None
        closest = None if reasons[0] == Reason.NO_POSTURE.value else q[0, 0]
        return Postures(q[:count, 0], follow, Reason(reasons[0]), closest, length, steer)


def _fill_settings(settings: np.void, task: Task, rule: PairRule, best: str | None, asked: Sequence[str]) -> None:
    stand_in = BUILT_IN[best].when_singular if best else None
    needed = [name for name in (best, stand_in) if name]
    limits = worst_allowed(chain(task.require, *(goal.require for goal in task.goals)))
    needed += [name for name in POSTURE_METRICS if limits[Slot[name]]]
    settings["coverage"] = task.least_coverage
    settings["needed"] = slot_bits(*needed)
    settings["known"] = slot_bits(*(name for name in asked if all(is_defined(name, g) for g in task.goals)))
    settings["known"] |= settings["needed"]
    settings["detailed"] = any(BUILT_IN[name].elastic or BUILT_IN[name].on_request for name in needed)
    settings["rank"], settings["when_singular"] = (Slot[name] if name else -1 for name in (best, stand_in))
    settings["collisions"], settings["margin"] = task.collisions, task.margin
    settings["skip_adjacent"], settings["skip_jointed"] = rule == "rigid_via_joint", rule == "via_joint"


def _link_mobility(work: Array) -> None:
    from modsearch.kernels.checks.mobility import compute_mobility, survey_arm

    work["survey_arm"] = compiled_apart(survey_arm, Arm.layout, work.dtype["exact"]).address
    for state in ("fast", "exact"):
        compiled = compiled_apart(compute_mobility, Arm.layout, Aim.layout, work.dtype[state])
        work[state]["compute_mobility"] = compiled.address


def _aligned(shape: tuple[int, ...], dtype: np.dtype) -> Array:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * dtype.itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)
