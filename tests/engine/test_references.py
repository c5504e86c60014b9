"""The IMPROV tasks against their reference files, and CoBRA's sample tasks."""

import json
from dataclasses import replace

import numpy as np
import pytest

import modsearch as ms
from modsearch.geometry.poses import make_pose
from tests.motion.recheck import recheck
from tests.problems import ids_of, shared_task
from tests.rechecking import recheck_result
from tests.shared_data import SHARED, reference, shared

pytestmark = pytest.mark.filterwarnings("ignore::modsearch.errors.ModsearchWarning")
SAMPLES = "data/cobra/sample_tasks"


def by_ids(results):
    return {" ".join(result["modules"]): result for result in results}


def test_three_goals_on_one_worker_and_two(cli):
    path, task = shared("tasks/improv-three-goals.yaml"), shared_task("tasks/improv-three-goals.yaml")
    one, two = (cli("search", path, "--top", "all", "--json", "--jobs", jobs).out for jobs in (1, 2))
    assert one == two
    answer, known = json.loads(one), reference("improv-three-goals")["feasible"]
    assert (answer["evaluated"], answer["complete"], answer["results"][0]["mass"]) == (32768, True, 13.87)
    assert len(set(by_ids(answer["results"])) & set(known)) >= 0.995 * len(known)
    for result in answer["results"]:
        recheck_result(task.database, task, result)


def test_ranking_by_force_finds_each_arms_best_posture():
    task, known = shared_task("tasks/improv-three-goals.yaml"), reference("improv-three-goals")["feasible"]
    results = ms.search(task, rank_by="force", top=None, n_jobs=1).to_dict()["results"]
    found = by_ids(results)
    good = [ids in found and found[ids]["force"] >= 0.99 * force - 0.1 for ids, force in known.items()]
    assert np.mean(good) >= 0.99
    assert results[0]["force"] >= 83.4
    budgeted = ms.search(task, rank_by="force", top=1, budget=3276, n_jobs=1)
    assert budgeted.summary.checked <= 3276 and budgeted.results[0].metrics["force"] >= 83.4


def test_the_cell():
    task, known = shared_task("tasks/improv-cell.yaml"), reference("improv-cell")["feasible"]
    results = ms.search(task, top=None, n_jobs=1).to_dict()["results"]
    assert len(set(by_ids(results)) & set(known)) >= 0.99 * len(known)
    for result in results:
        recheck_result(task.database, task, result)


def test_the_lightest_of_billions():
    task = shared_task("tasks/improv-billions.yaml")
    result = ms.search(task, n_jobs=1)
    assert result.complete and result.summary.space_size == 18_677_760_000
    assert result.results[0].metrics["mass"] <= 8.684
    assert tuple(["1", "8", "23", "5", "23", "8", "8", "5", "23", "7", "16"]) in ids_of(result)
    recheck_result(task.database, task, result.results[0].to_dict())


def test_the_plain_path_agrees_with_the_kernel():
    task = shared_task("tasks/improv-three-goals.yaml")
    space = ms.Space.from_slots(task.database, [[1], [21, 23], [4], [21], [6, None], [5, 15], [23], [12]])
    fast, plain = (ms.search(task, space, "force", None, n_jobs=1, plain=plain) for plain in (False, True))
    assert ids_of(plain) == ids_of(fast) and 0 < len(fast.results) < space.size == plain.summary.checked
    assert [r.metrics["force"] for r in plain.results] == pytest.approx(
        [r.metrics["force"] for r in fast.results], 1e-2
    )


@pytest.mark.parametrize("path", sorted((SHARED / SAMPLES).glob("*/*.json")) or ["none"], ids=lambda p: str(p)[-20:])
def test_every_cobra_sample_gets_an_answer(path):
    task = shared_task(path, db=shared("data/cobra/IMPROV"))
    space = ms.Space.from_slots(task.database, [[1], [21], [4], [21], [5, 15], [23], [16]])
    result = ms.search(task, space, top=1, n_jobs=1)
    assert result.complete and (result.results or (all(arm.reason for arm in result.closest) and result.closest))


@pytest.mark.parametrize("name", ["PTP_3", "traj_window"])
def test_cobra_tasks_end_in_confirmed_arms(name):
    task = shared_task(f"{SAMPLES}/simple/{name}.json", db=shared("data/cobra/IMPROV"))
    space = ms.Space.from_slots(task.database, [[1], [21, 23], [4], [23], [6, 7], [5], [23], [16]])
    (best,) = ms.search(task, space, top=1, n_jobs=1).results
    recheck_result(task.database, task, best.to_dict())
    recheck(best.assembly, task, best.base, *best.trajectory)


def test_drilling_is_limited_by_its_force():
    task = shared_task(f"{SAMPLES}/fhi_tasks/drilling_crok_description.json", db=shared("data/cobra/IMPROV"))
    task = replace(task, bases=(make_pose([-0.7, -4.95, 0.7]),))
    idle = replace(task, goals=tuple(replace(goal, wrench=np.zeros(6)) for goal in task.goals))
    space = ms.Space.from_slots(task.database, [[1], [21], [4, 14], [21], [5, 15], [23], [16]])
    # Its paths end exactly on the edge of their goals' own constraint.
    (arm,) = ms.search(idle, space, top=1, n_jobs=1).results
    recheck_result(task.database, idle, arm.to_dict())
    drilled = ms.search(task, space, n_jobs=1)
    # The holes are 0.339 m to the side of the first axis.
    assert not drilled.results and f"joint 1 needs {400 * 0.339:.0f} N·m and has 75.5" in drilled.closest[0].reason
