"""How much of each joint's torque an arm uses at worst, and under which load: at rest at a goal, and in motion."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.mechanics.loads import share_used
from modsearch.metrics.text import format_number
from modsearch.motion.dynamics import Dynamics
from modsearch.reference.legs import Leg, legs_of
from modsearch.reference.samples import SLACK, Samples
from modsearch.report.packing import clipped
from modsearch.results.result import GoalResult, Result
from modsearch.robot.parts import Joint
from modsearch.tasks.task import Goal, Task

MOST_SAMPLES = 20_000


def at_goal(task: Task, goal: Goal, result: Result, found: GoalResult) -> dict[str, Any]:
    """The `basis` in words, and for each of the `joints` its worst `use` over the goal's postures, at rest."""
    chain, postures = result.assembly.chain, np.array([found.q]) if found.path is None else found.path
    weight = "the arm's weight" + f" and {goal.payload.mass:g} kg of payload" * bool(goal.payload.mass)
    is_path = len(goal.targets[goal.core]) > 1 or not goal.approach
    way = "At" if len(postures) == 1 else f"The worst along the {'path' if is_path else 'stroke'}, at"
    basis = f"{way} rest with {weight}"
    basis += ", with and without the goal's force" * bool(goal.wrench.any())
    joints = []
    if chain.dof:
        torques = np.abs(Dynamics(chain, task, result.base, [goal.payload], goal).static(postures))
        limits = task.torque_limits(chain.joints)
        for joint, limit, cases in zip(chain.joints, limits, torques.transpose(2, 0, 1), strict=True):
            case, pose = np.unravel_index(cases.round(9).argmax(), cases.shape)
            load = ["weight alone", "with the goal's force"][case] * (len(cases) > 1)
            where = f"at pose {pose + 1}" * bool(np.ptp(cases[case]) > 0.005 and is_path)
            use = share_used(cases.max(keepdims=True), limit).item()
            joints.append(_margin(joint, cases.max(), limit, use, ", ".join(filter(None, (load, where)))))
    basis += f"; {_against(task, task.torque)}."
    # The result has one posture of a region or an uncertainty, and another may load a joint more.
    if (goal.region or goal.uncertainty) and (least := result.metrics.get("torque_margin", 1.0)) < 1:
        basis += f" Over all poses of all goals, the least left is {np.floor(100 * least + 1e-6):.0f}%."
    return {"basis": basis, "joints": joints}


def in_motion(task: Task, result: Result) -> dict[str, Any] | None:
    """The same over the arm's motion, by differences of its samples. None if it has too few or too many."""
    chain = result.assembly.chain
    if result.trajectory is None or not (chain.dof and task.goals and 2 < len(result.trajectory.t) <= MOST_SAMPLES):
        return None
    samples, limits = (
        Samples(chain, task, result.base, *result.trajectory),
        task.torque_limits(chain.joints, task.moving_torque),
    )
    lost = np.abs(np.gradient(samples.q, samples.t, axis=0)) / chain.figures("no_load_speed")
    torques, places = np.zeros(samples.q.shape), [""] * len(samples.t)
    for leg, at in _spans(task, samples):
        # Differences mislead at a single sample where the arm stops and starts again.
        found = np.pad(np.sqrt(samples.passing(leg, at).squares), ((1, 1), (0, 0)), "edge")
        torques[at] = np.median([found[:-2], found[1:-1], found[2:]], axis=0)
        words = {"move": "on the way to", "path": "along", "pause": "resting at"}[leg.kind]
        places[at[0] : at[-1] + 1] = [f"{words} {clipped(leg.goal.name, 40)}"] * len(at)
    shares = share_used(torques, limits) + lost
    joints = []
    for k, worst in enumerate(shares.argmax(axis=0)):
        # The fastest motion runs at a limit, which the error of the differences must not turn into an overload.
        use = shares[worst, k] if shares[worst, k] > 1 + SLACK else min(shares[worst, k], 1.0)
        speed = f"; speed takes {lost[worst, k]:.0%}" * bool(lost[worst, k] >= 0.005)
        load = f"at {samples.t[worst]:.2f} s {places[worst]}".strip() + speed
        torque = torques[worst, k] if use > 1 else min(torques[worst, k], limits[k])
        joints.append(_margin(chain.joints[k], torque, limits[k], use, load))
    against = _against(task, task.moving_torque or task.torque)
    return {
        "basis": f"The worst over the whole motion, with inertia, friction and each load; {against}.",
        "joints": joints,
    }


def _spans(task: Task, samples: Samples) -> Iterator[tuple[Leg, Array]]:
    """Each leg with the samples inside it. It ends where the tool has reached its last target and stopped slowing."""
    targets, last = [target for goal in task.goals for target in goal.targets], len(samples.t) - 1
    speeds = np.append(np.abs(np.diff(samples.q, axis=0)).sum(axis=1) / np.diff(samples.t), np.inf)
    start = 0
    # A result lacks the posture at a region's centre, so the legs end in the numbers of their targets.
    for leg in legs_of(task, np.arange(len(targets))):
        end = (
            last if leg.end is None else min(int(np.searchsorted(samples.t, samples.t[start] + leg.dwell - 1e-9)), last)
        )
        if leg.end is not None and not leg.dwell:
            for target in (*leg.between, targets[int(leg.end)]):
                met = target.met_by(samples.tool[end:])
                end += int(met.argmax()) if met.any() else len(met) - 1
            while start < end < last and speeds[end] < speeds[end - 1] and target.met_by(samples.tool[end + 1]):
                end += 1
        if end > start + 1:
            yield leg, np.arange(start + 1, end)
        start = end


def _against(task: Task, rating: str) -> str:
    return f"against the {rating} torque" + f" divided by {task.safety_factor:g}" * (task.safety_factor != 1)


def _margin(joint: Joint, torque: float, limit: float, use: float, load: str) -> dict[str, Any]:
    unit, amount = "N·m" if joint.type == "revolute" else "N", format_number(round(float(torque), 2))
    text = f"{amount} of {format_number(limit)} {unit}" if limit < np.inf else f"{amount} {unit}, no limit"
    return {"use": round(min(float(use), 1e3), 4), "text": text, "load": load}
