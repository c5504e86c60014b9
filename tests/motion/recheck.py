"""An outside check of a sampled motion, sharing no code with the planner or the collision scene."""

from itertools import pairwise

import numpy as np
import pinocchio as pin

from tests.collision.brute_force import BruteForceScene

SLACK = 1 + 1e-6


def recheck(assembly, task, base, t, q, *, step=0.01):
    """Assert that the motion meets the goals in order, at rest, free of collision and within every limit.

    Collisions are tested at every sample, and between them wherever a joint moves more than `step`.
    Returns the largest share used of the limits on speed, acceleration and torque, and the work done.
    """
    assembly, base = task.adjust(assembly), np.eye(4) if base is None else np.asarray(base)
    chain, t = assembly.chain, np.asarray(t, float)
    q = np.asarray(q, float).reshape(len(t), chain.dof)
    assert t[0] == 0 and (np.diff(t) > 0).all() and (np.diff(t) <= 0.01).all(), "bad sample times"
    assert (q >= chain.figures("lower") - 1e-9).all() and (q <= chain.figures("upper") + 1e-9).all(), "range"
    tool = np.array([chain.frames(row, base)[-1] for row in q])
    if task.collisions:
        scene = BruteForceScene(assembly, [shape for one in task.obstacles for shape in one.shapes], base)
        for a, b in pairwise([q[0], *q]):
            for share in np.linspace(1, 0, int(np.abs(b - a).max(initial=0) / step) + 1, endpoint=False):
                assert not scene.collides(a + share * (b - a), task.margin), f"collision near {b}"
    used = {"speed": 0.0, "acceleration": 0.0, "torque": 0.0, "energy": 0.0}
    for first, last, goals, path in _parts(task, t, q, tool):
        if last > first and chain.dof:
            part = slice(first, last + 1)
            figures = _use(assembly, task, base, t[part], q[part], tool[part], goals, path)
            used = {k: used[k] + v if k == "energy" else max(used[k], v) for k, v in figures.items()}
    for name in ("speed", "acceleration", "torque"):
        assert used[name] <= SLACK, f"{name} at {used[name]} of its limit"
    return used


def _parts(task, t, q, tool):
    """The moves and paths: first and last sample, the goals whose payloads count, and the path's goal."""
    slopes = np.abs(np.diff(q, axis=0)).sum(axis=1) / np.diff(t)
    # The speed at each sample, extrapolated from before it and from after it. The roots favour a sample at which one
    # side is surely at rest, since a stop within a sample or two spoils the other.
    padded = np.pad(slopes, 2, mode="constant")
    speeds = np.sqrt(np.abs([3 * padded[1:-2] - padded[:-3], 3 * padded[2:-1] - padded[3:]])).sum(axis=0)
    # A light joint can stop within one sample, which hides the stop. But a new leg mostly has another time step.
    speeds[1:-1] += 1e3 * (np.abs(np.diff(t, 2)) < 1e-11)
    speeds[[0, -1]] = 0
    speeds[:-1][slopes == 0] = 0

    def find(target, start, rest):
        met = target.met_by(tool[start:] if rest else tool[start : start + 64])
        met = met if met.any() else target.met_by(tool[start:])
        assert met.any(), "a goal is not met"
        first = met.argmax()
        run = np.append(met[first:], False).argmin() if rest else 1
        return start + first + speeds[start + first : start + first + run].argmin()

    def follow(targets, now):
        for number, target in enumerate(targets[1:], 1):
            now = find(target, now, number == len(targets) - 1)
        return now

    now, before, visited = 0, None, {}
    order = [task.goals[stop.goal] for stop in task.itinerary]
    for place, (stop, goal) in enumerate(zip(task.itinerary, order, strict=True)):
        targets = goal.targets if not stop.again else [goal.targets[0 if stop.at_start else -1]]
        stroke = goal.approach.steps if goal.approach and not stop.again else 0
        arrival = find(targets[0], now, True) if before else 0
        assert targets[0].met_by(tool[arrival]), "the motion does not start at the first goal"
        yield now, arrival, (before or goal, goal), None
        now = entry = arrival
        if stroke:
            now = follow(targets[: stroke + 1], now)
            yield arrival, now, (goal, before or order[-2 if task.closed else 0]), goal
            arrival = now
        if goal.times is not None and len(targets) > 1:
            # The clock may start after a run-up that ends where it began.
            starts = arrival + np.flatnonzero(np.abs(q[arrival:] - q[arrival]).sum(axis=1) < 1e-7)
            passes = [np.searchsorted(t[:-1], t[i] + goal.times - goal.times[0] - 1e-9) for i in starts]
            kept = [p for p in passes if all(x.met_by(tool[i]) for x, i in zip(targets, p, strict=True))]
            assert kept, "a target is not met on time"
            now = np.abs(t - t[kept[0][-1]] - (t[kept[0][0]] - t[arrival])).argmin()
        else:
            now = follow(targets[stroke : len(targets) - stroke], now)
        yield arrival, now, (goal,), goal
        if stop.again and stop.goal in visited:
            assert np.allclose(q[now], visited[stop.goal][not stop.at_start], atol=1e-8), "another posture"
        visited.setdefault(stop.goal, (q[entry], q[now]))
        rested = np.searchsorted(t, t[now] + stop.dwell - 1e-9)
        assert rested < len(t) and np.allclose(q[now : rested + 1], q[now], atol=1e-8), "no pause"
        now, before = max(now, rested), goal
        if stroke:
            left, now = now, follow(targets[-stroke - 1 :], now)
            yield left, now, (goal, order[min(place + 1, len(order) - 1)]), goal
    yield now, len(t) - 1, (before,) if before else (), None


