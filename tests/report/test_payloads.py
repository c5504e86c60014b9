"""When the report's tool holds which payload."""

import numpy as np

import modsearch as ms
from modsearch.report.payloads import Payloads
from tests.cautions.arms import DOWN, SIX_AXES, database


def test_a_payload_is_shown_from_where_it_is_taken_up_until_it_is_put_down():
    tin = {"mass": 0.1, "shapes": {"sphere": 0.01, "position": [0, 0, 0.02]}}
    places = [[0.4, y, 0.2] for y in (-0.2, -0.1, 0.1, 0.2)]
    goals = [{"position": place, "axis": DOWN} for place in places]
    goals[1:3] = [goal | {"payload": tin} for goal in goals[1:3]]
    task = ms.make_task(goals=goals, motion=True)
    result = ms.evaluate(database().assemble(SIX_AXES), task)
    (t, q), changes = result.trajectory, Payloads(task, []).carried(result)
    assert [number is not None for _, number in changes] == [False, True, False]
    tools = [result.assembly.chain.frames(q[np.searchsorted(t, time)])[-1, :3, 3] for time, _ in changes]
    assert np.allclose(tools, places[:3], atol=1.1e-3)
