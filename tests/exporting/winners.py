"""Winners of random jobs, and MuJoCo run on their exports as a user would."""

from functools import cache

import numpy as np
import pytest

import modsearch as ms
from tests.formats.exported import database

# Slots, the goals' distance from the base (m), and the largest payload (kg).
JOBS = {
    "hebi": (
        [
            "X-base", ["X5-4", "X8-3", "X8-9"], "X5HeavyRightOutside", ["X8-9", "X8-16"], "X5-tube-325-180",
            ["X5-4", "X8-9"], ["X5-tube-325-0", "X5-tube-325-180"], ["X5-1", "X5-4"], "X5LightRight", "X5-1",
            ["X5LightRight", None], ["X5-1", None], ["X-tool", "X5Parallel"],
        ],
        0.45, 0.8,
    ),
    "cobot": (
        [
            "M-base", ["M-slide", None], "M-inline", "M-angle", ["M-boom-350-180", "M-boom-500-180"], "M-inline",
            "M-boom-350-180", "M-to-S", "S-inline", "S-angle", ["S-angle", None], ["S-tool", "S-gripper"],
        ],
        0.55, 3.0,
    ),
    "IMPROV": ([1, 21, [6, 7], [4, 14, 15], 21, [6, 7], [4, 5, 14], [21, 23], 12], 0.5, 3.0),
}  # fmt: skip


@cache
def winners(name, seed, top=2):
    """A job with a turned base, a payload, a floor and a post, and its best arms with their motions."""
    rng = np.random.default_rng(seed)
    slots, reach, most = JOBS[name]
    angles = rng.uniform(-np.pi, np.pi) + np.array([0, 1.2, 2.4]) + rng.uniform(-0.2, 0.2, 3)
    places = [
        [*(reach * rng.uniform(0.8, 1.1) * np.array([np.cos(a), np.sin(a)])), rng.uniform(0.15, 0.4)] for a in angles
    ]
    post = reach * np.array([np.cos(angles[:2].mean()), np.sin(angles[:2].mean())])
    task = ms.make_task(
        modules=database(name),
        space={"slots": slots},
        base={"position": [*rng.uniform(-0.03, 0.03, 2), 0.02], "rpy": [0, 0, rng.uniform(-3, 3)]},
        payload={
            "mass": most * rng.uniform(0, 1),
            "com": [0, 0.01, 0.03],
            "shapes": {"sphere": 0.02, "position": [0, 0, 0.03]},
        },
        goals=[{"name": f"g{k}", "position": place, "axis": [0, 0, -1]} for k, place in enumerate(places)],
        obstacles=[
            {"name": "floor", "box": [3, 3, 0.1], "position": [0, 0, -0.05]},
            {"name": "post", "cylinder": [0.03, 0.3], "position": [*post, 0.15]},
        ],
        motion=True,
    )
    ranking = ["mass", "speed", "force"][seed % 3]
    return task, ms.search(task, rank_by=ranking, top=top, n_jobs=1, seed=seed).results


def load(path):
    mujoco = pytest.importorskip("mujoco")
    model = mujoco.MjModel.from_xml_path(str(path))
    return mujoco, model, mujoco.MjData(model)


def held(path, positions):
    """The farthest (m) that the tool gets from each of `positions` in 2 s from its keyframe, and the contacts."""
    (mujoco, model, data), worst, contacts = load(path), 0.0, 0
    for number, position in enumerate(positions):
        mujoco.mj_resetDataKeyframe(model, data, number)
        while data.time < 2:
            mujoco.mj_step(model, data, 7)
            worst, contacts = max(worst, np.linalg.norm(data.site("tcp").xpos - position)), contacts + data.ncon
    assert not data.warning.number.any()
    return worst, contacts


def followed(path, csv):
    """The same for a run in which the servos get the trajectory's postures, and nothing else."""
    (mujoco, model, data), worst, contacts = load(path), 0.0, 0
    table, wanted = np.loadtxt(csv, delimiter=",", skiprows=1), mujoco.MjData(model)
    times = np.arange(0, table[-1, 0] + 0.2, model.opt.timestep)
    postures = np.column_stack([np.interp(times, table[:, 0], column) for column in table[:, 1 : 1 + model.nq].T])
    data.qpos, tool, goal = postures[0], data.site("tcp").xpos, wanted.site("tcp").xpos
    for step, q in enumerate(postures):
        data.ctrl = q
        mujoco.mj_step(model, data)
        contacts += data.ncon
        if step % 4 == 0:
            wanted.qpos = q
            mujoco.mj_kinematics(model, wanted)
            worst = max(worst, np.linalg.norm(tool - goal))
    assert not data.warning.number.any()
    return worst, contacts
