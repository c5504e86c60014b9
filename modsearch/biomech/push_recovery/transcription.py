"""One step of the reference walker as a nonlinear program: its variables and constraints, and its effort."""

from dataclasses import dataclass

import numpy as np

from modsearch.arrays import Array
from modsearch.biomech.push_recovery import elements
from modsearch.biomech.push_recovery.phases import STAGES, least_heights
from modsearch.biomech.push_recovery.program import Index, Program
from modsearch.biomech.push_recovery.shooting import shot
from modsearch.biomech.push_recovery.walker import GRAVITY, LEFT_HEEL, REFERENCE

WEIGHT = REFERENCE.mass * GRAVITY


@dataclass(frozen=True, eq=False)
class CollocationPoint:
    """A moment at which the dynamics and the path constraints hold, with the places of its entries.

    It lies at `progress` (0 to 1) through its stage, and `within` (0 to 1) the way from the torque node
    `interval` to the next. `weight` is its share of an integral over the stage.
    """

    stage: int
    interval: int
    within: float
    progress: float
    weight: float
    q: Index
    v: Index
    a: Index
    forces: Index
    recorded_push: Index


class Transcription:
    """The program, and where each quantity is in it. Torques are continuous and piecewise linear.

    `method` is `collocation` (Radau, degree 3) or `shooting`; `refine` multiplies the intervals.
    """

    def __init__(self, method: str, refine: int, *, effort_per_length: bool) -> None:
        self.program = program = Program()
        self._zero, self._one = program.parameters(0.0), program.parameters(1.0)
        self.push = program.parameters([0, 0, 0, 1, 0, 0, 0])
        shortest, longest = np.transpose([(stage.shortest, stage.longest) for stage in STAGES])
        self.durations = program.variables(len(STAGES), 0.1, shortest, longest)
        self.times = np.hstack([self._zero, program.variables(len(STAGES), 0.1)])
        self.length = program.variables(1, 1.0, 0.3, 1.2)
        self.speed = program.variables(1, 1.0)
        nodes = refine * sum(stage.intervals for stage in STAGES) + 1
        self.torques = np.array([program.variables(13, 100, *REFERENCE.torque_limits) for _ in range(nodes)])
        self.instants: list[CollocationPoint] = []

        program.constrain(elements.product_sum(), [self.speed, self.times[-1], self._zero, self.length])
        q, v = self._positions(), self._velocities()
        # The right foot is flat with its heel at x = 0, and the left hallux is about to leave the ground.
        still = STAGES[0].rows | [0, 0, 0, 0, 0, 0, 1, 1]
        self.start_rows = self._hold_contacts(q, v, self._zero, [1, 1, 0, 1, 0, 0, 0, 1], still)
        interval = 0
        for index, stage in enumerate(STAGES):
            duration, count = self.durations[index], stage.intervals * refine
            share = program.parameters(1 / count)
            program.constrain(elements.product_sum(), [self._one, duration, *self.times[index : index + 2]], scale=0.1)
            if index == 0 or STAGES[index - 1].lands is not None:
                v = self._land(index) if index else v
                self._add_instant(index, interval, 0.0, 0.0, 0.0, (q, v))
            for place in range(count):
                (self._collocate if method == "collocation" else self._shoot)(index, interval, place, count, share)
                length = self.length if effort_per_length else self._one
                program.charge(elements.effort(), [*self.torques[interval : interval + 2], duration, length], [share])
                interval += 1
            q, v = self.instants[-1].q, self.instants[-1].v

    def entries(self, name: str) -> Index:
        """(instants, size): the places of `q`, `v`, `a`, `forces` or `recorded_push`."""
        return np.array([getattr(instant, name) for instant in self.instants])

    def instant_times(self, durations: Array) -> Array:
        """The time of each instant in s, for these durations of the stages."""
        begins = np.concatenate([[0], np.cumsum(durations)])
        return np.array([begins[at.stage] + at.progress * durations[at.stage] for at in self.instants])

    def _positions(self) -> Index:
        return self.program.variables(16, 1.0, *REFERENCE.position_limits)

    def _velocities(self) -> Index:
        return self.program.variables(16, 3.0, -REFERENCE.speed_limits, REFERENCE.speed_limits)

    def _ground_loads(self, active: Array, scale: float) -> Index:
        """Forces or impulses in the active rows, which only press and do not slip. The rest are zero."""
        loads = np.repeat(self._zero, 8)
        lower = np.tile([-np.inf, 0], 4)[active]
        loads[active] = self.program.variables(len(lower), scale, lower)
        loaded = np.repeat(active.reshape(2, 4).any(axis=1), 2)
        self.program.constrain(elements.friction(), [loads], scale=scale, upper=np.inf, keep=loaded)
        return loads

    def _hold_contacts(self, q: Index, v: Index, offset: Index, placed: list[int], still: Array) -> Index:
        keep = np.concatenate([placed, still]).astype(bool)
        return self.program.constrain(elements.contact_motion(), [q, v, offset], keep=keep)

    def _add_instant(
        self, index: int, interval: int, within: float, progress: float, weight: float, state: tuple[Index, Index]
    ) -> CollocationPoint:
        program, stage = self.program, STAGES[index]
        active = stage.rows
        if progress == 1 and stage.lifts is not None:
            active[2 * stage.lifts : 2 * stage.lifts + 2] = False
        a, forces, line = (program.variables(16, 30.0), self._ground_loads(active, WEIGHT), program.parameters([0] * 4))
        before, after = self.torques[interval : interval + 2]
        torques = (before if within < 1 else np.repeat(self._zero, 13), after if within else np.repeat(self._zero, 13))
        heights = least_heights(index, progress)
        program.constrain(
            elements.instant(),
            [*state, a, forces, *torques, self.times[index], self.durations[index]],
            [program.parameters([within, progress]), self.push, line],
            scale=[WEIGHT] * 2 + [100] * 14 + [10] * 8 + [1] * 4,
            lower=[0] * 24 + list(heights),
            upper=[0] * 24 + [np.inf] * 4,
            keep=[True] * 16 + list(stage.rows) + list(~np.isnan(heights)),
        )
        self.instants.append(CollocationPoint(index, interval, within, progress, weight, *state, a, forces, line))
        return self.instants[-1]

    def _land(self, index: int) -> Index:
        """The inelastic impact that begins a stage. Returns the velocities after it."""
        last, rows, point = self.instants[-1], STAGES[index].rows, STAGES[index - 1].lands
        assert point is not None
        after = self._velocities()
        self.program.constrain(elements.impact(), [last.q, last.v, after, self._ground_loads(rows, 20)], scale=10)
        placed = [0] * 8
        placed[2 * point : 2 * point + 2] = point == LEFT_HEEL, 1
        self._hold_contacts(last.q, after, self.length, placed, rows)
        descent = np.arange(16) == 8 + 2 * point + 1
        self.program.constrain(elements.contact_motion(), [last.q, last.v, self._zero], lower=-np.inf, keep=descent)
        return after

    def _collocate(self, index: int, interval: int, place: int, count: int, share: Index) -> None:
        start = self.instants[-1]
        for within, weight in zip(elements.RADAU_POINTS, elements.RADAU_MATRIX[-1], strict=True):
            state = self._positions(), self._velocities()
            self._add_instant(index, interval, within, (place + within) / count, weight / count, state)
        q, v, a = zip(*((at.q, at.v, at.a) for at in self.instants[-3:]), strict=True)
        duration = self.durations[index]
        self.program.constrain(elements.collocation(), [start.q, *q, *v, duration], [share])
        self.program.constrain(elements.collocation(), [start.v, *v, *a, duration], [share], scale=3)

    def _shoot(self, index: int, interval: int, place: int, count: int, share: Index) -> None:
        start = self.instants[-1]
        state = self._positions(), self._velocities()
        self._add_instant(index, interval, 1.0, (place + 1) / count, 1 / count, state)
        self.program.constrain(
            shot(STAGES[index].held),
            [
                start.q,
                start.v,
                *self.torques[interval : interval + 2],
                self.times[index],
                self.durations[index],
                *state,
            ],
            [share, self.program.parameters(place / count), self.push],
            scale=[1] * 16 + [3] * 16,
        )
