import json
from pathlib import Path

import pytest

import modsearch as ms

TABLE = """convention: standard
cost: 4000
joints:
  - {d: 0.2, alpha: 90 deg, mass: 2.5, peak_torque: 40, stiffness: 12000}
  - {a: 0.4, mass: 2, peak_torque: %s, stiffness: 20000}
  - {a: 0.35, mass: 1.2, peak_torque: 40, stiffness: 12000}
"""
TASK = """modules: modules.yaml
space: {min_dof: 3, max_dof: 3, max_links_between_joints: 1}
payload: 0.5
goals: [{name: pick, position: [0.4, -0.2, 0.2]}]
"""


@pytest.fixture
def folder(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("init", ".")
    for name, text in (("job.yaml", TASK), ("strong.yaml", TABLE % 75), ("weak.yaml", TABLE % 1)):
        Path(name).write_text(text)
    assert cli("export", "job.yaml", "--assembly", "strong.yaml", "-o", "bought.urdf").status == 0


@pytest.mark.usefixtures("folder")
def test_compared_arms_have_the_figures_of_evaluate_and_leave_the_ranking_alone(cli):
    search = ("search", "job.yaml", "--jobs", 1, "--top", 2)
    alone = json.loads(cli(*search, "--json").out)
    arms = ["strong.yaml", "weak.yaml", "bought.urdf", ",".join(alone["results"][1]["modules"])]
    flags = [word for arm in arms for word in ("--compare", arm)]
    found = json.loads(cli(*search, "--json", *flags).out)
    assert alone["compared"] == [] and found | {"compared": []} == alone
    assert [arm.pop("name") for arm in found["compared"]] == [*arms[:3], "compared 4"]
    for arm, compared in zip(arms, found["compared"], strict=True):
        assert compared == json.loads(cli("evaluate", "job.yaml", "--assembly", arm, "--json").out)
    assert [arm["feasible"] for arm in found["compared"]] == [True, False, True, True]
    assert [arm["mass"] for arm in found["compared"]] == pytest.approx([5.7] * 3 + [alone["results"][1]["mass"]], 1e-3)

    text = cli(*search, *flags[:4]).out
    assert [line.split()[0] for line in text.split("\n\n")[1].splitlines()] == ["rank", "1", "2", *arms[:2]]
    assert "weak.yaml (fails)" in text and "weak.yaml is NOT feasible: pick: " in text


@pytest.mark.usefixtures("folder")
def test_python_takes_arms_ids_files_and_names():
    task = ms.load_task("job.yaml")
    best, fixed = ms.search(task, top=1, n_jobs=1).results[0].assembly, ms.load_fixed_arm("strong.yaml")

    def compared(arms):
        found = ms.search(task, top=1, n_jobs=1, compare=arms).compared
        return [(arm.name, arm.assembly.module_ids) for arm in found]

    assert compared(best.module_ids) == [("compared 1", best.module_ids)]
    assert compared({"theirs": fixed}) == [("theirs", fixed.module_ids)]
    assert compared([Path("strong.yaml"), ",".join(best.module_ids), fixed]) == [
        ("strong.yaml", fixed.module_ids), ("compared 2", best.module_ids), ("strong", fixed.module_ids),
    ]  # fmt: skip


@pytest.mark.usefixtures("folder")
def test_a_wrong_arm_is_refused_before_the_search(cli):
    for arm in ("lost.urdf", "no,such"):
        ran = cli("search", "job.yaml", "--compare", arm, "--out", "run")
        assert ran.status == 2 and ran.err.startswith("error: --compare: ")
    with pytest.raises(ms.ModsearchError, match="compared arm 1: an arm is an Assembly"):
        ms.search(ms.load_task("job.yaml"), compare=3, out="run")
    assert not Path("run").exists()
