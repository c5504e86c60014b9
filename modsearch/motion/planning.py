"""A timed, collision-free motion through a task's goals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from modsearch.arrays import Array
from modsearch.collision.scene import Scene
from modsearch.motion.cooling import cooled, rms_shares
from modsearch.motion.estimates import Timing
from modsearch.motion.legs import Legs
from modsearch.motion.moves import Moves
from modsearch.motion.promises import Promising, changed
from modsearch.motion.routing import Route, Router
from modsearch.motion.time_bounds import ends
from modsearch.motion.timing import LONGEST, Stretch
from modsearch.robot.assembly import Assembly
from modsearch.robot.chain import Chain
from modsearch.tasks.task import Task


@dataclass(frozen=True, eq=False)
class Motion:
    """Postures `q` (len(t), n) at times `t` (s), from 0 in steps of at most 10 ms; every target is a sample.

    For each goal, `choices` is the alternative taken and `postures` (m, n) what it became, whole turns
    included. `energy` (J) is the work of the joints, friction included, with nothing recovered in braking.
    """

    postures: list[Array]
    choices: tuple[int, ...]
    t: Array
    q: Array
    cycle_time: float
    energy: float


@dataclass(frozen=True)
class NoMotion:
    """No motion was found: the number of the `goal` that was not reached, and why, as a sentence."""

    goal: int
    reason: str


class Planner:
    """For an arm that the task has adjusted, mounted at `base`. It keeps the moves that it has worked out.

    `scene` is None where collisions are off. Past `deadline`, a `clock.now` value, TimeoutError is raised.
    """

    def __init__(
        self, assembly: Assembly, task: Task, base: Array | None, scene: Scene | None, *, seed: int,
        deadline: float | None = None,
    ) -> None:  # fmt: skip
        self._chain, self._task, self._base, self._scene, self._seed = assembly.chain, task, base, scene, seed
        self._mild = replace(task, moving_torque=task.rms_torque) if task.rms_torque else task
        self._moves, self._deadline = dict[Task, Moves](), deadline

    def allow(self, deadline: float | None) -> None:
        """Set another deadline, for work that is taken up again."""
        self._deadline = deadline
        for moves in self._moves.values():
            moves.legs.deadline = deadline

    def plan(self, postures: Sequence[Array], *, fastest: bool) -> Promising[Motion | NoMotion]:
        """The work on a motion through `task.itinerary`.

        `postures[g]` (k, m, n) holds k valid alternatives for the m targets of goal g. With `fastest` they are
        chosen for the least time; otherwise a later one serves only where the earlier do not connect.
        """
        task, postures = self._task, [np.asarray(options, float) for options in postures]
        for number, options in enumerate(postures):
            if not len(options):
                return NoMotion(number, f"goal '{task.goals[number].name}' has no posture")
        if not task.itinerary:
            q = np.clip(0.0, self._chain.figures("lower"), self._chain.figures("upper"))
            return Motion([], (), np.zeros(1), q[None], 0.0, 0.0)
        motion, too_hot = yield from self._attempt(task, postures, fastest)
        if not too_hot or ((task.moving_torque or task.torque), task.rms_torque) != ("peak", "continuous"):
            return motion
        # Postures and ways that never need more than the limit on the root mean square may do better than slowing.
        known = motion.cycle_time if isinstance(motion, Motion) else math.inf
        mild, _ = yield from changed(self._attempt(self._mild, postures, fastest), partial(min, known))
        if isinstance(mild, Motion) and isinstance(motion, Motion):
            return min(motion, mild, key=lambda each: (0 if fastest else sum(each.choices), each.cycle_time))
        return mild if isinstance(mild, Motion) else motion

    def _attempt(self, task: Task, postures: list[Array], fastest: bool) -> Promising[tuple[Motion | NoMotion, bool]]:
        if task not in self._moves:
            legs = Legs(self._chain, task, self._base, self._scene, self._deadline)
            timing, differs = Timing(self._chain, task, self._base), bool(task.moving_torque)
            self._moves[task] = Moves(self._chain, legs, timing, self._seed, rests_differently=differs)
        router = Router(self._moves[task], task, postures, fastest)
        route = yield from router.search()
        return _finish(self._chain, task, postures, self._moves[task].legs, router, route)


def _finish(
    chain: Chain, task: Task, postures: list[Array], legs: Legs, router: Router, route: Route | None
) -> tuple[Motion | NoMotion, bool]:
    """The outcome, and whether the root mean square of a torque was too high at full speed."""
    last = task.itinerary[-1].goal
    if route is None:
        return NoMotion(task.itinerary[router.stuck].goal, _explain(task, postures, router, legs)), False
    if route.time > LONGEST:
        return NoMotion(last, f"the motion takes more than the limit of {LONGEST:g} s"), False
    used, choices, stretches = _unroll(task, postures, legs, router, route)
    first, too_hot = task.itinerary[0], False
    start = used[first.goal][ends(first)[0]]
    if task.rms_torque and chain.dof:
        limit = task.torque_limits(chain.joints, task.rms_torque)
        # A motion of no length is a pause without end.
        pauses = [] if stretches else [[legs.pause(stop.goal, start, 1.0)] for stop in task.itinerary]
        shares = np.max([rms_shares(cycle, limit) for cycle in pauses or [stretches]], axis=0)
        if too_hot := bool(shares.max() > 1):
            if pauses or (slower := cooled(stretches, limit, legs.check_clock)) is None:
                reason = (
                    f"the root mean square of joint {shares.argmax() + 1}'s torque is {100 * shares.max():.0f} % of "
                    f"its {task.rms_torque} limit, and no slower motion was found that keeps it"
                )
                return NoMotion(last, reason), True
            stretches = slower
    t, q, energy = [np.zeros(1)], [start[None]], 0.0
    for stretch in stretches:
        t.append(t[-1][-1] + stretch.t[1:])
        q.append(stretch.q[1:])
        energy += stretch.energy
    return Motion(used, choices, np.concatenate(t), np.concatenate(q), float(t[-1][-1]), energy), too_hot


def _unroll(
    task: Task, postures: list[Array], legs: Legs, router: Router, route: Route
) -> tuple[list[Array], tuple[int, ...], list[Stretch]]:
    """Each goal's postures and alternative, and all the stretches in their order."""
    used, choices, paths = [options[0] for options in postures], [0] * len(postures), {}
    for goal, (option, shift) in route.choices.items():
        path = router.paths[goal, option]
        assert not isinstance(path, str)
        used[goal], choices[goal] = path[1] + shift, option
        paths[goal] = [stretch._replace(q=stretch.q + shift) for stretch in path[0]]
    stretches: list[Stretch] = []
    for stop, move in zip(task.itinerary, route.moves, strict=True):
        along = [] if stop.again else paths[stop.goal]
        stretches += move + [stretch for stretch in along if not stretch.outward]
        if stop.dwell > 1e-9:
            at = ends(stop)[1] if stop.again else -1 - task.goals[stop.goal].core.start
            stretches.append(legs.pause(stop.goal, used[stop.goal][at], stop.dwell))
        stretches += [stretch for stretch in along if stretch.outward]
    return used, tuple(choices), stretches


def _explain(task: Task, postures: list[Array], router: Router, legs: Legs) -> str:
    stop = task.itinerary[router.stuck]
    name = task.goals[stop.goal].name
    paths = [path for (goal, _), path in router.paths.items() if goal == stop.goal]
    if paths and all(isinstance(path, str) for path in paths):
        what = "stroke" if task.goals[stop.goal].approach else "path"
        return f"the {what} of goal '{name}' cannot be followed: {paths[0]}"
    before = task.itinerary[router.stuck - 1]
    goals, origin = (before.goal, stop.goal), task.goals[before.goal].name
    for side, (goal, end) in enumerate(zip(goals, (ends(before)[1], ends(stop)[0]), strict=True)):
        if legs.passages and (obstruction := legs.passages.obstruction(goals, side, postures[goal][:, end])):
            return obstruction
        if not any(legs.can_hold(goals, q) for q in postures[goal][:, end]):
            return (
                f"the move from goal '{origin}' to goal '{name}' must bear the payloads of both, "
                f"and the arm cannot at '{task.goals[goal].name}'"
            )
    return f"no way from goal '{origin}' to goal '{name}' was found that is free and within the torque limits"