def _use(assembly, task, base, t, q, tool, goals, path):
    chain, model = assembly.chain, assembly.to_pinocchio()
    # A sample at rest on each side makes the differences pay for starting and stopping.
    t = np.concatenate([[2 * t[0] - t[1]], t, [2 * t[-1] - t[-2]]])
    q = np.concatenate([q[:1], q, q[-1:]])
    slopes = np.diff(q, axis=0) / np.diff(t)[:, None]
    acceleration = 2 * np.diff(slopes, axis=0) / (t[2:] - t[:-2])[:, None]
    speed = np.gradient(q, t, axis=0)[1:-1]
    speed[[0, -1]] = 0
    t, q = t[1:-1], q[1:-1]
    steps = np.array([pin.log3(a[:3, :3].T @ b[:3, :3]) for a, b in pairwise(tool)])
    for limits in (task, path or task):
        moved = np.linalg.norm(np.diff(tool[:, :3, 3], axis=0), axis=1)
        assert (moved / np.diff(t)).max() <= limits.max_tool_speed * SLACK, "tool speed"
        assert (np.linalg.norm(steps, axis=1) / np.diff(t)).max() <= limits.max_tool_turn_rate * SLACK, "turn"
    model.gravity.linear = base[:3, :3].T @ task.gravity
    tcp, bare = model.getFrameId("tcp"), model.inertias[chain.dof].copy()
    own = (
        chain.figures("gear_ratio") ** 2 * chain.figures("motor_inertia") * acceleration
        + chain.figures("viscous_friction") * speed
        + chain.figures("coulomb_friction") * np.sin(np.arctan(100 * speed))
    )
    cases = []
    for goal in reversed(goals):
        load = pin.Inertia(goal.payload.mass, goal.payload.com, goal.payload.inertia)
        model.inertias[chain.dof] = bare + model.frames[tcp].placement.act(load)
        data = model.createData()
        cases.append(own + [pin.rnea(model, data, *row) for row in zip(q, speed, acceleration, strict=True)])
    if path is not None:
        pushing = []
        for row, pose in zip(q, tool, strict=True):
            wrench = path.wrench if path.frame == "tool" else (path.wrench.reshape(2, 3) @ pose[:3, :3]).ravel()
            pushing.append(wrench @ pin.computeFrameJacobian(model, data, row, tcp, pin.LOCAL).reshape(6, -1))
        cases.append(cases[-1] + pushing)
    power = np.maximum(np.array(cases) * speed, 0).sum(axis=2)
    limit = task.torque_limits(chain.joints, task.moving_torque)
    return {
        "speed": (np.abs(slopes) / chain.figures("max_speed")).max(),
        "acceleration": (np.abs(acceleration) / chain.figures("max_acceleration")).max(),
        "torque": (np.abs(cases) / limit + np.abs(speed) / chain.figures("no_load_speed")).max(),
        "energy": np.trapezoid(power, t).max(),
    }
