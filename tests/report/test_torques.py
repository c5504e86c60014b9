from dataclasses import replace

import numpy as np
import pytest

import modsearch as ms
from modsearch.report.torques import in_motion
from modsearch.results.result import Trajectory


def test_a_joint_that_holds_nothing_needs_torque_to_swing_each_payload():
    """A massless boom of 0.5 m swings out with 1 kg, and on with 4 kg: the torque is m r² q̈."""
    joint = {"axis": [0, 0, 1], "peak_torque": 10}
    db = ms.make_db(
        modules=[
            {"id": "foot", "inlet": "base", "mass": 1, "outlet": {"type": "flange"}},
            {"id": "turn", "inlet": "flange", "mass": 0, "joints": [joint], "outlet": {"type": "flange"}},
            {"id": "boom", "inlet": "flange", "mass": 0, "tcp": {"position": [0.5, 0, 0]}},
        ]
    )
    goals = [
        {"name": name, "position": [0.5 * np.cos(q), 0.5 * np.sin(q), 0], "payload": mass}
        for name, q, mass in (("a", 0, 1), ("b", 2, 1), ("c", 3, 4))
    ]
    task, t = ms.make_task(goals=goals), np.linspace(0, 2, 801)
    q = np.where(t < 1, 1 - np.cos(np.pi * t), 2.5 + 0.5 * np.cos(np.pi * t))
    result = ms.Result(db.assemble(["foot", "turn", "boom"]), np.eye(4), {}, (), trajectory=Trajectory(t, q[:, None]))
    (worst,) = in_motion(task, result)["joints"]
    assert worst["use"] == pytest.approx(4 * 0.25 * 0.5 * np.pi**2 / 10, rel=1e-3)
    assert worst["load"].endswith("on the way to c")
    first_leg = replace(result, trajectory=Trajectory(t[:401], q[:401, None]))
    (worst,) = in_motion(replace(task, goals=task.goals[:2]), first_leg)["joints"]
    assert worst["use"] == pytest.approx(0.25 * np.pi**2 / 10, rel=1e-3)
