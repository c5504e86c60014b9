"""What the faster stages get wrong is not listed, and the next arm takes its place."""

from dataclasses import replace

import numpy as np
import pytest

import modsearch as ms
from modsearch import motion
from modsearch.kernels.protocol import Slot
from modsearch.kernels.screen import CompiledScreen
from tests.problems import ids_of, small_task


@pytest.fixture
def overrating_screen(monkeypatch):
    """The screen takes every force for ten times what it is."""
    start, screen = CompiledScreen.__init__, CompiledScreen.screen

    def lenient(self, *arguments, **options):
        start(self, *arguments, **options)
        self.tables.goals["limit"] /= 10

    def overrated(self, *arguments, **options):
        screened = screen(self, *arguments, **options)
        screened.values[:, Slot.force] *= 10
        return screened

    def install():
        monkeypatch.setattr(CompiledScreen, "__init__", lenient)
        monkeypatch.setattr(CompiledScreen, "screen", overrated)

    return install


@pytest.mark.parametrize(
    "options", [{"top": 3}, {"top": 3, "exhaustive": True}, {"pareto": "mass,cost", "rank_by": None}], ids=str
)
def test_an_arm_that_breaks_require_gives_way_to_the_next(options, overrating_screen, tmp_path):
    task = small_task(require={"force": {"min": 10}})
    options = {"rank_by": "mass,force"} | options
    right = ms.search(task, n_jobs=1, **options)
    overrating_screen()
    with pytest.warns(ms.ModsearchWarning, match="failed its confirmation .* must be at least 10 N"):
        found = ms.search(task, n_jobs=1, out=tmp_path, **options)
    assert found.complete and ids_of(found) == ids_of(right) == ids_of(ms.load_run(tmp_path)) != []
    assert [result.rank for result in found.results] == list(range(1, len(right.results) + 1))


def test_a_search_cut_short_fills_its_list_from_the_next_in_line(overrating_screen):
    overrating_screen()
    with pytest.warns(ms.ModsearchWarning, match="failed its confirmation"):
        found = ms.search(small_task(require={"force": {"min": 4}}), top=3, budget=120, n_jobs=1)
    assert not found.complete and len(found.results) == 3
    assert min(result.metrics["force"] for result in found.results) >= 4


def test_a_wrong_motion_is_not_listed(monkeypatch):
    task, plan = small_task(motion=True), motion.Planner.plan
    right = ids_of(ms.search(task, top=4, n_jobs=1))

    made, arms = motion.Planner.__init__, {}

    def noting(planner, assembly, *arguments, **options):
        made(planner, assembly, *arguments, **options)
        arms[planner] = assembly.module_ids

    def hurried(planner, *arguments, **options):
        planned = yield from plan(planner, *arguments, **options)
        if arms[planner] != right[0] or not isinstance(planned, motion.Motion):
            return planned
        return replace(planned, t=planned.t * 0.9, cycle_time=float(np.max(planned.t * 0.9)))

    monkeypatch.setattr(motion.Planner, "__init__", noting)
    monkeypatch.setattr(motion.Planner, "plan", hurried)
    with pytest.warns(ms.ModsearchWarning, match="its motion is wrong: it passes the limit on"):
        found = ms.search(task, top=3, n_jobs=1)
    assert found.complete and ids_of(found) == right[1:]
    assert "its motion is wrong" in ms.evaluate(task.database.assemble(right[0]), task).reason
