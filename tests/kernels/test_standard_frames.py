"""Standard frames change no figure of an arm, and give arms that move alike one key."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import modsearch as ms
from modsearch.kernels.protocol import Slot, passes
from modsearch.kernels.screen import CompiledScreen
from modsearch.metrics.ranking import make_ranking
from modsearch.strategy.posing import pose_problem

# Of these ids, the first two differ in the side of each bracket, and in which of two parallel joints is the taller.
LEFT = "X-base,X8-16,X5HeavyLeftInside,X8-16,X5-tube-325-0,X5-9,X5-tube-325-0,X8-9,X5LightLeft,X5-4,X5LightLeft,X5-1"
RIGHT = "X-base,X8-16,X5HeavyRightInside,X8-16,X5-tube-325-0,X8-9,X5-tube-325-0,X5-9,X5LightRight,X5-4,X5LightLeft,X5-1"
OTHER = LEFT.replace("325-0", "325-180", 1)


def screens(task, best):
    numbered, problem = pose_problem(task, task.space, make_ranking(best, 1))
    options = {"best": best, "joints": problem.joints, "arms": 1000, "seed": 0}
    return partial(numbered.rows_of, problem), [
        CompiledScreen(problem.modules, problem.task, problem.rule, verdicts_only=only, **options)
        for only in (False, True)
    ]


def test_mirrored_brackets_and_parallel_offsets_share_a_key():
    rows_of, (_, standard) = screens(replace(ms.load_task("six-axis"), collisions=False), "force")
    keys = []
    for ids in (LEFT, RIGHT, OTHER):
        standard.screen(rows_of(f"{ids},X5Parallel"))
        keys.append(standard.work["arm"]["key"][0])
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize("metric", ["force", "stiffness", "position_error"])
def test_weights_and_tubes_move_with_their_frames(metric):
    task = replace(ms.load_task("six-axis"), collisions=False)
    rows_of, both = screens(task, metric)
    rows = rows_of([found.assembly for found in ms.search(task, top=60, n_jobs=1).results])
    plain, standard = (screen.screen(rows) for screen in both)
    assert passes(plain.verdicts["reason"]).all() and passes(standard.verdicts["reason"]).all()
    close = np.isclose(standard.values[:, Slot[metric]], plain.values[:, Slot[metric]], rtol=5e-3)
    # Other starts can miss an arm's best posture.
    assert close.mean() > 0.9
