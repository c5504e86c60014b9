"""Goals drawn at random from a region or an uncertainty, by rejection, and judged as plain goals."""

import numpy as np
from scipy.spatial.transform import Rotation

import modsearch as ms


def in_ball(random, dimensions=3):
    while np.linalg.norm(point := random.uniform(-1, 1, dimensions)) > 1:
        pass
    return point


def draw_pose(goal, uncertainty, random):
    """A position, and a rotation or None, for the keys of a goal."""
    position, region = np.array(goal["position"], float), goal.get("region", {})
    if "box" in region:
        offset = random.uniform(-0.5, 0.5, 3) * region["box"]
    elif "cylinder" in region:
        offset = np.append(
            in_ball(random, 2) * region["cylinder"][0], random.uniform(-0.5, 0.5) * region["cylinder"][1]
        )
    else:
        offset = in_ball(random) * region.get("sphere", 0)
    position += Rotation.from_euler("xyz", region.get("rpy", [0, 0, 0])).apply(offset)
    position += in_ball(random) * uncertainty.get("position", 0)
    if "axis" not in goal and "rpy" not in goal:
        return position, None
    turn = (
        Rotation.from_euler("xyz", goal["rpy"]) if "rpy" in goal else Rotation.align_vectors(goal["axis"], [0, 0, 1])[0]
    )
    turn *= Rotation.from_rotvec([*in_ball(random, 2) * region.get("tilt", 0), 0])
    turn *= Rotation.from_rotvec([0, 0, random.uniform(-1, 1) * region.get("roll", 0)])
    return position, turn * Rotation.from_rotvec(in_ball(random) * uncertainty.get("orientation", 0))


def plain_goal(goal, uncertainty, random):
    """A stroke becomes a path."""
    position, turn = draw_pose(goal, uncertainty, random)
    plain = {key: goal[key] for key in ("force", "payload") if key in goal}
    if turn is not None:
        plain |= {"quaternion": turn.as_quat()} if "rpy" in goal else {"axis": turn.apply([0, 0, 1])}
    if "approach" not in goal:
        return plain | {"position": position}
    travel = goal["approach"] if isinstance(goal["approach"], list) else turn.apply([0, 0, goal["approach"]])
    return plain | {"path": [position - travel, position]}


def shares_done(keys, assemblies, count=1000):
    """For each arm, the share that it does of `count` fresh poses, drawn in turn for each goal of the task `keys`."""
    random, goals = np.random.default_rng(7), keys["goals"]
    drawn = [goals[k % len(goals)] for k in range(count)]
    fresh = [plain_goal(goal, goal.get("uncertainty", keys.get("uncertainty", {})), random) for goal in drawn]
    kept = {key: value for key, value in keys.items() if key not in ("uncertainty", "space", "require", "rank_by")}
    task = ms.make_task(**kept | {"goals": fresh})
    return [np.mean([goal.problem is None for goal in ms.evaluate(arm, task).goals]) for arm in assemblies]
