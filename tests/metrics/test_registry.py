"""Every metric of the registry, ranked by and required; and a new one, added as the manual says."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import modsearch as ms
from modsearch.metrics.noise import significant
from modsearch.metrics.registry import BUILT_IN, POSTURE_METRICS
from modsearch.reference.metrics import FORMULAS
from tests.problems import KIT, TUBES, ids_of, small_task

ROOT = Path(__file__).parents[2]
SLOTS = [KIT[0], ["X5-4", "X8-9"], KIT[2], ["X5-9", "X8-16"], TUBES[1:], "X5-4", TUBES[1], "X5-1", "X-tool"]
# Stated here, so that a wrong sense in the registry is noticed.
HIGHER_IS_BETTER = {"force", "force_along", "spare_payload", "stiffness", "stiffness_along"}
HIGHER_IS_BETTER |= {"torque_margin", "speed", "acceleration", "manipulability"}


def task_for(metric, limits=None):
    require = {metric: limits} if limits else {}
    keys = {"direction": [0.3, 0, -1], "wanted_stiffness": [900, 600, 300], "payload": 0.2, "require": require}
    wrist = [["X5LightLeft", None], ["X5-1", None]] if metric in ("dof", "modules") else []
    return small_task(space={"slots": [*SLOTS[:-1], *wrist, SLOTS[-1]]}, **keys)


def test_each_metric_of_posture_has_a_reference_formula():
    assert set(FORMULAS) == set(POSTURE_METRICS)


# Coverage needs a region; see tests/evaluation/test_regions.py.
@pytest.mark.parametrize("metric", [name for name in BUILT_IN if name != "coverage"])
def test_ranking_by_and_requiring(metric):
    sign = -1 if metric in HIGHER_IS_BETTER else 1
    everything = ms.search(task_for(metric), rank_by=metric, top=None, n_jobs=1)
    keys = np.array([sign * arm.metrics[metric] for arm in everything.results])
    assert (np.diff(significant(np.array(keys))) >= 0).all() and keys[0] < keys[-1]
    assert ids_of(ms.search(task_for(metric), rank_by=metric, top=2, n_jobs=1)) == ids_of(everything)[:2]

    # A limit in the middle of the widest gap divides the arms beyond doubt.
    gap = np.diff(keys).argmax()
    limit = sign * (keys[gap] + keys[gap + 1]) / 2
    good, poor = ("min", "max") if metric in HIGHER_IS_BETTER else ("max", "min")
    for rank_by in (metric, "mass"):
        found = ms.search(task_for(metric, {good: limit}), rank_by=rank_by, top=None, n_jobs=1)
        assert set(ids_of(found)) == set(ids_of(everything)[: gap + 1])
        assert all(sign * arm.metrics[metric] <= sign * limit for arm in found.results)
    found = ms.search(task_for(metric, {poor: limit}), rank_by=metric, top=None, n_jobs=1)
    assert set(ids_of(found)) >= set(ids_of(everything)[gap + 1 :])
    assert all(sign * arm.metrics[metric] >= sign * limit for arm in found.results)


TRIAL = {
    "metrics/registry.py": ('    BuiltIn("force", ', '    BuiltIn("lever", "m", MetricStage.POSTURE),\n'),
    "kernels/checks/metrics.py": (
        "    if wanted & _CAPACITIES:",
        """    if wanted >> Slot.lever & 1:
        longest = filled_like(load(state.q, 0), 0.0)
        for j in range(1, arm.n):
            longest = larger(longest, norm(load3(state.linear, j)))
        store(state.value, Slot.lever, longest)
""",
    ),
    "reference/metrics.py": (
        '    "force": ',
        '    "lever": lambda arms: np.linalg.norm(arms.linear[..., 1:], axis=-2).max(axis=-1, initial=0),\n',
    ),
}


def test_a_new_metric_takes_a_row_and_two_formulas_and_keeps_stored_runs(tmp_path):
    for folder in ("modsearch", "module_dbs", "tests/fixtures/format-1"):
        shutil.copytree(ROOT / folder, tmp_path / Path(folder).name, ignore=shutil.ignore_patterns("__pycache__"))
    for name, (before, added) in TRIAL.items():
        source = tmp_path / "modsearch" / name
        assert source.read_text().count(before) == 1
        source.write_text(source.read_text().replace(before, added + before))

    def run(*arguments):
        env = os.environ | {"PYTHONPATH": str(tmp_path), "MODSEARCH_CACHE": str(tmp_path / "cache")}
        command = [sys.executable, "-m", "modsearch", *arguments]
        ran = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
        return json.loads(ran.stdout) if "--json" in arguments else ran.stdout

    def levers(answer):
        return [arm["lever"] for arm in answer["results"]]

    assert levers(run("show", "format-1/run", "--rank-by", "lever", "--json")) == pytest.approx(
        sorted(levers(run("show", "format-1/run", "--json")))
    )
    stored = json.loads((tmp_path / "format-1/results.json").read_text())["results"]
    shown = run("show", "format-1/run", "--json")
    run("report", "format-1/run", "-o", "report.html")
    resumed = run("search", "format-1/task.yaml", "--top", "all", "--out", "format-1/run", "--json")
    assert [arm["modules"] for arm in resumed["results"]] == [arm["modules"] for arm in stored]
    assert levers(resumed) == pytest.approx(levers(shown))
    for arm, before in zip(shown["results"], stored, strict=True):
        assert (arm["modules"], arm["force"]) == (before["modules"], pytest.approx(before["force"]))

    task = {"modules": "hebi", "space": {"slots": SLOTS}, "goals": [{"position": [0.3, 0.1, 0.2]}], "collisions": False}
    (tmp_path / "free.json").write_text(json.dumps(task))
    ranked, plain = (
        run("search", "free.json", "--rank-by", "lever", "--top", "all", "--json", *f) for f in ([], ["--plain"])
    )
    assert levers(ranked) == sorted(levers(ranked)) == pytest.approx(levers(plain), rel=1e-3)
    limit = (levers(ranked)[0] + levers(ranked)[-1]) / 2
    (tmp_path / "limited.json").write_text(json.dumps(task | {"require": {"lever": {"max": limit}}}))
    limited = run("search", "limited.json", "--top", "all", "--json")
    assert 0 < len(limited["results"]) == sum(lever <= limit for lever in levers(ranked)) < len(ranked["results"])
    assert "lever (m)" in run("search", "limited.json")
