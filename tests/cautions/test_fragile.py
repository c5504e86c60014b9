"""`fragile`, against moving the goal and evaluating afresh, and without false alarms."""

import numpy as np
import pytest

import modsearch as ms
from tests.cautions.arms import BENCH, DOWN, FLAT, database, drawn, judged, message

MOVES = 0.01 * np.kron(np.eye(3), [[1], [-1]])
FRAGILE = ("fragile", "a")


def test_it_agrees_with_evaluating_the_moved_goal_afresh():
    random, db, verdicts = np.random.default_rng(0), database(peak_torque=9, continuous_torque=9), []
    for number in range(24):
        # Near the edge of reach, or of the shoulder's torque, so that both answers come up.
        heading, rise = random.uniform(-3, 3), random.uniform(0.9, 1.2) if number % 2 else random.uniform(0, 0.3)
        way = np.array([np.cos(heading) * np.cos(rise), np.sin(heading) * np.cos(rise), np.sin(rise)])
        position = way * (random.uniform(0.775, 0.8) if number % 2 else random.uniform(0.35, 0.39)) + (0, 0, 0.2)
        task = {"db": db, "payload": 0.2 if number % 2 else 1.7}
        if (result := judged({"position": position.tolist()}, **task)).feasible:
            fails = any(not judged({"position": (position + move).tolist()}, **task).feasible for move in MOVES)
            assert (FRAGILE in drawn(result)) == fails, position
            verdicts.append((number % 2, fails))
    assert len(set(verdicts)) == 4


@pytest.mark.parametrize("goal", [{"axis": DOWN}, {"rpy": ["180 deg", 0, 0]}, {}])
def test_a_goal_close_to_a_bench_draws_none(goal):
    goal = {"position": [0.4, 0.1, 0.004 if goal else 0.009]} | goal
    assert drawn(judged(goal, obstacles=[BENCH])) == []
    assert not judged(goal | {"position": [0.4, 0.1, goal["position"][2] - 0.01]}, obstacles=[BENCH]).feasible


def test_a_payload_close_to_a_bench_draws_none():
    payload = {"mass": 0.1, "shapes": {"box": [0.04, 0.04, 0.1], "position": [0, 0, 0.05]}}
    assert drawn(judged({"position": [0.4, 0.1, 0.104], "axis": DOWN}, payload=payload, obstacles=[BENCH])) == []


def test_an_elbow_that_only_just_clears_a_ceiling_draws_it():
    goal, ceiling = {"position": [0.4, 0, 0.1], "axis": DOWN}, {"name": "ceiling", "box": [2, 2, 0.02]}

    def under(height):
        walls = [BENCH, ceiling | {"position": [0, 0, height + 0.01]}]
        return judged(goal, obstacles=walls)

    lowest = next(height for height in np.arange(0.46, 0.56, 0.002) if under(height).feasible)
    assert "it then collides" in message(under(lowest), "fragile")
    assert drawn(under(lowest + 0.03)) == []


def test_a_direction_that_the_goal_leaves_free_draws_none():
    goal = {"position": [0.4, 0.1, 0.2]}
    assert FRAGILE in drawn(judged(goal, FLAT))
    assert FRAGILE not in drawn(judged(goal | {"tolerance": {"position": 0.02}}, FLAT))


def test_an_uncertainty_silences_it_only_if_it_is_large_enough():
    edge, inside = {"position": [0.795, 0, 0.2]}, {"position": [0.785, 0, 0.2]}
    assert "raise its `uncertainty` to 0.01" in message(judged(edge, uncertainty={"position": 0.002}), "fragile")
    assert FRAGILE not in drawn(judged(inside, uncertainty={"position": 0.01}))


def test_a_path_is_moved_between_its_ends_too():
    def path(middle):
        return {"path": [{"position": [x, y, 0.2]} for x, y in ((0.7, -0.1), (middle, 0), (0.7, 0.1))]}

    assert FRAGILE in drawn(judged(path(0.795)))
    assert FRAGILE not in drawn(judged(path(0.72)))


def test_a_requirement_that_is_only_just_met_draws_it():
    goal = {"position": [0.5, 0, 0.2]}
    most = judged(goal, rank_by="force").metrics["force"]
    assert "a requirement is then not met" in message(judged(goal, require={"force": {"min": 0.995 * most}}), "fragile")


def test_the_reference_screen_and_every_base_give_the_same():
    db = database()
    space = ms.Space.from_slots(
        db, [["base"], ["turn"], ["bend"], ["tube", "tube-short"], ["bend"], ["tube"], ["tool"]]
    )
    bases = [{"position": [-2, 0, 0]}, {"position": [0.1, 0, 0]}]
    task = ms.make_task(goals=[{"name": "a", "position": [0.745, 0, 0.2]}], base=bases)
    for plain in (False, True):
        results = ms.search(task, space, plain=plain, n_jobs=1).results
        assert {r.assembly.module_ids[3]: FRAGILE in drawn(r) for r in results} == {"tube": False, "tube-short": True}


def test_a_region_that_may_be_missed_is_not_moved_where_the_arm_misses_it():
    def covering(x):
        goal = {"position": [x, 0, 0.2], "axis": DOWN, "region": {"box": [0.4, 0.1, 0]}}
        return drawn(judged(goal, FLAT, require={"coverage": {"min": 0.1}}))

    assert FRAGILE in covering(0.5) and FRAGILE not in covering(0.65)
