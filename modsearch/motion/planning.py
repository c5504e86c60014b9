"""A timed, collision-free motion through a task's goals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from modsearch.arrays import Array
from modsearch.collision.scene import Scene
from modsearch.motion.legs import Legs, rest
from modsearch.motion.routing import Route, Router
from modsearch.motion.time_bounds import ends
from modsearch.motion.timing import LONGEST
from modsearch.robot.assembly import Assembly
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


def plan_motion(
    assembly: Assembly,
    task: Task,
    base: Array | None,
    scene: Scene | None,
    postures: Sequence[Array],
    *,
    seed: int,
    fastest: bool,
    deadline: float | None = None,
    to_beat: float = math.inf,
) -> Motion | NoMotion | None:
    """The motion through `task.itinerary` of an arm that the task has adjusted, mounted at `base`.

    `postures[g]` (k, m, n) holds k valid alternatives for the m targets of goal g. With `fastest` they are
    chosen for the least time; otherwise a later one serves only where the earlier do not connect. `scene`
    is None where collisions are off. Past `deadline`, a `time.monotonic` value, TimeoutError is raised.
    None means that planning stopped because no motion would take `to_beat` (s) or less.
    """
    postures = [np.asarray(options, float) for options in postures]
    for number, options in enumerate(postures):
        if not len(options):
            return NoMotion(number, f"goal '{task.goals[number].name}' has no posture")
    if not task.itinerary:
        q = np.clip(0.0, assembly.chain.figures("lower"), assembly.chain.figures("upper"))
        return Motion([], (), np.zeros(1), q[None], 0.0, 0.0)
    legs = Legs(assembly.chain, task, base, scene, deadline)
    router = Router(legs, task, postures, seed, fastest)
    route = router.search(to_beat)
    if router.outrun:
        return None
    if route is None:
        return NoMotion(task.itinerary[router.stuck].goal, _explain(task, postures, router, legs))
    if route.time > LONGEST:
        return NoMotion(task.itinerary[-1].goal, f"the motion takes more than the limit of {LONGEST:g} s")
    return _join(task, postures, router, route)


def _join(task: Task, postures: list[Array], router: Router, route: Route) -> Motion:
    used, choices, paths = [options[0] for options in postures], [0] * len(postures), {}
    for goal, (option, shift) in route.choices.items():
        path = router.paths[goal, option]
        assert not isinstance(path, str)
        used[goal], choices[goal] = path[1] + shift, option
        paths[goal] = [stretch._replace(q=stretch.q + shift) for stretch in path[0]]
    first = task.itinerary[0]
    t, q, energy = [np.zeros(1)], [used[first.goal][ends(first)[0]][None]], 0.0
    for stop, move in zip(task.itinerary, route.moves, strict=True):
        stretches = move if stop.again else move + paths[stop.goal]
        if stop.dwell > 1e-9:
            stretches = [*stretches, rest(used[stop.goal][ends(stop)[1]], stop.dwell)]
        for stretch in stretches:
            t.append(t[-1][-1] + stretch.t[1:])
            q.append(stretch.q[1:])
            energy += stretch.energy
    return Motion(used, tuple(choices), np.concatenate(t), np.concatenate(q), float(t[-1][-1]), energy)


def _explain(task: Task, postures: list[Array], router: Router, legs: Legs) -> str:
    stop = task.itinerary[router.stuck]
    name = task.goals[stop.goal].name
    paths = [path for (goal, _), path in router.paths.items() if goal == stop.goal]
    if paths and all(isinstance(path, str) for path in paths):
        return f"the path of goal '{name}' cannot be followed: {paths[0]}"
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
