"""Tasks that are built tightly round a known answer. Each is hard in the way that its id says."""

import pytest

import modsearch as ms
from benchmarks.planted_trials import KINDS, planted_time, trial
from tests.motion.recheck import recheck

PATHS, MOTIONS = KINDS["paths of 7 joints, 8 boxes"], KINDS["motions of 6 and 7 joints, 10 boxes"]


@pytest.mark.parametrize(
    ("kind", "number"),
    [
        pytest.param(KINDS["6 joints, position only, 12 boxes"], 207, id="a small pocket of the null space"),
        pytest.param(PATHS, 156, id="a path that must be steered"),
        pytest.param(PATHS, 108, id="a path whose start is hard to find"),
        pytest.param(PATHS, 186, id="a path whose first starts are too heavy"),
    ],
)
def test_an_arm_with_joints_to_spare_is_found(kind, number):
    planted = trial(kind, 1, number)
    assert len(ms.search(planted.task, n_jobs=1).results) == 1


@pytest.mark.parametrize("number", range(6))
def test_search_and_evaluate_agree_where_every_joint_is_tight(number):
    planted = trial(KINDS["7 and 8 joints, every joint tight"], 1, number)
    assert ms.search(planted.task, n_jobs=1).results and ms.evaluate(planted.arm, planted.task).feasible


@pytest.mark.parametrize(
    "number",
    [
        pytest.param(14, id="the nearest postures lie in pockets that are apart"),
        pytest.param(40, id="thousands of moves tie"),
        pytest.param(53, id="two joints on one line crowd out a branch"),
    ],
)
def test_a_motion_is_about_as_quick_as_the_planted_one(number):
    planted = trial(MOTIONS, 1, number)
    (arm,) = ms.search(planted.task, rank_by="cycle_time", n_jobs=1).results
    recheck(arm.assembly, planted.task, arm.base, *arm.trajectory)
    assert arm.metrics["cycle_time"] <= 1.1 * planted_time(planted)
    assert ms.evaluate(planted.arm, planted.task).metrics["cycle_time"] == arm.metrics["cycle_time"]


@pytest.mark.parametrize(
    "number",
    [
        pytest.param(1, id="the joints' ranges leave room for only some whole turns"),
        pytest.param(78, id="a wrist's long way round is the quicker"),
    ],
)
def test_two_seeds_find_the_same_time(number):
    planted = trial(MOTIONS, 100, number)
    first, second = (ms.evaluate(planted.arm, planted.task, seed=seed).metrics["cycle_time"] for seed in range(2))
    assert first == pytest.approx(second, rel=0.02)


def test_postures_move_through_the_null_space_whatever_the_seed():
    planted = trial(MOTIONS, 2, 26)
    times = [ms.evaluate(planted.arm, planted.task, seed=seed).metrics["cycle_time"] for seed in range(2)]
    assert max(times) < min(1.05 * min(times), 0.5 * planted_time(planted))
