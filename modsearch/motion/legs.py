"""The timed parts of a motion: the paths and strokes of goals, pauses, and the curves of moves."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from modsearch import clock
from modsearch.arrays import Array
from modsearch.collision.scene import Scene
from modsearch.motion.clearance import Clearance
from modsearch.motion.curves import Curve, line, scheduled, through
from modsearch.motion.dynamics import Dynamics, load_key
from modsearch.motion.limits import joint_limits
from modsearch.motion.passages import Passages
from modsearch.motion.profiles import steady
from modsearch.motion.time_bounds import near_repeats, parts
from modsearch.motion.timing import LONGEST, STEP, Stretch, measure, sample_times, time_curve
from modsearch.robot.chain import Chain
from modsearch.tasks.targets import Target
from modsearch.tasks.task import Task

# Stretches one after another, each from rest to rest. A move of no length has none.
Leg = list[Stretch]

# s. A path with given times may start at speed, which the arm must first gather.
_RUN_UPS = (0.0, 0.1, 0.25, 0.6, 1.5, 4.0)
# rad or m. Postures this close are the same one.
SAME = 1e-9


def duration(leg: Leg) -> float:
    """s."""
    return float(sum(stretch.t[-1] for stretch in leg))


class Legs:
    """Makes the legs of one arm's motion. Goals are given by their numbers in the task."""

    def __init__(
        self, chain: Chain, task: Task, base: Array | None, scene: Scene | None, deadline: float | None
    ) -> None:
        self.limits = joint_limits(chain)
        self._chain, self._task, self._base, self.deadline = chain, task, base, deadline
        self.passages = None if scene is None else Passages(scene, task)
        self._loads = [load_key(goal.payload) for goal in task.goals]
        self._carrying: dict[frozenset[tuple[float, ...]], Dynamics] = {}

    def can_hold(self, goals: tuple[int, int], q: Array) -> bool:
        """Whether the arm holds the payloads of both goals in the posture `q` (n,)."""
        return not self._chain.dof or self.dynamics(goals).can_rest(q[None])

    def follow(self, number: int, postures: Array) -> tuple[Leg, Array] | str:
        """The leg along a goal's `postures` (m, n) and those that it uses, or why there is none."""
        goal = self._task.goals[number]
        if len(postures) == 1:
            return [], postures
        self.check_clock()
        if not self._chain.dof:
            span = 0.0 if goal.times is None else min(goal.times[-1] - goal.times[0], 2 * LONGEST)
            return [self.pause(number, postures[0], span)] if span > 0 else [], postures
        clearance = self.passages.along(number) if self.passages else None
        whole, postures = [], postures.copy()
        for name, part in parts(goal, len(postures)).items():
            other = self._neighbour(number, name)
            payloads = {self._loads[k]: self._task.goals[k].payload for k in (number, other)}
            dynamics = Dynamics(self._chain, self._task, self._base, [*payloads.values()], goal)
            if len(payloads) > 1 and not dynamics.can_rest(postures[part][[0, -1]]):
                return f"on the way {name} the arm cannot hold the payload of goal '{self._task.goals[other].name}'"
            if goal.times is None:
                postures[part] = _without_jitter(goal.targets[part], postures[part], dynamics)
                leg = self.timed(through(postures[part], self.limits), dynamics, clearance)
                failure = "the joints are too weak to move along it"
            else:
                leg = self._on_schedule(postures, np.asarray(goal.times, float) - goal.times[0], dynamics)
                failure = "keeping its times takes more than the arm's limits allow"
            if leg is None:
                return failure
            if not is_clear(leg, clearance):
                return "the arm collides between two of its poses"
            whole += [stretch._replace(outward=name == "out") for stretch in leg]
        return whole, postures

    def pause(self, number: int, q: Array, seconds: float) -> Stretch:
        """Standing still at a goal in the posture `q` (n,)."""
        goal, t = self._task.goals[number], np.linspace(0, seconds, math.ceil(seconds / STEP) + 1)
        profile = None
        if self._task.rms_torque and self._chain.dof:
            dynamics = Dynamics(self._chain, self._task, self._base, [goal.payload], goal)
            profile = steady(line(q, q)._replace(spans=t[-1:]), dynamics)
        return Stretch(t, np.tile(q, (len(t), 1)), 0.0, profile)

    def _neighbour(self, number: int, part: str) -> int:
        """The goal whose payload may still be carried on a goal's way in, or already on its way out."""
        order = [stop.goal for stop in self._task.itinerary]
        place = order.index(number)
        if part == "in":
            return order[place - 1] if place else order[-2] if self._task.closed else number
        return order[min(place + 1, len(order) - 1)] if part == "out" else number

    def _on_schedule(self, postures: Array, times: Array, dynamics: Dynamics) -> Leg | None:
        gaps = np.diff(times)
        if (gaps < 0).any() or times[-1] > LONGEST:
            return None
        if np.abs(np.diff(postures, axis=0)[gaps == 0]).max(initial=0.0) > SAME:
            return None
        if not gaps.any():
            return []
        kept = np.append(True, gaps > 0)
        postures, times = postures[kept], times[kept]
        for run_up in _RUN_UPS:
            self.check_clock()
            curve = scheduled(postures, times, self.limits, run_up)
            marks = np.append(0.0, np.cumsum(curve.spans))
            t = sample_times(marks)
            pieces = np.minimum(np.searchsorted(marks, t, "right"), len(marks) - 1) - 1
            q = curve.at(pieces, t - marks[pieces])[0]
            q[-1] = curve.end
            excess, energy = measure(t, q, dynamics)
            if excess <= 1:
                return [Stretch(t, q, energy, steady(curve, dynamics))]
        return None

    def dynamics(self, goals: tuple[int, int]) -> Dynamics:
        """On the move between two goals."""
        payloads = {self._loads[number]: self._task.goals[number].payload for number in goals}
        if (key := frozenset(payloads)) not in self._carrying:
            self._carrying[key] = Dynamics(self._chain, self._task, self._base, [*payloads.values()], None)
        return self._carrying[key]

    def timed(self, curves: Iterable[Curve], dynamics: Dynamics, clearance: Clearance | None = None) -> Leg | None:
        """Each curve from rest to rest. Bent ones need their `clearance`, since other samples cut other corners."""
        leg = []
        for curve in curves:
            self.check_clock()
            if (stretch := time_curve(curve, dynamics)) is None:
                return None
            leg.append(stretch._replace(clear=clearance.clear if clearance else None))
        return leg

    def check_clock(self) -> None:
        """Raise TimeoutError past the deadline."""
        if self.deadline is not None and clock.now() > self.deadline:
            raise TimeoutError("the time ran out while a motion was planned")


def is_clear(leg: Leg, clearance: Clearance | None) -> bool:
    """Whether the straight moves between its samples are free."""
    return clearance is None or all(clearance.clear(stretch.q) for stretch in leg)


def _without_jitter(targets: Sequence[Target], postures: Array, dynamics: Dynamics) -> Array:
    """A posture that barely differs from the one before gives way to it, if that one meets its target."""
    postures = postures.copy()
    repeats, radius = near_repeats(postures)
    for i in np.flatnonzero(repeats).tolist():
        step = np.linalg.norm(postures[i] - postures[i - 1])
        if step <= SAME or (step <= radius and targets[i].met_by(dynamics.tool_pose(postures[i - 1]))):
            postures[i] = postures[i - 1]
    return postures
